"""Collects evidence about a local change: reads it, scans it and runs its tests."""
