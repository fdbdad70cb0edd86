"""One adapter for each kind of test runner."""
