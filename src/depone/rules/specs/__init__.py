"""Specs: their expressions, the tests that they compile to, and the rules that hold a change to them."""
