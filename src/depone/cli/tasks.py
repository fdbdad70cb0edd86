"""The `task` commands."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from depone.cli import showing
from depone.cli.console import Destination, progress, require_terminal, say
from depone.cli.flags import Number, Texts
from depone.cli.showing import Readable
from depone.core.choices import Mode, Reported, Risk, WorkType

task = App(name="task", help="Keep an agent inside one task, from its start to its acceptance.", sort_key=0)
Verbose = Annotated[bool, Parameter(help="Also show the mode, the profile, the epoch and the checkpoints.")]


def _show(destination: Destination, result: Any, format: Readable, verbose: bool = False) -> int:
    """Show a task's report, and return the exit status."""
    from depone.tasks import views

    showing.page(destination, result, format, partial(views.report, verbose=verbose))
    return 0 if result.ok else 1


def _step(
    format: Readable, output: Path | None, epoch: int | None = None, verbose: bool = False, **options: Any
) -> int:
    """Take the step that the `options` of a StepOptions describe, show its report, and return the exit status."""
    from depone.tasks.commands import task as operation

    destination = Destination(output)
    with progress() as step:
        result = operation.step(Path(), operation.StepOptions(**options), step, say, epoch)
    return _show(destination, result, format, verbose)


@task.command(sort_key=0)
def start(
    goal: str,
    /,
    *,
    allow: Texts = None,
    forbid: Texts = None,
    issue: Number = None,
    type: Literal["docs", "feature", "bugfix", "refactor", "security", "release", "infra"] | None = None,
    risk: Risk | None = None,
    mode: Mode | None = None,
    profile: Literal["fast", "assist", "review", "guarded", "regulated"] | None = None,
    must_pass: Texts = None,
    adopt: bool = False,
    verbose: Verbose = False,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Save the tree as it is, and pin the scope and the test commands.

    Parameters
    ----------
    allow
        A glob, from the repository's root, that the task may change. By default, everything.
    forbid
        A glob that it may not change.
    type
        The kind of work, if the goal does not tell.
    risk
        The least risk. Depone may find more.
    mode
        The least ceremony. Depone may ask for more.
    profile
        The profile, where the policy sets none.
    must_pass
        A test that the task is to mend. As it is written now, it has to pass at the end.
    adopt
        Count what this branch has changed already as the task's work.
    """
    from depone.tasks.commands import task as operation

    options = operation.StartOptions(
        goal=goal,
        allow=tuple(allow or ()),
        forbid=tuple(forbid or ()),
        issue=issue,
        type=type,
        risk=risk,
        mode=mode,
        must_pass=tuple(must_pass or ()),
        adopt=adopt,
    )
    return _show(Destination(output), operation.start(Path(), options, profile), format, verbose)


@task.command(sort_key=1)
def status(*, verbose: Verbose = False, format: Readable = "text", output: Path | None = None) -> int:
    """Show where the task stands, and what comes next."""
    from depone.tasks.commands import task as operation

    return _show(Destination(output), operation.status(Path()), format, verbose)


@task.command(sort_key=2)
def advance(
    *, epoch: Number = None, verbose: Verbose = False, format: Readable = "text", output: Path | None = None
) -> int:
    """Go on to the next stage. Exits 1 if something is in the way.

    Parameters
    ----------
    epoch
        Advance only if the task is still at this stage_epoch.
    """
    return _step(format, output, epoch, verbose, action="advance")


@task.command(sort_key=3)
def verify(
    *,
    intended: Texts = None,
    reproduce: str | None = None,
    verbose: Verbose = False,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Check the change since the start. Exits 1 if it does not pass.

    Parameters
    ----------
    intended
        "TEST: reason", for a test or test file that was corrected on purpose.
    reproduce
        A shell command that fails on the old code and passes on the new, for a bug that no test shows.
    """
    return _step(format, output, verbose=verbose, action="verify", intended=intended or (), reproduce=reproduce)


@task.command(sort_key=4)
def accept(
    *,
    cause: str | None = None,
    reproduce: str | None = None,
    intended: Texts = None,
    type: WorkType | None = None,
    verbose: Verbose = False,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Check the change, and end the task if it passes. Exits 1 if not.

    Parameters
    ----------
    cause
        A bug's root cause, as "FILE:LINE what was wrong there". The line is that of the old code.
    reproduce
        A shell command that fails on the old code and passes on the new, for a bug that no test shows.
    intended
        "TEST: reason", for a test or test file that was corrected on purpose.
    type
        The kind of work, if Depone has mistaken it.
    """
    account = {"cause": cause, "reproduce": reproduce, "intended": intended or (), "type": type}
    return _step(format, output, None, verbose, action="accept", **account)


@task.command(sort_key=5)
def ask(
    question: str,
    /,
    *,
    looked_at: Annotated[list[str] | None, Parameter(alias="--cite")] = None,
    allow: Texts = None,
    deviation: Reported | None = None,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Put a question to a person. The task waits for the answer.

    Parameters
    ----------
    looked_at
        What was looked at first, as PATH or PATH:LINE from the root. One at least is needed, unless --allow is given.
    allow
        A glob that a yes adds to the scope. By default, the paths outside it that the question asks to change.
    deviation
        Why the work cannot go on as it was planned.
    """
    return _step(
        format, output, action="ask", text=question, looked_at=looked_at or (), allow=allow or (), deviation=deviation
    )


@task.command(sort_key=6)
def answer(text: str, /, *, question: Number = None, format: Readable = "text", output: Path | None = None) -> int:
    """Answer the oldest open question, or the one with this number."""
    from depone.tasks.commands import task as operation

    return _show(Destination(output), operation.answer(Path(), text, question, sys.stdin.isatty()), format)


@task.command(sort_key=7)
def approve(*, allow: Texts = None, format: Readable = "text", output: Path | None = None) -> int:
    """Approve the documents and the change as they are now. Needs a terminal.

    Parameters
    ----------
    allow
        Instead, add this glob to the scope.
    """
    from depone.tasks.commands import task as operation

    require_terminal("task approve")
    return _show(Destination(output), operation.approve(Path(), tuple(allow or ())), format)


@task.command(sort_key=8)
def undo(
    *files: str,
    yes: bool = False,
    last: bool = False,
    redo: bool = False,
    point: Number = None,
    script: bool = False,
    task: str | None = None,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Show, or take back, what has changed since the start: all of it, or FILES.

    Parameters
    ----------
    yes
        Do it, after saving a recovery point.
    last
        Go back only to the last tree that passed a check.
    redo
        Take back the last undo.
    point
        Take back the undo that saved this recovery point.
    script
        Run the policy's rollback script instead.
    task
        Go back to the start of this task, which is no longer open.
    """
    from depone.tasks.commands import task as operation

    destination = Destination(output)
    if redo and point is None:
        point = 0  # This stands for the latest recovery point.
    result = operation.take_back(Path(), files, apply=yes, redo=point, script=script, named=task, last=last)
    return _show(destination, result, format)


@task.command(sort_key=9)
def recover(*, format: Readable = "text", output: Path | None = None) -> int:
    """Write the task's files again from the ledger."""
    return _step(format, output, action="recover")


@task.command(sort_key=10)
def handoff(*, note: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """Say where the task stands, for whoever takes it over."""
    return _step(format, output, action="handoff", text=note)


@task.command(sort_key=11)
def resume(id: str | None = None, /, *, format: Readable = "text", output: Path | None = None) -> int:
    """Take a task up here: from its files, from another branch, or after its end."""
    from depone.tasks.commands import task as operation

    return _show(Destination(output), operation.resume(Path(), id), format)


@task.command(sort_key=12)
def close(id: str | None = None, /, *, format: Readable = "text", output: Path | None = None) -> int:
    """Give up the open task, or the one with this id. Its edits stay."""
    from depone.tasks.commands import task as operation

    return _show(Destination(output), operation.close(Path(), id), format)


@task.command(name="list", sort_key=13)
def listed(*, format: Readable = "text", output: Path | None = None) -> None:
    """List the tasks of this repository."""
    from depone.tasks import views
    from depone.tasks.commands import task as operation

    showing.page(Destination(output), operation.listed(Path()), format, views.tasks)
