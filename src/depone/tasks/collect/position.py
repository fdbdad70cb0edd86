"""Where a work tree stands in Git, and so which task belongs to it."""

import os
import re
from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from depone.check.models.task import Task
from depone.core import limits
from depone.core.errors import DeponeError
from depone.guard.workspace import REBASE_FOLDERS
from depone.system.git.base import default_branch
from depone.system.git.repository import Repository, shown
from depone.tasks.rules import reflog
from depone.tasks.rules.reflog import Branches, Move, Trail

_HEADS = "refs/heads/"


class Position:
    """One look at a work tree's branches and reflogs. Each part is read when it is first needed."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._moves: dict[str, list[Move]] = {}

    @property
    def work_tree(self) -> str:
        """This work tree's name. That of the main work tree is empty."""
        if self.repo.git_dir == self.repo.common_dir:
            return ""
        return self.repo.git_dir.name

    @cached_property
    def branch(self) -> str:
        """The branch that is checked out or is being rebased, or an empty string."""
        ref = self.repo.ask("symbolic-ref", "-q", "HEAD")
        for folder in REBASE_FOLDERS:
            file = self.repo.git_dir / folder / "head-name"
            if not ref and file.is_file():
                ref = shown(file.read_bytes()).strip()
        if not ref.startswith(_HEADS):
            return ""
        return ref.removeprefix(_HEADS)

    @cached_property
    def tips(self) -> dict[str, str]:
        """The commit of each local and remote branch, by its full name."""
        listed = self.repo.ask("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        return dict(row.split(" ") for row in listed.splitlines())

    @cached_property
    def local_branches(self) -> set[str]:
        names = {ref.removeprefix(_HEADS) for ref in self.tips if ref.startswith(_HEADS)}
        # A branch without a commit has no ref yet.
        return (names | {self.branch}) - {""}

    @cached_property
    def default(self) -> str | None:
        """The default branch's name, without that of a remote."""
        try:
            return _branch_name(default_branch(self.repo))
        except DeponeError:
            return None

    @property
    def default_tips(self) -> list[str]:
        """The commits of the default branch, here and on each remote."""
        return [commit for ref, commit in self.tips.items() if _branch_name(ref) == self.default]

    def binding(self) -> dict[str, object]:
        """Return the fields that bind a task to this work tree's branch, from now on."""
        mark = reflog.mark_of(self.moves_of("HEAD"))
        return {"branch": self.branch, "work_tree": self.work_tree, "reflog_mark": mark}

    def moves_of(self, ref: str) -> list[Move]:
        """Return the end of a reflog, oldest first. It is empty if Git keeps none."""
        if ref not in self._moves:
            options = ("--walk-reflogs", "--date=unix", "--format=%H %gd %gs", f"-{limits.REFLOG_ENTRIES}")
            log = shown(self.repo.run("log", *options, ref, "--", ok=(0, 128)))
            moves: list[Move] = []
            previous = ""
            for commit, time, message in reversed(re.findall(r"^(\w+) \S+@\{(\d+)\} ?(.*)", log, re.M)):
                moves.append(Move(commit, previous, int(time), message))
                previous = commit
            self._moves[ref] = moves
        return self._moves[ref]

    def moves_since(self, task: Task) -> list[Move]:
        """Return how HEAD has moved since a task was bound, in the work tree where that was."""
        mark = task.reflog_mark
        if mark is None:  # The task is from before they had branches.
            mark = f"{int(datetime.fromisoformat(task.started_at).timestamp()) - 1}+0"
        head = "HEAD"
        if task.branch is not None and task.work_tree != self.work_tree:
            head = f"worktrees/{task.work_tree}/HEAD" if task.work_tree else "main-worktree/HEAD"
        return list(reflog.since(self.moves_of(head), mark))

    def trail_of(self, task: Task, taken: Collection[str] = ()) -> Trail:
        """Return where a task has gone. It does not follow to the branches in `taken`."""
        branch = self.branch if task.branch is None else task.branch
        moves = self.moves_since(task)
        if not moves and branch in self.local_branches:
            return Trail(branch)
        # The reflog calls a branch by the name that it had at the time.
        names = self.local_branches.union(self._renamed)
        trail = reflog.follow(moves, branch, Branches(names, self.default, taken))
        if trail.branch and trail.branch not in self.local_branches:
            trail.branch = self._renamed.get(trail.branch, trail.branch)
        return trail

    def is_at(self, task: Task, trail: Trail) -> bool:
        """Return whether this work tree is where a task is worked on."""
        if self.branch:
            return trail.branch == self.branch
        return task.work_tree == self.work_tree and trail.place != "away"

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """The present name of each branch that was renamed, by its earlier names. A reflog goes with its branch."""
        options = ("--walk-reflogs", "--grep-reflog=^Branch: renamed", "--format=%gD %gs")
        log = os.fsdecode(self.repo.run("log", *options, "--branches", "--", ok=(0, 128)))
        names = {}
        for present, earlier in re.findall(r"^(\S+)@\{.*?\} Branch: renamed refs/heads/(\S+) ", log, re.M):
            names[earlier] = present.removeprefix(_HEADS)
        return names


def _branch_name(ref: str) -> str:
    """Return `main` for both `refs/heads/main` and `refs/remotes/origin/main`."""
    if ref.startswith(_HEADS):
        return ref.removeprefix(_HEADS)
    return ref.split("/", 3)[-1]
