"""TAP, in the shapes in which its producers print it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.languages.command import tap
from depone.system.process import Finished

TAPE = """> calc@1.0.0 test
TAP version 13
# adds
ok 1 should be equal
not ok 2 should be equal
  ---
    operator: equal
    expected: 5
    actual:   -1
    stack: |-
      ok 9 this is no result
  ...
# SKIP later
# 加法 / halves
ok 3 should be equal

1..3
# tests 3
# pass  2
# fail  1
"""
SUBTESTS = """TAP version 14
1..1
# Subtest: test/a.js
    # Subtest: adds
        not ok 1 - should be equal
        1..1
    not ok 1 - adds # time=1.2ms

    # Subtest: halves
        ok 1 - should be equal
        1..1
    ok 2 - halves # time=0.3ms
    1..2
not ok 1 - test/a.js # time=300ms
"""
FLAT = "1..4\nnot ok 1 adds\n# (in test file a.bats, line 3)\nok 2 halves\nok 3 later # skip\nnot ok 4 hard # TODO\n"


def outcomes(text, code=0):
    return {case.name: case.outcome for case in tap.read(Finished(code, text)).cases}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (TAPE, {"adds": "failed", "later": "skipped", "加法 / halves": "passed"}),
        (SUBTESTS, {"test/a.js > adds": "failed", "test/a.js > halves": "passed"}),
        (FLAT, {"adds": "failed", "halves": "passed", "later": "skipped", "hard": "xfailed"}),
    ],
    ids=["tape", "subtests", "flat"],
)
def test_each_test_gets_its_result(text, wanted, newline):
    text = text.replace("\n", newline)
    assert (outcomes(text), tap.read(Finished(1, text)).complete) == (wanted, True)


def test_a_failure_has_its_values():
    assert tap.read(Finished(1, TAPE)).cases[0].message == "should be equal, expected: 5, actual:   -1"


def test_an_exception_fails_the_test_that_was_running():
    assert outcomes("TAP version 13\n# adds\nok 1\n# halves\nTypeError: no\n", 1) == {
        "adds": "passed",
        "halves": "failed",
    }


@pytest.mark.parametrize("text", ["TAP version 13\n# adds\nok 1\n", "1..2\nok 1\n", f"{TAPE}TAP version 13\nok 1\n"])
def test_an_early_exit_is_no_whole_report(text):
    assert not tap.read(Finished(0, text)).complete


@pytest.mark.parametrize("text", ["ok\n", "ok  \texample.com/calc\t0.1s\n", "1..3\n", ""])
def test_other_output_is_no_tap(text):
    assert tap.read(Finished(0, text)) is None


LINES = st.sampled_from(["ok 1 a", "not ok 2 b", "# c", "# SKIP d", "1..1", "TAP version 13", "noise"])


@given(st.lists(st.tuples(st.integers(0, 3), LINES)))
def test_a_failure_is_never_lost_or_made_up(lines):
    text = "1..1\nok 1 first\n" + "".join(f"{'    ' * depth}{line}\n" for depth, line in lines)
    cases = tap.read(Finished(0, text)).cases
    assert any(case.outcome == "failed" for case in cases) == ("not ok" in text)
