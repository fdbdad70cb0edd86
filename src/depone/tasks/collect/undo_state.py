"""The work tree as undo sees it. What the rules at a task's start ignored is the user's, and is never stored."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from depone.check.models.task import Task
from depone.core import limits
from depone.system.git import exact, ignoring, trees, worktree
from depone.system.git.exact import Layout, Saved
from depone.system.git.repository import Repository
from depone.system.survey import survey
from depone.testrun.collect import ignored as leftovers

_MOST_NAMED = 10


def save_start(repo: Repository, tree: str) -> Saved:
    """Save the work tree at a task's start, with its ignore rules and a list of what they ignore."""
    outermost = worktree.ignored(repo)
    rules = ignoring.rules_now(repo, tree)
    with ignoring.as_option(rules) as option:
        explained = set(worktree.ignored(repo, rules=option))
    # A tool's folder, such as .pytest_cache, ignores itself with a .gitignore that no tree holds.
    rules += b"".join(ignoring.rule_for(path) for path in outermost if path not in explained)

    saved = exact.save(repo, tree, outermost)
    saved.layout.rules = os.fsdecode(rules)
    for file in _ignored_files(repo, outermost):
        status = exact.status_of(repo, os.fsencode(file))
        if status:
            saved.layout.ignored[file] = [status.st_ino, status.st_size]
    return saved


def layout_at_start(repo: Repository, task: Task) -> Layout:
    """Return a task's layout. One from before layouts were stored gets the rules that can still be told."""
    if task.layout:
        return Layout.load(repo, task.layout)
    listed = repo.run("cat-file", "blob", task.ignored).decode().split("\0")
    rules = ignoring.rules_now(repo, task.start) + b"".join(ignoring.rule_for(path) for path in listed if path)
    return Layout(rules=os.fsdecode(rules))


@dataclass(frozen=True)
class Present:
    """The work tree now.

    `plain` is the tree as Git records it, and `saved` has it byte for byte. `left` has the new paths that undo does
    not touch, with the reason. `moved` lists those of them that hold the user's ignored files.
    """

    plain: str
    saved: Saved
    left: dict[str, str]
    moved: frozenset[str]


def present(repo: Repository, task: Task, start: Layout, wanted: str) -> Present:
    """Save the work tree under the ignore rules of the start. `wanted` is the tree to which it will return."""
    rules = os.fsencode(start.rules)
    with worktree.spare_index() as env, ignoring.as_option(rules) as option:
        repo.run("read-tree", wanted, env=env)
        outermost = worktree.ignored(repo, env, option)
        new_files, foreign = worktree.untracked(repo, env, option)
    new_paths = [os.fsdecode(path) for path in new_files]

    moved = _moved_files(repo, start, new_paths)
    # Only the new rules hide these. A tool's cache is none of undo's business, and neither is a whole build.
    newly_ignored = sorted(set(worktree.ignored(repo)) - set(outermost))
    caches = [path for path in newly_ignored if leftovers.is_leftover(posixpath.basename(path))]
    too_large = []
    if len(new_paths) - len(moved) > limits.CHANGED_FILES:
        too_large = newly_ignored
    left_out = list(moved) + caches + too_large

    with ignoring.as_option(rules + b"".join(map(ignoring.rule_for, left_out))) as option:
        plain = worktree.snapshot_under(repo, option, wanted)
    distrusted = _files_to_read_again(repo, task, wanted, plain)
    not_entered = [*outermost, *left_out]
    not_entered += [os.fsdecode(path) for path in foreign]
    saved = exact.save(repo, plain, not_entered, distrusted=distrusted)

    left = dict.fromkeys(too_large, "it is new and ignored, and has too many files to save")
    if task.layout:  # Only a stored layout lists the ignored files of the start.
        left |= _new_among_ignored(repo, start, outermost)
    reasons = _reasons_for_moved(moved)
    return Present(plain, saved, left | reasons, frozenset(reasons))


def _files_to_read_again(repo: Repository, task: Task, wanted: str, plain: str) -> set[bytes]:
    """Return the files for which Git's word is not enough: those it converted at the start, or undo may replace."""
    paths: set[bytes] = set()
    for old, new in ((task.start, task.exact), (wanted, plain)):
        for delta in trees.compare(repo, old, new, renames=False):
            paths.update(side.path for side in (delta.old, delta.new) if side)
    known: set[bytes] = set()
    for tree in (wanted, plain):
        known.update(entry.path for entry in repo.entries(tree))
    return paths & known


def _ignored_files(repo: Repository, outermost: Sequence[str]) -> Iterator[str]:
    """Yield the ignored files that are the user's own, and no tool's, up to a limit."""
    room = limits.LISTED_IGNORED_FILES
    for path in outermost:
        name = posixpath.basename(path)
        if name in worktree.INSTALLED or leftovers.is_cache(name) or worktree.interpreter_in(repo.root / path):
            continue
        found = survey(repo.root / path, leftovers.is_incidental, leftovers.FOREIGN_NAMES)
        files = sorted(found.files + found.links)[:room]
        room -= len(files)
        for file in files:
            yield file.removeprefix(f"{repo.root}{os.sep}").replace(os.sep, "/")


def _moved_files(repo: Repository, start: Layout, new_paths: Sequence[str]) -> dict[str, str]:
    """Return the new files that are ignored files of the start in another place, each with its old path."""
    if not new_paths:
        return {}
    # The ignored files that are gone from their places.
    by_inode = defaultdict(list)
    by_name_and_size = {}
    for path, (inode, size) in start.ignored.items():
        if not os.path.lexists(repo.root / path):
            by_inode[inode].append((path, size))
            by_name_and_size[posixpath.basename(path), size] = path
    if not by_inode:
        return {}

    moved = {}
    for path in new_paths:
        status = (repo.root / path).lstat()
        name = posixpath.basename(path)
        if (name, status.st_size) in by_name_and_size:
            moved[path] = by_name_and_size[name, status.st_size]
        # A deleted file's inode is soon given to another, so that alone shows nothing.
        for old_path, size in by_inode.get(status.st_ino, ()):
            if size == status.st_size or posixpath.basename(old_path) == name:
                moved[path] = old_path
    return moved


def _reasons_for_moved(moved: dict[str, str]) -> dict[str, str]:
    """Return one reason for each file or folder that was moved."""
    reasons = {}
    for new, old in moved.items():
        # Name the folder that was moved, rather than each file in it.
        while "/" in new and "/" in old and posixpath.basename(new) == posixpath.basename(old):
            new = posixpath.dirname(new)
            old = posixpath.dirname(old)
        reasons[new] = (
            f"it holds what was at {old}, which Git ignored, so there is no other copy; move it back yourself"
        )
    return reasons


def _new_among_ignored(repo: Repository, start: Layout, outermost: Sequence[str]) -> dict[str, str]:
    """Return the ignored files and folders that have gained files since the start."""
    if len(start.ignored) >= limits.LISTED_IGNORED_FILES:
        return {}  # The list of the start was cut short, so it cannot tell what is new.
    left = {}
    for path in outermost:
        if leftovers.is_leftover(posixpath.basename(path)) and (repo.root / path).is_dir():
            continue
        new = [file for file in _ignored_files(repo, [path]) if file not in start.ignored]
        if len(new) > _MOST_NAMED:
            left[path] = f"it has {len(new):,} new files, which the rules at the start ignore"
        else:
            left.update(dict.fromkeys(new, "it is new, and the rules at the start ignore it"))
    return left
