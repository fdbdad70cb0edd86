"""What is kept locally, under `depone/` in the common Git directory."""
