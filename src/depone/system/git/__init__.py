"""Calls to Git."""
