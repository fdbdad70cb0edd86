"""Adds to a check what lies outside the repository: the other layers of settings, and the open task."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from depone.check.collect import intent
from depone.check.collect.snapshot import Collected, with_must_pass, with_proofs
from depone.check.models.task import Task, TaskNotes
from depone.check.rules import task_scope
from depone.config.collect import outer
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.guard.paths import inside
from depone.system.git.repository import Repository, shown
from depone.tasks.collect import passes, record
from depone.tasks.collect.standing import Settings, workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.rules import guidance
from depone.testrun.collect.executor import Progress


def in_context(
    found: Collected, *, with_task: bool, fresh: bool = False, progress: Progress = lambda _: None
) -> Collected:
    """Return a check with the other layers of settings, and with the open task's scope, claims and named tests."""
    repo = found.repo
    tasks = _tasks(repo) if with_task else None
    task = tasks.here if tasks else None
    settings = Settings.of(repo.root, repo, task)
    outer.both()  # This raises if the organisation's or the user's policy cannot be read.
    found = _with_snapshot_fields(found, overrides=settings.overrides)
    found = with_proofs(found, task.risk if task and task.is_open else None, progress)
    if tasks and (task is None or not task.is_open):
        return _without_an_open_task(found, tasks)
    if task is None:
        return found

    tree = found.snapshot.subject.tree or ""
    claimed: list[str] = []
    if found.snapshot.claims:
        claimed += found.snapshot.claims.texts
    claimed += task.intended
    claims = intent.claims_about(repo, tree, claimed)
    change = TaskChange(repo, task, tree)
    found = _with_snapshot_fields(found, remit=change.scope, claims=claims, tasks=notes_on(change.weighed(task)))
    return with_must_pass(found, task.must_pass, fresh, progress, old_tree=change.start)


def notes_on(task: Task) -> TaskNotes:
    """Return what a check of a task's change takes from that task."""
    return TaskNotes(risk=task.risk, risk_reasons=task.reasons if task.risk != "low" else ())


def remember_pass(found: Collected, result: Assessment) -> None:
    """Keep the work tree for `task undo --last`, if its tests ran and passed during a task."""
    snapshot = found.snapshot
    if snapshot.remit is None or snapshot.grids is None or result.verdict not in ("ready", "attention"):
        return
    # A ledger that cannot be written must not cost the user their result.
    with suppress(DeponeError):
        task = record.opened(found.repo)
        if task and snapshot.subject.tree:
            passes.remember(TaskChange(found.repo, task, snapshot.subject.tree))


def _without_an_open_task(found: Collected, tasks: record.Sorted) -> Collected:
    """Return a check with the risk of the task that made the change, and without the files of tasks that wait."""
    change = found.snapshot.change
    files = change.files
    remedies = tasks.whereabouts()
    for waiting in tasks.elsewhere:
        # Files that are not committed come along to every branch, and are no part of its change.
        if waiting.folder and any(inside(file.path, waiting.folder) for file in files):
            committed = found.repo.entries(found.repo.tree(found.repo.commit("HEAD")), waiting.folder)
            paths = {shown(entry.path) for entry in committed}
            files = tuple(file for file in files if file.path in paths or not _is_document_of(waiting, file.path))
            if paths:
                remedies[waiting.id] += f" {guidance.remedy_for_swept_up_files(waiting)}"

    notes = TaskNotes()
    last = tasks.here
    if last and last.stage == "accepted":
        code = {file.path for file in files if file.role != "docs" and not _is_document_of(last, file.path)}
        if code and code.issubset(last.changed):
            notes = notes_on(last)
    notes = notes.model_copy(update={"elsewhere": remedies})
    if notes == TaskNotes():
        return found
    return _with_snapshot_fields(found, tasks=notes, change=change.model_copy(update={"files": files}))


def _is_document_of(task: Task, path: str) -> bool:
    return inside(path, f"{task.root}/{task.id}") and task_scope.is_document(path, task.root)


def _tasks(repo: Repository) -> record.Sorted | None:
    """Return the tasks. A damaged ledger raises DeponeError only where one may be open."""
    try:
        return record.by_place(repo)
    except DeponeError:
        if Path(workspace_of(repo).standing_file).exists():
            raise
        return None


def _with_snapshot_fields(found: Collected, **fields: object) -> Collected:
    return replace(found, snapshot=found.snapshot.model_copy(update=fields))
