"""Shows a result in the chosen format. Views are imported only when there is something to show."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from depone.cli.console import Destination, say
from depone.core.choices import Format
from depone.core.errors import DeponeError
from depone.report.translation import sentences
from depone.report.translation import translated as _

if TYPE_CHECKING:
    from depone.core.base import Value
    from depone.core.evidence import Assessment
    from depone.history.models.review import Beside
    from depone.packets.models.packet import Packet
    from depone.report.page import Page
    from depone.report.text import Style

# The values that a command's --format takes.
Plain = Literal["text", "json"]
Readable = Literal["text", "json", "markdown"]
Paged = Literal["text", "json", "markdown", "html"]


def snapshot_writer(file: Path | None, output: Path | None) -> "Callable[[Value], None] | None":
    """Return the function that writes --save-snapshot, or None if that flag is not given."""
    if file is None:
        return None
    if output and file.resolve() == output.resolve():
        raise DeponeError("--save-snapshot and --output name the same file.", "Give each its own.")
    return Destination(file, "--save-snapshot").save


def exit_status(result: Any, enforce: bool) -> int:
    """Return the exit status of a result's verdict under --enforce, and else 0."""
    from depone.core.evidence import EXIT_CODES

    if enforce:
        return EXIT_CODES[result.verdict]
    return 0


def verdict(
    destination: Destination,
    result: "Assessment | Packet",
    format: Format,
    enforce: bool,
    beside: "Beside | None" = None,
) -> int:
    """Show an assessment or a packet, and return the exit status."""
    from depone.cli import views
    from depone.report import common

    destination.write(views.assessment(result, format, _style(destination), beside))
    if destination.file:
        # The terminal would otherwise show nothing of the outcome.
        message = _("{verdict}: see {file}.").format(
            verdict=common.verdict(result.verdict).upper(), file=destination.file
        )
        if result.recommended_next_actions:
            message += f" {sentences(result.recommended_next_actions[0])}"
        say(message)
    return exit_status(result, enforce)


def in_browser(result: "Assessment", beside: "Beside", page: Path | None) -> None:
    """Open a result's page in the user's browser. Without `page`, it is first written to the repository's state."""
    import webbrowser

    from depone.reviews.views import html
    from depone.system import files
    from depone.system.git.repository import Repository

    if page is None:
        page = Repository.find(Path()).state_dir / "report.html"
        files.replace(page, html.assessment(result, beside.exhibits, beside.revision))
    address = page.resolve().as_uri()
    say(_("The report is at {address}").format(address=address))
    if not webbrowser.open(address):
        say(_("No browser could be started. Open that address yourself, or name a browser in BROWSER."))


def report(destination: Destination, result: Any, format: Plain, view: Callable[..., str]) -> None:
    """Show a result as JSON, or as the text that `view` makes of it and a style."""
    from depone.cli import views

    if format == "json":
        destination.write(views.as_json(result))
    else:
        destination.write(view(result, _style(destination)))


def page(destination: Destination, result: Any, format: Paged, view: "Callable[[Any], Page]") -> None:
    """Show a result as JSON, or as the page that `view` makes of it."""
    if format == "html":
        from depone.reviews.views import html

        destination.write(html.page(view(result).translated()))
    elif format == "markdown":
        destination.write(view(result).translated().markdown())
    elif format == "json":
        from depone.cli import views

        destination.write(views.as_json(result))
    else:
        destination.write(view(result).translated().text(_style(destination)))


def judged(
    destination: Destination,
    result: Any,
    format: Readable,
    enforce: bool,
    text: Callable[..., str],
    markdown: Callable[[Any], str],
) -> int:
    """Show a result that has a verdict and is no assessment, and return the exit status."""
    if format == "markdown":
        destination.write(markdown(result))
    else:
        report(destination, result, format, text)
    return exit_status(result, enforce)


def concluded(destination: Destination, result: Any, format: Any, view: "Callable[[Any], Page]", enforce: bool) -> int:
    """Show a page, and return the exit status: the verdict's with `enforce`, and else 1 for a result that is not ok."""
    page(destination, result, format, view)
    if enforce:
        return exit_status(result, enforce)
    is_ok = getattr(result, "ok", True)
    return 0 if is_ok else 1


def governance_page(destination: Destination, result: Any, format: Any, view: str, enforce: bool = False) -> int:
    """Show a result through the view of that name in `governance.views`, and return the exit status."""
    from depone.governance import views

    return concluded(destination, result, format, getattr(views, view), enforce)


def _style(destination: Destination) -> "Style":
    from depone.report.text import Style

    return Style(destination.colour, destination.width)
