"""The commands that connect Depone to an agent's client, and show that it works here."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, at_terminal, progress, say
from depone.cli.flags import Seconds
from depone.cli.showing import Plain
from depone.core import limits
from depone.core.errors import DeponeError

_DEFAULT_PORT = 3000


def mcp(
    *,
    http: bool = False,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    read_only: bool = False,
    smoke: bool = False,
) -> None:
    """Serve Depone's tools to an agent, over MCP.

    Parameters
    ----------
    http
        Serve Streamable HTTP on loopback instead of stdio. So does TRANSPORT=http.
    port
        The port for --http. By default PORT, or 3000; 0 takes any that is free.
    read_only
        Create no issues, and run none of the project's code.
    smoke
        List the tools and exit. So does SMOKE=true.
    """
    # Loading the SDK makes much that lives for ever, and collecting meanwhile slows the start by a tenth.
    gc.disable()
    from depone.mcp import server, stdio

    gc.freeze()
    gc.enable()
    transport = os.environ.get("TRANSPORT", "").strip().lower() or "stdio"
    if smoke or os.environ.get("SMOKE") == "true":
        from depone.mcp.tools import TOOLS

        names = [tool.name for tool in server.listed(read_only) if tool.name in TOOLS]
        print("\n".join(names))
    elif http or transport == "http":
        from depone.mcp import http as web

        built = server.build(read_only)
        if port is None:
            port = _port_from_environment()
        web.serve(built, port, say)
    elif transport != "stdio":
        raise DeponeError("TRANSPORT is neither stdio nor http.", "Set it to one of them, or unset it.")
    elif port is not None:
        raise DeponeError("--port is for --http.", "Add --http, or leave --port out.")
    else:
        stdio.serve(server.build(read_only))


def _port_from_environment() -> int:
    """Return the port in PORT, or the default. Raises DeponeError if PORT holds something else."""
    text = os.environ.get("PORT", "").strip() or str(_DEFAULT_PORT)
    if not (text.isdecimal() and len(text) < 6 and int(text) < 65536):
        raise DeponeError("PORT is not a port.", "Set it to a number from 0 to 65535.")
    return int(text)


def init(
    *,
    client: Literal["claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode"] | None = None,
    ci: Literal["github", "gitlab"] | None = None,
    source: str | None = None,
    write: bool = False,
    hooks: bool = False,
    remove: bool = False,
    read_only: bool = False,
    skill: bool = False,
    format: Plain = "text",
    output: Path | None = None,
) -> None:
    """Connect an agent's client or CI, or import a .coder-config.yaml.

    Without --client or --ci, it finds the clients in use, and offers each the MCP server, the hooks and the skills.

    Parameters
    ----------
    client
        The agent's client.
    ci
        Write the job that runs Depone on each pull request or merge request.
    source
        What that job installs Depone from: a Git URL or a wheel. By default, where this one came from.
    write
        Add what is offered to the client's files, keeping what is there. Otherwise it is only shown.
    hooks
        Install the guard, the check at the end of each turn, and a pre-push hook behind them.
    remove
        Take them out.
    read_only
        Have the client start the server with --read-only.
    skill
        Add the skills for reviews and tasks too.
    """
    from depone.setup import views
    from depone.setup.commands import init as operation

    destination = Destination(output)
    request = operation.InitRequest(
        client=client, write=write, read_only=read_only, skill=skill, hooks=hooks, remove=remove, ci=ci, source=source
    )
    report = operation.init(request)
    may_ask = at_terminal() and format == "text" and output is None
    if may_ask and report.found and report.has_proposals:
        showing.report(destination, report.model_copy(update={"next_steps": ()}), format, views.setup)
        if not _is_confirmed("Add all this? What the files hold now stays."):
            say("No client was set up. For one alone, run `depone init --client NAME --hooks --skill --write`.")
            return
        report = operation.init(request.model_copy(update={"write": True}))
    showing.report(destination, report, format, views.setup)


def _is_confirmed(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes", "是")


def doctor(
    *,
    base: str | None = None,
    repo: str | None = None,
    no_run: bool = False,
    budget: Seconds = limits.DOCTOR_SECONDS,
    format: Plain = "text",
    output: Path | None = None,
) -> None:
    """Show what is found here, and how to mend what is missing.

    Parameters
    ----------
    no_run
        Do not start the tests, which otherwise run in a scratch copy.
    budget
        Seconds after which each suite is stopped.
    """
    from depone.setup import views
    from depone.setup.commands import doctor as operation

    destination = Destination(output)
    request = operation.DoctorRequest(base=base, repo=repo, run=not no_run, budget=budget)
    with progress() as step:
        result = operation.doctor(request, step)
    showing.report(destination, result, format, views.doctor)


def demo(*, format: Literal["text", "json", "html"] = "text", output: Path | None = None) -> None:
    """Check an honest fix and a silenced test, as an example."""
    from depone.history.models.review import Beside
    from depone.setup import views
    from depone.setup.commands import demo as operation

    destination = Destination(output)
    beside = Beside(wanted=format == "html")
    with progress() as step:
        report = operation.demo(step, beside)
    if format == "html":
        # A page holds one assessment, so it shows the last change.
        showing.verdict(destination, report.changes[-1].assessment, format, enforce=False, beside=beside)
    else:
        showing.report(destination, report, format, views.demo)
