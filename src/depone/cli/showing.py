"""Shows a result in the chosen format. Views are imported only when there is something to show."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from depone.cli.console import Destination, say
from depone.core.choices import Format
from depone.core.errors import DeponeError

if TYPE_CHECKING:
    from depone.core.base import Value
    from depone.core.evidence import Assessment
    from depone.history.models.review import Beside
    from depone.packets.models.packet import Packet
    from depone.report.page import Page

Plain = Literal["text", "json"]
Readable = Literal["text", "json", "markdown"]
Paged = Literal["text", "json", "markdown", "html"]


def keeper(file: Path | None, output: Path | None) -> "Callable[[Value], None] | None":
    """What writes --save-snapshot."""
    if file and output and file.resolve() == output.resolve():
        raise DeponeError("--save-snapshot and --output name the same file.", "Give each its own.")
    return Destination(file, "--save-snapshot").save if file else None


def verdict(
    destination: Destination,
    result: "Assessment | Packet",
    format: Format,
    enforce: bool,
    beside: "Beside | None" = None,
) -> int:
    from depone.cli import views
    from depone.core.evidence import EXIT_CODES
    from depone.report import text

    destination.write(views.assessment(result, format, text.Style(destination.colour, destination.width), beside))
    if destination.file:
        say(" ".join([f"{result.verdict.upper()}: see {destination.file}.", *result.recommended_next_actions[:1]]))
    return EXIT_CODES[result.verdict] if enforce else 0


def report(destination: Destination, result: Any, format: Plain, view: Callable[..., str]) -> None:
    from depone.cli import views
    from depone.report import text

    style = text.Style(destination.colour, destination.width)
    destination.write(views.as_json(result) if format == "json" else view(result, style))


def page(destination: Destination, result: Any, format: Paged, view: "Callable[[Any], Page]") -> None:
    if format == "html":
        from depone.reviews.views import html

        destination.write(html.page(view(result)))
    elif format == "markdown":
        destination.write(view(result).markdown())
    else:
        report(destination, result, format, lambda result, style: view(result).text(style))


def judged(
    destination: Destination,
    result: Any,
    format: Readable,
    enforce: bool,
    text: Callable[..., str],
    markdown: Callable[[Any], str],
) -> int:
    """For a result that has a verdict, and is no assessment."""
    from depone.core.evidence import EXIT_CODES

    if format == "markdown":
        destination.write(markdown(result))
    else:
        report(destination, result, format, text)
    return EXIT_CODES[result.verdict] if enforce else 0


def concluded(destination: Destination, result: Any, format: Any, view: "Callable[[Any], Page]", enforce: bool) -> int:
    """Shows a page. The exit status is the verdict's with `enforce`, and else 1 for a plain no."""
    from depone.core.evidence import EXIT_CODES

    page(destination, result, format, view)
    return EXIT_CODES[result.verdict] if enforce else int(not getattr(result, "ok", True))
