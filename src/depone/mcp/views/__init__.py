"""Formats results, and decides nothing."""
