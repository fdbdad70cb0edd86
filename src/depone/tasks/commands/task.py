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
from depone.policy.models import Profile
from depone.system.git.repository import Repository
from depone.tasks.collect import record
from depone.tasks.collect.looking import Look
from depone.tasks.commands import starting, steps, undo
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


class StepOptions(Value):
    action: Literal["advance", "verify", "accept", "ask", "handoff", "recover"]
    text: str | None = Field(default=None, description="The question, or a note for the handoff.")
    looked_at: tuple[str, ...] = Field(default=(), description="For ask: the files, as PATH[:LINE], read first.")
    deviation: Reported | None = None
    intended: tuple[str, ...] = Field(default=(), description="For verify: corrected tests, as `TEST: reason`.")


def start(path: Path, options: StartOptions, profile: Profile | None = None) -> TaskReport:
    repo = Repository.find(path)
    chosen = options.model_dump(include={"issue", "risk", "mode", "must_pass"}, by_alias=False)
    task = starting.start(
        repo, options.goal, options.allow, options.forbid, work_type=options.type, profile=profile, **chosen
    )
    raised = f" It needs more than {options.mode} mode." if options.mode not in (None, task.mode) else ""
    return steps.report(Look(repo, task, task.start), f"The task has started.{raised}")


def status(path: Path) -> TaskReport:
    repo = Repository.find(path)
    if task := record.latest(repo):
        return _report(repo, task, "The task is open." if task.is_open else f"The last task is {task.stage}.")
    resumable = any(task.is_open for task in starting.in_files(repo))
    step = "Run `depone task resume`." if resumable else 'Run `depone task start "GOAL" --allow GLOB`.'
    return TaskReport(message="No task is open here.", next_steps=(step,))


def step(path: Path, options: StepOptions, progress: Say, warn: Say, epoch: int | None = None) -> TaskReport:
    if options.action == "recover":
        return _recover(Repository.find(path))
    taken = steps.Steps.of(Repository.find(path), progress, warn)
    if epoch not in (None, taken.task.stage_epoch):
        return taken.report("Nothing was done.", [f"The task is at epoch {taken.task.stage_epoch}, and not {epoch}."])
    if options.action == "ask":
        return taken.ask(options.text or "", options.looked_at, options.deviation)
    if options.action == "handoff":
        return taken.handoff([options.text] if options.text else [])
    if options.action == "verify":
        return taken.verify(options.intended)
    if options.action == "accept":
        return taken.accept()
    return taken.advance()


def answer(path: Path, text: str, question: int | None, at_terminal: bool) -> TaskReport:
    return _steps(path).answer(text, question, at_terminal)


def approve(path: Path, allow: tuple[str, ...]) -> TaskReport:
    """Only the command line offers this, and only at a terminal."""
    return _steps(path).approve(allow)


def close(path: Path) -> TaskReport:
    return _steps(path).close()


def resume(path: Path, name: str | None) -> TaskReport:
    repo = Repository.find(path)
    return _report(repo, starting.resume(repo, name), "The task is open.")


def take_back(
    path: Path, files: tuple[str, ...], *, apply: bool, redo: int | None, script: bool, named: str | None = None
) -> TaskReport:
    """List or take back what has changed since the start of the open task, or of the one that is `named`."""
    repo = Repository.find(path)
    task = _to_take_back(repo, named)
    if script and (files or redo is not None):
        raise DeponeError("--script takes no files, and no --redo.", "Use one or the other.")
    if script:
        result = undo.by_script(repo, task, apply=apply)
        message = "The script has run." if apply else "This script would run."
        if not result.is_whole:
            message = "The script failed."
        changes_something = True
    else:
        result = undo.undo(repo, task, _from_the_root(repo, path, files), apply=apply, redo=redo)
        changed = sum(item.action != "keep" for item in result.undo.items)
        message = f"{count(changed, 'file')} {'' if apply else 'would be '}put back."
        changes_something = changed > 0

    following = []
    if changes_something and apply:
        choice = "" if task.is_open else f" --task {task.id}"
        point = len(result.task.recovery_points)
        following.append(f"`depone task undo{choice} --redo --point {point} --yes` takes this back.")
    elif changes_something:
        following.append("Add --yes to do it. A recovery point is saved first.")
    # The tree comes from undo, since a rewritten .gitignore may expose files that must not be stored or counted.
    report = steps.report(Look(repo, result.task, result.tree), message)
    return report.model_copy(update={"ok": result.is_whole, "undo": result.undo, "next_steps": tuple(following)})


def _from_the_root(repo: Repository, folder: Path, files: tuple[str, ...]) -> list[str]:
    paths = [os.path.relpath(os.path.abspath(folder.resolve() / file), repo.root) for file in files]
    return [path.replace(os.sep, "/") for path in paths if path != "."]


def _to_take_back(repo: Repository, named: str | None) -> Task:
    latest = _latest(repo)
    if latest.is_open:
        if named and not latest.id.startswith(named):
            raise DeponeError(
                f"The task {latest.id} is still open here.", "Leave --task out, or close that task first."
            )
        return latest
    if named:
        known = record.everything(repo)
        matching = [task for task in known if task.id == named] or [task for task in known if task.id.startswith(named)]
        if len(matching) != 1:
            raise DeponeError(
                f"'{named[:100]}' names {count(len(matching), 'task')}.", "`depone task list` shows their ids."
            )
        return matching[0]
    # A task that was given up a moment ago is still what the user means.
    if latest.stage == "closed" and latest.head == repo.commit("HEAD"):
        return latest
    raise DeponeError(
        f"No task is open. The last one, {latest.id}, is {latest.stage}, and "
        f"all work since then would be taken back too.",
        f"To see what that means, run `depone task undo --task {latest.id}`.",
    )


def listed(path: Path) -> TaskList:
    repo = Repository.find(path)
    known = record.everything(repo)
    others = (task for task in starting.in_files(repo) if all(task.id != one.id for one in known))
    return TaskList(tasks=tuple(known), resumable=tuple(others))


def _recover(repo: Repository) -> TaskReport:
    task = record.latest(repo)
    if task is None:
        return status(repo.root)
    return _report(
        repo, record.save(repo, task, task, "recovered"), "The task's files are written again from the ledger."
    )


def _latest(repo: Repository) -> Task:
    if task := record.latest(repo):
        return task
    raise DeponeError("No task has been started here.", 'Run `depone task start "GOAL"` before the edits.')


def _steps(path: Path) -> steps.Steps:
    return steps.Steps.of(Repository.find(path), lambda _: None, lambda _: None)


def _report(repo: Repository, task: Task, message: str) -> TaskReport:
    return steps.report(Look.at(repo, task), message)
