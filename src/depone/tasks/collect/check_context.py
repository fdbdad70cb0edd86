"""Adds to a check what lies outside the repository: the other layers of settings, and the open task."""

from dataclasses import replace
from pathlib import Path

from depone.check.collect import intent
from depone.check.collect.snapshot import Collected, with_must_pass, with_proofs
from depone.check.models.task import Task
from depone.config.collect import outer
from depone.core.errors import DeponeError
from depone.system.git.repository import Repository
from depone.tasks.collect import record
from depone.tasks.collect.standing import Settings, workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.testrun.collect.executor import Progress


def in_context(
    found: Collected, *, with_task: bool, fresh: bool = False, progress: Progress = lambda _: None
) -> Collected:
    """Return a check with the other layers of settings, and with the open task's scope, claims and named tests."""
    repo = found.repo
    task = _open_task(repo) if with_task else None
    settings = Settings.of(repo.root, repo, task)
    outer.both()  # This raises if the organisation's or the user's policy cannot be read.
    found = _with_snapshot_fields(found, overrides=settings.overrides)
    found = with_proofs(found, task.risk if task else None, progress)
    if task is None:
        return found

    tree = found.snapshot.subject.tree or ""
    claimed: list[str] = []
    if found.snapshot.claims:
        claimed += found.snapshot.claims.texts
    claimed += task.intended
    claims = intent.claims_about(repo, tree, claimed)
    scope = TaskChange(repo, task, tree).scope
    found = _with_snapshot_fields(found, remit=scope, claims=claims)
    return with_must_pass(found, task.must_pass, fresh, progress, old_tree=task.start)


def _open_task(repo: Repository) -> Task | None:
    """Return the open task. A damaged ledger raises DeponeError only where a task may be open."""
    try:
        return record.opened(repo)
    except DeponeError:
        if Path(workspace_of(repo).standing_file).exists():
            raise
        return None


def _with_snapshot_fields(found: Collected, **fields: object) -> Collected:
    return replace(found, snapshot=found.snapshot.model_copy(update=fields))
