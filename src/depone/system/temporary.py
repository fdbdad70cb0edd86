"""Temporary folders that belong to one live process, and are cleared by the next if their owner is killed."""

import contextlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from depone.core.errors import DeponeError
from depone.system import lock, survivors

_PREFIX = "depone-"
# This file names the variable that the owner's processes carry. It is written only once the folder's lock is held.
_OWNER = "owner"
_LOCK = "lock"
_MARK = re.compile(r"DEPONE_RUN_[0-9a-f]{32}")
_SHORT_PLACES = (Path("/tmp"), Path("/var/tmp"))


def place_outside(checkouts: Sequence[Path]) -> Path:
    """Return the user's temporary folder, or the system's if the user's lies in one of the checkouts."""
    place = _first_outside([Path(tempfile.gettempdir()), *_SHORT_PLACES], checkouts)
    if place is None:
        raise DeponeError("The temporary folder lies inside the repository.", "Set TMPDIR to a folder outside it.")
    return place


def short_place_outside(checkouts: Sequence[Path]) -> Path | None:
    """Return a temporary folder with a short name, if the system has one."""
    return _first_outside(_SHORT_PLACES, checkouts)


def _first_outside(places: Sequence[Path], checkouts: Sequence[Path]) -> Path | None:
    for place in places:
        real = place.resolve()
        if os.access(real, os.W_OK) and not any(real.is_relative_to(root.resolve()) for root in checkouts):
            return real
    return None


@contextmanager
def claimed(place: Path, name: str, mark: str) -> Iterator[Path]:
    """Make a folder in `place`, named after `name` unless that is taken, and remove it afterwards.

    If this process is killed, `clear_abandoned` removes the folder, and kills whatever has the variable `mark`.
    """
    folder = place / f"{_PREFIX}{name}"
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=place))
    try:
        with lock.exclusive(folder):
            try:
                (folder / _OWNER).write_text(mark, encoding="ascii")
                yield folder
            finally:
                _empty(folder)
    finally:
        remove(folder)


def clear_abandoned(place: Path) -> None:
    """Remove the folders in `place` whose owners have died, and kill the processes that they left."""
    for folder in place.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError, ValueError, DeponeError):
            if _is_own_folder(folder) and (folder / _OWNER).is_file():
                _clear_if_abandoned(folder)


def _is_own_folder(folder: Path) -> bool:
    status = folder.lstat()
    if hasattr(os, "geteuid") and status.st_uid != os.geteuid():
        return False
    return stat.S_ISDIR(status.st_mode)


def _clear_if_abandoned(folder: Path) -> None:
    with lock.attempt(folder, 0) as is_abandoned:
        if not is_abandoned:
            return
        mark = (folder / _OWNER).read_text(encoding="ascii")
        if not _MARK.fullmatch(mark):
            return
        survivors.kill_marked(mark)
        _empty(folder)
    remove(folder)


def _empty(folder: Path) -> None:
    """Remove all but the lock. The owner's file goes last, so that a removal that is cut short is taken up again."""
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            if path.name not in (_OWNER, _LOCK):
                remove(path)
        (folder / _OWNER).unlink()


def remove(path: Path) -> None:
    """Remove a file or a folder, even one that was made read-only. No link is followed."""
    if path.is_symlink() or not path.is_dir():
        with contextlib.suppress(OSError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if not path.exists():
        return
    _make_writable(path)
    for parent, folders, _ in os.walk(path):
        for name in folders:
            _make_writable(Path(parent, name))
    shutil.rmtree(path, ignore_errors=True)


def _make_writable(folder: Path) -> None:
    if not folder.is_symlink():
        with contextlib.suppress(OSError):
            folder.chmod(0o700)
