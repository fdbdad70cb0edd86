"""Picks the view for a result and a format."""

from typing import Literal

from depone.model.base import Value
from depone.model.evidence import Assessment
from depone.render import markdown, sarif, text
from depone.render.text import Style

Format = Literal["text", "json", "markdown", "sarif"]


def as_json(result: Value) -> str:
    return result.model_dump_json(indent=2) + "\n"


def assessment(result: Assessment, format: Format, style: Style) -> str:
    if format == "text":
        return text.assessment(result, style)
    if format == "json":
        return as_json(result)
    return markdown.assessment(result) if format == "markdown" else sarif.assessment(result)
