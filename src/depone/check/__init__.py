"""Assesses a local change."""
