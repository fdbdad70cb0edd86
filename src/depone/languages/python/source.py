"""Parses a project's Python source."""

import ast
import threading
import warnings

# Before Python 3.13, two threads that parse at once can upset a counter that they share.
_ONE_AT_A_TIME = threading.Lock()


def parse(text: str) -> ast.Module | None:
    """Return the syntax tree of a module, or None if this interpreter cannot parse it."""
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings():
            # A warning about the project's code, such as one for a bad escape, is not for Depone to print.
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
