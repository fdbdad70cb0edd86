"""Generators propose mutants, tests, inputs and contracts, and running them decides which are admitted."""
