"""Leaves out the tests whose results are known."""
