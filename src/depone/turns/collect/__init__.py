"""Reads what a turn changed, and runs its check."""
