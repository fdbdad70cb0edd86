"""Picks the view for a result and a format."""

from depone.core.base import Value
from depone.core.choices import Format
from depone.core.evidence import Assessment
from depone.history.models.review import Beside
from depone.packets.models.packet import Packet
from depone.report import annotations, code_quality, markdown, sarif, text
from depone.report.text import Style
from depone.reviews.views import reviews


def as_json(result: Value) -> str:
    return result.model_dump_json(indent=2) + "\n"


def assessment(result: Assessment | Packet, format: Format, style: Style, beside: Beside | None = None) -> str:
    """Return an assessment or a packet in a format."""
    beside = beside or Beside()
    if format == "text":
        return text.assessment(result, style, reviews.news(beside.revision), beside.file_notes)
    if format == "markdown":
        return markdown.assessment(result, reviews.news(beside.revision), beside.file_notes)
    if format == "html":
        from depone.reviews.views import html

        return html.assessment(result, beside.exhibits, beside.revision)
    if format == "json" or isinstance(result, Packet):
        return as_json(result)
    if format == "sarif":
        return sarif.assessment(result)
    if format == "gitlab":
        return code_quality.assessment(result)
    return annotations.assessment(result)
