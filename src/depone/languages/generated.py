"""Tells the files that a program wrote from those that a person did."""

import re

_NOTICE = re.compile(r"generated (by|from|code|file)|auto-?generated|@generated|do not (edit|track)", re.I)
_HEADER_LENGTH = 1000


def says_generated(text: str) -> bool:
    """Return whether a file's first lines hold a notice of the kind that generators leave."""
    return _NOTICE.search(text[:_HEADER_LENGTH]) is not None
