"""Reads a work tree's reflog for where a task has gone, and for the commits that were made in it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

_CHECKOUT = re.compile(r"checkout: moving from \S+ to (\S+)")
_RENAME = re.compile(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")
_REBASED = re.compile(r"(?:rebase|pull)\b.*\(finish\): returning to refs/heads/(\S+)")
_REBASE_STEP = re.compile(r"[^:]*\((pick|continue|reword|edit|squash|fixup|amend)\): ")
# These move to a commit that exists, or merge one. Any other entry is taken to have made its commit.
_ARRIVAL = re.compile(r"(checkout|reset|merge|pull|rebase|clone|branch|fetch)\b|initial pull", re.I)
_PICK = re.compile(r"cherry-pick|commit \(cherry-pick\)")
_STASH = "reset: moving to HEAD"
_HOTFIX = re.compile(r"hot-?fix", re.I)


@dataclass(frozen=True)
class Move:
    """One entry of a reflog. `time` is in seconds since 1970, and `previous` is the commit of the entry before."""

    commit: str
    previous: str
    time: int
    message: str

    @property
    def made_its_commit(self) -> bool:
        return bool(_REBASE_STEP.match(self.message)) or not _ARRIVAL.match(self.message)


@dataclass(frozen=True)
class Branches:
    """The local branches. `taken` are those that have a task of their own."""

    names: Collection[str]
    default: str | None
    taken: Collection[str] = ()


@dataclass
class Trail:
    """What happened since a task began. `branch` is the task's now, or empty if it has none.

    HEAD is `beside` the task on a branch, or on none, that was split off the task's own. `made` has the commits that
    were made on the task's branch, `made_beside` those from beside it, and `picked` the cherry-picks among both.
    """

    branch: str
    place: Literal["home", "beside", "away"] = "home"
    made: set[str] = field(default_factory=set)
    made_beside: set[str] = field(default_factory=set)
    picked: set[str] = field(default_factory=set)


def mark_of(moves: Sequence[Move]) -> str:
    """Return a mark for the end of a reflog: its last time, and how many entries have that. Tasks store it."""
    if not moves:
        return "0+0"
    last_time = moves[-1].time
    return f"{last_time}+{sum(move.time == last_time for move in moves)}"


def since(moves: Sequence[Move], mark: str) -> Sequence[Move]:
    """Return the entries after a mark. If Git has dropped the marked entry, they are those of a later time."""
    time, number = map(int, mark.split("+"))
    at_that_time = [index for index, move in enumerate(moves) if move.time == time]
    if 0 < number <= len(at_that_time):
        return moves[at_that_time[number - 1] + 1 :]
    return [move for move in moves if move.time > time]


def follow(moves: Sequence[Move], branch: str, branches: Branches) -> Trail:
    """Return the trail of a task that was bound to `branch`. `moves` are those of HEAD since then, oldest first."""
    walk = _Walk(branch, branches, _earlier_names(moves, branch))
    for move in moves:
        walk.take(move)
    return walk.trail


def _earlier_names(moves: Sequence[Move], branch: str) -> set[str]:
    """Return a branch's name, and those that it had before it was renamed."""
    names = {branch}
    for move in reversed(moves):
        renamed = _RENAME.match(move.message)
        if renamed and renamed[2] in names:
            names.add(renamed[1])
    return names


class _Walk:
    """Builds a trail, one entry at a time."""

    def __init__(self, branch: str, branches: Branches, own_names: set[str]) -> None:
        self.trail = Trail(branch)
        self._branches = branches
        self._own_names = own_names
        self._side_names: set[str] = set()
        self._commit_when_left = ""
        self._has_just_stashed = False

    def take(self, move: Move) -> None:
        checkout = _CHECKOUT.match(move.message)
        renamed = _RENAME.match(move.message)
        rebased = _REBASED.match(move.message)
        if checkout:
            self._check_out(checkout[1], move)
        elif renamed:
            self._rename(renamed[1], renamed[2])
        elif rebased:
            # `git rebase BASE BRANCH` switches to that branch without a checkout.
            self.trail.place = self._place_of(rebased[1])
        elif move.made_its_commit:
            self._note_commit(move)
        self._has_just_stashed = move.message == _STASH

    def _check_out(self, target: str, move: Move) -> None:
        trail = self.trail
        was_near = trail.place != "away"
        is_split_off = was_near and move.commit == move.previous and target != self._branches.default
        if was_near:
            self._commit_when_left = move.previous

        if is_split_off and trail.place == "home" and self._goes_along_to(target):
            trail.branch = target
            self._own_names = {target}
        elif is_split_off and target not in self._own_names:
            self._side_names.add(target)
        trail.place = self._place_of(target)

        is_detached = target not in self._branches.names
        if not trail.branch and is_detached and move.commit == self._commit_when_left:
            trail.place = "home"

    def _goes_along_to(self, target: str) -> bool:
        """Return whether the task moves to a branch that is split off its own.

        Work is often begun on the default branch, or on none, and given its branch afterwards.
        """
        trail = self.trail
        if trail.branch not in ("", self._branches.default):
            return False
        if target not in self._branches.names or target in self._branches.taken:
            return False
        # These are the signs that the task was put aside for other work.
        has_stayed_behind = self._has_just_stashed or bool(trail.branch and trail.made)
        return not has_stayed_behind and not _HOTFIX.search(target)

    def _place_of(self, name: str) -> Literal["home", "beside", "away"]:
        if name in self._own_names:
            return "home"
        if name in self._side_names:
            return "beside"
        return "away"

    def _rename(self, old: str, new: str) -> None:
        if old == self.trail.branch:
            self.trail.branch = new
            self._own_names = {new}
        elif old in self._side_names:
            self._side_names.add(new)

    def _note_commit(self, move: Move) -> None:
        trail = self.trail
        if trail.place == "away":
            return
        if trail.place == "home":
            trail.made.add(move.commit)
        else:
            trail.made_beside.add(move.commit)
        if _PICK.match(move.message):
            trail.picked.add(move.commit)
