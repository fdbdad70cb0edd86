"""A failure that only names something missing is told from one of the code under test."""

import pytest

from depone.core.runs import Case
from depone.languages import failures


@pytest.mark.parametrize(
    ("cause", "message", "lacks_a_name"),
    [
        ("load", "SyntaxError: invalid syntax", True),
        ("exception", "SyntaxError: The requested module './a.js' does not provide an export named 'b'", True),
        ("exception", "NameError: name 'rate' is not defined", True),
        ("exception", "Mustache::Parser::SyntaxError: Unclosed tag", False),
        ("exception", "SyntaxError: Unexpected token (1:4)", False),
        ("exception", "ParseError: Unexpected end at index 7", False),
    ],
)
def test_a_parsers_own_error_is_no_missing_name(cause, message, lacks_a_name):
    failure = Case(file="test_a.py", name="test_a", outcome="failed", cause=cause, message=message)
    assert failures.lacks_a_name(failure) is lacks_a_name
