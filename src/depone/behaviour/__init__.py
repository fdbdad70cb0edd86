"""Finds the inputs for which the new code acts differently from the old."""
