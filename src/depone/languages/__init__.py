"""What Depone knows about each language and its test runners."""
