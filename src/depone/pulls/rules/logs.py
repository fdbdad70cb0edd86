"""Cuts the log of a failed job down to the lines that say why."""

import re

from depone.core.credentials import redact

_TIMESTAMP_OR_COLOUR = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]", re.M)
_GROUP_MARK = re.compile(r"##\[(end)?group\]")
_MOST_LINES = 20
_MOST_COLUMNS = 200


def excerpt(log: str) -> str:
    """Return the last lines of a log up to its first error."""
    # The log is redacted before it is cut, so that no secret is cut in two and missed.
    text = redact(_TIMESTAMP_OR_COLOUR.sub("", log))
    kept = []
    for line in text.split("\n"):
        if line.strip() and not _GROUP_MARK.match(line):
            kept.append(line.rstrip()[:_MOST_COLUMNS])
        if line.startswith("##[error]"):
            break
    return "\n".join(kept[-_MOST_LINES:])
