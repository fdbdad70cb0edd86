"""Reads the two sides of a local change's files, for its report."""

import re
from functools import cached_property

from depone.check.collect.snapshot import Collected
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.credentials import redact
from depone.core.evidence import Assessment
from depone.history.models.review import Exhibits
from depone.history.rules import exhibits, file_notes
from depone.history.rules.diffs import Stretch
from depone.history.rules.file_notes import Version
from depone.report.translation import counted
from depone.system.git import trees
from depone.system.git.repository import SUBMODULE, Entry

_MOST_FILE_NOTES = 5
_HUNK_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# None of the user's settings may change what Git prints, or start a program.
_PLAIN_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U0", "--inter-hunk-context=0")


def of(found: Collected, result: Assessment) -> Exhibits:
    """Return the exhibits of a local change, with both sides of each file read from Git."""
    return exhibits.of(found.snapshot, result, found.policy, _Reader(found).sides)


def notes_on_files(found: Collected) -> list[str]:
    """Return a line for each of the first files that is renamed, changes its mode, or is no text."""
    reader = _Reader(found)
    unusual = [file for file in found.snapshot.change.files if reader.is_unusual(file)]
    lines = []
    for file in unusual[:_MOST_FILE_NOTES]:
        notes = file_notes.of(file, *reader.versions(file))
        lines.append(redact(f"{file.path}: {' '.join(notes)}"))
    if len(unusual) > _MOST_FILE_NOTES:
        lines.append(counted("And {n} more.", "And {n} more.", len(unusual) - _MOST_FILE_NOTES))
    return lines


class _Reader:
    def __init__(self, found: Collected) -> None:
        self._repo = found.repo
        self._subject = found.snapshot.subject

    @cached_property
    def _deltas(self) -> dict[str, trees.Delta]:
        deltas = trees.compare(self._repo, self._repo.tree(self._subject.base_sha), self._subject.tree or "")
        return {delta.path: delta for delta in deltas}

    def is_unusual(self, file: ChangedFile) -> bool:
        if file.kind != "text" or file.old_path:
            return True
        if file.status != "modified":
            return False
        delta = self._deltas[file.path]
        return len({entry.mode for entry in (delta.old, delta.new) if entry}) > 1

    def versions(self, file: ChangedFile) -> tuple[Version | None, Version | None]:
        delta = self._deltas[file.path]
        entries = [entry for entry in (delta.old, delta.new) if entry and entry.mode != SUBMODULE]
        shas = [entry.sha for entry in entries]
        blobs = dict(zip(shas, self._repo.blobs(shas, limits.SCANNED_BYTES), strict=True))

        def version(entry: Entry | None) -> Version | None:
            if entry is None:
                return None
            data, size = blobs.get(entry.sha, (b"", 0))
            return Version(entry.mode, entry.sha, size, data)

        return version(delta.old), version(delta.new)

    def sides(self, file: ChangedFile) -> exhibits.Sides:
        old, new = self.versions(file)
        if old and new and all(one.is_text and one.size == len(one.data) for one in (old, new)):
            return exhibits.Sides(old, new, self._stretches(old, new))
        return exhibits.Sides(old, new)

    def _stretches(self, old: Version, new: Version) -> list[Stretch]:
        """Ask Git where two texts differ. It is quick at any size."""
        patch = self._repo.run(*_PLAIN_DIFF, "--ignore-cr-at-eol", old.sha, new.sha)
        stretches = []
        for old_first, old_count, new_first, new_count in _HUNK_HEADER.findall(patch):
            stretches.append(Stretch(*_bounds(old_first, old_count), *_bounds(new_first, new_count)))
        return stretches


def _bounds(first: bytes, count: bytes) -> tuple[int, int]:
    """Return one side of a hunk's header as a slice. A side without lines names the line before it."""
    length = int(count or 1)
    start = int(first) - 1 if length else int(first)
    return start, start + length
