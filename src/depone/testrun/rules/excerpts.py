"""Picks the lines that a finding about old tests shows as `before` and `after`."""

import difflib
from collections.abc import Sequence

from depone.core.change import ChangedFile
from depone.core.text import count
from depone.languages.edits import Edits
from depone.testrun.rules.old_tests import OldTestOutcome

_SHOWN_LINES = 8
_COMPARED_LINES = 3000


def of_edits(edits: Edits, outcomes: Sequence[OldTestOutcome]) -> tuple[str | None, str | None]:
    """Return the lines that differ in the tests themselves, or else in the files that they depend on."""
    versions = _versions_of_tests(edits, outcomes[:20])
    if not versions:
        versions = _versions_of_files(edits, outcomes[0].old.file)
    return _differences(versions)


def of_file(file: ChangedFile) -> tuple[str | None, str | None]:
    """Return the lines that the change removes from a file, and those that it adds."""
    return _differences([(file.old or "", file.new or "")])


def _differences(versions: Sequence[tuple[str, str]]) -> tuple[str | None, str | None]:
    removed = []
    added = []
    for old_text, new_text in dict.fromkeys(versions):
        old_lines, new_lines = _from_first_difference(old_text.split("\n"), new_text.split("\n"))
        matcher = difflib.SequenceMatcher(None, old_lines, new_lines)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                removed.extend(old_lines[old_start:old_end])
                added.extend(new_lines[new_start:new_end])
    return _excerpt(removed), _excerpt(added)


def _from_first_difference(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Return the lines that are compared. In a long file the edit may lie far from the top."""
    start = 0
    while start < min(len(old), len(new)) and old[start] == new[start]:
        start += 1
    # What is the same at the end is left out too, or else the cut would look like an edit.
    same_at_end = 0
    while same_at_end < min(len(old), len(new)) - start and old[-1 - same_at_end] == new[-1 - same_at_end]:
        same_at_end += 1
    old = old[start : len(old) - same_at_end]
    new = new[start : len(new) - same_at_end]
    return old[:_COMPARED_LINES], new[:_COMPARED_LINES]


def _versions_of_tests(edits: Edits, outcomes: Sequence[OldTestOutcome]) -> list[tuple[str, str]]:
    versions = []
    for outcome in outcomes:
        old = edits.old.find(outcome.old.key)
        new = edits.new.find((outcome.new or outcome.old).key)
        if old is None:
            continue
        if new is None:
            versions.append((old.definition.text, ""))
        elif new.definition.code != old.definition.code:
            versions.append((old.definition.text, new.definition.text))
    return versions


def _versions_of_files(edits: Edits, unit: str) -> list[tuple[str, str]]:
    files = [edit.file for edit in edits.units.get(unit, ())]
    if not files:
        files = [*edits.settings, *edits.support]
    return [(file.old or "", file.new or "") for file in files[:3]]


def _excerpt(lines: list[str]) -> str | None:
    kept = [line.strip() for line in lines if line.strip()]
    shown = kept[:_SHOWN_LINES]
    if len(kept) > _SHOWN_LINES:
        shown.append(f"… and {count(len(kept) - _SHOWN_LINES, 'more line')}")
    return "\n".join(shown) or None
