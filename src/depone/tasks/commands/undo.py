"""Takes back what has changed since a task began, and nothing that the user had before."""

from collections.abc import Sequence
from pathlib import Path

from depone.check.models.task import RecoveryPoint, Task
from depone.check.rules import task_scope as remit
from depone.config.collect.in_force import policy_in
from depone.core import limits
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.guard.standing import covers
from depone.system import process
from depone.system.git import restore, trees, worktree
from depone.system.git.repository import Repository, shown
from depone.system.git.trees import Delta
from depone.tasks.collect import record
from depone.tasks.collect.standing import workspace_of
from depone.tasks.models.task import Undo, UndoItem
from depone.testrun.collect.executor import test_environment


def undo(repo: Repository, task: Task, paths: Sequence[str], *, apply: bool, redo: int | None) -> tuple[Task, Undo]:
    """With `redo`, the files that that undo changed get back what they held before it."""
    point = _point(task, redo) if redo is not None else None
    wanted = point.before if point else task.exact
    present = _present(repo, wanted)
    deltas = trees.compare(repo, wanted, present, renames=False)
    if point:
        touched = {delta.path for delta in trees.compare(repo, point.before, point.after, renames=False)}
        deltas = [delta for delta in deltas if delta.path in touched or point.before == point.after]
    ignored = set(repo.run("cat-file", "blob", task.ignored).decode().split("\0"))
    deltas = [d for d in deltas if not remit.is_document(d.path, task.root) and not _was_ignored(d, ignored)]
    for path in paths:
        if not any(covers([path], delta.path) for delta in deltas):
            raise DeponeError(
                f"{path} has not changed, or is ignored.", "`depone task undo` lists what can be taken back."
            )
    deltas = [delta for delta in deltas if not paths or covers(tuple(paths), delta.path)]
    kept = [d.path for d in deltas if any(side and side.mode == "160000" for side in (d.old, d.new))]
    files = [delta for delta in deltas if delta.path not in kept]
    if apply and files:
        after = trees.mix(repo, present, (d.new for d in files if d.new), (d.old for d in files if d.old))
        task = _save_point(repo, task, present, after)
        kept += restore.put_back(repo, files)
    seen = _seen(repo)
    items = (
        UndoItem(
            path=delta.path,
            action="keep"
            if delta.path in kept
            else "delete"
            if not delta.old
            else "restore"
            if delta.new
            else "recreate",
            seen=delta.path in seen or point is not None,
        )
        for delta in deltas
    )
    return task, Undo(applied=apply, items=tuple(items))


def by_script(repo: Repository, task: Task, *, apply: bool) -> tuple[Task, Undo, bool]:
    """The script is that of the policy at the task's start. Gives also whether it succeeded."""
    policy = policy_in(repo, task.start).policy
    if (rollback := policy.tasks.rollback) is None:
        raise DeponeError("The policy had no `tasks.rollback` when this task began.", "Leave out --script.")
    if apply:
        present = _present(repo, task.exact)
        task = _save_point(repo, task, present, present)
    command, output, code = rollback.command if apply else rollback.dry_run, None, 0
    if command:
        env = test_environment(policy) | {"DEPONE_TASK": task.id, "DEPONE_TASK_START": task.start}
        finished = process.run(command, cwd=repo.root, env=env, seconds=limits.RUN_SECONDS)
        output, code = redact(finished.output[-4000:]), 1 if finished.code is None else finished.code
    return task, Undo(applied=apply, items=(), script=redact(rollback.command), output=output), code == 0


def _present(repo: Repository, wanted: str) -> str:
    """The work tree's exact bytes. A file that has become ignored is saved too."""
    plain = worktree.snapshot(repo)
    gone = [
        delta.old.path for delta in trees.compare(repo, wanted, plain, renames=False) if delta.old and not delta.new
    ]
    return restore.exact(repo, plain, gone)


def _point(task: Task, number: int) -> RecoveryPoint:
    if not 0 <= number <= len(task.recovery_points) or not task.recovery_points:
        raise DeponeError(f"This task has {len(task.recovery_points)} recovery points.", "Each undo saves one.")
    return task.recovery_points[number - 1]


def _save_point(repo: Repository, task: Task, before: str, after: str) -> Task:
    restore.keep(repo, before, after)
    points = (*task.recovery_points, RecoveryPoint(before=before, after=after, at=now()))
    return record.save(repo, task, task.but(recovery_points=points), f"undo, with recovery point {len(points)}")


def _was_ignored(delta: Delta, ignored: set[str]) -> bool:
    parts = delta.path.split("/")
    return not delta.old and any("/".join(parts[:end]) in ignored for end in range(1, len(parts) + 1))


def _seen(repo: Repository) -> set[str]:
    file = Path(workspace_of(repo).seen_file)
    return set(map(shown, file.read_bytes().split(b"\0"))) if file.exists() else set()
