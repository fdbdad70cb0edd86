"""Reads the patch that GitHub gives for one file: hunks, with no header."""

import re
from dataclasses import dataclass

_HEAD = re.compile(r"@@ -\d{1,9}(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


@dataclass(frozen=True)
class Piece:
    """One hunk. `start` is the index, from 0, of its first line in the new file."""

    start: int
    rows: tuple[str, ...]

    def side(self, without: str) -> list[str]:
        return [row[1:] for row in self.rows if row[0] != without]


@dataclass(frozen=True)
class Patch:
    """`whole` is false if a hunk has other lines than its head promises."""

    pieces: tuple[Piece, ...]
    whole: bool

    @classmethod
    def parse(cls, text: str) -> "Patch":
        groups: list[tuple[re.Match[str], list[str]]] = []
        whole = True
        for row in text.removesuffix("\n").split("\n"):
            row = row.removesuffix("\r") or " "
            if head := _HEAD.match(row):
                groups.append((head, []))
            elif groups and row[0] in " +-":
                groups[-1][1].append(row[0] + row[1:].removeprefix("\ufeff"))
            elif row[0] != "\\":
                whole = False
        pieces = []
        for head, rows in groups:
            old, new = int(head[1] or 1), int(head[3] or 1)
            pieces.append(Piece(max(0, int(head[2]) - (new > 0)), tuple(rows)))
            whole &= (len(pieces[-1].side("+")), len(pieces[-1].side("-"))) == (old, new)
        return cls(tuple(pieces), whole and bool(pieces))

    def added(self) -> list[tuple[int, str]]:
        """Each added line, with its number in the new file."""
        return [
            (number, row[1:])
            for piece in self.pieces
            for number, row in enumerate((row for row in piece.rows if row[0] != "-"), piece.start + 1)
            if row[0] == "+"
        ]

    def removed(self) -> list[str]:
        return [row[1:] for piece in self.pieces for row in piece.rows if row[0] == "-"]

    def excerpt(self, without: str) -> str:
        """What the hunks show of the old file (without "+") or of the new one (without "-")."""
        return "".join(f"{line}\n" for piece in self.pieces for line in piece.side(without))

    def undo(self, new: str) -> str | None:
        """The old file, or None if the patch does not fit `new`."""
        lines = new.removesuffix("\n").split("\n") if new else []
        old: list[str] = []
        at = 0
        for piece in self.pieces:
            shown = piece.side("-")
            if piece.start < at or lines[piece.start : piece.start + len(shown)] != shown:
                return None
            old += [*lines[at : piece.start], *piece.side("+")]
            at = piece.start + len(shown)
        return "".join(f"{line}\n" for line in (*old, *lines[at:])) if self.whole else None
