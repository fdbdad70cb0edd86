"""The `waiver` commands."""

from pathlib import Path

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination
from depone.cli.showing import Readable

waiver = App(name="waiver", help="Ask for, approve or end an exception to a rule.", sort_key=7)


@waiver.command
def request(
    *,
    rule: str,
    scope: list[str],
    reason: str,
    control: str,
    expires: str,
    by: str | None = None,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Ask for an exception to one rule.

    Parameters
    ----------
    scope
        A file, folder or glob.
    control
        What makes up for the rule meanwhile.
    expires
        Its last day, as YYYY-MM-DD.
    by
        Who asks. By default, Git's user.email.
    """
    from depone.governance.commands import decisions as operation

    destination = Destination(output)
    result = operation.request_waiver(
        Path(), by, rule=rule, paths=scope, reason=reason, control=control, expires=expires
    )
    return showing.governance_page(destination, result, format, "waivers")


@waiver.command
def approve(id: str, /, *, by: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """Approve another person's request."""
    from depone.governance.commands import decisions as operation

    return showing.governance_page(Destination(output), operation.approve_waiver(Path(), id, by), format, "waivers")


@waiver.command
def revoke(id: str, /, *, by: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """End a waiver."""
    from depone.governance.commands import decisions as operation

    return showing.governance_page(Destination(output), operation.revoke_waiver(Path(), id, by), format, "waivers")


@waiver.command(name="list")
def waivers(*, format: Readable = "text", output: Path | None = None) -> int:
    """List the waivers, each with its state."""
    from depone.governance.commands import decisions as operation

    return showing.governance_page(Destination(output), operation.waivers(Path()), format, "waivers")
