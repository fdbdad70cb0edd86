"""Explains rules to people."""
