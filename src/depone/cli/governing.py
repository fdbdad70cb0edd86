"""The commands for signatures, decisions, waivers, the ledger, and many repositories."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.showing import Paged, Readable
from depone.cli.tasking import Number
from depone.cli.verifying import Seconds
from depone.model import limits

attest = App(name="attest", help="Sign a result, or verify a signature.", sort_key=5)
decide = App(name="decide", help="Record who approved or rejected what.", sort_key=6)
waiver = App(name="waiver", help="Ask for, approve or end an exception to a rule.", sort_key=7)
ledger = App(name="ledger", help="Verify, export or prune the local record.", sort_key=8)
Stage = Literal["source", "build", "deployment"]


def _show(destination: Destination, result: Any, format: Any, view: str, enforce: bool = False) -> int:
    from depone.render import governance

    return showing.concluded(destination, result, format, getattr(governance, view), enforce)


@attest.command
def keygen(*, output: Path) -> None:
    """Write an Ed25519 key that only you can read, and its public half as OUTPUT.pub."""
    from depone.operations import attest as operation

    say(f"Keep {output} secret. Give {operation.keygen(output)} to those who verify.")


@attest.command
def sign(
    file: Path, /, *, key: Path, stage: Stage = "source", provenance: Path | None = None, output: Path | None = None
) -> None:
    """Sign an assessment or a packet as a Sigstore bundle, or add your signature to a bundle.

    Parameters
    ----------
    stage
        What the evidence is about. Only source evidence counts for a pull request.
    provenance
        A SLSA provenance, to link by its digest.
    """
    from depone.operations import attest as operation

    Destination(output).write(operation.sign(file, key, stage, provenance))


@attest.command
def verify(
    bundle: Path,
    /,
    *,
    key: Path | None = None,
    trust: Path | None = None,
    commit: str | None = None,
    stage: Stage | None = None,
    provenance: Path | None = None,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Verify a bundle offline, against one public key or a trust file. Exits 1 if it does not hold."""
    from depone.operations import attest as operation

    request = operation.VerifyRequest(
        bundle=bundle, key=key, trust=trust, commit=commit, stage=stage, provenance=provenance
    )
    return _show(Destination(output), operation.verify(request), format, "verification")


def _deciding(decision: Literal["approve", "reject"]) -> None:
    @decide.command(
        name=decision, help=f"Record that you {decision} the work tree's last check, or the result in FILE."
    )
    def record(
        file: Path | None = None,
        /,
        *,
        reason: str = "",
        by: str | None = None,
        corrects: Number = None,
        format: Readable = "text",
        output: Path | None = None,
    ) -> int:
        from depone.operations import deciding

        destination, at_terminal = Destination(output), bool(sys.stdin and sys.stdin.isatty())
        return _show(
            destination, deciding.decide(Path(), decision, file, reason, by, at_terminal, corrects), format, "decisions"
        )


_deciding("approve")
_deciding("reject")


@decide.command(name="list")
def decisions(*, format: Readable = "text", output: Path | None = None) -> int:
    """List the decisions, and which have gone stale."""
    from depone.operations import deciding

    return _show(Destination(output), deciding.decisions(Path()), format, "decisions")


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
    from depone.operations import deciding

    destination = Destination(output)
    result = deciding.request_waiver(
        Path(), by, rule=rule, paths=scope, reason=reason, control=control, expires=expires
    )
    return _show(destination, result, format, "waivers")


@waiver.command
def approve(id: str, /, *, by: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """Approve another person's request."""
    from depone.operations import deciding

    return _show(Destination(output), deciding.approve_waiver(Path(), id, by), format, "waivers")


@waiver.command
def revoke(id: str, /, *, by: str | None = None, format: Readable = "text", output: Path | None = None) -> int:
    """End a waiver."""
    from depone.operations import deciding

    return _show(Destination(output), deciding.revoke_waiver(Path(), id, by), format, "waivers")


@waiver.command(name="list")
def waivers(*, format: Readable = "text", output: Path | None = None) -> int:
    """List the waivers, each with its state."""
    from depone.operations import deciding

    return _show(Destination(output), deciding.waivers(Path()), format, "waivers")


@ledger.command(name="verify")
def verify_ledger(
    *,
    checkpoint: Path | None = None,
    key: Path | None = None,
    trust: Path | None = None,
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Exit 1 if an entry was edited, removed or moved or, against a signed checkpoint, cut off."""
    from depone.operations import attest as operation

    return _show(Destination(output), operation.verify_ledger(Path(), checkpoint, key, trust), format, "ledger")


@ledger.command
def checkpoint(*, key: Path, output: Path | None = None) -> None:
    """Sign the ledger's present end. Keep the bundle somewhere else."""
    from depone.operations import attest as operation

    Destination(output).write(operation.checkpoint(Path(), key))


@ledger.command
def export(*, output: Path | None = None) -> None:
    """Write every entry as a line of JSON."""
    from depone.operations import attest as operation

    Destination(output).write_all(operation.export_ledger(Path()))


@ledger.command
def prune(
    *,
    before: str | None = None,
    entry: list[int] | None = None,
    reason: str = "",
    format: Readable = "text",
    output: Path | None = None,
) -> int:
    """Drop the bodies of results from before a day (YYYY-MM-DD), or of single entries. The chain still verifies."""
    from depone.operations import attest as operation

    return _show(Destination(output), operation.prune_ledger(Path(), before, entry or [], reason), format, "ledger")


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
    from depone.operations import attest as operation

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
    from depone.operations import replay

    return _show(Destination(output), replay.simulate(Path(), new, snapshots, organisation), format, "simulation")


def changeset(
    file: Path,
    /,
    *,
    timeout: Seconds = limits.GITHUB_SECONDS,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Order pull requests across repositories; show what blocks them."""
    import asyncio

    from depone.operations import estate

    destination = Destination(output)
    with progress() as step:
        result = asyncio.run(estate.change_set(file, min(timeout, 3600), step))
    return _show(destination, result, format, "change_set", enforce)


def fleet(
    organisation: str,
    /,
    *,
    timeout: Seconds = limits.GITHUB_SECONDS,
    fresh: bool = False,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Audit every repository of an organisation.

    Parameters
    ----------
    timeout
        Seconds for each repository.
    fresh
        Begin again, instead of going on from an interrupted run.
    """
    import asyncio

    from depone.operations import estate

    destination = Destination(output)
    with progress() as step:
        result = asyncio.run(estate.fleet(organisation, timeout, fresh, step))
    return _show(destination, result, format, "fleet", enforce)
