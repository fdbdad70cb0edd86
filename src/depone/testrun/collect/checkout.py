"""Keeps the files of a scratch copy from one run to the next, so that only those that differ are written again."""

import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path

from depone.system import files, temporary
from depone.system.git import trees
from depone.system.git.repository import Repository

_Stamp = tuple[int, ...]
# Cargo takes an old file for a sign that its build is current, and Git does not follow a submodule here.
_NEED_A_NEW_COPY = ("Cargo.toml", ".gitmodules")


class Checkout:
    """The tree at `folder`. Between runs it waits at `store`, which no run can reach."""

    def __init__(self, repo: Repository, head: str | None, folder: Path, store: Path) -> None:
        self._repo = repo
        self._head = head
        self._folder = folder
        self._store = store
        self._tree = ""
        # What each file and folder was like when Git had written it. It is empty if there is nothing to keep.
        self._stamps: dict[str, _Stamp] = {}

    def put(self, tree: str) -> None:
        """Make the folder hold a tree, and nothing else."""
        if not self._bring_back(tree):
            temporary.remove(self._store)
            temporary.remove(self._folder)
            trees.check_out(self._repo, tree, self._folder, self._head)
        self._tree = tree
        self._stamps = {entry.path: _stamp(entry) for entry in _entries_below(str(self._folder))}
        if any(os.path.basename(path) in _NEED_A_NEW_COPY for path in self._stamps):
            self._stamps = {}
        # An edit within the same tick of the clock would leave a file's stamp as it is.
        files.next_tick(self._store.with_name("clock"))

    def put_aside(self) -> None:
        """Keep the folder for the next run. Whatever this run has done to it is undone then."""
        # A run may have put a link in the place of a folder on the way, and what lies behind it is not ours.
        is_ours = Path(os.path.realpath(self._folder)) == self._folder
        try:
            if self._stamps and is_ours:
                self._folder.rename(self._store)
        except OSError:
            self._stamps = {}

    def _bring_back(self, tree: str) -> bool:
        """Turn the kept folder into a tree. Return False if a new copy is needed."""
        stamps, self._stamps = self._stamps, {}
        if not stamps or not self._store.is_dir():
            return False
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self._store.rename(self._folder)
            lost = stamps.keys() - _keep_only(str(self._folder), stamps)
        except OSError:
            return False
        git_dir = str(self._folder / ".git")
        if any(path == git_dir or path.startswith(git_dir + os.sep) for path in lost):
            return False
        if tree != self._tree and self._is_written_differently(tree):
            return False
        if lost or tree != self._tree:
            trees.switch(self._repo, tree, self._folder)
        return True

    def _is_written_differently(self, tree: str) -> bool:
        """Return whether a tree's settings could change the bytes of a file that is otherwise the same."""
        changed = trees.changed_paths(self._repo, self._tree, tree)
        return any(posixpath.basename(path) in (".gitattributes", *_NEED_A_NEW_COPY) for path in changed)


def _stamp(entry: os.DirEntry[str]) -> _Stamp:
    status = entry.stat(follow_symlinks=False)
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, status.st_ino
    # No program can set the last of these back.
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _entries_below(folder: str) -> Iterator[os.DirEntry[str]]:
    """Yield all that a folder holds. The caller may remove an entry, and then nothing below it is yielded."""
    waiting = [folder]
    while waiting:
        for entry in list(os.scandir(waiting.pop())):
            is_folder = entry.is_dir(follow_symlinks=False)
            yield entry
            if is_folder and os.path.lexists(entry.path):
                waiting.append(entry.path)


def _keep_only(folder: str, stamps: dict[str, _Stamp]) -> set[str]:
    """Remove all that is new or changed in a folder, and return the paths of the rest. Raises OSError if some stays."""
    kept = set()
    for entry in _entries_below(folder):
        if stamps.get(entry.path) == _stamp(entry):
            kept.add(entry.path)
            continue
        temporary.remove(Path(entry.path))
        if os.path.lexists(entry.path):
            raise FileExistsError(entry.path)
    return kept
