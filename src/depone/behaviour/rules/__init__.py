"""Decides what to call, with what, and what a difference weighs."""
