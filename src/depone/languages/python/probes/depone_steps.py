"""Counts the lines that one call runs, and keeps the marks that it passes. Marked code imports this.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import os
import sys
from typing import Any

PROBES = os.path.dirname(__file__)

passed: list[int] = []
mark = passed.append
left = 0
is_importing = False


class OutOfSteps(BaseException):
    """It is no `Exception`, so that the project's code does not take it for its own."""


def start(steps: int) -> None:
    """Count from here on, in every file, and raise OutOfSteps once that many lines have run. With 0, count none."""
    global left, is_importing
    left = steps
    is_importing = False
    if steps:
        sys.settrace(on_call)


def stop() -> None:
    sys.settrace(None)


def on_call(frame: Any, _event: str, _argument: Any) -> Any:
    global is_importing
    code = frame.f_code
    if is_importing or code.co_filename.startswith(PROBES):
        return None
    # Only the first call pays for an import, and one that is cut off would leave half a module behind.
    if code.co_name == "_find_and_load":
        is_importing = True
        return on_import
    return on_line


def on_import(_frame: Any, event: str, _argument: Any) -> Any:
    global is_importing
    is_importing = event != "return"
    return on_import


def on_line(_frame: Any, _event: str, _argument: Any) -> Any:
    global left
    left -= 1
    if left < 0:
        raise OutOfSteps
    return on_line
