"""The `triage` commands."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from depone.cli import showing
from depone.cli.console import Destination, say
from depone.cli.showing import Readable
from depone.core.errors import DeponeError

triage = App(name="triage", help="Record what is decided about scanners' alerts.", sort_key=9)
_MOST_DRAFTS = 50


def _show(destination: Destination, report: Any, format: Readable) -> None:
    from depone.packets import views

    showing.page(destination, report, format, views.triage)


@triage.command(name="import")
def take_in(*files: Path, format: Readable = "text", output: Path | None = None) -> None:
    """Add the alerts of SARIF files, and list those that are untriaged."""
    from depone.audits.commands import triage as operation

    if not files:
        raise DeponeError("No file is named.", "Try `depone triage import results.sarif`.")
    _show(Destination(output), operation.take_in(Path(), list(files), say), format)


@triage.command
def record(
    alert: str,
    /,
    *,
    disposition: Annotated[Literal["fixed", "waived", "false-positive"], Parameter(name="--as")],
    reason: str = "",
    decision: str = "",
    expires: date | None = None,
    format: Readable = "text",
    output: Path | None = None,
) -> None:
    """Record an alert as fixed, waived or a false positive.

    Parameters
    ----------
    alert
        Its fingerprint, or the start of it.
    reason
        Why. A false positive needs one.
    decision
        Where the waiver was decided, such as an ADR or an issue.
    expires
        The waiver's last day, as YYYY-MM-DD.
    """
    from depone.audits.commands import triage as operation

    destination = Destination(output)
    fields = {
        "alert": alert,
        "disposition": disposition.replace("-", "_"),
        "reason": reason,
        "decision": decision,
        "expires": expires,
    }
    ruling = operation.Ruling.model_validate(fields)
    _show(destination, operation.record(Path(), ruling), format)


@triage.command(name="list")
def listing(*, all: bool = False, drafts: bool = False, format: Readable = "text", output: Path | None = None) -> None:
    """List what is untriaged, with the false-positive rate and the stock of waivers.

    Parameters
    ----------
    all
        List the decided alerts too.
    drafts
        Write the 50 worst untriaged alerts as JSON for `depone issues`.
    """
    from depone.audits.commands import triage as operation
    from depone.audits.rules.triage import draft

    destination = Destination(output)
    report = operation.listing(Path(), everything=all and not drafts)
    if drafts:
        rows = [draft(alert).model_dump(mode="json") for alert in report.alerts[:_MOST_DRAFTS]]
        destination.write(json.dumps(rows, indent=2, ensure_ascii=False) + "\n")
    else:
        _show(destination, report, format)
