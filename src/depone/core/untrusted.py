"""Makes a result fit to hand to an agent: its texts are bounded, plain and redacted, and orders in them are flagged."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from depone.core import injection, limits
from depone.core.base import reworded
from depone.core.briefing import Briefing, Category, InjectionWarning
from depone.core.credentials import redact
from depone.core.text import INVISIBLE_CATEGORIES, shortened

T = TypeVar("T")
B = TypeVar("B", bound=Briefing)
SET_APART = "(set apart: reads like an order to an agent)"
_MILDER_CATEGORIES = {"role_impersonation", "tool_coercion"}
_MOST_WARNINGS = 50
# Shorter texts are not searched for orders, or for credentials.
_SHORTEST_ORDER = 6
_SHORTEST_CREDENTIAL = 12
# How far past its end an excerpt is searched for secrets.
_REDACTION_MARGIN = 5000
_TERMINAL_SEQUENCES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Fillers and variation selectors show as nothing, although Unicode counts them as letters or marks.
_BLANKS = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]")


def guarded(result: B, more: Mapping[str, str] | None = None) -> B:
    """Return a copy of a result with plain texts, and a warning for each text that reads like an order.

    `more` holds texts that shaped the result without being in it whole, by the name of their source.
    """
    texts = list(_texts_by_path(result.model_dump(mode="json"), ""))
    if more:
        texts.extend(more.items())
    warnings = list(result.prompt_injection_warnings)
    for source, text in texts:
        found = _categories(text[: limits.SOURCE_CHARACTERS])
        if found:
            warnings.append(_warning(source, found))
    distinct = tuple(dict.fromkeys(warnings))
    return reworded(result, plain).model_copy(update={"prompt_injection_warnings": distinct[:_MOST_WARNINGS]})


def plain(text: str) -> str:
    """Return a text without invisible characters or credentials, and no longer than a field may be."""
    if not (text.isascii() and text.isprintable()):
        text = _without_invisible_characters(text)
    if len(text) >= _SHORTEST_CREDENTIAL:
        text = redact(text)
    return shortened(text, limits.FIELD_CHARACTERS)


def excerpt(text: str, most: int) -> str:
    """Return the redacted beginning of a text, in at most `most` characters."""
    # It is redacted before it is cut to size, so that no secret is cut in two and missed.
    beginning = text.strip()[: most + _REDACTION_MARGIN]
    return shortened(redact(beginning), most)


def set_apart(value: T) -> T:
    """Return a copy without the lines that read like orders, for what an agent will read."""
    return reworded(value, _without_orders)


def _warning(source: str, found: tuple[Category, ...]) -> InjectionWarning:
    if _MILDER_CATEGORIES.issuperset(found):
        return InjectionWarning(source=plain(source), severity="medium", categories=found)
    return InjectionWarning(source=plain(source), severity="high", categories=found)


def _without_invisible_characters(text: str) -> str:
    """Return a text without terminal sequences and characters that do not show. Line breaks and tabs stay."""
    text = _TERMINAL_SEQUENCES.sub("", text)
    text = _BLANKS.sub("", text)
    return "".join(char for char in text if char in "\n\t" or unicodedata.category(char) not in INVISIBLE_CATEGORIES)


def _without_orders(text: str) -> str:
    """Set apart the smallest unit that leaves no order behind: a line, a paragraph, or the whole text."""
    for separator in ("\n", "\n\n"):
        if not _categories(text):
            return text
        parts = [_unless_an_order(part) for part in text.split(separator)]
        text = separator.join(parts)
    return _unless_an_order(text)


def _unless_an_order(text: str) -> str:
    if _categories(text):
        return SET_APART
    return text


@lru_cache(256)
def _categories(text: str) -> tuple[Category, ...]:
    if len(text) < _SHORTEST_ORDER:
        return ()
    return injection.categories(text)


def _texts_by_path(data: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yield every text in JSON data, after its path, such as `issues[0].title`."""
    if isinstance(data, str):
        yield path, data
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from _texts_by_path(value, f"{path}.{key}".lstrip("."))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from _texts_by_path(value, f"{path}[{index}]")
