"""The only code that starts processes other than Git."""
