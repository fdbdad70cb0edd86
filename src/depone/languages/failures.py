"""Tells, from a failed test's report, whether a check failed or the test never got as far as its checks."""

import re

from depone.core.runs import Case
from depone.languages.registry import pattern_of_all

_MISSING_NAME = pattern_of_all("missing_name")
_MISSING_PACKAGE = pattern_of_all("missing_package")
_ASSERTION = pattern_of_all("failed_check")
_RUST_RUNTIME_ERROR = re.compile(r"attempt to |index out of bounds|called `|not (yet )?implemented|internal error")


def lacks_a_name(failure: Case) -> bool:
    """Return whether a test failed because something that it names does not exist, or does not compile.

    A `SyntaxError` counts only while a file loads. Later, it is more likely what a parser under test has raised.
    """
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
    if failure.file.endswith(".rs") and failure.cause == "exception":
        # A check with a message of its own panics like any other, so only the language's own panics are told apart.
        return not _RUST_RUNTIME_ERROR.match(failure.message)
    return failure.cause == "assertion" or bool(_ASSERTION.match(failure.message))
