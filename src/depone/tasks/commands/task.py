"""The task commands."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field

from depone.check.models.task import Task
from depone.core.base import Value
from depone.core.choices import Mode, Reported, Risk, WorkType
from depone.core.errors import DeponeError
from depone.core.text import count
from depone.guard.standing import covers
from depone.policy.models import Profile
from depone.system.git.repository import Repository
from depone.tasks.collect import extensions, record
from depone.tasks.collect.standing import Settings
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import reporting, resuming, starting, steps, undo
from depone.tasks.models.task import TaskList, TaskReport

Say = Callable[[str], None]


class StartOptions(Value):
    goal: str
    allow: tuple[str, ...] = Field(default=(), description="Globs from the root that the task may change.")
    forbid: tuple[str, ...] = ()
    issue: int | None = Field(default=None, gt=0)
    type: WorkType | None = None
    risk: Risk | None = None
    mode: Mode | None = None
    must_pass: tuple[str, ...] = Field(default=(), description="Tests that the task is to mend.")
    adopt: bool = Field(default=False, description="Count what the branch has changed already as the task's work.")


class StepOptions(Value):
    action: Literal["advance", "verify", "accept", "ask", "handoff", "recover"]
    text: str | None = Field(default=None, description="The question, or a note for the handoff.")
    looked_at: tuple[str, ...] = Field(default=(), description="For ask: the files, as PATH[:LINE], read first.")
    deviation: Reported | None = None
    intended: tuple[str, ...] = Field(default=(), description="Corrected tests, as `TEST: reason`.")
    allow: tuple[str, ...] = Field(default=(), description="For ask: globs that a yes adds to the scope.")
    cause: str | None = Field(default=None, description="For accept: a bug's root cause, as `FILE:LINE why`.")
    reproduce: str | None = Field(default=None, description="A command that shows a bug, if no test does.")
    type: WorkType | None = Field(default=None, description="For accept: corrects the kind of work.")


def start(path: Path, options: StartOptions, profile: Profile | None = None) -> TaskReport:
    """Start a task, and report on it. Raises DeponeError if one is open."""
    repo = Repository.find(path)
    task = starting.start(
        repo,
        options.goal,
        options.allow,
        options.forbid,
        issue=options.issue,
        work_type=options.type,
        risk=options.risk,
        mode=options.mode,
        profile=profile,
        must_pass=options.must_pass,
        adopt=options.adopt,
    )
    message = "The task has started."
    if options.mode not in (None, task.mode):
        message += f" It needs more than {options.mode} mode."
    warnings = extensions.after_transition(repo, Settings.of(repo.root, repo, task).policy, None, task)
    change = TaskChange.in_work_tree(repo, task) if options.adopt else TaskChange(repo, task, task.start)
    result = reporting.briefing(change, message)
    found = record.by_place(repo)
    warnings += [*found.loose_files(), *result.warnings]
    elsewhere = _places(tuple(found.whereabouts().values()))
    return result.model_copy(update={"warnings": tuple(warnings), "elsewhere": elsewhere})


def status(path: Path) -> TaskReport:
    """Report on the task that is open here, or else on the last one, or say how to get one."""
    repo = Repository.find(path)
    found = record.by_place(repo)
    task = found.here
    elsewhere = tuple(found.whereabouts().values())
    if task and task.is_open:
        return _report(repo, task, "The task is open.").model_copy(update={"elsewhere": _places(elsewhere)})
    if task:
        return _report(repo, task, f"The last task is {task.stage}.").model_copy(update={"elsewhere": elsewhere})
    next_step = 'Run `depone task start "GOAL" --allow GLOB`.'
    resumable = [other for other in resuming.in_files(repo) if other.is_open and not record.stored(repo, other.id)]
    if resumable:
        next_step = f"Run `depone task resume {resumable[-1].id}`."
    message = "No task is open here."
    return TaskReport(message=message, next_steps=(next_step,), elsewhere=elsewhere, warnings=found.loose_files())


def _places(whereabouts: tuple[str, ...]) -> tuple[str, ...]:
    """Return only where other tasks are. None can be brought here while one is open."""
    return tuple(text.partition(". ")[0] + "." for text in whereabouts)


def step(path: Path, options: StepOptions, progress: Say, warn: Say, epoch: int | None = None) -> TaskReport:
    """Take a step that an agent may take. With `epoch`, it is refused unless the task is still at that one."""
    repo = Repository.find(path)
    if options.action == "recover":
        return _recover(repo)
    task_steps = steps.Steps.of(repo, progress, warn, reopens=options.action == "ask")
    present_epoch = task_steps.task.stage_epoch
    if epoch not in (None, present_epoch):
        return task_steps.report("Nothing was done.", [f"The task is at epoch {present_epoch}, and not {epoch}."])
    if options.action == "ask":
        return task_steps.ask(options.text or "", options.looked_at, options.deviation, options.allow)
    if options.action == "handoff":
        notes = [options.text] if options.text else []
        return task_steps.handoff(notes)
    account = steps.Account(options.intended, options.type, options.cause, options.reproduce)
    if options.action == "verify":
        return task_steps.verify(account)
    if options.action == "accept":
        return task_steps.accept(account)
    return task_steps.advance()


def answer(path: Path, text: str, question: int | None, at_terminal: bool) -> TaskReport:
    return _steps(path).answer(text, question, at_terminal)


def approve(path: Path, allow: tuple[str, ...]) -> TaskReport:
    """Record a person's approval. Only the command line offers this, and only at a terminal."""
    return _steps(path, reopens=bool(allow)).approve(allow)


def close(path: Path, name: str | None = None) -> TaskReport:
    """Give up the task that is open here, or the open one that is named, wherever it waits."""
    repo = Repository.find(path)
    here = record.opened(repo)
    task = _task_named(repo, name) if name else here
    if task is None or (here and here.id == task.id):
        return _steps(path).close()
    if not task.is_open:
        raise DeponeError(f"The task {task.id} is {task.stage} already.", "`depone task list` shows the open ones.")
    closed = record.save(repo, task, task.but(stage="closed"), "closed without acceptance", is_here=False)
    warnings = extensions.after_transition(repo, Settings.of(repo.root, repo, task).policy, task, closed)
    result = _report(repo, closed, "The task is closed, and its edits stay where they are.")
    return result.model_copy(update={"warnings": tuple(warnings)})


def resume(path: Path, name: str | None) -> TaskReport:
    repo = Repository.find(path)
    task = resuming.resume(repo, name)
    return _report(repo, task, "The task is open." if task.is_open else f"The task is {task.stage}.")


def take_back(
    path: Path,
    files: tuple[str, ...],
    *,
    apply: bool,
    redo: int | None,
    script: bool,
    named: str | None = None,
    last: bool = False,
) -> TaskReport:
    """List or take back what has changed since the start of the open task, or of the one that is `named`.

    With `last`, it goes back only to the last tree that passed a check.
    """
    repo = Repository.find(path)
    paths = _from_the_root(repo, path, files)
    task = _task_to_take_back(repo, named, paths)
    if script and (files or redo is not None or last):
        raise DeponeError("--script takes no files, no --last and no --redo.", "Use one or the other.")
    if last and redo is not None:
        raise DeponeError("--last and --redo go back to different trees.", "Use one or the other.")
    unfinished = TaskChange(repo, task, task.start).unfinished
    if unfinished:
        raise DeponeError(
            "Nothing was taken back, since the work tree is half way through a change by Git.", unfinished
        )
    if script:
        result = undo.by_script(repo, task, apply=apply)
        message = _script_message(result)
        changes_something = True
    else:
        result = undo.undo(repo, task, paths, apply=apply, redo=redo, last=last)
        changed = [item for item in result.undo.items if item.action != "keep"]
        outcome = "put back" if apply else "would be put back"
        message = f"{count(len(changed), 'file')} {outcome}."
        changes_something = bool(changed)

    next_steps = []
    if changes_something and apply:
        task_option = "" if task.is_open else f" --task {task.id}"
        point = len(result.task.recovery_points)
        next_steps.append(f"`depone task undo{task_option} --redo --point {point} --yes` takes this back.")
    elif changes_something:
        next_steps.append("Add --yes to do it. A recovery point is saved first.")
    # The tree comes from undo, since a rewritten .gitignore may expose files that must not be stored or counted.
    report = reporting.report(TaskChange(repo, result.task, result.tree), message)
    return report.model_copy(update={"ok": result.is_whole, "undo": result.undo, "next_steps": tuple(next_steps)})


def listed(path: Path) -> TaskList:
    """Return the tasks in the ledger, and those that are only in files."""
    repo = Repository.find(path)
    known = record.everything(repo)
    known_ids = {task.id for task in known}
    only_in_files = [task for task in resuming.in_files(repo) if task.id not in known_ids]
    # Each open task is listed with the branch to which it has gone.
    found = record.by_place(repo)
    placed = {task.id: task for task in (*found.elsewhere, found.here) if task and task.is_open}
    known = [placed.get(task.id, task) for task in known]
    return TaskList(tasks=tuple(known), resumable=tuple(only_in_files))


def _script_message(result: undo.Result) -> str:
    if not result.is_whole:
        return "The script failed."
    if result.undo.applied:
        return "The script has run."
    return "This script would run."


def _from_the_root(repo: Repository, folder: Path, files: tuple[str, ...]) -> list[str]:
    """Return paths that were typed in a folder, as Git names them. The root itself narrows nothing, and is left out."""
    paths = []
    for file in files:
        place = folder.resolve() / file
        # A remedy names its path from the root, wherever it is printed.
        if not os.path.lexists(place) and os.path.lexists(repo.root / file) and not _is_tracked(repo, place):
            place = repo.root / file
        paths.append(os.path.relpath(os.path.abspath(place), repo.root))
    return [path.replace(os.sep, "/") for path in paths if path != "."]


def _is_tracked(repo: Repository, place: Path) -> bool:
    return bool(repo.run("ls-files", "--", f":(literal){place}", ok=(0, 128)))


def _task_to_take_back(repo: Repository, named: str | None, paths: list[str]) -> Task:
    """Return the task whose start an undo goes back to. Raises DeponeError if the user may mean another."""
    found = record.by_place(repo)
    latest = found.here
    if latest and latest.is_open:
        if named and not latest.id.startswith(named):
            raise DeponeError(
                f"The task {latest.id} is still open here.", "Leave --task out, or close that task first."
            )
        return latest
    waiting = found.whereabouts()
    if named:
        task = _task_named(repo, named)
        if task.id in waiting:
            raise DeponeError("That task is not open here.", waiting[task.id])
        return task
    if paths:
        # A check holds the branch to the scope of these tasks, and tells its user to take back what lies outside.
        for task in reversed(resuming.in_the_change(repo)):
            if task.id not in waiting and not any(covers(task.changed, path) for path in paths):
                return record.stored(repo, task.id) or resuming.resume(repo, task.id)
    if latest is None and waiting:
        raise steps.no_open_task(found)
    if latest is None:
        raise DeponeError("No task has been started here.", 'Run `depone task start "GOAL"` before the edits.')
    # A task that was given up a moment ago is still what the user means.
    if latest.stage == "closed" and latest.head == repo.commit("HEAD"):
        return latest
    raise DeponeError(
        f"No task is open. The last one, {latest.id}, is {latest.stage}, and "
        f"all work since then would be taken back too.",
        f"To see what that means, run `depone task undo --task {latest.id}`.",
    )


def _task_named(repo: Repository, name: str) -> Task:
    """Return the task with an id, or the start of one. Raises DeponeError unless there is exactly one."""
    known = record.everything(repo)
    matching = [task for task in known if task.id == name]
    if not matching:
        matching = [task for task in known if task.id.startswith(name)]
    if len(matching) != 1:
        cause = f"'{name[:100]}' names {count(len(matching), 'task')}."
        raise DeponeError(cause, "`depone task list` shows their ids.")
    return matching[0]


def _recover(repo: Repository) -> TaskReport:
    """Write the last task's files and the guard's rules again, by a transition that changes nothing else."""
    task = record.latest(repo)
    if task is None:
        return status(repo.root)
    change = TaskChange.in_work_tree(repo, task)
    # To write the files now would stand in the way of Git, which is about to bring them.
    obstacle = change.unfinished or reporting.in_stash(change)
    if obstacle:
        return reporting.report(change, "The task's files were left as they are.", [obstacle])
    recovered = record.save(repo, task, task, "recovered")
    return _report(repo, recovered, "The task's files are written again from the ledger.")


def _steps(path: Path, *, reopens: bool = False) -> steps.Steps:
    """Return the open task's steps, for one that runs no check and so has no progress to show."""
    return steps.Steps.of(Repository.find(path), lambda _: None, lambda _: None, reopens=reopens)


def _report(repo: Repository, task: Task, message: str) -> TaskReport:
    return reporting.briefing(TaskChange.in_work_tree(repo, task), message)
