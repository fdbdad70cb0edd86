"""Tells a full disk from other failures, and names it."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from depone.core import limits
from depone.core.errors import DeponeError

_COMPLAINT = re.compile(r"no space left on device|ENOSPC|disk (is )?full|quota exceeded|not enough space", re.I)
_NO_ROOM_BYTES = 64 * limits.KIB
_LITTLE_ROOM_BYTES = 256 * limits.MIB


class DiskFullError(DeponeError):
    """The disk that holds a folder has no room left."""

    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"The disk that holds {folder} is full.",
            f"Free some space in {folder}, or set TMPDIR to a folder on another disk. Then run this again.",
        )


def is_complaint(text: str) -> bool:
    """Return whether a message says that a disk is full."""
    return _COMPLAINT.search(text) is not None


def full_among(folders: Iterable[Path], said: str) -> Path | None:
    """Return the first of the folders whose disk explains a failure, given what the failing program `said`.

    A program that gives up often deletes what it wrote, so its complaint is believed while there is little room.
    """
    least = _NO_ROOM_BYTES
    if is_complaint(said):
        least = _LITTLE_ROOM_BYTES
    for folder in folders:
        if shutil.disk_usage(folder).free < least or _is_out_of_inodes(folder):
            return folder
    return None


def _is_out_of_inodes(folder: Path) -> bool:
    if not hasattr(os, "statvfs"):
        return False
    status = os.statvfs(folder)
    return status.f_files > 0 and status.f_favail == 0  # A file system without a fixed number reports none.
