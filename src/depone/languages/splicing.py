"""Replaces several stretches of a text at once."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """`text` takes the place of what lies between two offsets, which count bytes of UTF-8 as parsers do."""

    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Return a text with the splices made. They must not overlap, and insertions at one place keep their order."""
    data = text.encode(errors="replace")
    pieces = []
    position = 0
    for splice in sorted(splices, key=lambda one: (one.start, one.end)):
        pieces.append(data[position : splice.start])
        pieces.append(splice.text.encode(errors="replace"))
        position = splice.end
    pieces.append(data[position:])
    return b"".join(pieces).decode(errors="replace")
