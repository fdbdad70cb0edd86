"""Arguments that are not copied as they are: a test's mocks, and stand-ins for what cannot be copied at all.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import sys
from typing import Any

MOST_MOCK_DEPTH = 6
OPERATIONS = """getattribute setattr delattr call bool len iter next contains getitem setitem delitem enter exit await
    repr str format hash eq ne lt le gt ge index int float fspath add radd sub mul mod or and"""


class Touched(BaseException):
    """It is no `Exception`, so that the project's code does not take it for its own."""


class StandIn:
    """Takes the place of an open file, a generator or the like. A call is compared only if it makes no use of it."""

    # What the current call has used. It stays known even if the code swallows the exception.
    touched: list[str] = []

    def __init__(self, text: str) -> None:
        object.__setattr__(self, "text", text)


def text_of(stand_in: StandIn) -> str:
    return str(object.__getattribute__(stand_in, "text"))


def touch(stand_in: StandIn, *_: Any, **__: Any) -> None:
    StandIn.touched.append(text_of(stand_in))
    raise Touched


for operation in OPERATIONS.split():
    setattr(StandIn, f"__{operation}__", touch)


def is_mock(value: Any) -> bool:
    return any(base.__name__ == "NonCallableMock" for base in type(value).__mro__)


def settings_of(mock: Any, depth: int = 0) -> dict[str, Any]:
    """Return the attributes that a mock was given. One that it made up by itself, and would again, is left out."""
    own = vars(mock)
    found = {name: value for name, value in own.items() if not name.startswith(("_mock_", "_spec_", "__"))}
    for name in ("method_calls", "_is_coroutine", "_is_coroutine_marker"):
        found.pop(name, None)
    found.update((name, child) for name, child in own["_mock_children"].items() if is_mock(child))
    default = sys.modules[type(mock).__mro__[1].__module__].__dict__.get("DEFAULT")
    if own.get("_mock_return_value", default) is not default:
        found["return_value"] = own["_mock_return_value"]
    for setting, name in (("side_effect", "_mock_side_effect"), ("__class__", "_spec_class")):
        if own.get(name) is not None:
            found[setting] = own[name]
    return {name: found[name] for name in sorted(found) if not is_made_up(found[name], depth)}


def is_made_up(value: Any, depth: int) -> bool:
    if not is_mock(value) or "Async" in type(value).__name__:
        return False
    return depth > MOST_MOCK_DEPTH or not settings_of(value, depth + 1)


def new_mock(kind: str) -> Any:
    from unittest import mock

    return getattr(mock, kind, mock.MagicMock)()


def calls_of(mocks: list[Any]) -> list[Any]:
    """Return the name and the arguments of each call of some mocks. A parent has those of its children too."""
    roots = [mock for mock in mocks if mock._mock_new_parent is None]
    return [(f"mock.{name}".rstrip("."), given, named) for mock in roots for name, given, named in mock.mock_calls]
