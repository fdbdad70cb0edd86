"""The commands for waivers and an organisation's policy."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination
from depone.cli.showing import Readable

waiver = App(name="waiver", help="Ask for, approve or end an exception to a rule.", sort_key=7)


def show(destination: Destination, result: Any, format: Any, view: str, enforce: bool = False) -> int:
    from depone.governance import views as governance

    return showing.concluded(destination, result, format, getattr(governance, view), enforce)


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
    from depone.governance.commands import decisions as deciding

    destination = Destination(output)
    result = deciding.request_waiver(
        Path(), by, rule=rule, paths=scope, reason=reason, control=control, expires=expires
    )
    return show(destination, result, format, "waivers")


@waiver.command
def approve(id: str, /, *, by: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """Approve another person's request."""
    from depone.governance.commands import decisions as deciding

    return show(Destination(output), deciding.approve_waiver(Path(), id, by), format, "waivers")


@waiver.command
def revoke(id: str, /, *, by: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """End a waiver."""
    from depone.governance.commands import decisions as deciding

    return show(Destination(output), deciding.revoke_waiver(Path(), id, by), format, "waivers")


@waiver.command(name="list")
def waivers(*, format: Readable = "text", output: Path | None = None) -> int:
    """List the waivers, each with its state."""
    from depone.governance.commands import decisions as deciding

    return show(Destination(output), deciding.waivers(Path()), format, "waivers")


def pack(
    file: Path,
    /,
    *,
    key: Path,
    name: str,
    version: Annotated[int, Parameter(validator=validators.Number(gt=0, lt=2**53))],
    expires: str,
    output: Path | None = None,
) -> None:
    """Sign a policy as an organisation's bundle, valid until a day (YYYY-MM-DD)."""
    from depone.governance.commands import attest as operation

    Destination(output).write(operation.pack(file, key, name, version, expires))


def simulate(
    new: Path, /, *snapshots: Path, organisation: bool = False, format: Readable = "text", output: Path | None = None
) -> int:
    """List the verdicts that a new policy would change: of recent checks here, or of the given snapshots.

    Parameters
    ----------
    organisation
        Try it as the organisation's policy, and not as the repository's.
    """
    from depone.governance.commands import replay

    return show(Destination(output), replay.simulate(Path(), new, snapshots, organisation), format, "simulation")
