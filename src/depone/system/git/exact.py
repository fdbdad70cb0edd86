"""Saves a work tree byte for byte, with what a Git tree cannot hold: permissions and empty folders."""

import json
import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from depone.core import limits
from depone.system.git import trees
from depone.system.git.repository import (
    EXECUTABLE,
    LINK,
    PLAIN_FILE,
    SUBMODULE,
    Entry,
    Repository,
    join_rows,
    quoted_line,
    split_rows,
)

# With one of these attributes, Git may store other bytes than a file has, and just as many.
_CONVERTING = ("filter", "ident", "working-tree-encoding")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n")
_USUAL_PERMISSIONS = {PLAIN_FILE: 0o644, EXECUTABLE: 0o755}


@dataclass
class Layout:
    """What goes with a saved tree. It is stored as a blob of JSON, and fields may only be added.

    `folders` has the permissions of every folder, and `permissions` those of the files that differ from the usual.
    `in_lfs` lists the files whose bytes Git LFS holds. A task's layout has its ignore `rules`, and the inode and size
    of each of its `ignored` files. A recovery point's lists the paths that the undo `touched`.
    """

    folders: dict[str, int] = field(default_factory=dict)
    permissions: dict[str, int] = field(default_factory=dict)
    in_lfs: list[str] = field(default_factory=list)
    rules: str = ""
    ignored: dict[str, list[int]] = field(default_factory=dict)
    touched: list[str] = field(default_factory=list)

    def permissions_of(self, entry: Entry) -> int | None:
        """Return the permissions of one of the tree's files. A link or a submodule has none."""
        return self.permissions.get(os.fsdecode(entry.path), _USUAL_PERMISSIONS.get(entry.mode))

    def store(self, repo: Repository) -> str:
        """Store it, and return the blob's id."""
        return trees.store(repo, json.dumps(asdict(self), sort_keys=True))

    @classmethod
    def load(cls, repo: Repository, blob: str) -> "Layout":
        return cls(**json.loads(repo.run("cat-file", "blob", blob)))


@dataclass(frozen=True)
class Saved:
    """A tree whose blobs are the files' own bytes, and its layout."""

    tree: str
    layout: Layout


def save(
    repo: Repository, tree: str, left_out: Collection[str], *, distrusted: Collection[bytes] = (), use_lfs: bool = True
) -> Saved:
    """Return the work tree's files as they are on disk. `tree` is how Git records them.

    The folders in `left_out` are not looked into. The `distrusted` files are read afresh whatever Git says of them, and
    are saved even if `tree` lacks them. With `use_lfs`, a file that Git LFS has stored is not stored a second time.
    """
    recorded = _sizes(repo, tree)
    filters = _converters(repo, list(recorded))
    # Git's index may hold what a filter made of a file, although the attribute that named the filter has gone since.
    trusts_none = _has_own_filter(repo)
    layout = Layout(folders=dict(folders_in(repo.root, left_out)))
    to_read = []
    for path in sorted({*recorded, *distrusted}):
        status = status_of(repo, path)
        entry, size = recorded.get(path, (None, -1))
        if status is None or not stat.S_ISREG(status.st_mode) or (entry and entry.mode in (LINK, SUBMODULE)):
            continue
        mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN_FILE
        if stat.S_IMODE(status.st_mode) != _USUAL_PERMISSIONS[mode]:
            layout.permissions[os.fsdecode(path)] = stat.S_IMODE(status.st_mode)
        if use_lfs and entry and filters.get(path) == b"lfs" and _is_in_lfs(repo, entry, status.st_size):
            layout.in_lfs.append(os.fsdecode(path))
            continue
        differs = entry is None or (entry.mode, size) != (mode, status.st_size)
        if differs or trusts_none or path in filters or path in distrusted:
            to_read.append((path, mode))

    paths = b"".join(quoted_line(path) for path, _ in to_read)
    shas = repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths).decode().split()
    read = [Entry(path, mode, sha) for (path, mode), sha in zip(to_read, shas, strict=True)]
    return Saved(trees.mix(repo, tree, (), read), layout)


def status_of(repo: Repository, path: bytes) -> os.stat_result | None:
    """Return what lies at a path, or None if nothing does or a link lies on the way."""
    file = repo.root / os.fsdecode(path)
    try:
        status = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status if is_direct(repo, file) else None


def is_direct(repo: Repository, file: Path) -> bool:
    """Return whether no link lies on the way to a file."""
    return Path(os.path.realpath(file.parent)) == repo.root.resolve() / file.parent.relative_to(repo.root)


def lfs_object(repo: Repository, pointer: bytes) -> Path | None:
    """Return the file in which Git LFS keeps what a pointer stands for, if that file is there."""
    parsed = _LFS_POINTER.fullmatch(pointer)
    if parsed is None:
        return None
    oid = parsed[1].decode()
    file = repo.common_dir / "lfs/objects" / oid[:2] / oid[2:4] / oid
    if file.is_file() and file.stat().st_size == int(parsed[2]):
        return file
    return None


def folders_in(root: Path, left_out: Collection[str]) -> Iterator[tuple[str, int]]:
    """Yield each folder below the root with its permissions, without looking into other repositories."""
    skipped = {".git", *left_out}
    waiting = [""]
    while waiting:
        parent = waiting.pop()
        with suppress(OSError), os.scandir(root / parent) as entries:
            for entry in entries:
                path = f"{parent}/{entry.name}".removeprefix("/")
                if entry.is_dir(follow_symlinks=False) and path not in skipped and not _is_a_repository(entry.path):
                    yield path, stat.S_IMODE(entry.stat(follow_symlinks=False).st_mode)
                    waiting.append(path)


def _is_a_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _is_in_lfs(repo: Repository, entry: Entry, size: int) -> bool:
    [(pointer, _)] = repo.blobs([entry.sha], limits.KIB)
    stored = lfs_object(repo, pointer)
    # A file that was never fetched holds the pointer itself.
    return stored is not None and stored.stat().st_size == size != len(pointer)


def _sizes(repo: Repository, tree: str) -> dict[bytes, tuple[Entry, int]]:
    """Return each file of a tree with the size of its blob."""
    found = {}
    for row in split_rows(repo.run("ls-tree", "-r", "-l", "-z", tree)):
        header, _, path = row.partition(b"\t")
        mode, _, sha, size = header.decode().split()
        found[path] = Entry(path, mode, sha), int(size.replace("-", "0"))
    return found


def _has_own_filter(repo: Repository) -> bool:
    """Return whether Git's settings define a filter other than LFS, whose pointers never have their file's size."""
    names = repo.ask("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$") or ""
    return any(not name.startswith("filter.lfs.") for name in names.splitlines())


def _converters(repo: Repository, paths: list[bytes]) -> dict[bytes, bytes]:
    """Return the files that Git converts, each with the name of its filter or the value of another such attribute."""
    rows = split_rows(repo.run("check-attr", "-z", "--stdin", *_CONVERTING, stdin=join_rows(paths)))
    converters: dict[bytes, bytes] = {}
    for path, value in zip(rows[0::3], rows[2::3], strict=True):
        if value not in (b"unspecified", b"unset"):
            converters.setdefault(path, value)
    return converters
