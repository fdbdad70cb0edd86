"""The scratch copy in which tests run."""

import contextlib
import os
import posixpath
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from depone.core import limits
from depone.core.text import listing
from depone.guard import boundary
from depone.languages.roles import role_of
from depone.system.git import trees, worktree
from depone.system.git.repository import Repository, shown

_LEFTOVER = re.compile(
    r"__pycache__|\.(\w+_cache|tox|nox|hypothesis|cache|coverage.*|nyc_output|idea|vscode|DS_Store|turbo|next)"
    r"|htmlcov|coverage(\.xml|\.out)?|target|.*\.(py[co]|log|sw[op]|tsbuildinfo)"
)
_TABLES = ".hypothesis/unicode_data"
_WRITTEN_BY_RUNNERS = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


class Scratch:
    """One temporary folder for a whole check. Every run gets a new copy at the same path, so build caches still hit."""

    def __init__(self, repo: Repository, head: str | None, report: str = "") -> None:
        self._repo, self._head, self._report = repo, head, report

    @cached_property
    def base(self) -> Path:
        """The same path for every check of this repository, unless it is taken, since Go keys its cache by path."""
        usual = Path(tempfile.gettempdir(), f"depone-{zlib.crc32(os.fsencode(self._repo.root)):08x}")
        try:
            usual.mkdir(mode=0o700)
        except FileExistsError:
            return Path(tempfile.mkdtemp(prefix="depone-")).resolve()
        return usual.resolve()

    def close(self) -> None:
        if "base" in vars(self):
            _discard(self.base)

    @contextlib.contextmanager
    def copy_of(self, tree: str, *, credentials: bool = True) -> Iterator[Path]:
        """Beside the copy lie `tmp`, the tests' temporary folder, and `out`, for reports."""
        run = self.base / "run"
        folder = run / "w" / self._repo.root.name
        try:
            for name in ("tmp", "out"):
                (run / name).mkdir(parents=True)
            trees.check_out(self._repo, tree, folder, self._head)
            for path, how in self._ignored.items():
                if credentials or not boundary.is_credential(path):
                    self._bring(self._repo.root / path, folder / path, how, folder)
            # Hypothesis takes seconds to make these tables again.
            self._bring(self._repo.root / _TABLES, folder / _TABLES, "copy", folder)
            yield folder
        finally:
            _discard(run)

    @property
    def brought(self) -> list[str]:
        """The paths in a copy that are no part of its tree."""
        return [path for path, how in self._ignored.items() if how != "withhold"]

    @cached_property
    def credentials(self) -> list[Path]:
        """Ignored files of the checkout, such as `.env`, that code in a sandbox must not see."""
        return [self._repo.root / path for path in self._ignored if boundary.is_credential(path)]

    def notes(self) -> list[str]:
        named = {
            how: [shown(os.fsencode(p)) for p, h in self._ignored.items() if h == how]
            for how in ("copy", "link", "withhold")
        }
        wording = {
            "copy": "Ignored files, the same in every run and no part of the tree, were copied in",
            "link": "Ignored files too large to copy were linked in",
            "withhold": "Ignored tests and runner settings were left out",
        }
        return [f"{wording[how]}: {listing(paths, 5)}." for how, paths in named.items() if paths]

    @cached_property
    def fingerprint(self) -> list[tuple[str, int, int]]:
        """Changes when an ignored file that the tests can see does."""
        stamps = []
        for path, how in self._ignored.items():
            source = self._repo.root / path
            if how == "modules":
                stamps += [_stamp(child) for child in sorted(source.iterdir()) if child.name not in _WRITTEN_BY_RUNNERS]
            elif how in ("copy", "link"):
                stamps += [_stamp(file) for file in _files(source)] if how == "copy" else [_stamp(source)]
        return stamps

    @cached_property
    def _ignored(self) -> dict[str, str]:
        plan, budget = {}, limits.COPIED_IGNORED_BYTES
        for path in worktree.ignored(self._repo):
            source, name = self._repo.root / path, posixpath.basename(path)
            if name == "node_modules" and source.is_dir():
                plan[path] = "modules"
            elif worktree.interpreter_in(source):
                plan[path] = "environment"
            elif _LEFTOVER.fullmatch(name) or path == self._report or (source / ".git").exists():
                continue
            elif source.is_file() and role_of(name) in ("test", "settings"):
                plan[path] = "withhold"  # It could decide every result without ever showing in the change.
            elif (size := _size(source, budget)) is not None:
                plan[path], budget = ("copy", max(budget - size, limits.MIB)) if size <= budget else ("link", budget)
        return plan

    def _bring(self, source: Path, target: Path, how: str, folder: Path) -> None:
        if how == "withhold" or not target.parent.resolve().is_relative_to(folder):
            return
        with contextlib.suppress(OSError):  # What cannot be read or placed is missing, and the tests will say so.
            source.lstat()
            target.parent.mkdir(parents=True, exist_ok=True)
            if how == "copy":
                for file in _files(source):
                    copy = target / file.relative_to(source)
                    if not os.path.lexists(copy) and file.name != "conftest.py":
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy2(file, copy, follow_symlinks=False)
            elif how == "modules":
                self._relink(source, target, folder)
            else:
                target.symlink_to(source)

    def _relink(self, source: Path, target: Path, folder: Path) -> None:
        """Links each installed package, and points the workspace's own packages at the copy."""
        target.mkdir()
        for child in source.iterdir():
            if child.name.startswith("@") and not child.is_symlink() and child.is_dir():
                self._relink(child, target / child.name, folder)
            elif child.name not in _WRITTEN_BY_RUNNERS:
                real = child.resolve()
                home = next((root for root in self._repo.checkouts() if real.is_relative_to(root)), None)
                own = home is not None and "node_modules" not in real.relative_to(home).parts
                (target / child.name).symlink_to(folder / real.relative_to(home) if home and own else real)


def _discard(folder: Path) -> None:
    """A TemporaryDirectory also removes what a test made read-only."""
    with tempfile.TemporaryDirectory(prefix="depone-", dir=folder.parent, ignore_cleanup_errors=True) as trash:
        folder.rename(Path(trash, "old"))


def _files(source: Path) -> Iterator[Path]:
    if source.is_symlink() or source.is_file():
        yield source
        return
    for parent, folders, names in os.walk(source):
        if ".git" in folders or ".git" in names or "pyvenv.cfg" in names:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _LEFTOVER.fullmatch(name))
        paths = (Path(parent, name) for name in sorted(names) if not _LEFTOVER.fullmatch(name))
        yield from (path for path in paths if stat.S_IFMT(path.lstat().st_mode) in (stat.S_IFREG, stat.S_IFLNK))


def _size(source: Path, budget: int) -> int | None:
    """The cost of a copy, counted only as far as the budget. None if there is nothing to copy."""
    total = None
    for file in _files(source):
        total = (total or 0) + file.lstat().st_size + 16 * limits.KIB
        if total > budget:
            break
    return total


def _stamp(path: Path) -> tuple[str, int, int]:
    status = path.lstat()
    return str(path), status.st_size, status.st_mtime_ns
