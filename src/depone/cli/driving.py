"""The `agent` commands."""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.showing import Paged, Readable
from depone.cli.tasking import Texts
from depone.cli.verifying import Seconds
from depone.core import limits
from depone.core.errors import DeponeError

agent = App(name="agent", help="Run a coding agent under the guard, or probe one.", sort_key=1)
Words = Annotated[str, Parameter(show=False)]


def _which(words: tuple[str, ...], pass_env: Texts, no_sandbox: bool) -> tuple[list[str], dict[str, Any]]:
    """The words before `--`, and the request's fields for the command behind it."""
    command = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    fields = {"command": command, "pass_env": pass_env or (), "sandbox": not no_sandbox}
    return list(words[: len(words) - len(command)]), fields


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
    from depone.agents import views as agents
    from depone.tasks.commands import agent as operation

    before, fields = _which(words, pass_env, no_sandbox)
    if len(before) != (1 if fields["command"] else 2):
        raise DeponeError("An agent and one prompt are needed.", 'Write NAME "PROMPT", or "PROMPT" -- COMMAND.')
    destination = Destination(output)
    request = operation.RunRequest(
        name=before[0] if before[1:] else None,
        prompt=before[-1],
        allow=tuple(allow or ()),
        forbid=tuple(forbid or ()),
        repairs=repairs,
        timeout=timeout,
        **fields,
    )
    with progress() as step:
        result = operation.run(request, step, say)
    return showing.judged(destination, result, format, enforce, agents.run_text, agents.run_markdown)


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
    from depone.agents import views as agents
    from depone.tasks.commands import agent as operation

    before, fields = _which(words, pass_env, no_sandbox)
    if before[1:]:
        raise DeponeError("One agent is probed at a time.", "Give one NAME, or a command after `--`.")
    destination = Destination(output)
    request = operation.ProbeRequest(name=next(iter(before), None), transcripts=transcripts, timeout=timeout, **fields)
    with progress() as step:
        result = operation.probe(request, step, say)
    if format == "html":
        return showing.concluded(destination, result, format, agents.matrix, enforce)
    return showing.judged(destination, result, format, enforce, agents.matrix_text, agents.matrix_markdown)


@agent.command(name="list")
def listed(*, format: Readable = "text", output: Path | None = None) -> None:
    """Show the agents that Depone knows, and which are installed."""
    from depone.agents import views as agents
    from depone.tasks.commands import agent as operation

    showing.page(Destination(output), operation.listed(Path()), format, agents.agents)
