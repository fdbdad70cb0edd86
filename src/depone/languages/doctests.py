"""Finds the examples that doctest runs. They may stand in Python source, or in any file of prose."""

import re
from collections import Counter

from depone.languages.outline import SKIP, Definition, squeeze

PROMPT = ">>> "
_EXAMPLE = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:$|>>> |\"\"\"|''')).*)*", re.MULTILINE)


def examples_in(text: str) -> Counter[str]:
    """Return each example with its expected output."""
    return Counter(examples_in_order(text))


def examples_in_order(text: str) -> list[str]:
    """Return the examples of a text as they follow each other, each with its expected output."""
    return [squeeze(example) for example in _EXAMPLE.findall(text)]


def as_test(name: str, line: int, text: str) -> Definition:
    """Return the examples of one docstring or page as the one test that doctest makes of them."""
    code = "\n".join(examples_in_order(text))
    # Both options take something out of the comparison.
    markers = tuple(SKIP for _ in re.finditer(r"\+\s*(SKIP|ELLIPSIS)", code))
    return Definition(name, name, line, code, code, is_test=True, markers=markers)
