"""The issues that a pull request's description links, whether or not it closes them."""

import re

from depone.core import limits
from depone.pulls.rules import prose

_WORDS = (
    r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd])?|resolve[sd]?|part of|refs?|references?|relate[sd](?: to| issues?)?"
    r"|towards?|addresses|implements|see(?: also)?|issue)|修复|解决|关闭|关联|相关|属于|参见"
)
_ONE = r"(?:([\w.-]{1,100}/[\w.-]{1,100})?#|https?://([^/\s]+)/([\w.-]+/[\w.-]+)/issues/)([0-9]{1,9})(?![0-9A-Za-z])"
_LINK = re.compile(rf"(?:{_WORDS})[了\s:：]{{0,5}}((?:{_ONE}(?:[\s,，、]|and){{0,6}})+)", re.I | re.A)


def mentions(body: str, repo: str, host: str) -> list[tuple[str, int]]:
    """Repository and number of each, in the order written."""
    text = re.sub(r"`[^`\n]*`", "", prose.spoken(body))
    found = [
        (short or linked or repo, int(number))
        for match in _LINK.finditer(text)
        for short, place, linked, number in re.findall(_ONE, match[1], re.A)
        if place.lower() in ("", host) and int(number)
    ]
    return list({(name.lower(), number): (name, number) for name, number in found}.values())[: limits.LINKED_ISSUES]
