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


def take_back(path: Path, files: tuple[str, ...], *, apply: bool, redo: int | None, script: bool) -> TaskReport:
    repo = Repository.find(path)
    task, ok = _latest(repo), True
    if script and (files or redo is not None):
        raise DeponeError("--script takes no files, and no --redo.", "Use one or the other.")
    if script:
        task, done, ok = undo.by_script(repo, task, apply=apply)
        message = ("The script has run." if apply else "This script would run.") if ok else "The script failed."
    else:
        named = [
            os.path.relpath(os.path.abspath(path.resolve() / file), repo.root).replace(os.sep, "/") for file in files
        ]
        task, done = undo.undo(repo, task, [name for name in named if name != "."], apply=apply, redo=redo)
        ok = not (apply and any(item.action == "keep" for item in done.items))
        some = count(sum(item.action != "keep" for item in done.items), "file")
        message = f"{some} {'' if apply else 'would be '}put back."
    back = f"`depone task undo --redo --point {len(task.recovery_points)} --yes` takes this back."
    following = (back if apply else "Add --yes to do it. A recovery point is saved first.",) * bool(
        done.items or script
    )
    return _report(repo, task, message).model_copy(update={"ok": ok, "undo": done, "next_steps": following})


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
