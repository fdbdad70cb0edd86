"""Small pieces of wording that every message shares."""

from collections.abc import Iterable
from typing import NamedTuple

# Unicode's categories for controls, format characters, surrogates, and line and paragraph separators.
INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_CHARACTERS_BEFORE_AN_EDIT = 60


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 file" or "1,200 files"."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {noun}s"


def listing(names: Iterable[str], most: int = 20) -> str:
    """Return up to `most` distinct names with commas between them, and say how many more there are."""
    unique = list(dict.fromkeys(names))
    shown = ", ".join(unique[:most])
    if len(unique) <= most:
        return shown
    return f"{shown} and {len(unique) - most:,} more"


def decode(data: bytes) -> str:
    """Return a file's text with Unix line ends and no BOM, so that how it was saved changes nothing."""
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def shortened(text: str, most: int) -> str:
    """Return a text in at most `most` characters. It ends in an ellipsis if it was cut."""
    if len(text) <= most:
        return text
    return text[: most - 1] + "…"


class Part(NamedTuple):
    """The characters `start:end` of a line. `text` has an ellipsis wherever the line goes on."""

    text: str
    start: int
    end: int


def around_edit(line: str, other_versions: Iterable[str], most: int) -> Part:
    """Return up to `most` characters of a line, which show where it first differs from its nearest version."""
    if len(line) <= most:
        return Part(line, 0, len(line))
    same_up_to = max((_common_length(line, other) for other in other_versions), default=0)
    start = max(0, same_up_to - _CHARACTERS_BEFORE_AN_EDIT)
    end = min(len(line), start + most)
    text = line[start:end]
    if start > 0:
        text = f"…{text}"
    if end < len(line):
        text = f"{text}…"
    return Part(text, start, end)


def _common_length(one: str, other: str) -> int:
    """Return how many characters two texts have in common at their start."""
    for length, (own, others) in enumerate(zip(one, other, strict=False)):
        if own != others:
            return length
    return min(len(one), len(other))
