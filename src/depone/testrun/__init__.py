"""The four-way run of a project's tests."""
