import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.guard.paths import Glob, normalise

MEANING = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@given(
    st.lists(st.sampled_from(["a", "b", "/", "文", "[", "?", "*a", "**/", "**b"]), min_size=1, max_size=6),
    st.text("ab/文[\n", max_size=8),
)
def test_agrees_with_a_regular_expression(tokens, path):
    pattern = "".join(tokens) + "a"
    oracle = re.sub(r"\*\*/|\*\*|.", lambda token: MEANING.get(token[0], re.escape(token[0])), pattern)
    assert Glob(pattern).matches(path + "a") == bool(re.fullmatch(oracle, path + "a", re.S))


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("src/*", "src/a/b", False),
        ("**/a", "a", True),
        ("cafe\u0301/*", "caf\u00e9/a", True),
        ("src/", "src/a/b", True),
        ("A", "a", False),
        ("*a" * 100 + "*b", "b" + "a" * 300, False),
    ],
)
def test_examples(pattern, path, matches):
    assert Glob(pattern).matches(path) == matches


def test_windows_spelling():
    assert normalise(".\\src\\auth\\**") == "src/auth/**"


@pytest.mark.parametrize("pattern", ["/etc", "C:\\x", "a/../b"])
def test_paths_outside_are_refused(pattern):
    with pytest.raises(ValueError, match="must"):
        normalise(pattern)
