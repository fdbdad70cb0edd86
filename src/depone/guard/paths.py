"""The one path matcher.

A glob matches a whole path, with case. `*` and `?` stay inside a segment, `**` crosses segments, and `**/` may
match nothing. Matching follows the set of reachable positions, so no pattern makes it backtrack.
"""

import re
import unicodedata
from collections.abc import Iterable

_TOKEN = re.compile(r"\*\*+/|\*\*+|\*|\?|[^*?]+")


def normalise(pattern: str) -> str:
    """Return the one spelling of a glob that a user typed. Raises ValueError if it leads out of the repository."""
    text = pattern.replace("\\", "/")
    while text.startswith("./"):
        text = text[2:]
    if not text or text.startswith("/") or re.match(r"[A-Za-z]:", text):
        raise ValueError("must be a path inside the repository, without a leading slash or drive letter")
    if ".." in text.split("/"):
        raise ValueError("must not contain a '..' segment")
    return text


class Glob:
    """A compiled pattern. One that ends in a slash covers everything in that folder."""

    __slots__ = ("_literals", "_tokens", "pattern")

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        text = _composed(pattern)
        if pattern.endswith("/"):
            text += "**"
        self._tokens: list[str] = _TOKEN.findall(text)
        self._literals = [token for token in self._tokens if token[0] not in "*?"]

    def matches(self, path: str) -> bool:
        """Return whether the pattern matches the whole of a path."""
        path = _composed(path)
        # Most paths lack one of the literal parts, which is quick to see.
        for literal in self._literals:
            if literal not in path:
                return False
        reached = {0}
        for token in self._tokens:
            reached = _advance(token, path, reached)
            if not reached:
                return False
        return len(path) in reached


def _composed(text: str) -> str:
    """Return a text in which each accent is one code point, since a file system may save it as two."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text)


def _advance(token: str, path: str, reached: set[int]) -> set[int]:
    """Return the positions in a path at which a token can end, if it starts at any of those `reached`."""
    if token == "?":
        return {at + 1 for at in reached if at < len(path) and path[at] != "/"}
    if token == "*":
        return _advance_within_segment(path, reached)
    if token[0] != "*":  # Literal text.
        return {at + len(token) for at in reached if path.startswith(token, at)}
    if token[-1] == "/":  # `**/` matches nothing, or whole segments.
        after_slashes = {at + 1 for at in range(min(reached), len(path)) if path[at] == "/"}
        return reached | after_slashes
    return set(range(min(reached), len(path) + 1))  # `**` matches anything.


def _advance_within_segment(path: str, reached: set[int]) -> set[int]:
    """Return every position from one that is `reached` to the end of its segment."""
    ends: set[int] = set()
    for start in sorted(reached):
        if start in ends:
            continue  # An earlier start covered this segment.
        segment_end = path.find("/", start)
        if segment_end < 0:
            segment_end = len(path)
        ends.update(range(start, segment_end + 1))
    return ends


class Globs:
    """Any of several patterns."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._globs = [Glob(pattern) for pattern in patterns]

    def first(self, path: str) -> str | None:
        """Return the first pattern that matches a path, if any does."""
        for glob in self._globs:
            if glob.matches(path):
                return glob.pattern
        return None

    def matches(self, path: str) -> bool:
        return self.first(path) is not None


def inside(path: str, folder: str) -> bool:
    """Return whether a repository path is `folder` or lies below it. The root is the empty string."""
    return not folder or path == folder or path.startswith(folder + "/")
