"""Puts what a person reads into their language, through the gettext catalogues in `locale/`.

Only views translate. Results stay in English, so JSON, ids and digests are the same in every language. A text that
the catalogue lacks is shown in English.
"""

import gettext
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from depone.report import phrases

_DOMAIN = "depone"
_END_OF_SENTENCE = re.compile(r"(?<=\.) (?=[A-Z`])")
_MOST_SENTENCES = 12
_FIELD = re.compile(r"\\\{(\w+)\\\}")  # Such as `{name}`, after `re.escape`.

# It holds a function, since finding the language reads the policy, and most commands never need it.
_language: ContextVar[Callable[[], str]] = ContextVar("language", default=lambda: "en")


@contextmanager
def speaking(find_language: Callable[[], str]) -> Iterator[None]:
    """Translate into the language that `find_language` returns. It is called once at most."""
    token = _language.set(cache(find_language))
    try:
        yield
    finally:
        _language.reset(token)


def language() -> str:
    """Return the code of the language in force, such as "en" or "zh"."""
    return _language.get()()


def translated(text: str) -> str:
    """Return a text in the language in force. Views import this as `_`."""
    if not text:
        # The translation of nothing is the catalogue's header.
        return text
    return _catalogue(language()).gettext(text)


def counted(one: str, many: str, number: int) -> str:
    """Return the translated form that suits a number, with that number in the place of `{n}`."""
    return _catalogue(language()).ngettext(one, many, number).format(n=f"{number:,}")


def later(text: str) -> str:
    """Mark a text for the catalogue, where it is translated only when it is shown."""
    return text


def sentences(text: str) -> str:
    """Return a text of a result, such as a remedy, with each sentence translated that the catalogue has."""
    if language() == "en":
        return text
    rest = _END_OF_SENTENCE.split(text, maxsplit=_MOST_SENTENCES)
    parts = []
    while rest:
        part, length = _first_translation(rest)
        parts.append(part)
        rest = rest[length:]
    # A Chinese full stop brings its own space.
    return " ".join(parts).replace("。 ", "。")


def _first_translation(rest: list[str]) -> tuple[str, int]:
    """Return the translation of as many of the first sentences as one entry holds, and their number."""
    for length in range(len(rest), 0, -1):
        english = " ".join(rest[:length])
        if translated(english) != english:
            return translated(english), length
    for pattern in phrases.PATTERNS:
        match = re.fullmatch(_FIELD.sub(r"(?P<\1>.+)", re.escape(pattern)), rest[0], re.DOTALL)
        if match:
            return translated(pattern).format(**match.groupdict()), 1
    return rest[0], 1


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation(_DOMAIN, Path(__file__).with_name("locale"), [code], fallback=True)
