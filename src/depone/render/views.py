"""Picks the view for a result and a format."""

from depone.model.base import Value
from depone.model.choices import Format
from depone.model.evidence import Assessment
from depone.model.packet import Packet
from depone.model.review import Beside
from depone.render import annotations, markdown, reviews, sarif, text
from depone.render.text import Style


def as_json(result: Value) -> str:
    return result.model_dump_json(indent=2) + "\n"


def assessment(result: Assessment | Packet, format: Format, style: Style, beside: Beside | None = None) -> str:
    beside = beside or Beside()
    if format == "text":
        return text.assessment(result, style, reviews.news(beside.revision))
    if format == "markdown":
        return markdown.assessment(result, reviews.news(beside.revision))
    if format == "html":
        from depone.render import html

        return html.assessment(result, beside.exhibits, beside.revision)
    if format == "json" or isinstance(result, Packet):
        return as_json(result)
    return sarif.assessment(result) if format == "sarif" else annotations.assessment(result)
