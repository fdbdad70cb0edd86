"""Reads the outside world."""
