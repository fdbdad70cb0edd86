"""Lays the files of a wheel into a scratch copy, so that the tree's own modules find their compiled parts."""

import os
import posixpath
import re
import shutil
import zipfile
from collections.abc import Collection
from pathlib import Path

from depone.guard.paths import inside

# sitecustomize.py puts the folders that this file lists on sys.path.
ROOTS = "roots.txt"
_DATA = re.compile(r"[^/]+\.data/(purelib|platlib|scripts)/(.+)")


def lay_out(wheel: Path, copy: Path, folder: str, paths: Collection[str], site: Path) -> None:
    """Add what the tree lacks to the packages of the project in `folder`. What belongs to none goes to `site`."""
    homes: dict[str, Path] = {}
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            name = _installed_name(member.filename)
            if name is None or member.is_dir():
                continue
            top = name.partition("/")[0]
            if top not in homes:
                parent = _parent_in_tree(top, folder, paths)
                homes[top] = site if parent is None else copy / parent
            _extract(archive, member, homes[top] / name)
    site.mkdir(exist_ok=True)
    with (site / ROOTS).open("ab") as roots:
        roots.writelines(os.fsencode(home) + b"\n" for home in dict.fromkeys(homes.values()))


def _installed_name(name: str) -> str | None:
    """Return where an installer would put one of a wheel's files, or None if the tests have no use for it."""
    data = _DATA.fullmatch(name)
    if data and data[1] == "scripts":
        return f".bin/{data[2]}"
    if data:
        return data[2]
    if name.partition("/")[0].endswith((".dist-info", ".data")) or name.startswith("/"):
        return None
    return name


def _parent_in_tree(top: str, folder: str, paths: Collection[str]) -> str | None:
    """Return the folder of the tree that holds a top-level package or module."""
    marker = top if top.endswith(".py") else f"{top}/__init__.py"
    found = [path for path in paths if inside(path, folder) and f"/{path}".endswith(f"/{marker}")]
    parents = [path.removesuffix(marker).rstrip("/") for path in sorted(found, key=len)]
    for parent in parents:
        if posixpath.join(parent, "__init__.py") not in paths:
            return parent
    return None


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: Path) -> None:
    # The tree's own file stays, and no name or link may lead out of the copy.
    if os.path.lexists(place) or Path(os.path.realpath(place)) != place:
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, place.open("wb") as target:
        shutil.copyfileobj(source, target)
    if member.external_attr >> 16 & 0o100:
        place.chmod(0o755)
