"""Turns what was read of a repository into context, plans and briefs for whoever will do the work."""
