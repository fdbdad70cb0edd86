"""GitLab CI: what its variables say of a merge request, and the notes on one."""
