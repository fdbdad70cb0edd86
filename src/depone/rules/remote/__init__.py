"""Judges what GitHub said: a pull request's merge gate, a release, an issue."""
