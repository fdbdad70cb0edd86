"""The values of this feature."""
