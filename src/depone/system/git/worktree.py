"""Turns the work tree into a Git tree, without touching it or the user's index."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from depone.core import limits
from depone.core.errors import DeponeError
from depone.system.git import large_blobs
from depone.system.git.repository import Repository, join_rows, split_rows

# Never part of a change while untracked, even where .gitignore forgets them.
INSTALLED = ("node_modules", ".venv", "__pycache__")
# Nor is the file that the Finder of macOS leaves in each folder that it shows.
_EXCLUDE_INSTALLED = tuple(f"--exclude={name}" for name in (*INSTALLED, ".DS_Store"))
_STANDARD_RULES = "--exclude-standard"


@contextmanager
def spare_index() -> Iterator[dict[str, str]]:
    """Yield the environment in which Git uses an empty, temporary index."""
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        yield {"GIT_INDEX_FILE": os.path.join(folder, "index")}


def refuse_past_limit(files: int) -> None:
    """Raise if a change has too many files."""
    if files > limits.CHANGED_FILES:
        raise DeponeError(
            f"The change has {files:,} files, and the limit is {limits.CHANGED_FILES:,}.",
            "Add generated files to .gitignore, or name a nearer --base.",
        )


def snapshot(repo: Repository) -> str:
    """Return the tree of the staged, unstaged and untracked files, as `git add --all` would record them."""
    with spare_index() as env, large_blobs.bounded(repo, env):
        _copy_index(repo, env)
        return _record(repo, env, _STANDARD_RULES, [])


def snapshot_under(repo: Repository, rules: str, known: str) -> str:
    """Return the work tree under other ignore rules, which hold for every file that the tree `known` lacks.

    `rules` is an option of `git ls-files`. What the user's index tracks makes no difference.
    """
    paths = {entry.path for entry in repo.entries(known)}
    with spare_index() as env:
        _copy_index(repo, env)
        staged = set(split_rows(repo.run("ls-files", "-z", env=env)))
        repo.run("update-index", "--force-remove", "-z", "--stdin", stdin=join_rows(staged - paths), env=env)
        unstaged = [path for path in sorted(paths - staged) if _is_plainly_there(repo, path)]
        return _record(repo, env, rules, unstaged)


def _is_plainly_there(repo: Repository, path: bytes) -> bool:
    """Return whether a file or a link lies at a path, with no link on the way."""
    file = repo.root / os.fsdecode(path)
    if os.path.realpath(file.parent) != str(repo.root.resolve() / file.parent.relative_to(repo.root)):
        return False
    return file.is_symlink() or file.is_file()


def _record(repo: Repository, env: Mapping[str, str], rules: str, also: Sequence[bytes]) -> str:
    """Bring an index up to the work tree, with the files in `also` even if they are ignored, and return its tree."""
    tracked = split_rows(repo.run("ls-files", "-v", "-z", env=env))
    _unhide(repo, tracked, env)
    if tracked:
        repo.run("add", "--update", env=env)
    files, _ = untracked(repo, env, rules)
    refuse_past_limit(len(set(files) - set(also)))
    if files or also:
        rows = join_rows(dict.fromkeys([*files, *also]))
        repo.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=rows, env=env)
    return repo.run("write-tree", env=env).decode().strip()


def _copy_index(repo: Repository, env: Mapping[str, str]) -> None:
    index = repo.git_dir / "index"
    if repo.own_index:
        index = repo.own_index
    if index.exists():
        # The copy keeps the index's time, which Git needs to spot a file edited in that same moment.
        shutil.copy2(index, env["GIT_INDEX_FILE"])


def _unhide(repo: Repository, tracked: Sequence[bytes], env: Mapping[str, str]) -> None:
    """Make an edit count even if the index was told to overlook the file. `tracked` comes from `ls-files -v`."""
    assumed_unchanged = []
    skipped = []
    for row in tracked:
        tag, path = row[:1], row[2:]
        if tag.islower():
            assumed_unchanged.append(path)
        # A skipped file that is missing lies outside a sparse checkout, and was not deleted.
        if tag.upper() == b"S" and (repo.root / os.fsdecode(path)).exists():
            skipped.append(path)
    for flag, paths in (("--no-assume-unchanged", assumed_unchanged), ("--no-skip-worktree", skipped)):
        if paths:
            repo.run("update-index", flag, "-z", "--stdin", stdin=join_rows(paths), env=env)


def untracked(
    repo: Repository, env: Mapping[str, str], rules: str = _STANDARD_RULES
) -> tuple[list[bytes], list[bytes]]:
    """Return the files that the index lacks and no rule ignores, and the folders that were left out.

    Those folders are other repositories and virtual environments. `rules` is an option of `git ls-files`.
    """
    paths = split_rows(repo.run("ls-files", "--others", rules, *_EXCLUDE_INSTALLED, "-z", env=env))
    left_out = []
    for path in paths:
        if path.endswith(b"/"):
            # Git names only the folder of another repository.
            left_out.append(path)
        elif path.endswith(b"/pyvenv.cfg") and interpreter_in((repo.root / os.fsdecode(path)).parent):
            left_out.append(path.removesuffix(b"pyvenv.cfg"))
    prefixes = (*left_out, *_own_temporary_files(repo))
    files = [path for path in paths if not path.startswith(prefixes)]
    return files, [folder.removesuffix(b"/") for folder in left_out]


def _own_temporary_files(repo: Repository) -> list[bytes]:
    """Return how the paths of Depone's temporary files begin, if TMPDIR lies inside the work tree."""
    start = Path(tempfile.gettempdir()).resolve() / "depone-"
    if not start.is_relative_to(repo.root.resolve()):
        return []
    return [os.fsencode(start.relative_to(repo.root.resolve()).as_posix())]


def interpreter_in(folder: Path) -> Path | None:
    """Return the Python of a virtual environment, or None if the folder is not one."""
    for path in (folder / "bin/python", folder / "Scripts/python.exe"):
        if path.exists():
            return path
    return None


def ignored(repo: Repository, env: Mapping[str, str] | None = None, rules: str = _STANDARD_RULES) -> list[str]:
    """Return the outermost ignored files and folders. A folder that holds only ignored files is among them."""
    options = ("--others", "--ignored", rules, *_EXCLUDE_INSTALLED, "--directory", "-z")
    outermost = []
    folder = None
    for path in sorted(split_rows(repo.run("ls-files", *options, env=env))):
        if folder and path.startswith(folder):
            continue
        if path.endswith(b"/"):
            folder = path
        outermost.append(os.fsdecode(path).rstrip("/"))
    return outermost
