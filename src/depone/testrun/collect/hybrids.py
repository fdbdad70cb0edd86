"""Builds trees that have the new code with some of its edits taken back."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.text import decode
from depone.languages.declarations import declarations
from depone.languages.edits import blend
from depone.languages.roles import unit_of
from depone.languages.tokens import Token, texts_of, tokens_of
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository, shown
from depone.system.git.trees import Delta
from depone.testrun.collect.pieces import Piece, SplitFile

# Comparing two texts can take quadratic time, so a file with more lines is taken back whole or not at all.
_MOST_LINES = 10_000
_GIVES_OUTPUT = re.compile(r"\b(raise|return|throw|yield|print\w*|Errorf|Sprintf)\b")


class Hybrids:
    """The change to the source, as pieces that can be taken back one by one."""

    def __init__(self, repo: Repository, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> None:
        self._repo = repo
        self._old_inline_tests: dict[Entry, str] = {}
        self._split: dict[Entry, SplitFile] = {}
        self._whole_files: dict[Piece, Entry] = {}
        self._removed_files: list[Entry] = []
        # The names that each file, or each Go package, gains.
        self._added_names: dict[str, set[str]] = defaultdict(set)
        self._added_texts: dict[str, str] = {}
        for delta, file in zip(deltas, files, strict=True):
            if "source" in file.roles and file.kind != "submodule":
                self._read(delta, file)

    @property
    def pieces(self) -> list[Piece]:
        found = [piece for file in self._split.values() for piece in file.pieces]
        return [*found, *self._whole_files]

    @property
    def removes_something(self) -> bool:
        """Whether the change removes a file or a definition, which every hybrid has again."""
        return bool(self._removed_files) or any(file.puts_something_back for file in self._split.values())

    def adds(self, path: str, name: str) -> bool:
        """Return whether a definition is new with the change."""
        return name in self._added_names[unit_of(path)]

    def tree(self, start: str, taken_back: Collection[Piece], *, old_tests: bool) -> str:
        """Return `start`, a tree with the new code, with some pieces taken back and with what was removed put back.

        `old_tests` says which tests `start` has, so that those inside a source file are the same.
        """
        entries = list(self._removed_files)
        entries.extend(entry for piece, entry in self._whole_files.items() if piece in taken_back)
        touched = {piece.path for piece in taken_back}
        for entry, file in self._split.items():
            if file.path in touched or file.puts_something_back:
                text = file.text(taken_back, self._added_names[unit_of(file.path)])
                if old_tests and entry in self._old_inline_tests:
                    text = blend(file.path, text, self._old_inline_tests[entry])
                entries.append(Entry(entry.path, entry.mode, trees.store(self._repo, text)))
        return trees.mix(self._repo, start, (), entries)

    @cached_property
    def lost_definitions(self) -> set[str]:
        """The bare names of the definitions that the change removes, and declares nowhere else."""
        removed = {declaration.bare for file in self._split.values() for declaration in file.removed}
        added = {name.rpartition(".")[2] for names in self._added_names.values() for name in names}
        return removed - added

    @cached_property
    def lost_words(self) -> set[str]:
        """The words that the changed source files had, and that none of them has now."""
        old_words = set()
        for file in self._split.values():
            old_words |= texts_of(tokens_of(file.path, file.old_text), "word")
        return old_words - texts_of(self._new_tokens, "word")

    @cached_property
    def lost_inputs(self) -> set[str]:
        """The strings that the changed source no longer knows. What it only printed or returned is left out."""
        old_strings = set()
        for file in self._split.values():
            if _count_strings(file.path, file.new_text) >= _count_strings(file.path, file.old_text):
                # Another string stands in the place of each lost one, so this is an edit and no removal.
                continue
            for line in file.old_text.split("\n"):
                if not _GIVES_OUTPUT.search(line):
                    old_strings |= texts_of(tokens_of(file.path, line), "string")
        return {text for text in old_strings - texts_of(self._new_tokens, "string") if re.search(r"\w\w", text)}

    @cached_property
    def lost_choices(self) -> set[Token]:
        """The literals for which the source had a branch or an entry in a table, and has none any more."""
        old: set[Token] = set()
        new: set[Token] = set()
        for file in self._split.values():
            before = _choices(file.path, file.old_text)
            after = _choices(file.path, file.new_text)
            new.update(after)
            # Otherwise another choice stands in the place of each lost one.
            if len(after) < len(before):
                old.update(before)
        for path, text in self._added_texts.items():
            new.update(_choices(path, text))
        return old - new

    @cached_property
    def _new_tokens(self) -> list[Token]:
        texts = {file.path: file.new_text for file in self._split.values()} | self._added_texts
        return [token for path, text in texts.items() for token in tokens_of(path, text)]

    def _read(self, delta: Delta, file: ChangedFile) -> None:
        old_text = self._text(delta.old, file)
        new_text = self._text(delta.new, file)
        if delta.old is None:
            self._added_texts[file.path] = new_text or ""
            names = [declaration.name for declaration in declarations(file.path, new_text or "")]
            self._added_names[unit_of(file.path)].update(names)
            return

        if delta.new and unit_of(shown(delta.old.path)) != unit_of(file.path):
            # The file was moved, and the old tests look for it in its old place.
            self._removed_files.append(delta.old)
        if old_text is not None and new_text is not None:
            if file.crosses_inside and delta.new:
                # With the same tests on both sides, every piece is an edit to the code.
                self._old_inline_tests[delta.new] = old_text
                old_text = blend(file.path, old_text, new_text)
            split = SplitFile(file.path, old_text, new_text)
            self._split[delta.new or delta.old] = split
            self._added_names[unit_of(file.path)].update(declaration.name for declaration in split.added)
        elif delta.new:
            self._whole_files[Piece(file.path, 1, 0)] = Entry(delta.new.path, delta.old.mode, delta.old.sha)
        else:
            self._removed_files.append(delta.old)

    def _text(self, entry: Entry | None, file: ChangedFile) -> str | None:
        """Return one side's text, which is empty for a missing side. None means that it cannot be split."""
        if entry is None:
            return ""
        if file.kind != "text" or entry.mode == "160000":
            return None
        [(data, size)] = self._repo.blobs([entry.sha], limits.SCANNED_BYTES)
        if size > limits.SCANNED_BYTES or data.count(b"\n") > _MOST_LINES:
            return None
        return decode(data)


def _choices(path: str, text: str) -> list[Token]:
    """Return the labels of a file's `case` clauses, and the strings that it compares with or has as keys."""
    found = []
    tokens = tokens_of(path, text)
    is_in_label = False
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if before == Token("word", "case"):
            is_in_label = True
        if token.kind in ("word", "sign") and token.text != ",":
            is_in_label = False
        is_compared = before.text in ("==", "===") or after.text in (":", "=>")
        is_numbered_label = token.kind == "number" and is_in_label and token.text[0].isdigit()
        if is_numbered_label or (token.kind == "string" and token.text and (is_in_label or is_compared)):
            found.append(token)
    return found


def _count_strings(path: str, text: str) -> int:
    return sum(token.kind == "string" for token in tokens_of(path, text))
