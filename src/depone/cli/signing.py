"""The commands for signatures, decisions and the ledger."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination, at_terminal, say
from depone.cli.flags import Number
from depone.cli.showing import Readable
from depone.core.choices import Stage

attest = App(name="attest", help="Sign a result, or verify a signature.", sort_key=5)
decide = App(name="decide", help="Record who approved or rejected what.", sort_key=6)
ledger = App(name="ledger", help="Verify, export or prune the local record.", sort_key=8)


@attest.command
def keygen(*, output: Path) -> None:
    """Write an Ed25519 key that only you can read, and its public half as OUTPUT.pub. Git ignores both."""
    from depone.governance.commands import attest as operation

    public_key = operation.keygen(output)
    say(f"Keep {output} secret. Give {public_key} to those who verify.")
    say(f"Sign a result with `depone attest sign FILE --key {output}`.")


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
    from depone.governance.commands import attest as operation

    Destination(output).write(operation.sign(file, key, stage, provenance))
    say("Signed. `depone attest verify` checks the bundle, and `depone pr --attestation` takes it as evidence.")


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
    """Verify a bundle offline, against one public key or a trust file. Exits 1 if it does not hold.

    Parameters
    ----------
    commit
        The commit that it must be about: an id, or a name such as HEAD.
    """
    from depone.governance.commands import attest as operation

    request = operation.VerifyRequest(
        bundle=bundle, key=key, trust=trust, commit=commit, stage=stage, provenance=provenance
    )
    return showing.governance_page(Destination(output), operation.verify(request), format, "verification")


def _add_decision_command(decision: Literal["approve", "reject"]) -> None:
    """Add `decide approve` or `decide reject`, which differ only in what they record."""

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
        from depone.governance.commands import decisions as operation

        destination = Destination(output)
        result = operation.decide(Path(), decision, file, reason, by, at_terminal(), corrects)
        return showing.governance_page(destination, result, format, "decisions")


_add_decision_command("approve")
_add_decision_command("reject")


@decide.command(name="list")
def decisions(*, format: Readable = "text", output: Path | None = None) -> int:
    """List the decisions, and which have gone stale."""
    from depone.governance.commands import decisions as operation

    return showing.governance_page(Destination(output), operation.decisions(Path()), format, "decisions")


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
    from depone.governance.commands import attest as operation

    destination = Destination(output)
    result = operation.verify_ledger(Path(), checkpoint, key, trust)
    return showing.governance_page(destination, result, format, "ledger")


@ledger.command
def checkpoint(*, key: Path, output: Path | None = None) -> None:
    """Sign the ledger's present end. Keep the bundle somewhere else."""
    from depone.governance.commands import attest as operation

    Destination(output).write(operation.checkpoint(Path(), key))


@ledger.command
def export(*, output: Path | None = None) -> None:
    """Write every entry as a line of JSON."""
    from depone.governance.commands import attest as operation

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
    from depone.governance.commands import attest as operation

    destination = Destination(output)
    result = operation.prune_ledger(Path(), before, entry or [], reason)
    return showing.governance_page(destination, result, format, "ledger")
