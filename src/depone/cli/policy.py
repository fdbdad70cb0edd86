"""The `policy` commands."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination
from depone.cli.showing import Plain, Readable

policy = App(name="policy", help="Validate, explain, try or sign a policy.", sort_key=9)


@policy.command
def explain(path: str, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Show which rule decides about PATH, and what it beat."""
    from depone.tasks import views
    from depone.tasks.commands import guarding

    showing.page(Destination(output), guarding.explain(Path(), path), format, views.explanation)


# Here --version is the bundle's, and not Depone's own.
@policy.command(version_flags=())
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


@policy.command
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

    destination = Destination(output)
    result = replay.simulate(Path(), new, snapshots, organisation)
    return showing.governance_page(destination, result, format, "simulation")


@policy.command
def validate(file: Path | None = None, /, *, format: Plain = "text", output: Path | None = None) -> int:
    """Check the work tree's policy, or FILE. Exits 1 if it is not valid."""
    from depone.governance import views

    is_valid = _report(file, format, output, views.validation)
    return 0 if is_valid else 1


@policy.command
def show(file: Path | None = None, /, *, format: Plain = "text", output: Path | None = None) -> int:
    """Show each rule of the work tree's policy, or FILE, with its source, and the layers around it."""
    from depone.governance import views

    is_valid = _report(file, format, output, views.policy, layered=file is None)
    # To `validate`, a broken policy is a plain no. Here it is bad input.
    return 0 if is_valid else 2


@policy.command
def schema(*, format: Plain = "json", output: Path | None = None) -> None:
    """Print the policy's JSON Schema, which is JSON in either format."""
    from depone.governance.commands.policy import policy_schema

    Destination(output).write(json.dumps(policy_schema(), indent=2) + "\n")


def _report(
    file: Path | None, format: Plain, output: Path | None, view: Callable[..., str], *, layered: bool = False
) -> bool:
    """Show a policy through a view, and return whether it is valid."""
    from depone.governance.commands.policy import PolicyRequest, read_policy, with_layers

    report = read_policy(PolicyRequest(file=file))
    if layered:
        report = with_layers(report, Path())
    showing.report(Destination(output), report, format, view)
    return report.valid
