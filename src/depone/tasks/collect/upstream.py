"""Tells the commits that a task made from those that came from elsewhere, and moves its start by the latter."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from depone.check.models.task import Task
from depone.core import limits
from depone.system.git import trees
from depone.system.git.carrying import carry
from depone.system.git.repository import Repository, shown
from depone.tasks.collect.position import Position
from depone.tasks.rules.reflog import Trail

_REBASED_ONTO = re.compile(r".*\(finish\): refs/heads/\S+ onto ([0-9a-f]{40,64})$")
# What stays the same when a commit is picked or rebased: its author, their date, and its subject.
_LIKENESS = "%ae %at %s"


@dataclass(frozen=True)
class Baseline:
    """A task's start, with all that has come from elsewhere since.

    `commit` is the newest commit that it rests on, and `own_commits` are the task's, oldest first. `conflicts` are the
    paths in which what came from elsewhere did not fit the start.
    """

    tree: str
    commit: str | None
    own_commits: tuple[str, ...] = ()
    conflicts: frozenset[str] = frozenset()


def baseline(position: Position, task: Task, heads: Sequence[str]) -> Baseline:
    """Return a task's baseline for work that lies on top of some commits: HEAD, and one that is being merged."""
    repo = position.repo
    first = task.head
    if first and not repo.commit(first):  # A task from another clone may name a commit that is not here.
        return Baseline(task.start, None)
    if all(head == first for head in heads):
        return Baseline(task.start, first)

    before = [first] if first else []
    parents = _history(repo, heads, before)
    trail = position.trail_of(task)
    made = _made_in(position, task, trail, heads)
    only_here = _history(repo, heads, [*before, *_other_tips(position, task, trail)])
    foreign = {commit for commit in parents if commit not in made and commit not in only_here}
    own = [commit for commit in parents if commit not in foreign]

    steps: list[tuple[str | None, str]] = []
    newest = first
    for floor, tip in _runs(parents, foreign):
        if floor is None:
            floor = _merge_base(repo, tip, before)
            before.append(tip)
            newest = tip
        steps.append((floor, tip))
    for source in _sources_of_picks(repo, trail.picked, own, made, heads):
        steps.append((repo.commit(f"{source}^"), source))

    tree = task.start
    conflicts: set[str] = set()
    for old, new in steps:
        carried = carry(repo, tree, repo.tree(old), repo.tree(new))
        tree = carried.tree
        conflicts |= carried.conflicts
    return Baseline(tree, newest, tuple(own), frozenset(conflicts))


def unmerged_commits(position: Position, first: str | None) -> tuple[str, ...]:
    """Return the commits after `first` that only this branch has, or all of them on the default branch itself."""
    head = position.repo.commit("HEAD")
    if head is None:
        return ()
    known = [first] if first else []
    if position.branch != position.default:
        known += position.default_tips
    return tuple(_history(position.repo, [head], known))


def versions_upstream(position: Position, heads: Sequence[str]) -> set[tuple[str, str]]:
    """Return the path and blob of each file's version that the default branch has had beyond `heads`.

    A deletion has an empty blob.
    """
    tips = [tip for tip in position.default_tips if tip not in heads]
    if not tips or not heads:
        return set()
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--format=", f"-{limits.UPSTREAM_COMMITS}")
    log = position.repo.run("log", *options, *tips, "--not", *heads, "--")
    versions = set()
    for sha, path in re.findall(rb":\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0", log):
        blob = sha.decode() if sha.strip(b"0") else ""
        versions.add((shown(path), blob))
    return versions


def _history(repo: Repository, heads: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """Return the parents of each commit that `heads` have and `known` lack, with parents before their children."""
    revisions = "".join(f"{head}\n" for head in heads) + "".join(f"^{commit}\n" for commit in known)
    options = ("--parents", "--topo-order", "--reverse", "--ignore-missing", "--stdin")
    parents = {}
    for row in repo.run("rev-list", *options, stdin=revisions.encode()).decode().splitlines():
        commit, *its_parents = row.split()
        parents[commit] = its_parents
    return parents


def _made_in(position: Position, task: Task, trail: Trail, heads: Sequence[str]) -> set[str]:
    """Return the commits that are known to be the task's. Pushing or merging one does not make it another's."""
    repo = position.repo
    made = {*task.own_commits, *trail.made}
    if trail.made_beside:
        # A side branch is the task's own experiment, unless it has reached the default branch by itself.
        made |= trail.made_beside.intersection(_history(repo, heads, position.default_tips))
    if not trail.branch:
        return made

    # The branch's own reflog also knows what other work trees did on it.
    moves = position.moves_of(f"refs/heads/{trail.branch}")
    commits = [move.commit for move in moves]
    if task.joined_at in commits:
        moves = moves[commits.index(task.joined_at) + 1 :]
    made.update(move.commit for move in moves if move.made_its_commit)
    for move in reversed(moves):
        rebased = _REBASED_ONTO.match(move.message)
        if rebased:
            # The last rebase made copies of all that the earlier ones made.
            made.update(_history(repo, [move.commit], [rebased[1]]))
            break
    return made


def _other_tips(position: Position, task: Task, trail: Trail) -> list[str]:
    """Return the commits whose history may be somebody else's work."""
    if not position.moves_of("HEAD"):
        # Without a reflog, a commit on another branch may as well be the task's own, pushed or copied there.
        return [] if trail.branch == position.default else position.default_tips
    own_ref = f"refs/heads/{trail.branch}"
    tips = [commit for ref, commit in position.tips.items() if ref != own_ref]
    if task.joined_at:
        tips.append(task.joined_at)
    # What was pulled from an address, or merged from a branch that is deleted since, has no ref.
    for move in position.moves_since(task):
        if move.made_its_commit or not move.message.startswith(("pull", "merge", "rebase")):
            continue
        if "Merge made" in move.message:
            tips.append(f"{move.commit}^2")
        elif move.message.endswith("Fast-forward") or "(start): " in move.message:
            tips.append(move.commit)
    return tips


def _runs(parents: dict[str, list[str]], foreign: Collection[str]) -> list[tuple[str | None, str]]:
    """Return each run of foreign commits as its floor and its tip, oldest first.

    The floor is the task's newest commit below the run. A run from the default branch usually has none.
    """
    age = {commit: index for index, commit in enumerate(parents)}
    floors: dict[str, str | None] = {}
    covered: set[str] = set()
    for commit in parents:
        if commit not in foreign:
            continue
        own_below = []
        for parent in parents[commit]:
            nearest = floors.get(parent, parent)
            if nearest in age:
                own_below.append(nearest)
        floors[commit] = max(own_below, key=lambda own: age[own], default=None)
        covered.update(parent for parent in parents[commit] if parent in floors and floors[parent] == floors[commit])
    return [(floor, commit) for commit, floor in floors.items() if commit not in covered]


def _merge_base(repo: Repository, commit: str, others: Sequence[str]) -> str | None:
    if not others:
        return None
    return repo.ask("merge-base", commit, *others) or None


def _sources_of_picks(
    repo: Repository, picked: Collection[str], own: Sequence[str], made: Collection[str], heads: Sequence[str]
) -> list[str]:
    """Return the commits of other branches that were cherry-picked, and whose copies are still there."""
    if not picked or not own:
        return []
    picked_likenesses = set(_likenesses(repo, "--no-walk", "--ignore-missing", *picked).values())
    elsewhere = _likenesses(repo, f"-{limits.UPSTREAM_COMMITS}", "--branches", "--remotes", "--not", *heads)
    sources = []
    for copy, likeness in _likenesses(repo, "--no-walk=unsorted", *own[-limits.UPSTREAM_COMMITS :]).items():
        if likeness not in picked_likenesses:
            continue
        alike = [commit for commit in elsewhere if elsewhere[commit] == likeness and commit not in made]
        paths = _paths_of(repo, copy)
        sources += [commit for commit in alike if _paths_of(repo, commit) == paths][:1]
    return sources


def _likenesses(repo: Repository, *revisions: str) -> dict[str, str]:
    log = repo.ask("log", "--no-merges", f"--format=%H {_LIKENESS}", *revisions, "--")
    likenesses = {}
    for row in log.split("\n"):
        commit, _, likeness = row.partition(" ")
        if commit:
            likenesses[commit] = likeness.strip()
    return likenesses


def _paths_of(repo: Repository, commit: str) -> list[str]:
    return trees.changed_paths(repo, repo.tree(repo.commit(f"{commit}^")), commit)
