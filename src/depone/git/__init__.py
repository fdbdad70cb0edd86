"""The only code that calls Git."""
