"""Compares, mixes and checks out trees. No diff driver or textconv is ever involved."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from depone.system.git.repository import SUBMODULE, Entry, Repository, git, join_rows, quoted_line, shown, split_rows
from depone.system.git.worktree import refuse_past_limit, spare_index

_SHA256_DIGITS = 64


@dataclass(frozen=True)
class Delta:
    """One changed file. A missing side was added or deleted."""

    old: Entry | None
    new: Entry | None

    @property
    def path(self) -> str:
        """The file's new path, or the old one if it was deleted."""
        if self.new:
            return shown(self.new.path)
        assert self.old
        return shown(self.old.path)


def compare(repo: Repository, old: str, new: str, *, renames: bool = True) -> list[Delta]:
    """Return the files that differ between two trees. Raises if there are too many."""
    options = ["-r", "-z", "--raw", "--no-abbrev", "-l1000", "--ignore-submodules=none"]
    if renames:
        options.append("-M")
    else:
        options.append("--no-renames")
    # Each file gives a header and a path. A renamed file gives a second path.
    fields = iter(split_rows(repo.run("diff-tree", *options, old, new)))
    deltas = []
    for header in fields:
        old_mode, new_mode, old_sha, new_sha, status = header.decode().removeprefix(":").split()
        old_path = new_path = next(fields)
        if status.startswith("R"):
            new_path = next(fields)
        before = Entry(old_path, old_mode, old_sha)
        after = Entry(new_path, new_mode, new_sha)
        if status == "A":
            deltas.append(Delta(None, after))
        elif status == "D":
            deltas.append(Delta(before, None))
        else:
            deltas.append(Delta(before, after))
    refuse_past_limit(len(deltas))
    return deltas


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    """Return the paths that differ between two trees. A renamed file counts under both of its paths."""
    return [delta.path for delta in compare(repo, old, new, renames=False)]


def store(repo: Repository, text: str | bytes) -> str:
    """Store a blob, and return its id."""
    if isinstance(text, str):
        text = text.encode()
    return repo.run("hash-object", "-w", "--stdin", stdin=text).decode().strip()


def keep(repo: Repository, *objects: str) -> None:
    """Keep objects from Git's clean-up, each with a ref. No log shows a ref to a tree or a blob."""
    orders = "".join(f"update refs/depone/{sha} {sha}\n" for sha in set(objects))
    repo.run("update-ref", "--stdin", stdin=orders.encode())


def mix(repo: Repository, tree: str, remove: Iterable[Entry], put: Iterable[Entry]) -> str:
    """Return `tree` without some files and with others."""
    rows = []
    for entry in remove:
        # Mode 0 removes a path from the index.
        rows.append(b"0 %s\t%s" % (b"0" * len(entry.sha), entry.path))
    for entry in put:
        rows.append(b"%s %s\t%s" % (entry.mode.encode(), entry.sha.encode(), entry.path))
    if not rows:
        return tree
    with spare_index() as env:
        repo.run("read-tree", tree, env=env)
        repo.run("update-index", "-z", "--index-info", stdin=join_rows(rows), env=env)
        return repo.run("write-tree", env=env).decode().strip()


def revert(repo: Repository, tree: str, deltas: Iterable[Delta]) -> str:
    """Return `tree` with the old side of each delta in place of the new."""
    new_sides = []
    old_sides = []
    for delta in deltas:
        if delta.new:
            new_sides.append(delta.new)
        if delta.old:
            old_sides.append(delta.old)
    return mix(repo, tree, new_sides, old_sides)


def check_out(repo: Repository, tree: str, folder: Path, head: str | None) -> None:
    """Write a tree into a new repository that borrows the objects. A submodule that is not fetched stays empty."""
    _make_borrowing_repository(repo, tree, folder, head)
    env = _writing_into(repo, folder)
    git(folder, "read-tree", "--no-recurse-submodules", tree, env=env)
    git(folder, "checkout-index", "--all", "--force", "--index", env=env)
    if not (folder / ".gitmodules").exists():
        return
    for entry in repo.entries(tree):
        path = os.fsdecode(entry.path)
        if entry.mode == SUBMODULE and (repo.root / path / ".git").exists():
            submodule = Repository.find(repo.root / path)
            if submodule.commit(entry.sha):
                check_out(submodule, submodule.tree(entry.sha), folder / path, entry.sha)


def switch(repo: Repository, tree: str, folder: Path) -> None:
    """Make a folder from `check_out` hold another tree. Only files that differ, or are missing, are written."""
    whole = ("-c", "core.sparseCheckout=false")
    git(folder, *whole, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree, env=_writing_into(repo, folder))


def _writing_into(repo: Repository, folder: Path) -> dict[str, str]:
    """Return the variables with which the user's repository writes a copy, so that its filters and line ends apply."""
    return {"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(folder / ".git/index")}


def _make_borrowing_repository(repo: Repository, tree: str, folder: Path, head: str | None) -> None:
    """Make an empty repository at `head`, which reads the objects of `repo` and cannot change them."""
    object_format = "sha1"
    if len(tree) == _SHA256_DIGITS:
        object_format = "sha256"
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "--template=", f"--object-format={object_format}")
    git_dir = folder / ".git"
    objects = os.fsencode(repo.common_dir / "objects")
    line = objects + b"\n"
    if b"\n" in objects:
        # Git reads a quoted line here, but other libraries do not, so only this case gets one.
        line = quoted_line(objects)
    (git_dir / "objects/info/alternates").write_bytes(line)
    if head:
        (git_dir / "HEAD").write_text(f"{head}\n")
    if (repo.common_dir / "shallow").exists():
        shutil.copy(repo.common_dir / "shallow", git_dir)
    _give_what_a_clone_has(repo, folder)


def _give_what_a_clone_has(repo: Repository, folder: Path) -> None:
    """Give a copy the tags and the address of origin, from which builds take a version and linters their links."""
    tags = repo.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (folder / ".git/packed-refs").write_bytes(tags)
    address = repo.public_address()
    if address:
        # The address for pushes leads nowhere, so that no step of the tests can publish anything.
        with (folder / ".git/config").open("a", encoding="utf-8") as settings:
            settings.write(f'[remote "origin"]\n\turl = {address}\n\tpushurl = {os.devnull}\n')


def edited_submodules(repo: Repository) -> list[str]:
    """Return the submodules with uncommitted edits, which no tree id covers."""
    if not (repo.root / ".gitmodules").exists():
        return []
    status = repo.run("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=untracked")
    edited = []
    for row in split_rows(status):
        if not row.startswith(b"1 "):
            continue
        fields = row.split(b" ", 8)
        state, path = fields[2], fields[8]
        # The state of a submodule is S, then C for a new commit, M for edits and U for untracked files.
        if state.startswith(b"S") and state[2:3] == b"M":
            edited.append(shown(path))
    return edited
