"""The one path matcher.

A glob matches a whole path, with case. `*` and `?` stay inside a segment, `**` crosses segments, and `**/` may
match nothing. Matching follows the set of reachable positions, so no pattern makes it backtrack.
"""

import re
import unicodedata
from collections.abc import Iterable

_TOKEN = re.compile(r"\*\*+/|\*\*+|\*|\?|[^*?]+")


def normalise(pattern: str) -> str:
    """A glob as a user typed it, in its one spelling. Raises ValueError if it reaches outside the repository."""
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
        self._tokens: list[str] = _TOKEN.findall(_composed(pattern) + "**" * pattern.endswith("/"))
        self._literals = [token for token in self._tokens if token[0] not in "*?"]

    def matches(self, path: str) -> bool:
        path = _composed(path)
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
    """An accent is the same whether it was saved as one code point or as two."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _advance(token: str, path: str, reached: set[int]) -> set[int]:
    if token == "?":
        return {at + 1 for at in reached if at < len(path) and path[at] != "/"}
    if token == "*":
        after: set[int] = set()
        for at in sorted(reached):
            if at not in after:
                slash = path.find("/", at)
                after.update(range(at, (len(path) if slash < 0 else slash) + 1))
        return after
    if token[0] != "*":
        return {at + len(token) for at in reached if path.startswith(token, at)}
    if token[-1] == "/":
        return reached | {at + 1 for at in range(min(reached), len(path)) if path[at] == "/"}
    return set(range(min(reached), len(path) + 1))


class Globs:
    """Any of several patterns."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._globs = [Glob(pattern) for pattern in patterns]

    def first(self, path: str) -> str | None:
        return next((glob.pattern for glob in self._globs if glob.matches(path)), None)

    def matches(self, path: str) -> bool:
        return self.first(path) is not None


def inside(path: str, folder: str) -> bool:
    """Whether a repository path is `folder` or lies below it. The root is the empty string."""
    return not folder or path == folder or path.startswith(folder + "/")
