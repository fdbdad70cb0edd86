"""Evidence packets."""
