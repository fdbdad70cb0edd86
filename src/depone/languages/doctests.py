"""Finds the examples that doctest runs. They may stand in Python source, or in any file of prose."""

import re
from collections import Counter

from depone.languages.outline import squeeze

PROMPT = ">>> "
_EXAMPLE = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:$|>>> |\"\"\"|''')).*)*", re.MULTILINE)


def examples_in(text: str) -> Counter[str]:
    """Return each example with its expected output."""
    return Counter(squeeze(example) for example in _EXAMPLE.findall(text))
