"""Compiles the project's modules with a mark at the start of each function, and keeps the result for later runs.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import ast
import contextlib
import io
import marshal
import os
import re
import sys
from binascii import crc32
from collections.abc import Callable, Iterator
from importlib.util import source_hash
from types import CodeType
from typing import Any

# A mark sets a key in the built-in dictionary of this name.
ENTERED = "__depone_entered__"
_WORD = re.compile(r"[^\W\d]\w*")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def number_of(text: str) -> int:
    """Return the number that stands for a function or a word, as `core/traces.py` computes it."""
    return crc32(text.encode("utf-8", "backslashreplace"))


def words_in(text: str) -> list[int]:
    return [number_of(word) for word in set(_WORD.findall(text))]


def insert_marks(module: ast.Module, path: str, source: bytes) -> dict[int, list[int]]:
    """Mark each function, and return the words in each. An inner function counts as the one around it."""
    lines = source.splitlines()
    words: dict[int, list[int]] = {}
    for name, function in _outermost_functions(module, ""):
        number = number_of(f"{path}:{name}")
        first_line = min(part.lineno for part in (function, *function.decorator_list))
        text = b"\n".join(lines[first_line - 1 : function.end_lineno]).decode("utf-8", "replace")
        words.setdefault(number, []).extend(words_in(text))
        _mark(function, number)
    return words


def _statements_in(node: ast.AST) -> list[Any]:
    return [statement for block in _BLOCKS for statement in getattr(node, block, ())]


def _outermost_functions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, Any]]:
    for node in _statements_in(parent):
        if isinstance(node, _DEFINITIONS):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _outermost_functions(node, f"{prefix}{node.name}.")
        else:
            yield from _outermost_functions(node, prefix)


def _mark(function: Any, number: int) -> None:
    for _, inner in list(_outermost_functions(function, "")):
        _mark(inner, number)
    # A docstring has to stay first.
    position = 0 if ast.get_docstring(function, clean=False) is None else 1
    neighbour = function.body[min(position, len(function.body) - 1)]
    place = {"lineno": neighbour.lineno, "col_offset": neighbour.col_offset}
    key: Any = ast.Constant(number, **place)
    if sys.version_info < (3, 9):
        key = ast.Index(key)
    target = ast.Subscript(ast.Name(ENTERED, ast.Load(), **place), key, ast.Store(), **place)
    function.body.insert(position, ast.Assign([target], ast.Constant(None, **place), **place))


class CodeStore:
    """Compiled modules, by their path and text. It does for a scratch copy what `__pycache__` does for a checkout."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        # A test may replace these.
        self._open = io.open
        self._replace = os.replace

    def get(self, kind: str, path: str, source: bytes, compile_it: Callable[[], tuple[CodeType, Any]]) -> Any:
        """Return what `compile_it` returns for this source, from the store if it is there."""
        # The compiler's warnings are errors under some filters.
        filters = getattr(sys.modules.get("warnings"), "filters", None)
        identity = ascii((kind, path, sys.version, sys.flags.optimize, filters)).encode() + source
        file = self._prefix + source_hash(identity).hex()
        with contextlib.suppress(OSError, EOFError, ValueError), self._open(file, "rb") as stored:
            return marshal.loads(stored.read())

        compiled = compile_it()
        draft = f"{file}.{os.getpid()}"
        # In a sandbox the store is read-only.
        with contextlib.suppress(OSError):
            with self._open(draft, "wb") as stored:
                stored.write(marshal.dumps(compiled))
            self._replace(draft, file)
        return compiled
