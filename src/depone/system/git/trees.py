"""Compares, mixes and checks out trees. No diff driver or textconv is ever involved."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from depone.system.git.repository import Entry, Repository, git, shown
from depone.system.git.worktree import refuse_past_limit, spare_index


@dataclass(frozen=True)
class Delta:
    """One changed file. A missing side was added or deleted."""

    old: Entry | None
    new: Entry | None

    @property
    def path(self) -> str:
        entry = self.new or self.old
        assert entry
        return shown(entry.path)


def compare(repo: Repository, old: str, new: str, *, renames: bool = True) -> list[Delta]:
    options = (
        "-r",
        "-z",
        "--raw",
        "--no-abbrev",
        "-M" if renames else "--no-renames",
        "-l1000",
        "--ignore-submodules=none",
    )
    fields = iter(repo.run("diff-tree", *options, old, new).split(b"\0")[:-1])
    deltas = []
    for header in fields:
        old_mode, new_mode, old_sha, new_sha, status = header[1:].decode().split()
        old_path = next(fields)
        new_path = next(fields) if status[0] == "R" else old_path
        before = None if status == "A" else Entry(old_path, old_mode, old_sha)
        after = None if status == "D" else Entry(new_path, new_mode, new_sha)
        deltas.append(Delta(before, after))
    refuse_past_limit(len(deltas))
    return deltas


def store(repo: Repository, text: str | bytes) -> str:
    data = text.encode() if isinstance(text, str) else text
    return repo.run("hash-object", "-w", "--stdin", stdin=data).decode().strip()


def mix(repo: Repository, tree: str, remove: Iterable[Entry], put: Iterable[Entry]) -> str:
    """`tree` without some files and with others."""
    rows = [b"0 %s\t%s\0" % (b"0" * len(entry.sha), entry.path) for entry in remove]
    rows += [b"%s %s\t%s\0" % (entry.mode.encode(), entry.sha.encode(), entry.path) for entry in put]
    if not rows:
        return tree
    with spare_index() as env:
        repo.run("read-tree", tree, env=env)
        repo.run("update-index", "-z", "--index-info", stdin=b"".join(rows), env=env)
        return repo.run("write-tree", env=env).decode().strip()


def check_out(repo: Repository, tree: str, folder: Path, head: str | None) -> None:
    """Writes a tree into a new repository that borrows the objects. A submodule that is not fetched stays empty."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "--template=", f"--object-format={'sha256' if len(tree) == 64 else 'sha1'}")
    own = folder / ".git"
    (own / "objects/info/alternates").write_bytes(os.fsencode(repo.common_dir / "objects") + b"\n")
    if head:
        (own / "HEAD").write_text(f"{head}\n")
    if (repo.common_dir / "shallow").exists():
        shutil.copy(repo.common_dir / "shallow", own)
    # The user's repository does the writing, so that its filters and line ends apply.
    env = {"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(own / "index")}
    git(folder, "read-tree", "--no-recurse-submodules", tree, env=env)
    git(folder, "checkout-index", "--all", "--force", "--index", env=env)
    for entry in repo.entries(tree) if (folder / ".gitmodules").exists() else ():
        path = os.fsdecode(entry.path)
        if entry.mode == "160000" and (repo.root / path / ".git").exists():
            inner = Repository.find(repo.root / path)
            if inner.commit(entry.sha):
                check_out(inner, inner.tree(entry.sha), folder / path, entry.sha)


def edited_submodules(repo: Repository) -> list[str]:
    """Submodules with uncommitted edits, which no tree id covers."""
    if not (repo.root / ".gitmodules").exists():
        return []
    rows = repo.run("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=untracked").split(b"\0")
    changed = (row.split(b" ", 8) for row in rows if row.startswith(b"1 "))
    return [shown(fields[8]) for fields in changed if fields[2][:1] == b"S" and fields[2][2:3] == b"M"]
