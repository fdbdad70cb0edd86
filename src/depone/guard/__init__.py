"""Path patterns. Standard library only."""
