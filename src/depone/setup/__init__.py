"""The `init`, `doctor` and `demo` commands."""
