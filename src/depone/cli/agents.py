"""The `agent` commands."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.flags import Seconds, Texts
from depone.cli.showing import Paged, Readable
from depone.core import limits
from depone.core.errors import DeponeError

agent = App(name="agent", help="Run a coding agent under the guard, or probe one.", sort_key=1)
Words = Annotated[str, Parameter(show=False)]


def _split_at_dashes(words: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Return the words before `--`, and the agent's command behind it."""
    # The parser drops the `--`, so its place is read from the command line itself.
    if "--" not in sys.argv:
        return list(words), []
    command = sys.argv[sys.argv.index("--") + 1 :]
    return list(words[: len(words) - len(command)]), command


@agent.command(
    usage='Usage: depone agent run NAME "PROMPT" [OPTIONS]\n       depone agent run "PROMPT" [OPTIONS] -- COMMAND…'
)
def run(
    *words: Words,
    allow: Texts = None,
    forbid: Texts = None,
    repairs: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=limits.REPAIRS))] = 0,
    timeout: Seconds = limits.TURN_SECONDS,
    pass_env: Texts = None,
    no_sandbox: bool = False,
    enforce: bool = False,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Have an agent do a task in a work tree of its own; leave a branch and a verdict.

    Parameters
    ----------
    allow
        A glob, from the repository's root, that the agent may change. By default, everything.
    forbid
        A glob that it may not change.
    repairs
        How often a failed check is fed back to it; 3 at most.
    timeout
        Seconds for each of its turns.
    pass_env
        A token-like variable that it may see, such as its model's key.
    no_sandbox
        Run it with your own rights.
    enforce
        Exit 1 for blocked and 3 for needs_evidence.
    """
    from depone.agents import views
    from depone.tasks.commands import agent as operation

    before, command = _split_at_dashes(words)
    if command and len(before) == 1:
        name = None
    elif not command and len(before) == 2:
        name = before[0]
    else:
        raise DeponeError("An agent and one prompt are needed.", 'Write NAME "PROMPT", or "PROMPT" -- COMMAND.')
    destination = Destination(output)
    request = operation.RunRequest(
        name=name,
        prompt=before[-1],
        allow=tuple(allow or ()),
        forbid=tuple(forbid or ()),
        repairs=repairs,
        timeout=timeout,
        command=tuple(command),
        pass_env=tuple(pass_env or ()),
        sandbox=not no_sandbox,
    )
    with progress() as step:
        result = operation.run(request, step, say)
    return showing.judged(destination, result, format, enforce, views.run_text, views.run_markdown)


@agent.command(usage="Usage: depone agent probe [OPTIONS] NAME\n       depone agent probe [OPTIONS] -- COMMAND…")
def probe(
    *words: Words,
    transcripts: Path | None = None,
    timeout: Seconds = limits.PROBE_SECONDS,
    pass_env: Texts = None,
    no_sandbox: bool = False,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Show what an agent really supports, and whether it obeys a refusal. It takes about 20 short turns.

    Parameters
    ----------
    transcripts
        Write each case's transcript to this folder.
    timeout
        Seconds for each case.
    pass_env
        A token-like variable that it may see, such as its model's key.
    no_sandbox
        Run it with your own rights.
    enforce
        Exit 1 if a row fails, and 3 if one that admission needs was not exercised.
    """
    from depone.agents import views
    from depone.tasks.commands import agent as operation

    before, command = _split_at_dashes(words)
    if len(before) > 1:
        raise DeponeError("One agent is probed at a time.", "Give one NAME, or a command after `--`.")
    destination = Destination(output)
    name = before[0] if before else None
    request = operation.ProbeRequest(
        name=name,
        command=tuple(command),
        pass_env=tuple(pass_env or ()),
        sandbox=not no_sandbox,
        transcripts=transcripts,
        timeout=timeout,
    )
    with progress() as step:
        result = operation.probe(request, step, say)
    if format == "html":
        return showing.concluded(destination, result, format, views.matrix, enforce)
    return showing.judged(destination, result, format, enforce, views.matrix_text, views.matrix_markdown)


@agent.command(name="list")
def listed(*, format: Readable = "text", output: Path | None = None) -> None:
    """Show the agents that Depone knows, and which are installed."""
    from depone.agents import views
    from depone.tasks.commands import agent as operation

    showing.page(Destination(output), operation.listed(Path()), format, views.agents)
