"""Keeps what each build wrote until the check ends, so that a copy with the same inputs is not built again."""

import os
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.testrun.collect import ignored, placing

# Each file and link below a folder, with the time of its last change.
State = dict[Path, int]


@dataclass(frozen=True)
class _Kept:
    """`written` is in the order of writing, which a later `make` or `tsc -b` goes by."""

    folder: Path
    written: list[Path]
    removed: list[Path]


class BuildStore:
    """Its paths are from the folder above the copy, where a build may lay what has no place in the tree."""

    def __init__(self, folder: Callable[[], Path]) -> None:
        self._folder = folder
        self._kept: dict[str, _Kept] = {}

    def state_of(self, copy: Path) -> State:
        """Return what a copy holds, to be compared after a build."""
        state = {}
        waiting = [str(copy.parent)]
        while waiting:
            with placing.unless_unreadable(), os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    status = entry.stat(follow_symlinks=False)
                    if ignored.is_incidental(entry.path):
                        continue
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(entry.path)
                    elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                        state[Path(entry.path).relative_to(copy.parent)] = status.st_ctime_ns
        return state

    def keep(self, key: str, copy: Path, before: State) -> None:
        """Keep what has changed in a copy since `before`."""
        after = self.state_of(copy)
        written = sorted((path for path in after if after[path] != before.get(path)), key=after.__getitem__)
        folder = self._folder() / key
        for path in written:
            _put(copy.parent / path, folder / path)
        self._kept[key] = _Kept(folder, written, [path for path in before if path not in after])

    def restore(self, key: str, copy: Path) -> bool:
        """Do to a copy what the build with this key did. Return whether there was one."""
        kept = self._kept.get(key)
        if kept is None:
            return False
        for path in kept.removed:
            if _has_no_link_on_the_way(copy.parent / path):
                (copy.parent / path).unlink(missing_ok=True)
        for path in kept.written:
            if _has_no_link_on_the_way(copy.parent / path):
                _put(kept.folder / path, copy.parent / path)
        return True


def _has_no_link_on_the_way(path: Path) -> bool:
    return Path(os.path.realpath(path.parent)) == path.parent


def _put(source: Path, place: Path) -> None:
    with placing.unless_unreadable():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        shutil.copy(source, place, follow_symlinks=False)
