"""Decisions, waivers, change sets and fleets."""
