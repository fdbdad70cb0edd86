"""The format in which the probes of every language write values.

A text, a number, a Boolean and null stand for themselves. Any other value is an object with a `kind`:

| Kind | Stands for |
|---|---|
| `list`, `tuple`, `set` | Its `items`. |
| `record`, `map` | A mapping of `names` to `items`; one whose `items` are pairs. |
| `call`, `new` | Arguments, with an empty name for each positional one; the object that `type` makes from them. |
| `object` | An instance of `type`, field by field. `made` is the `new` that it began as, if that was seen. |
| `name`, `atom`, `bytes`, `reduced`, `function` | Something that is used as it is. `text` describes it. |
| `yielded`, `cycle` | The first items of an iterator; a value that holds this one. |
| `mock` | A test's mock, with what it was set up to give. |
| `opaque` | Something that could be neither copied nor compared. As an argument, it is made as a stand-in. |
| `unused` | Such a stand-in, which the call has not touched. |
"""

import json
from collections.abc import Iterator

from depone.languages.routines import Encoded

# The indexes that lead from a value to one of its parts.
Place = tuple[int, ...]
# A caller builds these from their parts, and so could have chosen other parts.
OPEN_KINDS = ("call", "new", "list", "tuple", "set", "record", "map")
_WRITABLE_KINDS = (*OPEN_KINDS, "name", "atom", "bytes")


def key_of(value: Encoded) -> str:
    """Return a text that is equal for equal values only. Python's own `==` takes 1, 1.0 and True for the same."""
    return json.dumps(value)


def kind_of(value: Encoded) -> str:
    if isinstance(value, dict):
        return str(value["kind"])
    return type(value).__name__


def encoded(value: object) -> Encoded:
    """Return one of Depone's own values, which Python's literals can express, in this format."""
    if isinstance(value, bytes):
        return {"kind": "bytes", "text": repr(value), "data": value.decode("latin-1")}
    if isinstance(value, list | tuple):
        return {"kind": type(value).__name__, "items": [encoded(item) for item in value]}
    if isinstance(value, set):
        return {"kind": "set", "items": sorted(map(encoded, value), key=key_of)}
    if isinstance(value, dict):
        return {"kind": "map", "items": [encoded(pair) for pair in value.items()]}
    return value


def call_of(items: list[Encoded]) -> Encoded:
    """Return the call that has some positional arguments."""
    return {"kind": "call", "names": [""] * len(items), "items": items}


def parts_of(value: Encoded) -> Iterator[Encoded]:
    """Yield a value, and all that it holds at any depth."""
    yield value
    if isinstance(value, dict):
        for item in value.get("items", ()):
            yield from parts_of(item)


def is_opaque(value: Encoded) -> bool:
    return any(kind_of(part) == "opaque" for part in parts_of(value))


def is_writable(value: Encoded) -> bool:
    """Return whether a value can be written as code."""
    return all(part["kind"] in _WRITABLE_KINDS for part in parts_of(value) if isinstance(part, dict))


def open_parts(value: Encoded, slot: str, place: Place = ()) -> Iterator[tuple[Place, str, Encoded]]:
    """Yield each part that a caller could have chosen otherwise, with its place and its slot.

    Parts that play the same role share a slot, such as the items of one list, or one argument in several calls.
    """
    yield place, slot, value
    if kind_of(value) not in OPEN_KINDS:
        return
    for index, item in enumerate(value["items"]):
        yield from open_parts(item, slot_of_item(value, slot, index), (*place, index))


def slot_of_item(holder: Encoded, slot: str, index: int) -> str:
    if holder["kind"] in ("list", "set", "map"):
        return f"{slot}/*"
    name = holder["names"][index] if "names" in holder else ""
    return f"{holder.get('type', slot)}/{name or index}"


def replaced(value: Encoded, place: Place, part: Encoded) -> Encoded:
    """Return a copy of a value with another part in one place."""
    if not place:
        return part
    items = list(value["items"])
    items[place[0]] = replaced(items[place[0]], place[1:], part)
    return {**value, "items": items}


def without_item(value: Encoded, index: int) -> Encoded:
    lists = {field: value[field][:index] + value[field][index + 1 :] for field in ("names", "items") if field in value}
    return {**value, **lists}


def with_item(value: Encoded, name: str, item: Encoded) -> Encoded:
    """Return a call or a record with one more item. A call's positional items stay in front of its named ones."""
    index = len(value["items"]) if name or value["kind"] == "record" else value["names"].count("")
    names = [*value["names"][:index], name, *value["names"][index:]]
    return {**value, "names": names, "items": [*value["items"][:index], item, *value["items"][index:]]}


def as_constructed(value: Encoded) -> Encoded:
    """Return a value in which each object is as its constructor made it, where that is known."""
    if not isinstance(value, dict) or "items" not in value:
        return value
    value = value.get("made", value)
    return {**value, "items": [as_constructed(item) for item in value["items"]]}


def as_found(value: Encoded) -> Encoded:
    """Return a value without the notes on how its objects were made."""
    if not isinstance(value, dict) or "items" not in value:
        return value
    fields = {name: field for name, field in value.items() if name != "made"}
    return {**fields, "items": [as_found(item) for item in value["items"]]}


def without_fields(value: Encoded) -> Encoded:
    """Return a value in which each object is only the name of its class."""
    if not isinstance(value, dict) or "items" not in value:
        return value
    if value["kind"] == "object":
        return {"kind": "opaque", "text": f"<{value['type'].rpartition(':')[2]}>"}
    return {**value, "items": [without_fields(item) for item in value["items"]]}


def size_of(value: Encoded) -> float:
    """Return a number that is smaller for a value that is easier to read."""
    size = 0.0
    for part in parts_of(value):
        size += 50 if kind_of(part) in ("object", "opaque") else 3
        if isinstance(part, str):
            size += len(part) + sum(not character.isalnum() for character in part) / 10
        elif isinstance(part, int | float):
            size += len(str(part)) + min(abs(part), 10**6) / 10**7
    return size
