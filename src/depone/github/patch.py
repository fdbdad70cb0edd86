"""Reads the patch that GitHub gives for one file: hunks, with no header."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_HUNK_HEADER = re.compile(
    r"@@ -\d{1,9}(?:,(?P<old_count>\d{1,9}))? \+(?P<new_start>\d{1,9})(?:,(?P<new_count>\d{1,9}))? @@"
)


@dataclass(frozen=True)
class Hunk:
    # The index, from 0, of its first line in the new file.
    start: int
    # Each begins with " ", "+" or "-".
    rows: tuple[str, ...]

    def lines(self, without: str) -> list[str]:
        """Return the lines of the old file (without "+") or of the new one (without "-")."""
        return [row[1:] for row in self.rows if row[0] != without]


@dataclass(frozen=True)
class Patch:
    hunks: tuple[Hunk, ...]
    # False if a hunk has other lines than its header promises.
    whole: bool

    @classmethod
    def parse(cls, text: str) -> "Patch":
        """Return the hunks of a text. One that is cut short or misshapen gives a patch that is not `whole`."""
        sections, whole = _split_at_headers(text)
        hunks = []
        for header, rows in sections:
            # A header leaves out a count of 1.
            old_count = int(header["old_count"] or 1)
            new_count = int(header["new_count"] or 1)
            start = int(header["new_start"])
            if new_count > 0:
                # Lines count from 1. A hunk without new lines names the line before it, which is the index already.
                start = max(0, start - 1)
            hunk = Hunk(start, tuple(rows))
            hunks.append(hunk)
            if len(hunk.lines(without="+")) != old_count or len(hunk.lines(without="-")) != new_count:
                whole = False
        return cls(tuple(hunks), whole=whole and bool(hunks))

    def added(self) -> list[tuple[int, str]]:
        """Return each added line, with its number in the new file."""
        added = []
        for hunk in self.hunks:
            new_rows = [row for row in hunk.rows if row[0] != "-"]
            for number, row in enumerate(new_rows, hunk.start + 1):
                if row[0] == "+":
                    added.append((number, row[1:]))
        return added

    def removed(self) -> list[str]:
        """Return each removed line."""
        removed: list[str] = []
        for hunk in self.hunks:
            removed.extend(row[1:] for row in hunk.rows if row[0] == "-")
        return removed

    def excerpt(self, without: str) -> str:
        """Return what the hunks show of the old file (without "+") or of the new one (without "-")."""
        lines = []
        for hunk in self.hunks:
            lines.extend(hunk.lines(without))
        return _joined(lines)

    def undo(self, new: str) -> str | None:
        """Return the old file, or None if the patch is not whole or does not fit `new`."""
        if not self.whole:
            return None
        new_lines = new.removesuffix("\n").split("\n") if new else []
        old_lines: list[str] = []
        position = 0
        for hunk in self.hunks:
            expected = hunk.lines(without="-")
            end = hunk.start + len(expected)
            if hunk.start < position or new_lines[hunk.start : end] != expected:
                return None
            old_lines.extend(new_lines[position : hunk.start])
            old_lines.extend(hunk.lines(without="+"))
            position = end
        old_lines.extend(new_lines[position:])
        return _joined(old_lines)


def _split_at_headers(text: str) -> tuple[list[tuple[re.Match[str], list[str]]], bool]:
    """Return each hunk's header with its rows, and whether every row of the text was understood."""
    sections: list[tuple[re.Match[str], list[str]]] = []
    understood = True
    for line in text.removesuffix("\n").split("\n"):
        # An empty row is an unchanged empty line that has lost its space.
        row = line.removesuffix("\r") or " "
        sign = row[0]
        header = _HUNK_HEADER.match(row)
        if header:
            sections.append((header, []))
        elif sections and sign in " +-":
            _, rows = sections[-1]
            rows.append(sign + row[1:].removeprefix("\ufeff"))
        elif sign != "\\":  # As in "\ No newline at end of file".
            understood = False
    return sections, understood


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
