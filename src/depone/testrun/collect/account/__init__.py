"""Finds out what the runs of a change left out: code, test files, and tests that lacked a variable."""
