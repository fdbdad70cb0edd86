"""The output formats that every feature shares."""
