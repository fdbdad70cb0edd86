"""Saves the work tree byte for byte, and puts files back. HEAD and the index are never touched."""

import contextlib
import os
import stat
import sys
import uuid
from collections.abc import Collection, Sequence
from pathlib import Path

from depone.core import limits
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.system.git.trees import Delta

_POINTER = b"version https://git-lfs"


def keep(repo: Repository, *objects: str) -> None:
    """Refs keep them from Git's clean-up. They name trees and blobs, so no log shows them."""
    repo.run("update-ref", "--stdin", stdin="".join(f"update refs/depone/{o} {o}\n" for o in set(objects)).encode())


def exact(repo: Repository, tree: str, also: Collection[bytes] = ()) -> str:
    """`tree` without what Git's filters did to it, such as to line ends, and with `also` even if that is ignored now.

    A large file that Git holds as a short pointer stays one.
    """
    known: dict[bytes, tuple[str, int]] = dict.fromkeys(also, ("", -1))
    for row in repo.run("ls-tree", "-r", "-l", "-z", tree).split(b"\0")[:-1]:
        head, _, path = row.partition(b"\t")
        known[path] = head[:6].decode(), int(head.split()[3].replace(b"-", b"0"))
    differing = []
    for path, (mode, size) in known.items():
        file = repo.root / os.fsdecode(path)
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = file.lstat()
            pointer = 0 <= size < limits.KIB and status.st_size > limits.MIB
            if stat.S_ISREG(status.st_mode) and status.st_size != size and not pointer and _is_direct(repo, file):
                differing.append((path, mode or ("100755" if status.st_mode & 0o100 else "100644")))
    quoted = b"".join(b'"%s"\n' % b"".join(b"\\%03o" % byte for byte in path) for path, _ in differing)
    shas = repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=quoted).decode().split()
    return trees.mix(repo, tree, (), [Entry(*file, sha) for file, sha in zip(differing, shas, strict=True)])


def put_back(repo: Repository, deltas: Sequence[Delta]) -> list[str]:
    """Gives each file its old side. Returns the paths that something unsaved is in the way of, which are left alone."""
    for delta in deltas:
        if delta.new and not delta.old:
            file = repo.root / os.fsdecode(delta.new.path)
            file.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                for folder in file.relative_to(repo.root).parents[:-1]:
                    if not Path.cwd().is_relative_to(repo.root / folder):
                        (repo.root / folder).rmdir()
    wanted = [(delta, delta.old) for delta in deltas if delta.old]
    left = []
    for (delta, old), (data, _) in zip(wanted, repo.blobs([old.sha for _, old in wanted], sys.maxsize), strict=True):
        file = repo.root / os.fsdecode(old.path)
        if data.startswith(_POINTER):
            data = repo.run("cat-file", "--filters", f"--path={os.fsdecode(old.path)}", old.sha)
        try:
            if not _is_direct(repo, file) or (os.path.lexists(file) and not delta.new and not _cleared(file)):
                raise FileExistsError
            _write(file, old.mode, data)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            left.append(delta.path)
    return left


def _is_direct(repo: Repository, file: Path) -> bool:
    """No link lies on the way."""
    return file.parent.resolve() == repo.root.resolve() / file.parent.relative_to(repo.root)


def _cleared(place: Path) -> bool:
    """Removes a folder that holds nothing but folders."""
    with contextlib.suppress(OSError):
        for folder, _, _ in os.walk(place, topdown=False) if not place.is_symlink() else ():
            os.rmdir(folder)
    return not os.path.lexists(place)


def _write(file: Path, mode: str, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".depone-{uuid.uuid4().hex}")
    try:
        if mode == "120000":
            draft.symlink_to(os.fsdecode(data))
        else:
            bits = file.stat().st_mode & 0o666 if file.is_file() and not file.is_symlink() else 0o666
            draft.touch(bits | (bits >> 2 & 0o111) * (mode == "100755"))
            draft.write_bytes(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
