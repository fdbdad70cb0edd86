"""Values that every package shares, and the verdict."""
