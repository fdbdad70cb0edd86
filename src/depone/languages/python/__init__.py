"""Python, pytest and unittest."""
