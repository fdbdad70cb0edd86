"""Records real calls, and puts them and their neighbours to both versions."""
