"""CODEOWNERS, read the way GitHub reads it."""

import re
from dataclasses import dataclass

from depone.guard.paths import Globs

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")

# A backslash keeps a space inside a word.
_WORD = re.compile(r"(?:\\.|\S)+")
_UNESCAPED_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")


@dataclass(frozen=True)
class Entry:
    line: int
    pattern: str
    globs: Globs
    owners: tuple[str, ...]


class Codeowners:
    """The owners of paths. An invalid line is skipped alone, and listed in `invalid` with its number and the reason."""

    def __init__(self, text: str) -> None:
        self.invalid: list[tuple[int, str]] = []
        self._entries: list[Entry] = []
        for number, line in enumerate(re.split(r"\r\n|[\r\n]", text), 1):
            words = _words_before_comment(line)
            if not words:
                continue
            pattern, *owners = words
            if pattern.startswith(("!", "\\#")) or _UNESCAPED_BRACKET.search(pattern):
                self.invalid.append((number, "GitHub supports no '!', '\\#' or unescaped brackets in a pattern"))
            elif not all(_OWNER.fullmatch(owner) for owner in owners):
                self.invalid.append((number, "an owner must be @user, @org/team or an email address"))
            else:
                self._entries.append(Entry(number, pattern, Globs(_globs(pattern)), tuple(owners)))

    def owners(self, path: str) -> tuple[str, ...]:
        entry = self.entry_for(path)
        return entry.owners if entry else ()

    def entry_for(self, path: str) -> Entry | None:
        """Return the line that decides who owns a path. It is the last that matches, also when it names nobody."""
        for entry in reversed(self._entries):
            if entry.globs.matches(path):
                return entry
        return None


def _words_before_comment(line: str) -> list[str]:
    words = []
    for word in _WORD.findall(line):
        if word.startswith("#"):
            break
        words.append(word)
    return words


def _globs(pattern: str) -> list[str]:
    """Return the globs, from the repository's root, that match what a CODEOWNERS pattern matches."""
    unescaped = re.sub(r"\\(.)", r"\1", pattern)
    segments = unescaped.strip("/").split("/")
    glob = "/".join(_with_single_stars(segment) for segment in segments)
    # As in .gitignore, a pattern matches at any depth unless it has a slash before its end.
    is_anchored = "/" in pattern.rstrip("/")
    if not is_anchored:
        glob = f"**/{glob}"
    if pattern.endswith("/"):
        return [f"{glob}/**"]
    if is_anchored and segments[-1] == "*":
        # Unlike in .gitignore, `docs/*` does not reach into the folders of docs.
        return [glob]
    return [glob, f"{glob}/**"]


def _with_single_stars(segment: str) -> str:
    """Return a segment with each run of stars as one star. Only a whole `**` crosses folders."""
    if segment == "**":
        return segment
    return re.sub(r"\*+", "*", segment)
