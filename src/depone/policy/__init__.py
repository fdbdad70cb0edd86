"""Turns the bytes of policy files into an effective policy."""
