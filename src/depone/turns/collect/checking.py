"""Runs the check of a turn's change."""

import re
from collections.abc import Sequence

from depone.check.collect import intent
from depone.check.collect.snapshot import collect, with_must_pass
from depone.check.rules.assess import assess
from depone.core import limits
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.history.collect import recording
from depone.languages.roles import role_of
from depone.policy import layers
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.tasks.collect import check_context, record
from depone.tasks.collect.standing import Settings
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import verifying
from depone.turns.models import Job


def check(repo: Repository, job: Job) -> Assessment:
    """Return the result of a job, and record it in the history. An open task stays at its stage."""
    task = record.opened(repo) if job.task else None
    if job.task and (task is None or task.id != job.task):
        raise DeponeError(f"The task {job.task} was closed during its check.", "Run `depone check`.")
    settings = Settings.of(repo.root, repo, task)
    span = intent.Span(job.base, job.tree, job.head)
    must_pass = intent.failing_among(repo, span, settings.workspace.policy, _in_test_files(repo, job.base, job.names))
    if task is None:
        return _without_task(repo, job, settings, must_pass)
    task = task.but(must_pass=_joined(task.must_pass, must_pass), intended=_joined(task.intended, job.claims))
    result, _ = verifying.check(TaskChange(repo, task, job.tree), _ignore, _ignore)
    return result


def _without_task(repo: Repository, job: Job, settings: Settings, must_pass: Sequence[str]) -> Assessment:
    # Commits stand in for the two trees, so that later edits to the work tree do not disturb the check.
    base = job.head
    if base is None or repo.tree(base) != job.base:
        base = repo.loose_commit(job.base, job.head)
    tip = repo.loose_commit(job.tree, base)
    paths = trees.changed_paths(repo, job.base, job.tree)
    profile = layers.profile_of(paths, settings.workspace.policy, settings.overrides)
    budget = limits.MUTANT_SECONDS if layers.DEMANDS[profile].deep else None
    found = collect(
        repo.root,
        base=base,
        head=tip,
        run=True,
        fresh=False,
        scan=True,
        progress=_ignore,
        budget=budget,
        intended=job.claims,
    )
    found = with_must_pass(found, must_pass, False, _ignore)
    found = check_context.in_context(found, with_task=False)

    branch = repo.ask("symbolic-ref", "-q", "--short", "HEAD") or None
    subject = found.snapshot.subject.model_copy(update={"ref": branch, "sha": None, "base_ref": "the turn's start"})
    change = found.snapshot.change.model_copy(update={"messages": (), "branch": branch})
    snapshot = found.snapshot.model_copy(update={"subject": subject, "change": change})
    result = assess(snapshot, found.policy, now())
    recording.keep(repo.state_dir, result, snapshot, found.policy, None, _ignore)
    return result


def _in_test_files(repo: Repository, tree: str, names: Sequence[str]) -> list[str]:
    """Return the names that a tree's tests may have. For the others, no run is needed to tell that they are none."""
    found = []
    for name in names[-limits.NAMED_TESTS :]:
        last_part = re.split(r"::|\.| > ", name)[-1].partition("/")[0]
        files = [name, *repo.mentioning(tree, [last_part])] if last_part else [name]
        # Rust keeps its tests inside the source.
        if any(role_of(path) == "test" or path.endswith(".rs") for path in files):
            found.append(name)
    return found


def _joined(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))


def _ignore(message: str) -> None:
    """Show nothing, since nobody watches this process."""
