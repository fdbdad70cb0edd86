"""Drives one engine on the project's code: `python -m depone_errand`, with its order in DEPONE_ERRAND.

It runs in the project's interpreter, and writes each answer as a line of JSON as soon as it is known.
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
from typing import Any

ORDER: dict[str, Any] = {}


def say(**row: Any) -> None:
    os.write(ORDER["answers"], json.dumps(row).encode() + b"\n")


def load(reference: str, root: str) -> Any:
    """The object that `package.module:name` or `folder/file.py:name` stands for."""
    place, _, name = reference.rpartition(":")
    if place.endswith(".py"):
        file = os.path.join(root, *place.split("/"))
        if not os.path.isfile(file):
            raise FileNotFoundError(f"there is no file {place}")
        top = os.path.dirname(file)
        while top != root and os.path.exists(os.path.join(top, "__init__.py")):
            top = os.path.dirname(top)
        sys.path += [top] * (top not in sys.path)
        module = importlib.import_module(".".join(os.path.relpath(file, top)[:-3].split(os.sep)).split(".__init__")[0])
        if module.__file__ != file:
            raise ImportError(f"importing {place} gives {module.__file__}")
    else:
        module = importlib.import_module(place)
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part)
    return found


def where(function: Any) -> dict[str, Any]:
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if code is None or not code.co_filename.startswith(ORDER["copy"] + os.sep):
        return {}
    return {"path": os.path.relpath(code.co_filename, ORDER["copy"]).replace(os.sep, "/"), "line": code.co_firstlineno}


def is_allowed(error: BaseException) -> bool:
    return any(kind.__name__ in ORDER["allowed"] for kind in type(error).__mro__)


def told(error: BaseException) -> str:
    return traceback.format_exception_only(type(error), error)[-1].strip()[:300]


def shape(value: Any, depth: int = 0) -> Any:
    """What to compare of a value. NaN equals itself, and so do two loads of the same class."""
    kind: Any = type(value)
    if depth > 50 or callable(value):
        return getattr(value, "__qualname__", kind.__qualname__)
    if kind in (float, complex):
        return kind.__name__, value if value == value else "nan"
    if kind in (type(None), bool, int, str, bytes):
        return kind.__name__, value
    if isinstance(value, dict):
        return "dict", frozenset((shape(key, depth + 1), shape(held, depth + 1)) for key, held in value.items())
    if isinstance(value, (set, frozenset)):
        return "set", frozenset(shape(held, depth + 1) for held in value)
    if isinstance(value, (list, tuple)):
        return kind.__qualname__, tuple(shape(held, depth + 1) for held in value)
    if isinstance(value, Iterator):
        return "iterator", shape(list(itertools.islice(value, 1000)), depth + 1)
    if kind.__repr__ is object.__repr__ or hasattr(value, "__dataclass_fields__"):
        slots = {name: getattr(value, name, None) for base in kind.__mro__ for name in vars(base).get("__slots__", ())}
        return kind.__qualname__, shape({**slots, **getattr(value, "__dict__", {})}, depth + 1)
    return kind.__qualname__, repr(value)


def settled(value: Any) -> Any:
    """An iterator as a list, so that it can be both compared and shown."""
    return list(itertools.islice(value, 1000)) if isinstance(value, Iterator) else value


def main() -> None:
    with open(os.environ["DEPONE_ERRAND"], encoding="utf-8") as file:
        ORDER.update(json.load(file))
    ORDER["answers"] = os.open(os.path.join(ORDER["out"], "answers"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    if sys.implementation.cache_tag == ORDER["lentTo"]:  # The engines are compiled for one version of Python.
        sys.path += ORDER["lent"]
    missing = [name for name in ORDER["engines"] if importlib.util.find_spec(name) is None]
    if missing:
        say(missing=missing)
        return
    try:
        importlib.import_module(ORDER["probe"]).run()
    except Exception as error:
        say(trouble=told(error))
    else:
        say(finished=True)


if __name__ == "__main__":
    importlib.import_module("depone_errand").main()  # The probes import this file by name, and share its order.
