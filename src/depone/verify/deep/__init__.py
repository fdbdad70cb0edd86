"""Measures the tests themselves: which changed lines they run, and which wrong changes they notice."""
