"""Lists what a file or a folder holds, with a digest that changes when any of it does. No file is opened."""

import hashlib
import os
import stat
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from pathlib import Path

from depone.core import limits

# Making a file takes about as long as copying this much.
_BYTES_PER_ENTRY = 16 * limits.KIB

# Is given an entry's path, and says whether to leave it out.
Skip = Callable[[str], bool]


@dataclass
class Survey:
    """What lies at `source`. Paths are absolute, and are strings because there may be very many.

    `cost` estimates the effort of a copy, in bytes. `whole` is false if there were too many entries to list.
    """

    source: Path
    folders: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    cost: int = 0
    digest: str = ""
    whole: bool = True
    crosses_mounts: bool = False


def survey(source: Path, skip: Skip = lambda _: False, foreign: Set[str] = frozenset()) -> Survey:
    """List `source` and all below it, without following links.

    Sockets, devices and unreadable parts are skipped. So is any inner folder that holds one of the `foreign` names.
    """
    found = Survey(source)
    digest = hashlib.sha256()
    waiting = [str(source)]
    devices = set()
    entries = 0
    while waiting and entries < limits.SURVEYED_FILES:
        path = waiting.pop()
        entries += 1
        try:
            status = os.lstat(path)
            names = _names_in(path, status)
        except OSError:
            found.skipped.append(path)
            continue
        if entries > 1 and not foreign.isdisjoint(names):
            found.skipped.append(path)
            continue
        if names:
            devices.add(status.st_dev)
            waiting.extend(_children(path, names, skip, found.skipped))
        _note(found, path, status)
        digest.update(os.fsencode(_stamp(path, status)))
    found.whole = not waiting
    found.crosses_mounts = len(devices) > 1
    found.digest = digest.hexdigest()
    return found


def _names_in(path: str, status: os.stat_result) -> list[str]:
    if not stat.S_ISDIR(status.st_mode):
        return []
    return sorted(os.listdir(path))


def _children(folder: str, names: list[str], skip: Skip, skipped: list[str]) -> list[str]:
    """Return the paths of a folder's entries, and add those that are left out to `skipped`."""
    prefix = os.path.join(folder, "")
    children = []
    for name in names:
        path = prefix + name
        if skip(path):
            skipped.append(path)
        else:
            children.append(path)
    return children


def _note(found: Survey, path: str, status: os.stat_result) -> None:
    found.cost += _BYTES_PER_ENTRY
    if stat.S_ISREG(status.st_mode):
        found.files.append(path)
        found.cost += status.st_size
    elif stat.S_ISDIR(status.st_mode):
        found.folders.append(path)
    elif stat.S_ISLNK(status.st_mode):
        found.links.append(path)
    else:
        found.skipped.append(path)


def _stamp(path: str, status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        return f"{path}\0"  # A folder's times change with the skipped entries too.
    # The last of these shows an edit that kept the size and restored the time.
    return f"{path}\0{status.st_mode} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}\0"
