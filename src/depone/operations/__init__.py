"""One function for each use case. `table` lists them."""
