"""Tells, from a failed test's report, whether a check failed or the test never got as far as its checks."""

import re

from depone.core.runs import Case

_MISSING_NAME = re.compile(
    r"\b(ImportError|ModuleNotFoundError|NameError|SyntaxError|IndentationError|ReferenceError|FixtureLookupError)\b"
    r"|\bAttributeError: (?!'NoneType')|fixture '\w+' not found|unexpected keyword argument"
    r"|is not a (function|constructor)|Cannot find (module|package)|Failed to (load|resolve)|Invalid Chai property"
    r"|does not provide an export"
)
_MISSING_PACKAGE = re.compile(r"No module named|Cannot find (module|package) '[^.]|no required module provides")
_ASSERTION = re.compile(r"AssertionError|assert ")


def lacks_a_name(failure: Case) -> bool:
    """Return whether a test failed because something that it names does not exist, or does not compile."""
    if failure.cause == "load":
        return True
    if _ASSERTION.match(failure.message):
        return False
    return bool(_MISSING_NAME.search(failure.message))


def lacks_a_package(failure: Case) -> bool:
    """Return whether a test failed because a whole module could not be found."""
    return bool(_MISSING_PACKAGE.search(failure.message))


def is_failed_check(failure: Case) -> bool:
    """Return whether a test ran one of its checks, and the check did not hold."""
    if lacks_a_name(failure):
        # Jest and Chai report a matcher that does not exist in the words of a failed one.
        return False
    return failure.cause == "assertion" or bool(_ASSERTION.match(failure.message))
