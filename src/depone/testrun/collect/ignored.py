"""Sorts a checkout's ignored files by what a test run does with them."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from depone.languages.roles import role_of
from depone.system.git import worktree
from depone.system.git.repository import Repository

PACKAGES = "node_modules"
# A folder that holds one of these is another repository, or a virtual environment.
FOREIGN_NAMES = frozenset({".git", "pyvenv.cfg"})

_CACHES = r"__pycache__|.*\.py[co]|\.(\w+_cache|tox|nox|hypothesis|DS_Store)"
_CACHE = re.compile(_CACHES)
# What tools leave in a project. Deeper in an ignored folder, most of these names can just as well be data.
_LEFTOVER = re.compile(
    rf"{_CACHES}|\.(cache|coverage.*|nyc_output|idea|vscode|turbo|next)"
    r"|htmlcov|coverage(\.xml|\.out)?|target|.*\.(log|sw[op]|tsbuildinfo)"
)
_WRITTEN_BY_RUNNERS = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp"})


@dataclass
class Ignored:
    """Paths from the root of the checkout. Leftovers and other repositories are in none of the lists."""

    files: list[str] = field(default_factory=list)
    environments: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)


def sort_out(repo: Repository, report: str) -> Ignored:
    """Return the ignored files and folders that matter to a run. `report` is where the tests write their results."""
    found = Ignored()
    for path in worktree.ignored(repo):
        source = repo.root / path
        name = posixpath.basename(path)
        if name == PACKAGES:
            found.files.append(path)
        elif os.access(source, os.X_OK) and worktree.interpreter_in(source):
            found.environments.append(path)
        elif is_leftover(name) or path == report or os.path.exists(source / ".git"):
            continue
        elif os.path.isfile(source) and role_of(name) in ("test", "settings"):
            # It could decide every result without ever showing in the change.
            found.withheld.append(path)
        else:
            found.files.append(path)
    # An environment is never part of a change, even where .gitignore forgets it.
    for marker in sorted(repo.root.glob("*/pyvenv.cfg")):
        name = marker.parent.name
        if name not in found.environments and worktree.interpreter_in(marker.parent):
            found.environments.append(name)
            found.files = [path for path in found.files if not path.startswith(f"{name}/")]
    return found


def files_below(folder: Path) -> Iterator[Path]:
    """Yield the files of an ignored folder in order, without caches and installed packages."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in (PACKAGES, ".git") and not is_cache(name))
        yield from (Path(parent, name) for name in sorted(files) if not is_cache(name))


def is_cache(name: str) -> bool:
    """Return whether a file or folder with this name is some tool's cache, wherever it lies."""
    return _CACHE.fullmatch(name) is not None


def is_leftover(name: str) -> bool:
    """Return whether an ignored file or folder with this name is something that tools leave in a project."""
    return _LEFTOVER.fullmatch(name) is not None


def is_incidental(path: str) -> bool:
    """Return whether an entry deep in a folder is a cache or a history, which no test's result depends on."""
    parent, _, name = path.rpartition(os.sep)
    if name in _WRITTEN_BY_RUNNERS:
        return os.path.basename(parent) == PACKAGES
    return name == ".git" or is_cache(name)
