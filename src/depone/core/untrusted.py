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
from depone.core.text import shortened

T = TypeVar("T")
B = TypeVar("B", bound=Briefing)
SET_APART = "(set apart: reads like an order to an agent)"
_MILDER = {"role_impersonation", "tool_coercion"}
_SEQUENCES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_BLANKS = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]")


def guarded(result: B, more: Mapping[str, str] | None = None) -> B:
    """`more` holds texts that shaped the result without being in it whole, by the name of their source."""
    texts = [*_texts(result.model_dump(mode="json"), ""), *(more or {}).items()]
    warnings = [
        InjectionWarning(
            source=plain(source), severity="medium" if _MILDER.issuperset(found) else "high", categories=found
        )
        for source, text in texts
        if (found := _categories(text[: limits.SOURCE_CHARACTERS]))
    ]
    known = tuple(dict.fromkeys([*result.prompt_injection_warnings, *warnings]))[:50]
    return reworded(result, plain).model_copy(update={"prompt_injection_warnings": known})


def plain(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        kept = _BLANKS.sub("", _SEQUENCES.sub("", text))
        text = "".join(c for c in kept if c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cf", "Cs", "Zl", "Zp"))
    return shortened(redact(text) if len(text) >= 12 else text, limits.FIELD_CHARACTERS)


def excerpt(text: str, most: int) -> str:
    """Redacted before it is cut, so that no secret is cut in two and missed."""
    return shortened(redact(text.strip()[: most + 5000]), most)


def set_apart(value: T) -> T:
    """A copy without the lines that read like orders, for what an agent will read as prose."""
    return reworded(value, _without_orders)


def _without_orders(text: str) -> str:
    """The smallest unit goes that leaves no order behind: a line, a paragraph, or the whole."""
    for separator in ("\n", "\n\n"):
        if not _categories(text):
            return text
        text = separator.join(SET_APART if _categories(part) else part for part in text.split(separator))
    return SET_APART if _categories(text) else text


@lru_cache(256)
def _categories(text: str) -> tuple[Category, ...]:
    return injection.categories(text) if len(text) >= 6 else ()


def _texts(data: Any, at: str) -> Iterator[tuple[str, str]]:
    if isinstance(data, str):
        yield at, data
    elif isinstance(data, dict):
        for key, held in data.items():
            yield from _texts(held, f"{at}.{key}".lstrip("."))
    elif isinstance(data, list):
        for index, held in enumerate(data):
            yield from _texts(held, f"{at}[{index}]")
