"""Review records and reports."""
