"""Collects snapshots from GitHub."""
