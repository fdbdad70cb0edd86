"""Reads project files for the rules: what a file is for, and what it says about tests."""
