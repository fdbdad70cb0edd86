"""Audits a repository, and triages its alerts."""
