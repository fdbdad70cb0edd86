"""Joins collecting, judging and storing into use cases."""
