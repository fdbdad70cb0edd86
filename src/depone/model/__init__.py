"""Shared values, errors and limits."""
