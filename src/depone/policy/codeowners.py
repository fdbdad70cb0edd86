"""CODEOWNERS, read the way GitHub reads it."""

import re
from dataclasses import dataclass

from depone.guard.paths import Globs

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")

_WORD = re.compile(r"(?:\\.|\S)+")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")


@dataclass(frozen=True)
class Entry:
    line: int
    globs: Globs
    owners: tuple[str, ...]


class Codeowners:
    """An invalid line is skipped alone, and listed in `invalid` with the reason."""

    def __init__(self, text: str) -> None:
        self.invalid: list[tuple[int, str]] = []
        self._entries: list[Entry] = []
        for number, line in enumerate(re.split(r"[\r\n]", text), 1):
            words = _WORD.findall(line)
            comment = next((index for index, word in enumerate(words) if word.startswith("#")), len(words))
            if not words[:comment]:
                continue
            pattern, *owners = words[:comment]
            if pattern.startswith(("!", "\\#")) or re.search(r"(?<!\\)[\[\]]", pattern):
                self.invalid.append((number, "GitHub supports no '!', '\\#' or unescaped brackets in a pattern"))
            elif not all(_OWNER.fullmatch(owner) for owner in owners):
                self.invalid.append((number, "an owner must be @user, @org/team or an email address"))
            else:
                self._entries.append(Entry(number, Globs(_globs(pattern)), tuple(owners)))

    def owners(self, path: str) -> tuple[str, ...]:
        """The last matching line decides, also when it names nobody."""
        return next((entry.owners for entry in reversed(self._entries) if entry.globs.matches(path)), ())


def _globs(pattern: str) -> list[str]:
    anchored = "/" in pattern.rstrip("/")
    segments = re.sub(r"\\(.)", r"\1", pattern).strip("/").split("/")
    body = "/".join(part if part == "**" else re.sub(r"\*+", "*", part) for part in segments)
    body = body if anchored else f"**/{body}"
    if pattern.endswith("/"):
        return [f"{body}/**"]
    return [body] if anchored and segments[-1] == "*" else [body, f"{body}/**"]
