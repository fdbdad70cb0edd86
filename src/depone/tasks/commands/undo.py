"""Takes back what has changed since a task began, and nothing that the user had before or that came from elsewhere."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from depone.check.models.task import RecoveryPoint, Task
from depone.check.rules import task_scope
from depone.config.collect.in_force import policy_in
from depone.core import limits
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.guard.paths import inside
from depone.guard.standing import covers
from depone.system import process
from depone.system.git import exact, restore, trees
from depone.system.git.carrying import carry
from depone.system.git.exact import Layout, Saved
from depone.system.git.repository import SUBMODULE, Repository, shown
from depone.system.git.trees import Delta
from depone.tasks.collect import passes, record, restating, undo_state
from depone.tasks.collect.standing import workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.collect.undo_state import Present
from depone.tasks.models.task import PassedTree, Undo, UndoAction, UndoItem
from depone.testrun.collect.executor import test_environment

_IN_CONFLICT = "another branch has changed the same lines since it passed"


@dataclass(frozen=True)
class Result:
    """`is_whole` says that all was taken back that should have been. `tree` is the work tree afterwards."""

    task: Task
    undo: Undo
    is_whole: bool
    tree: str


@dataclass(frozen=True)
class _Goal:
    """The state to return to. `touched` narrows that to the paths that an earlier undo changed."""

    tree: str
    layout: Layout | None
    touched: frozenset[str] | None = None
    # The paths whose state there cannot be told, since other branches have changed the same lines.
    conflicts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Plan:
    """`folders` are to be made, or given back their permissions. `new_folders` go once they are empty."""

    files: list[Delta]
    folders: dict[str, int]
    new_folders: list[str]

    @property
    def paths(self) -> list[str]:
        """Every file and folder that the plan changes."""
        paths = [delta.path for delta in self.files]
        paths += [_shown(folder) for folder in self.folders]
        paths += [_shown(folder) for folder in self.new_folders]
        return paths


def undo(
    repo: Repository, task: Task, paths: Sequence[str], *, apply: bool, redo: int | None, last: bool = False
) -> Result:
    """List or take back the changes. With `redo`, what that undo changed gets back what it held before.

    With `last`, only the changes since the last tree that passed are taken back.
    """
    start = undo_state.layout_at_start(repo, task)
    if redo is not None:
        goal = _goal_of_redo(repo, task, redo)
        present = undo_state.present(repo, task, start, goal.tree)
    else:
        goal, present = _goal_of_undo(repo, task, start, last=last)

    def is_chosen(path: str) -> bool:
        if task_scope.is_document(path, task.root) or inside(task.root, path):
            return False
        if paths and not covers(tuple(paths), path):
            return False
        return goal.touched is None or path in goal.touched

    plan = _plan(repo, goal, present.saved, is_chosen)
    left = {}
    if redo is None:
        left = {_shown(path): reason for path, reason in present.left.items() if is_chosen(_shown(path))}
    _require_changed(paths, [*plan.paths, *left])
    failed = {delta.path: "it is a submodule" for delta in plan.files if _is_submodule(delta)}
    failed |= {delta.path: _IN_CONFLICT for delta in plan.files if delta.path in goal.conflicts}
    plan = replace(plan, files=[delta for delta in plan.files if delta.path not in failed])

    tree = present.plain
    if apply and plan.paths:
        task = _save_point(repo, task, present.saved, plan)
        failed |= _carry_out(repo, plan, goal.layout, present.saved.layout)
        tree = undo_state.present(repo, task, start, goal.tree).plain

    items = _items(repo, _actions(plan, present.saved.layout), failed, left, is_redo=redo is not None)
    leaves_moved_files = any(_shown(path) in left for path in present.moved)
    is_whole = not apply or not (failed or leaves_moved_files)
    return Result(task, Undo(applied=apply, items=items), is_whole, tree)


def by_script(repo: Repository, task: Task, *, apply: bool) -> Result:
    """Run the rollback script that the policy had at the task's start, or its dry run."""
    policy = policy_in(repo, task.start).policy
    rollback = policy.tasks.rollback
    if rollback is None:
        raise DeponeError("The policy had no `tasks.rollback` when this task began.", "Leave out --script.")
    start = undo_state.layout_at_start(repo, task)
    if apply:
        present = undo_state.present(repo, task, start, task.exact)
        task = _save_point(repo, task, present.saved, None)

    command = rollback.command if apply else rollback.dry_run
    output = None
    succeeded = True
    if command:
        env = test_environment(policy) | {"DEPONE_TASK": task.id, "DEPONE_TASK_START": task.start}
        finished = process.run(command, cwd=repo.root, env=env, seconds=limits.RUN_SECONDS)
        output = redact(finished.output[-4000:])
        succeeded = finished.code == 0
    done = Undo(applied=apply, items=(), script=redact(rollback.command), output=output)
    return Result(task, done, succeeded, undo_state.present(repo, task, start, task.exact).plain)


def _goal_of_undo(repo: Repository, task: Task, start: Layout, *, last: bool) -> tuple[_Goal, Present]:
    """Return the state at the start, or at the last pass, with all that has come from elsewhere since."""
    # The work tree is not stored yet: only the ignore rules of the start tell which files are the user's own.
    before_edits = TaskChange(repo, task, task.start)
    then = PassedTree(checked=task.start, start=task.start, exact=task.exact, layout=task.layout or "")
    # Without a layout, the task stored no permissions or folders, so only bytes are put back.
    layout = start if task.layout else None
    if last:
        passed = passes.last(before_edits)
        if passed is None:
            remedy = "`depone task undo` lists what has changed since the start."
            raise DeponeError("No tree has passed a check during this task.", remedy)
        then = passed
        layout = Layout.load(repo, passed.layout)

    expected = carry(repo, then.checked, then.start, before_edits.baseline.tree).tree
    wanted = restating.paths_only(repo, then.exact, trees.compare(repo, then.checked, expected, renames=False))
    present = undo_state.present(repo, task, start, wanted)

    carried = carry(repo, then.checked, then.start, TaskChange(repo, task, present.plain).start)
    deltas = trees.compare(repo, then.checked, carried.tree, renames=False)
    tree, layout = restating.restated(repo, then.exact, layout, deltas, present)
    return _Goal(tree, layout, conflicts=carried.conflicts), present


def _goal_of_redo(repo: Repository, task: Task, number: int) -> _Goal:
    """Return the state before one undo. Number 0 stands for the last."""
    if not task.recovery_points or not 0 <= number <= len(task.recovery_points):
        raise DeponeError(f"This task has {len(task.recovery_points)} recovery points.", "Each undo saves one.")
    point = task.recovery_points[number - 1]
    if not point.layout:  # A point from before layouts were stored.
        changed = trees.changed_paths(repo, point.before, point.after)
        return _Goal(point.before, None, frozenset(changed) or None)
    layout = Layout.load(repo, point.layout)
    # Nobody knows what a script changed, so its point lists nothing, and all is put back.
    return _Goal(point.before, layout, frozenset(layout.touched) or None)


def _plan(repo: Repository, goal: _Goal, present: Saved, is_chosen: Callable[[str], bool]) -> _Plan:
    """Return what has to change for the chosen paths to be as in the goal."""
    deltas = trees.compare(repo, goal.tree, present.tree, renames=False)
    if goal.layout is None:
        files = [delta for delta in deltas if is_chosen(delta.path)]
        new_files = [delta for delta in files if delta.old is None]
        return _Plan(files, {}, sorted(_folders_above(new_files)))

    # A file with the same bytes is put back too if its permissions differ.
    differing = {delta.path for delta in deltas}
    for entry in repo.entries(goal.tree):
        is_same_file = shown(entry.path) not in differing
        if is_same_file and goal.layout.permissions_of(entry) != present.layout.permissions_of(entry):
            deltas.append(Delta(entry, entry))
    files = [delta for delta in deltas if is_chosen(delta.path)]
    around_files = _folders_above(files)

    def is_concerned(folder: str) -> bool:
        return is_chosen(_shown(folder)) or folder in around_files

    folders = {}
    for folder, permissions in goal.layout.folders.items():
        # A folder that has come to hold only ignored files is not looked into, and is still there.
        status = exact.status_of(repo, os.fsencode(folder))
        if is_concerned(folder) and (status is None or status.st_mode != stat.S_IFDIR | permissions):
            folders[folder] = permissions
    new_folders = [folder for folder in present.layout.folders if folder not in goal.layout.folders]
    return _Plan(files, folders, [folder for folder in new_folders if is_concerned(folder)])


def _carry_out(repo: Repository, plan: _Plan, wanted: Layout | None, present: Layout) -> dict[str, str]:
    """Change the work tree. Return the paths that had to be left as they are, each with the reason."""
    restore.open_folders(repo, [folder for folder in (*plan.folders, *plan.new_folders) if folder in present.folders])
    failed = restore.put_back(repo, plan.files, wanted)
    restore.remove_folders(repo, plan.new_folders)
    for folder, reason in restore.make_folders(repo, plan.folders).items():
        if not any(inside(path, _shown(folder)) for path in failed):
            failed[_shown(folder)] = reason
    return failed


def _items(
    repo: Repository,
    actions: Iterable[tuple[str, UndoAction]],
    failed: dict[str, str],
    left: dict[str, str],
    *,
    is_redo: bool,
) -> tuple[UndoItem, ...]:
    """Return the report's rows, by path. `failed` and `left` have the paths that are kept, each with the reason."""
    seen = _seen(repo)
    items = []
    for path, action in actions:
        if path not in failed:
            # What a redo takes back was done by an undo, and so is not the user's.
            items.append(UndoItem(path=path, action=action, seen=is_redo or path in seen))
    for path, reason in (failed | left).items():
        items.append(UndoItem(path=path, action="keep", seen=path in seen, reason=reason))
    return tuple(sorted(items, key=lambda item: item.path))


def _actions(plan: _Plan, present: Layout) -> Iterator[tuple[str, UndoAction]]:
    """Yield what happens to each file, and to each folder that does not simply come and go with its files."""
    for delta in plan.files:
        if delta.old is None:
            yield delta.path, "delete"
        elif delta.new is None:
            yield delta.path, "recreate"
        else:
            yield delta.path, "restore"

    around_files = _folders_above(plan.files)
    for folder in plan.folders:
        if folder in present.folders:
            yield f"{_shown(folder)}/", "restore"
        elif folder not in around_files:
            yield f"{_shown(folder)}/", "recreate"
    for folder in plan.new_folders:
        if folder not in around_files:
            yield f"{_shown(folder)}/", "delete"


def _save_point(repo: Repository, task: Task, present: Saved, plan: _Plan | None) -> Task:
    """Record the work tree as it is. Without a plan, anything may be about to change."""
    after = present.tree
    touched = []
    if plan:
        after = trees.revert(repo, present.tree, plan.files)
        touched = plan.paths
    layout = replace(present.layout, touched=touched).store(repo)
    trees.keep(repo, present.tree, after, layout)
    points = (*task.recovery_points, RecoveryPoint(before=present.tree, after=after, at=now(), layout=layout))
    event = f"undo, with recovery point {len(points)}"
    return record.save(repo, task, task.but(recovery_points=points), event)


def _require_changed(named: Sequence[str], changed: Sequence[str]) -> None:
    """Raise DeponeError if a path that the user named covers nothing that has changed."""
    for path in named:
        if not any(covers([path], changed_path) for changed_path in changed):
            remedy = "`depone task undo` lists what can be taken back."
            raise DeponeError(f"{path} has not changed, or is ignored.", remedy)


def _folders_above(deltas: Iterable[Delta]) -> set[str]:
    """Return every folder that holds one of the files, at any depth."""
    folders = set()
    for delta in deltas:
        for side in filter(None, (delta.old, delta.new)):
            folder = posixpath.dirname(os.fsdecode(side.path))
            while folder and folder not in folders:
                folders.add(folder)
                folder = posixpath.dirname(folder)
    return folders


def _is_submodule(delta: Delta) -> bool:
    return any(side and side.mode == SUBMODULE for side in (delta.old, delta.new))


def _shown(path: str) -> str:
    return shown(os.fsencode(path))


def _seen(repo: Repository) -> set[str]:
    """Return the paths that the guard saw the agent write."""
    file = Path(workspace_of(repo).seen_file)
    if not file.exists():
        return set()
    return set(map(shown, file.read_bytes().split(b"\0")))
