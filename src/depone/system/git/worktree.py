"""Turns the work tree into a Git tree, without touching it or the user's index."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from depone.core import limits
from depone.core.errors import DeponeError
from depone.system.git.repository import Repository

# Never part of a change while untracked, even where .gitignore forgets them.
_INSTALLED = ("node_modules", ".venv", "__pycache__")


@contextmanager
def spare_index() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        yield {"GIT_INDEX_FILE": os.path.join(folder, "index")}


def refuse_past_limit(files: int) -> None:
    if files > limits.CHANGED_FILES:
        raise DeponeError(
            f"The change has {files:,} files, and the limit is {limits.CHANGED_FILES:,}.",
            "Add generated files to .gitignore, or name a nearer --base.",
        )


def snapshot(repo: Repository) -> str:
    """Staged, unstaged and untracked files, as `git add --all` would record them."""
    with spare_index() as env:
        if (index := repo.own_index or repo.git_dir / "index").exists():
            shutil.copy2(index, env["GIT_INDEX_FILE"])  # Git needs its time to spot racy edits.
        tracked = repo.run("ls-files", "-v", "-z", env=env).split(b"\0")[:-1]
        _unhide(repo, tracked, env)
        if tracked:
            repo.run("add", "--update", env=env)
        files = _untracked(repo, env)
        refuse_past_limit(len(files))
        if files:
            repo.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_joined(files), env=env)
        return repo.run("write-tree", env=env).decode().strip()


def _unhide(repo: Repository, tracked: list[bytes], env: dict[str, str]) -> None:
    """An edit counts even if the index was told to overlook the file."""
    assumed = [row[2:] for row in tracked if row[:1].islower()]
    skipped = [row[2:] for row in tracked if row[:1] in b"Ss" and (repo.root / os.fsdecode(row[2:])).exists()]
    for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if paths:
            repo.run("update-index", flag, "-z", "--stdin", stdin=_joined(paths), env=env)


def _untracked(repo: Repository, env: dict[str, str]) -> list[bytes]:
    excludes = [f"--exclude={name}" for name in _INSTALLED]
    paths = repo.run("ls-files", "--others", "--exclude-standard", *excludes, "-z", env=env).split(b"\0")[:-1]
    environments = [
        path.removesuffix(b"pyvenv.cfg")
        for path in paths
        if path.endswith(b"/pyvenv.cfg") and interpreter_in((repo.root / os.fsdecode(path)).parent)
    ]
    left_out = (*environments, *(path for path in paths if path.endswith(b"/")))  # The latter are other repositories.
    return [path for path in paths if not path.startswith(left_out)]


def interpreter_in(folder: Path) -> Path | None:
    return next((path for path in (folder / "bin/python", folder / "Scripts/python.exe") if path.exists()), None)


def ignored(repo: Repository) -> list[str]:
    """Ignored files and folders, outermost only."""
    excludes = [f"--exclude={name}" for name in _INSTALLED]
    rows = repo.run("ls-files", "--others", "--ignored", "--exclude-standard", *excludes, "--directory", "-z")
    outermost: list[bytes] = []
    for row in sorted(rows.split(b"\0")[:-1]):
        if not (outermost and outermost[-1].endswith(b"/") and row.startswith(outermost[-1])):
            outermost.append(row)
    return [os.fsdecode(row).rstrip("/") for row in outermost]


def _joined(paths: list[bytes]) -> bytes:
    return b"".join(path + b"\0" for path in paths)
