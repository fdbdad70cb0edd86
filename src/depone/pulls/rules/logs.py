"""Cuts the log of a failed job down to the lines that say why."""

import re

from depone.core.credentials import redact

_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;?]*[A-Za-z]", re.M)
_LINES, _WIDTH = 20, 200


def excerpt(log: str) -> str:
    """The lines up to the first error. They are redacted before they are cut, so that no secret is cut in two."""
    lines = redact(_NOISE.sub("", log)).split("\n")
    end = next((number for number, line in enumerate(lines, 1) if line.startswith("##[error]")), len(lines))
    kept = [line.rstrip() for line in lines[:end] if line.strip() and not re.match(r"##\[(end)?group\]", line)]
    return "\n".join(line[:_WIDTH] for line in kept[-_LINES:])
