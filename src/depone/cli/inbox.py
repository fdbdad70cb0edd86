"""The `inbox` commands."""

from pathlib import Path
from typing import Any

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination
from depone.cli.flags import Seconds
from depone.cli.showing import Readable

inbox = App(name="inbox", help="Queue work for agents that wake on a schedule.", sort_key=8)


def _show(destination: Destination, result: Any, format: Readable) -> int:
    from depone.packets import views

    return showing.concluded(destination, result, format, views.inbox, enforce=False)


@inbox.command
def add(text: str, /, *, id: str, format: Readable = "text", output: Path | None = None) -> int:
    """Add an item. An id that is known adds nothing."""
    from depone.tasks.commands import inbox as operation

    return _show(Destination(output), operation.add(Path(), id, text), format)


@inbox.command
def claim(*, lease: Seconds = 3600, format: Readable = "text", output: Path | None = None) -> int:
    """Take the item that has waited longest, for --lease seconds. With none, record a heartbeat."""
    from depone.tasks.commands import inbox as operation
    from depone.tasks.models.inbox import Claimed

    destination = Destination(output)
    result = operation.of(Path()).claim(lease)
    if format == "json":
        return _show(destination, Claimed(item=result.item), format)
    return _show(destination, result, format)


@inbox.command
def done(id: str, /, *, token: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """Complete an item, with the --token that `claim` gave. Exits 1 if that lease has run out."""
    from depone.tasks.commands import inbox as operation

    return _show(Destination(output), operation.of(Path()).end(id, token, "done"), format)


@inbox.command
def release(id: str, /, *, token: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """Give an item back."""
    from depone.tasks.commands import inbox as operation

    return _show(Destination(output), operation.of(Path()).end(id, token, "pending"), format)


@inbox.command(name="list")
def listed(*, format: Readable = "text", output: Path | None = None) -> int:
    """List the items."""
    from depone.tasks.commands import inbox as operation

    return _show(Destination(output), operation.of(Path()).listed(), format)
