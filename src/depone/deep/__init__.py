"""Measures the tests themselves."""
