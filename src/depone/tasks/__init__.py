"""A task's stages, documents and undo, and the rules that the guard is given."""
