"""Carries the difference between two trees over to a third, without an index or a work tree."""

import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from depone.system.git import trees
from depone.system.git.repository import EXECUTABLE, PLAIN_FILE, Entry, Repository
from depone.system.git.trees import Delta

# `git merge-file` exits with the number of conflicts, up to 127, or with this for a binary file.
_CANNOT_MERGE = 255


@dataclass(frozen=True)
class Carried:
    """A tree with a difference applied. In each of the `conflicts`, the difference has won."""

    tree: str
    conflicts: frozenset[str] = frozenset()


@dataclass
class _Edits:
    remove: list[Entry] = field(default_factory=list)
    put: list[Entry] = field(default_factory=list)
    conflicts: set[str] = field(default_factory=set)


def carry(repo: Repository, tree: str, old: str, new: str) -> Carried:
    """Return `tree` with what changed from the tree `old` to the tree `new`. It follows renames on both sides."""
    if tree == old:
        return Carried(new)
    if old == new:
        return Carried(tree)
    ours = {_first_path(delta): delta for delta in trees.compare(repo, old, tree)}
    edits = _Edits()
    for theirs in trees.compare(repo, old, new):
        own = ours.get(_first_path(theirs))
        if own is None:
            edits.remove += filter(None, [theirs.old])
            edits.put += filter(None, [theirs.new])
        elif own.new != theirs.new:
            _join(repo, own, theirs, edits)
    return Carried(trees.mix(repo, tree, edits.remove, edits.put), frozenset(edits.conflicts))


def _first_path(delta: Delta) -> bytes:
    """Return the path that a file had, or that of a new one."""
    entry = delta.old or delta.new
    assert entry
    return entry.path


def _join(repo: Repository, ours: Delta, theirs: Delta, edits: _Edits) -> None:
    """Add the edits for a file that both sides have changed, each in its own way."""
    edits.remove += filter(None, [ours.new])
    if not (theirs.old and ours.new and theirs.new):
        # Both added it, or one deleted it.
        edits.put += filter(None, [theirs.new])
        edits.conflicts.update((ours.path, theirs.path))
        return
    old = theirs.old
    sha, is_clean = _merged_blob(repo, ours.new, old, theirs.new)
    path = ours.new.path if theirs.new.path == old.path else theirs.new.path
    mode = ours.new.mode if theirs.new.mode == old.mode else theirs.new.mode
    edits.put.append(Entry(path, mode, sha))
    if not is_clean:
        edits.conflicts.update((ours.path, theirs.path))


def _merged_blob(repo: Repository, ours: Entry, old: Entry, theirs: Entry) -> tuple[str, bool]:
    """Return the blob with both sides' edits, and whether they fitted together."""
    if theirs.sha in (old.sha, ours.sha):
        return ours.sha, True
    if ours.sha == old.sha:
        return theirs.sha, True
    sides = (ours, old, theirs)
    if any(side.mode not in (PLAIN_FILE, EXECUTABLE) for side in sides):
        return theirs.sha, False

    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        files = []
        for number, (data, _) in enumerate(repo.blobs([side.sha for side in sides], sys.maxsize)):
            file = Path(folder, str(number))
            file.write_bytes(data)
            files.append(str(file))
        merged = repo.run("merge-file", "--stdout", "--theirs", *files, ok=(0, _CANNOT_MERGE))
        if not merged:
            return theirs.sha, False
        # Only a conflict makes it matter which side wins.
        is_clean = merged == repo.run("merge-file", "--stdout", "--ours", *files)
    return trees.store(repo, merged), is_clean
