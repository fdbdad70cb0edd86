"""Answers the stop hook."""
