"""Fan-out: several generators read or build one spec, and running code decides between them."""
