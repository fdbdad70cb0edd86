"""Judges what an agent is about to do. The hook loads it before every tool call, so it must import little."""
