"""Small pieces of wording that every message shares."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 20) -> str:
    unique = list(dict.fromkeys(names))
    shown = ", ".join(unique[:most])
    return shown if len(unique) <= most else f"{shown} and {len(unique) - most:,} more"


def decode(data: bytes) -> str:
    """A file's text with Unix line ends, so that how it was saved changes nothing."""
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
