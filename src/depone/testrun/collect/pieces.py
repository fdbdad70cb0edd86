"""Splits the change to one source file into pieces, any of which can be taken back.

A definition that the change adds is no piece, and always stays, so that the new tests still load. One that the change
removes is always put back, so that the old tests still load.
"""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from depone.languages.declarations import Declaration, declarations
from depone.languages.go import reimporting
from depone.languages.tokens import Token, tokens_of, without_imports


@dataclass(frozen=True)
class Piece:
    """One edit. `line` is where it stands in the new file, and `number` tells two on one line apart."""

    path: str
    line: int
    number: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class _Version:
    """One side of a file, without the definitions that only this side has."""

    def __init__(self, text: str, own: list[Declaration]) -> None:
        every_line = text.split("\n")
        starting_at = {declaration.first_line: declaration for declaration in reversed(own)}
        self.lines: list[str] = []
        self.numbers: list[int] = []
        # The definitions that were taken out, by the index of the line before which they stood.
        self.set_aside: dict[int, list[tuple[Declaration, list[str]]]] = defaultdict(list)

        number = 1
        while number <= len(every_line):
            declaration = starting_at.get(number)
            if declaration:
                block = every_line[number - 1 : declaration.last_line]
                self.set_aside[len(self.lines)].append((declaration, block))
                number = declaration.last_line + 1
            else:
                self.lines.append(every_line[number - 1])
                self.numbers.append(number)
                number += 1

    def blocks(self, indexes: range, leave_out: Collection[str] = ()) -> Iterator[str]:
        """Yield the lines of the definitions that stood before some lines."""
        for index in indexes:
            for declaration, block in self.set_aside.get(index, ()):
                if declaration.name not in leave_out:
                    yield from block


@dataclass(frozen=True)
class _Stretch:
    """Some lines of the old version, and those that stand in their place. With no `piece`, there is no choice."""

    old: range
    new: range
    piece: Piece | None = None
    always_old: bool = False


class SplitFile:
    """The two versions of a source file. A deleted file has an empty `new`."""

    def __init__(self, path: str, old: str, new: str) -> None:
        self.path = path
        self.old_text = old
        self.new_text = new
        old_declarations = declarations(path, old)
        new_declarations = declarations(path, new)
        self.removed = _only_in(old_declarations, new_declarations)
        self.added = _only_in(new_declarations, old_declarations)

        self._old = _Version(self._comparable(old), self.removed)
        self._new = _Version(self._comparable(new), self.added)
        self._stretches = list(self._compare())

    @property
    def pieces(self) -> list[Piece]:
        return [stretch.piece for stretch in self._stretches if stretch.piece]

    @property
    def puts_something_back(self) -> bool:
        """Whether the text differs from the new version even when no piece is taken back."""
        return bool(self.removed) or any(stretch.always_old for stretch in self._stretches)

    def text(self, taken_back: Collection[Piece], declared_elsewhere: Collection[str] = ()) -> str:
        """Return the file with some pieces as they were. What is `declared_elsewhere` now is not put back."""
        lines: list[str] = []
        for stretch in self._stretches:
            is_old = stretch.always_old or stretch.piece in taken_back
            lines.extend(self._lines_of(stretch, is_old, declared_elsewhere))
        lines.extend(self._old.blocks(_at(len(self._old.lines)), declared_elsewhere))
        lines.extend(self._new.blocks(_at(len(self._new.lines))))

        text = "\n".join(lines)
        if self.path.endswith(".go"):
            return reimporting.with_needed_imports(self.path, text, (self.old_text, self.new_text))
        return text

    def _lines_of(self, stretch: _Stretch, is_old: bool, declared_elsewhere: Collection[str]) -> Iterator[str]:
        """Yield one side's lines with its definitions in place, and the other side's definitions around them."""
        if is_old:
            yield from self._new.blocks(stretch.new[:1])
            for index in stretch.old:
                yield from self._old.blocks(_at(index), declared_elsewhere)
                yield self._old.lines[index]
            yield from self._new.blocks(stretch.new[1:])
        else:
            yield from self._old.blocks(stretch.old[:1], declared_elsewhere)
            for index in stretch.new:
                yield from self._new.blocks(_at(index))
                yield self._new.lines[index]
            yield from self._old.blocks(stretch.old[1:], declared_elsewhere)

    def _comparable(self, text: str) -> str:
        if self.path.endswith(".go"):
            return reimporting.without_import_declarations(self.path, text)
        return text

    def _compare(self) -> Iterator[_Stretch]:
        matcher = difflib.SequenceMatcher(None, self._old.lines, self._new.lines)
        for number, (tag, old_start, old_end, new_start, new_end) in enumerate(matcher.get_opcodes()):
            old = range(old_start, old_end)
            new = range(new_start, new_end)
            if tag == "equal":
                # Line by line, so that the definitions of both sides land where they stood.
                for old_index, new_index in zip(old, new, strict=True):
                    yield _Stretch(_at(old_index), _at(new_index))
            else:
                yield self._edit(old, new, number)

    def _edit(self, old: range, new: range, number: int) -> _Stretch:
        old_code = "\n".join(self._old.lines[old.start : old.stop])
        new_code = "\n".join(self._new.lines[new.start : new.stop])
        if not old_code.strip() and not new_code.strip():
            return _Stretch(old, new)
        if not self.new_text or self._serves_removed_code(old_code, new_code):
            return _Stretch(old, new, always_old=True)
        line = self._new.numbers[min(new.start, len(self._new.numbers) - 1)] if self._new.numbers else 1
        return _Stretch(old, new, Piece(self.path, line, number))

    def _serves_removed_code(self, old_code: str, new_code: str) -> bool:
        """Return whether an edit only drops an import, or stops exporting a definition that the change removes."""
        if not new_code.strip() and not without_imports(old_code).strip():
            return True
        old_tokens = tokens_of(self.path, old_code)
        if Token("sign", "(") in tokens_of(self.path, without_imports(old_code)):
            return False
        lost = {token.text for token in old_tokens} - {token.text for token in tokens_of(self.path, new_code)}
        is_export = "export" in old_code or "__all__" in old_code
        return is_export and any(declaration.bare in lost for declaration in self.removed)


def _at(index: int) -> range:
    return range(index, index + 1)


def _only_in(one: list[Declaration], other: list[Declaration]) -> list[Declaration]:
    known = {declaration.name for declaration in other}
    return [declaration for declaration in one if declaration.name not in known]
