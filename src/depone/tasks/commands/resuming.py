"""Takes a task up here: from its files, from another branch, or after its end."""

import contextlib

from depone.check.models.task import Task
from depone.core.errors import DeponeError
from depone.guard.standing import STATE_FILES, epoch_in
from depone.system.git.base import find_base
from depone.system.git.repository import Repository
from depone.tasks.collect import record, stashes, upstream
from depone.tasks.collect.position import Position
from depone.tasks.collect.standing import Settings
from depone.tasks.commands import starting, typed
from depone.tasks.rules import ceremony


def resume(repo: Repository, name: str | None) -> Task:
    """Make a task the open one here. `name` is its id, or the start of that.

    Raises DeponeError unless exactly one can be taken up, and its files agree.
    """
    found = record.by_place(repo)
    here = found.here
    known = {task.id: task for task in record.everything(repo)}
    # Files count only where they are ahead of the ledger, as they are after work in another clone.
    ahead = []
    for task in in_files(repo, strict=not name or not any(id.startswith(name) for id in known)):
        if task.id not in known or task.stage_epoch > known[task.id].stage_epoch:
            ahead.append(task)

    if here and here.is_open:
        if name and not here.id.startswith(name):
            raise starting.still_open(here)
        later = [task for task in ahead if task.id == here.id]
        return _from_files(repo, later[0], here, reopens=False) if later else here

    task = _chosen(name, ahead, list(known.values()), found)
    if task in ahead:
        return _from_files(repo, task, known.get(task.id), reopens=True)
    stored = known[task.id]
    after = _reopened(stored)
    if here is None or here.id != stored.id:
        after = _moved_here(found.position, after)
    else:
        after = after.but(branch=here.branch)
    return record.save(repo, stored, after, "taken up here" if stored.is_open else "reopened")


def in_files(repo: Repository, *, strict: bool = False) -> list[Task]:
    """Return the tasks whose files are in the work tree, and can be read.

    With `strict`, a file that cannot be read raises its DeponeError, unless another holds an open task.
    """
    root = Settings.of(repo.root, repo, None).workspace.policy.tasks.root
    tasks = []
    problems = []
    for file in sorted((repo.root / root).glob("*/task.md")):
        try:
            tasks.append(record.in_file(repo, file))
        except DeponeError as error:
            problems.append(error)
    if strict and problems and not any(task.is_open for task in tasks):
        raise problems[0]
    return tasks


def in_the_change(repo: Repository) -> list[Task]:
    """Return the tasks to whose scope a check holds this branch, oldest first: those whose files the base lacks."""
    tasks = [task for task in in_files(repo) if task.stage != "closed"]
    with contextlib.suppress(DeponeError):
        base = find_base(repo, None, repo.commit("HEAD")).tree
        tasks = [task for task in tasks if not _is_merged(repo, base, task)]
    return sorted(tasks, key=lambda task: task.started_at)


def _is_merged(repo: Repository, base: str, task: Task) -> bool:
    document = repo.document(base, f"{task.folder}/task.md")
    return document is not None and f"\nstage_epoch: {task.stage_epoch}\n" in document.text


def _chosen(name: str | None, ahead: list[Task], known: list[Task], found: record.Sorted) -> Task:
    """Return the task that is meant. Without a name, the nearest kind of task wins."""
    if name:
        by_id = {task.id: task for task in (*known, *ahead)}
        matching = [task for task in by_id.values() if task.id.startswith(name)]
        choices = [
            [task for task in matching if task.id == name],
            [task for task in matching if task.is_open],
            matching,
        ]
    else:
        ended_here = [found.here] if found.here else []
        choices = [[task for task in ahead if task.is_open], ended_here, list(found.elsewhere)]

    remedy = "Name one; `depone task list` shows them."
    for candidates in choices:
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            raise DeponeError(f"Several tasks can be resumed: {', '.join(task.id for task in candidates)}.", remedy)
    raise DeponeError("No open task has its files here.", remedy)


def _reopened(task: Task) -> Task:
    """Return a task that is open. One that had ended goes back to its edits, or to its plan if it never got so far."""
    if task.is_open:
        return task
    stage = "execution" if "CP4" in task.checkpoints else ceremony.FIRST_STAGE[task.mode]
    checkpoints = {name: state for name, state in task.checkpoints.items() if name != "CP5"}
    return task.but(stage=stage, checkpoints=checkpoints, changed=())


def _moved_here(position: Position, task: Task) -> Task:
    """Return a task that belongs to this branch. What the branch has beyond the default one is then the task's."""
    trail = position.trail_of(task)
    own_commits = {*task.own_commits, *trail.made}
    if position.branch != position.default:
        own_commits.update(upstream.unmerged_commits(position, task.head))
    joined_at = position.repo.commit("HEAD")
    return task.but(**position.binding(), joined_at=joined_at, own_commits=tuple(sorted(own_commits)))


def _from_files(repo: Repository, task: Task, known: Task | None, *, reopens: bool) -> Task:
    """Store a task as its files have it. `known` is an earlier state of it in the ledger."""
    _require_sound_files(repo, task)
    if known and known.start == task.start:
        task = task.but(**known.model_dump(include={"start", "exact", "ignored", "layout"}))
    else:
        task = starting.with_rebuilt_start(repo, task)
    position = Position(repo)
    own_commits = upstream.unmerged_commits(position, task.head)
    task = task.but(**position.binding(), own_commits=own_commits, stashes=stashes.listed(repo))
    if reopens:
        task = _reopened(task)
    task = _as_unverified(task)
    settings = Settings.of(repo.root, repo, task)
    task = task.but(commands=starting.project_commands(repo, task.start, settings.policy))
    if task.is_open:
        task = ceremony.weigh(task, settings.policy, settings.overrides)
    return record.save(repo, known, task, "resumed from its files")


def _require_sound_files(repo: Repository, task: Task) -> None:
    """Raise DeponeError if a task's files name a path outside the repository, or are from different epochs."""
    patterns = [*task.allow, *task.forbid]
    for part in task.slices:
        patterns += part.paths
    for pattern in patterns:
        typed.patterns(repo, [pattern], f"In {task.folder}/task.md, a path")
    epochs = {epoch_in(str(repo.root / task.folder / file)) for file in STATE_FILES}
    if len(epochs) > 1:
        raise DeponeError(
            f"The files of {task.id} disagree about its stage_epoch, so it cannot be rebuilt from them.",
            "Run `depone task recover` where it was worked on, or check out a commit where they agree.",
        )


def _as_unverified(task: Task) -> Task:
    """Return a task whose approval, check and checkpoints have to be shown again. Anybody can write its files."""
    if task.approval:
        task = task.but(approval=task.approval.model_copy(update={"verified": False}))
    if task.verification:
        task = task.but(verification=task.verification.model_copy(update={"verified": False}))
    questions = tuple(question.model_copy(update={"at_terminal": False}) for question in task.questions)
    return task.but(questions=questions, checkpoints=dict.fromkeys(task.checkpoints, "unverified"))
