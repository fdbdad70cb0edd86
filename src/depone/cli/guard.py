"""The commands around the guard: exceptions to it, and knowledge cards."""

from pathlib import Path
from typing import Any

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination, require_terminal
from depone.cli.showing import Readable
from depone.core.errors import DeponeError

allow = App(name="allow", help="Let the guard pass one thing, for a while.", sort_key=2)
cards = App(name="cards", help="Look things up in the cards of accepted tasks.", sort_key=3)


def _show(destination: Destination, result: Any, format: Readable, view: str) -> None:
    """Show a result through the view of that name in `tasks.views`."""
    from depone.tasks import views

    showing.page(destination, result, format, getattr(views, view))


@allow.default
def grant(
    *,
    reason: str,
    path: str | None = None,
    command: str | None = None,
    domain: str | None = None,
    tool: str | None = None,
    expires: str = "1h",
    format: Readable = "text",
    output: Path | None = None,
) -> None:
    """Let the guard pass one thing, for a while. Needs a terminal.

    Parameters
    ----------
    path
        A file, folder or glob that the agent may read and write.
    command
        One command, word for word.
    domain
        A host that it may reach.
    tool
        A tool whose effects are not declared.
    expires
        How long it lasts, such as 30m or 2h.
    """
    from depone.tasks.commands import allow as operation

    require_terminal("allow")
    named: dict[operation.Kind, str | None] = {"path": path, "command": command, "domain": domain, "tool": tool}
    scopes = [(kind, scope) for kind, scope in named.items() if scope is not None]
    if len(scopes) != 1:
        raise DeponeError("An exception has exactly one scope.", "Give one of --path, --command, --domain and --tool.")
    kind, scope = scopes[0]
    _show(Destination(output), operation.grant(Path(), kind, scope, reason, expires), format, "grants")


@allow.command(name="list")
def listed(*, format: Readable = "text", output: Path | None = None) -> None:
    """List the exceptions, and how often each was used."""
    from depone.tasks.commands import allow as operation

    _show(Destination(output), operation.listed(Path()), format, "grants")


@allow.command
def revoke(id: str, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """End an exception now."""
    from depone.tasks.commands import allow as operation

    _show(Destination(output), operation.revoke(Path(), id), format, "grants")


@cards.command
def locate(id: str, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Print the path of a task's card."""
    from depone.report.escape import terminal
    from depone.tasks.commands import cards as operation

    found = operation.one(Path(), id)
    if format == "text" and found.cards[0].path:
        Destination(output).write(terminal(found.cards[0].path) + "\n")
    else:
        _show(Destination(output), found, format, "cards")


@cards.command
def metadata(id: str, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Show a card without its sections."""
    from depone.tasks.commands import cards as operation

    _show(Destination(output), operation.one(Path(), id), format, "cards")


@cards.command
def section(id: str, name: str, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Show a card's requirement, decisions, changes, validation or risks."""
    from depone.tasks.commands import cards as operation

    _show(Destination(output), operation.one(Path(), id, name), format, "cards")


@cards.command
def find(*words: str, issue: int | None = None, format: Readable = "text", output: Path | None = None) -> None:
    """List the cards that hold all of the words."""
    from depone.tasks.commands import cards as operation

    _show(Destination(output), operation.find(Path(), words, issue), format, "cards")


@cards.command
def impact(path: str, /, *more: str, format: Readable = "text", output: Path | None = None) -> None:
    """List the cards of the tasks that changed a file, folder or glob."""
    from depone.tasks.commands import cards as operation

    _show(Destination(output), operation.impact(Path(), (path, *more)), format, "cards")


@cards.command
def rebuild_index(*, format: Readable = "text", output: Path | None = None) -> None:
    """Read every card again."""
    from depone.tasks.commands import cards as operation

    _show(Destination(output), operation.rebuilt(Path()), format, "cards")
