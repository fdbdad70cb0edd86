"""Signs and verifies in-toto statements. Verification does no I/O."""
