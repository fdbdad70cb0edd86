"""Briefs, plans and handoffs."""
