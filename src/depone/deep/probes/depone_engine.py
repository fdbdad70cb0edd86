"""Drives one engine on the project's code: `python -m depone_engine`, with its order in DEPONE_ENGINE_ORDER.

It runs in the project's interpreter, and writes each answer as a line of JSON as soon as it is known. The order names
the probe whose `run` does the work. This module also holds what the probes share.
"""

from __future__ import annotations

import importlib
import importlib.util
import itertools
import json
import os
import sys
import traceback
from collections.abc import Iterator
from types import ModuleType
from typing import Any

# `main` fills this before any probe runs.
ORDER: dict[str, Any] = {}

_MOST_DEPTH = 50
_MOST_ITEMS = 1000


def report(**fields: Any) -> None:
    """Write a line of answers for Depone. It is not buffered, so it outlives a crash."""
    os.write(ORDER["answers"], json.dumps(fields).encode() + b"\n")


def load(reference: str, root: str) -> Any:
    """Return the object that `package.module:name` or `folder/file.py:name` stands for in the tree at `root`."""
    place, _, name = reference.rpartition(":")
    found: Any
    if place.endswith(".py"):
        found = _import_file(place, root)
    else:
        found = importlib.import_module(place)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _import_file(path: str, root: str) -> ModuleType:
    """Import a file as a module of its package. Raises FileNotFoundError, or ImportError if another has its name."""
    file = os.path.join(root, *path.split("/"))
    if not os.path.isfile(file):
        raise FileNotFoundError(f"there is no file {path}")
    # Imports start from the nearest folder that is no package.
    top = os.path.dirname(file)
    while top != root and os.path.exists(os.path.join(top, "__init__.py")):
        top = os.path.dirname(top)
    if top not in sys.path:
        sys.path.append(top)
    without_suffix = os.path.relpath(file, top)[: -len(".py")]
    module_name = without_suffix.replace(os.sep, ".").split(".__init__")[0]
    module = importlib.import_module(module_name)
    if module.__file__ != file:
        raise ImportError(f"importing {path} gives {module.__file__}")
    return module


def project_path(file: str) -> str | None:
    """Return a file's path in the repository, or None if it lies outside the copy."""
    if not file.startswith(ORDER["copy"] + os.sep):
        return None
    return os.path.relpath(file, ORDER["copy"]).replace(os.sep, "/")


def location_of(function: Any) -> dict[str, Any]:
    """Return the `path` and `line` of a function, or nothing if it is not the project's own."""
    unwrapped = getattr(function, "__wrapped__", function)
    code = getattr(unwrapped, "__code__", None)
    if code is None:
        return {}
    path = project_path(code.co_filename)
    if path is None:
        return {}
    return {"path": path, "line": code.co_firstlineno}


def is_allowed(error: BaseException) -> bool:
    """Return whether the catalogue lists an exception's class, or one of its bases, as a proper refusal."""
    return any(kind.__name__ in ORDER["allowed"] for kind in type(error).__mro__)


def told(error: BaseException) -> str:
    """Return an exception in words, as a traceback's last line tells it."""
    last_line = traceback.format_exception_only(type(error), error)[-1]
    return last_line.strip()[:300]


def shape(value: Any, depth: int = 0) -> Any:
    """Return what to compare of a value. NaN equals itself, and so do two loads of the same class."""
    kind: Any = type(value)
    if depth > _MOST_DEPTH or callable(value):
        return getattr(value, "__qualname__", kind.__qualname__)
    if kind in (float, complex) and value != value:
        return kind.__name__, "nan"
    if kind in (type(None), bool, int, float, complex, str, bytes):
        return kind.__name__, value
    if isinstance(value, dict):
        return "dict", frozenset((shape(key, depth + 1), shape(item, depth + 1)) for key, item in value.items())
    if isinstance(value, (set, frozenset)):
        return "set", frozenset(shape(item, depth + 1) for item in value)
    if isinstance(value, (list, tuple)):
        return kind.__qualname__, tuple(shape(item, depth + 1) for item in value)
    if isinstance(value, Iterator):
        return "iterator", shape(settled(value), depth + 1)
    # The default `repr` shows only an address, and that of a data class may leave fields out.
    if kind.__repr__ is object.__repr__ or hasattr(value, "__dataclass_fields__"):
        return kind.__qualname__, shape(_attributes(value), depth + 1)
    return kind.__qualname__, repr(value)


def _attributes(value: Any) -> dict[str, Any]:
    attributes = {}
    for base in type(value).__mro__:
        for name in vars(base).get("__slots__", ()):
            attributes[name] = getattr(value, name, None)
    attributes.update(getattr(value, "__dict__", {}))
    return attributes


def settled(value: Any) -> Any:
    """Return an iterator's first items as a list, which can be both compared and shown, and any other value as is."""
    if isinstance(value, Iterator):
        return list(itertools.islice(value, _MOST_ITEMS))
    return value


def main() -> None:
    """Read the order, run its probe, and report how that ended."""
    with open(os.environ["DEPONE_ENGINE_ORDER"], encoding="utf-8") as file:
        ORDER.update(json.load(file))
    ORDER["answers"] = os.open(os.path.join(ORDER["out"], "answers"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    # Depone's own engines are compiled for one version of Python.
    if sys.implementation.cache_tag == ORDER["lentTo"]:
        sys.path += ORDER["lent"]
    missing = [name for name in ORDER["engines"] if importlib.util.find_spec(name) is None]
    if missing:
        report(missing=missing)
        return
    try:
        importlib.import_module(ORDER["probe"]).run()
    except Exception as error:
        report(trouble=told(error))
    else:
        report(finished=True)


if __name__ == "__main__":
    # The probes import this file by name. `main` must run in that module too, so that they share its order.
    importlib.import_module("depone_engine").main()
