"""The rules about tests."""
