"""The issues that a pull request's description links, whether or not it closes them."""

import re

from depone.core import limits
from depone.pulls.rules import prose

_LINKING_WORDS = (
    r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd])?|resolve[sd]?|part of|refs?|references?|relate[sd](?: to| issues?)?"
    r"|towards?|addresses|implements|see(?: also)?|issue)|修复|解决|关闭|关联|相关|属于|参见"
)
# #7, owner/name#7 or https://host/owner/name/issues/7
_REFERENCE = (
    r"(?:([\w.-]{1,100}/[\w.-]{1,100})?#|https?://([^/\s]+)/([\w.-]+/[\w.-]+)/issues/)([0-9]{1,9})(?![0-9A-Za-z])"
)
# A linking word and the references after it, as in "Fixes #1, #2 and #3".
_LINK = re.compile(rf"(?:{_LINKING_WORDS})[了\s:：]{{0,5}}((?:{_REFERENCE}(?:[\s,，、]|and){{0,6}})+)", re.I | re.A)
_CODE_SPAN = re.compile(r"`[^`\n]*`")


def mentions(body: str, repo: str, host: str) -> list[tuple[str, int]]:
    """Return the repository and number of each linked issue, once each, in the order written.

    A bare `#7` is in `repo`. An address on another host than `host` is left out.
    """
    text = _CODE_SPAN.sub("", prose.spoken(body))
    issues = {}
    for link in _LINK.finditer(text):
        for short_repo, url_host, url_repo, digits in re.findall(_REFERENCE, link[1], re.A):
            number = int(digits)
            if number == 0 or url_host.lower() not in ("", host):
                continue
            name = short_repo or url_repo or repo
            issues[name.lower(), number] = (name, number)
    return list(issues.values())[: limits.LINKED_ISSUES]
