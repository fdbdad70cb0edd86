"""Puts saved files back. HEAD and the index are never touched. The caller has saved whatever is replaced."""

import os
import shutil
import stat
import sys
import uuid
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from depone.system.git import exact
from depone.system.git.exact import Layout
from depone.system.git.repository import EXECUTABLE, LINK, Entry, Repository
from depone.system.git.trees import Delta

_POINTER = b"version https://git-lfs"
_IN_THE_WAY = "something that is not saved is in its way"


def put_back(repo: Repository, deltas: Sequence[Delta], layout: Layout | None) -> dict[str, str]:
    """Give each file its old side. Return the paths that were left alone, each with the reason.

    A task from before layouts were stored has none.
    """
    left = {}
    for delta in deltas:
        if delta.new and not delta.old:
            try:
                (repo.root / os.fsdecode(delta.new.path)).unlink(missing_ok=True)
            except OSError as error:
                left[delta.path] = str(error.strerror).lower()

    wanted = [(delta, delta.old) for delta in deltas if delta.old]
    blobs = repo.blobs([old.sha for _, old in wanted], sys.maxsize)
    for (delta, old), (data, _) in zip(wanted, blobs, strict=True):
        file = repo.root / os.fsdecode(old.path)
        content = _content(repo, old, data, layout)
        if content is None:
            left[delta.path] = "Git LFS no longer has its old content"
        elif not exact.is_direct(repo, file) or not (delta.new or _make_room(file)):
            left[delta.path] = _IN_THE_WAY
        else:
            try:
                _write(file, old.mode, content, layout.permissions_of(old) if layout else None)
            except (FileExistsError, NotADirectoryError, IsADirectoryError):
                left[delta.path] = _IN_THE_WAY
            except PermissionError:
                left[delta.path] = "permission denied"
    return left


def open_folders(repo: Repository, folders: Collection[str]) -> None:
    """Let the owner write to some folders, so that their files can be put back."""
    for folder in sorted(folders):
        with suppress(OSError):
            (repo.root / folder).chmod((repo.root / folder).stat().st_mode | stat.S_IRWXU)


def remove_folders(repo: Repository, folders: Collection[str]) -> None:
    """Remove those of some folders that are empty, unless this process is in one."""
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            if exact.is_direct(repo, repo.root / folder) and not Path.cwd().is_relative_to(repo.root / folder):
                (repo.root / folder).rmdir()


def make_folders(repo: Repository, permissions: Mapping[str, int]) -> dict[str, str]:
    """Make some folders, and give them their permissions. Return those that could not be made, with the reason."""
    left = {}
    for folder in sorted(permissions):
        place = repo.root / folder
        with suppress(OSError):
            if exact.is_direct(repo, place):
                place.mkdir(parents=True, exist_ok=True)
        if place.is_symlink() or not place.is_dir() or not exact.is_direct(repo, place):
            left[folder] = _IN_THE_WAY
    # The innermost go first, since a folder may close itself to its owner.
    for folder in sorted(permissions.keys() - left.keys(), reverse=True):
        with suppress(OSError):
            (repo.root / folder).chmod(permissions[folder])
    return left


def _content(repo: Repository, old: Entry, data: bytes, layout: Layout | None) -> bytes | Path | None:
    """Return a saved file's bytes, or the file that holds them."""
    if layout is None and data.startswith(_POINTER):
        return repo.run("cat-file", "--filters", f"--path={os.fsdecode(old.path)}", old.sha)
    if layout and os.fsdecode(old.path) in layout.in_lfs:
        return exact.lfs_object(repo, data)
    return data


def _make_room(place: Path) -> bool:
    """Return whether a place is free, once any folder there that holds nothing but folders is removed."""
    if not place.is_symlink():
        with suppress(OSError):
            for folder, _, _ in os.walk(place, topdown=False):
                os.rmdir(folder)
    return not os.path.lexists(place)


def _write(file: Path, mode: str, content: bytes | Path, permissions: int | None) -> None:
    """Replace a file at once, and never through a link."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".depone-{uuid.uuid4().hex}")
    try:
        if mode == LINK and isinstance(content, bytes):
            draft.symlink_to(os.fsdecode(content))
        else:
            # Nobody else may read the draft of a private file.
            draft.touch(0o600)
            if isinstance(content, Path):
                shutil.copyfile(content, draft)
            else:
                draft.write_bytes(content)
            draft.chmod(_likely_permissions(file, mode) if permissions is None else permissions)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _likely_permissions(file: Path, mode: str) -> int:
    """Return the permissions that a file has now, and let whoever may read it run it if Git says so."""
    bits = 0o644
    if file.is_file() and not file.is_symlink():
        bits = file.stat().st_mode & 0o666
    if mode == EXECUTABLE:
        bits |= (bits >> 2) & 0o111
    return bits
