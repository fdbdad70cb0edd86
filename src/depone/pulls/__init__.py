"""The merge gate of a pull request."""
