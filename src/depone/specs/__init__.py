"""Compiles specs, and holds a change to them."""
