"""Small pieces of wording that every message shares."""

from collections.abc import Iterable

# Unicode's categories for controls, format characters, surrogates, and line and paragraph separators.
INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")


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
