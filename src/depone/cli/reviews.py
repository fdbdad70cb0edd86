"""The `review`, `why` and `report` commands."""

from pathlib import Path
from typing import Any, Literal

from cyclopts import App

from depone.cli import showing
from depone.cli.console import Destination, progress, say
from depone.cli.flags import Seconds, Texts
from depone.cli.showing import Paged, Readable
from depone.core import limits
from depone.core.errors import DeponeError

review = App(name="review", help="See what is new since your last look.", sort_key=4)


def _show(destination: Destination, result: Any, format: Any, view: str = "record") -> None:
    """Show a result through the view of that name in `reviews.views.reviews`."""
    from depone.reviews.views import reviews

    showing.page(destination, result, format, getattr(reviews, view))


@review.default
def ask(
    pr: str | None = None,
    *,
    agent: str | None = None,
    ask: Texts = None,
    timeout: Seconds = limits.TURN_SECONDS,
    no_sandbox: bool = False,
    format: Readable = "text",
    output: Path | None = None,
) -> None:
    """Show this branch's record, or a pull request's.

    Parameters
    ----------
    pr
        A pull request's number or address. It is judged first, as by `depone pr`.
    agent
        First have this ACP agent review the last checked tree, or the pull request, read-only.
    ask
        A follow-up question for it; 3 at most.
    """
    from depone.reviews.commands import review as operation

    destination = Destination(output)
    record = None
    name = None
    with progress() as step:
        if pr:
            name = _judge_pull(pr)
        if agent:
            record = operation.by_agent(Path(), agent, ask or (), timeout, not no_sandbox, step, say, name)
    if record is None:
        record = operation.show(Path(), name)
    _show(destination, record, format)


def _judge_pull(pull: str) -> str:
    """Judge a pull request, which records it, and return the record's name. Raises DeponeError outside its clone."""
    import asyncio

    from depone.api import judge_pull
    from depone.history.models.review import Beside

    beside = Beside()
    subject = asyncio.run(judge_pull.pr(judge_pull.PrRequest(pull=pull), say, beside=beside)).subject
    if beside.revision is None:
        raise DeponeError(f"No record of {subject.repo} is kept here.", "Run this in a clone of it.")
    return f"{subject.repo}#{subject.number}"


@review.command(name="list")
def listed(*, all: bool = False, format: Readable = "text", output: Path | None = None) -> None:
    """List the records: one for each task, branch or pull request. --all includes the archived."""
    from depone.reviews.commands import review as operation

    _show(Destination(output), operation.listed(Path(), everything=all), format, "records")


@review.command
def show(record: str | None = None, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Show a record's findings and revisions."""
    from depone.reviews.commands import review as operation

    _show(Destination(output), operation.show(Path(), record), format)


def _add_disposition_command(name: str, disposition: Literal["dismissed", "resolved"]) -> None:
    """Add `review dismiss` or `review resolve`, which differ only in what they record."""

    @review.command(name=name, help=f"Mark a finding as {disposition}, for as long as its evidence is the same.")
    def dispose(
        finding: str,
        /,
        *,
        record: str | None = None,
        reason: str = "",
        by: str | None = None,
        format: Readable = "text",
        output: Path | None = None,
    ) -> None:
        from depone.reviews.commands import review as operation

        _show(Destination(output), operation.dispose(Path(), record, finding, disposition, reason, by), format)


_add_disposition_command("dismiss", "dismissed")
_add_disposition_command("resolve", "resolved")


@review.command
def archive(record: str | None = None, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Leave a record out of the list, until its next revision."""
    from depone.reviews.commands import review as operation

    _show(Destination(output), operation.archive(Path(), record), format)


@review.command
def delete(record: str, /, *, format: Readable = "text", output: Path | None = None) -> None:
    """Delete a record's revisions and dispositions for good."""
    from depone.reviews.commands import review as operation

    _show(Destination(output), operation.delete(Path(), record), format, "records")


def why(
    target: str,
    /,
    *,
    incident: str | None = None,
    format: Literal["text", "json", "markdown", "mermaid"] = "text",
    output: Path | None = None,
) -> None:
    """Show what lies behind PATH[:LINE], a commit or a task.

    Parameters
    ----------
    incident
        Link this incident, by its name or address, to the target.
    """
    from depone.reviews.commands import why as operation
    from depone.reviews.views import reviews

    destination = Destination(output)
    result = operation.why(Path(), target, incident)
    if format == "mermaid":
        destination.write(reviews.mermaid(result))
    else:
        _show(destination, result, format, "lineage")


def report(*, anonymous: bool = False, format: Paged = "text", output: Path | None = None) -> None:
    """Show trends from the local ledger.

    Parameters
    ----------
    anonymous
        Give only counts, without names, paths or text.
    """
    from depone.reviews.commands import report as operation
    from depone.reviews.views import html

    destination = Destination(output)
    result = operation.report(Path(), anonymous)
    if format == "html":
        destination.write(html.dashboard(result))
    else:
        _show(destination, result, format, "dashboard")
