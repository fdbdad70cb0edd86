"""Git, processes and files."""
