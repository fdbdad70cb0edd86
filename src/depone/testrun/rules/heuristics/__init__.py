"""Heuristics on the changed code, one rule in a file. Each asks for a look, and none blocks."""
