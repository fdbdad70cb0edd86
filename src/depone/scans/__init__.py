"""Judges a diff without running it."""
