"""Hosted agents as generators. Nothing imports this package: it plugs in through entry points, and can be deleted."""
