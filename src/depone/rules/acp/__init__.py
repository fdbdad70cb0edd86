"""Judges what an agent really said and did against the Agent Client Protocol."""
