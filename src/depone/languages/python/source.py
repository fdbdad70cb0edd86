"""Parses a project's Python source."""

import ast
import warnings


def parse(text: str) -> ast.Module | None:
    """Return the syntax tree of a module, or None if this interpreter cannot parse it."""
    try:
        with warnings.catch_warnings():
            # A warning about the project's code, such as one for a bad escape, is not for Depone to print.
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
