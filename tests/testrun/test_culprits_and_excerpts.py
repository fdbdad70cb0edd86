"""Which line a finding about an old test points at, and which lines it shows."""

import pytest

from depone.core.runs import Case
from depone.testrun.rules import culprits, excerpts
from depone.testrun.rules.old_tests import KEPT_FROM_RUNNING, OldTestOutcome
from depone.testrun.rules.successors import DELETED
from marked_changes import changed_file, edits_of

PATH = "tests/test_rates.py"
LIGHT = "def test_light():\n    assert price(1) == 2\n"
HEAVY = "def test_heavy():\n    assert price(200) == 37\n"
LOOSER = HEAVY.replace("== 37", "> 0")


def outcome(kind="silenced", how="skipped", name="test_heavy", successor=None):
    new = Case(file=PATH, name=successor, outcome="passed") if successor else None
    return OldTestOutcome(kind, how, Case(file=PATH, name=name, outcome="failed"), new)


def conftest(*lines):
    return changed_file("conftest.py", "", "\n".join(lines))


def culprit(*files, of=None):
    found = culprits.find(edits_of(*files), of or outcome())
    return found and (found.file.path, found.line)


@pytest.mark.parametrize(
    ("lines", "number"),
    [
        (["a = 1", "skip(a)", "skip(b)"], 2),
        (["a = 1", "run('pytest || true')"], 2),
        (["skip(a)", "a = 'test_rates.py'"], 2),
        (["skip('test_rates.py')", "a = 'test_heavy'"], 2),
        (["a = 'test_heavy'", "skip('test_heavy')"], 2),
        (["a = 'test_heavyweight'", "skip(a)"], 2),
        (["# skip test_heavy", "from marks import skip", "skip(a)"], 3),
        (["", "a = 1", "b = 2"], 2),
    ],
)
def test_the_line_that_says_most_about_the_test_is_the_culprit(lines, number):
    assert culprit(conftest(*lines)) == ("conftest.py", number)


def test_a_test_is_recognised_without_its_class_and_parameters():
    of = outcome(name="TestRates::test_heavy[200]")
    assert culprit(conftest("skip(a)", "skip('test_heavy')"), of=of) == ("conftest.py", 2)


def test_a_file_that_only_loses_lines_is_the_culprit_as_a_whole():
    assert culprit(changed_file("conftest.py", "a = 1\nb = 2\n", "a = 1\n")) == ("conftest.py", None)


@pytest.mark.parametrize(
    "other", [changed_file("tests/helpers.py", "", "b = 2"), changed_file(PATH, HEAVY, HEAVY + LIGHT)]
)
def test_among_several_changed_files_only_a_telling_line_is_blamed(other):
    assert culprit(conftest("a = 1"), other) is None
    assert culprit(conftest("a = 1", "skip(a)"), other) == ("conftest.py", 2)


def test_a_line_elsewhere_in_the_tests_own_file_may_be_the_culprit():
    assert culprit(changed_file(PATH, HEAVY, f"{HEAVY}pytestmark = pytest.mark.skip\n")) == (PATH, 3)


@pytest.mark.parametrize(
    ("line", "expected"),
    [("skip('test_heavy')", ("conftest.py", 1)), ("a = 'test_heavy'", None), ("skip('test_rates.py')", None)],
)
def test_an_edited_test_is_its_own_cause_unless_another_file_switches_it_off_by_name(line, expected):
    assert culprit(conftest(line), changed_file(PATH, HEAVY, LOOSER)) == expected


@pytest.mark.parametrize("of", [outcome("weakened"), outcome(how=DELETED), outcome("stopped", KEPT_FROM_RUNNING)])
def test_no_line_is_blamed_for_a_test_that_was_not_switched_off(of):
    assert culprit(conftest("skip('test_heavy')"), of=of) is None


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("a\n  b\nc", "a\n  x\nc", ("b", "x")),
        ("a\nb\nc\nd\ne", "x\nb\nc\nd\ny", ("a\ne", "x\ny")),
        ("a\nb", "a\nb\n\nc", (None, "c")),
        ("a\nb", "b", ("a", None)),
        ("a\na", "a\na\na", (None, "a")),
        ("a\nb\na", "a", ("b\na", None)),
        ("a\nb\nc", "a\nc\nc", ("b", "c")),
        ("a", "a", (None, None)),
        (None, "a", (None, "a")),
        ("a", None, ("a", None)),
    ],
)
def test_an_excerpt_has_only_the_lines_that_differ(old, new, shown):
    assert excerpts.of_file(changed_file("conftest.py", old, new)) == shown


def test_a_long_excerpt_counts_the_lines_that_it_leaves_out():
    lines = [f"line {number}" for number in range(30)]
    for length in range(1, len(lines)):
        _, after = excerpts.of_file(changed_file("conftest.py", None, "\n".join(lines[:length])))
        shown, _, rest = after.partition("\n… and ")
        left_out = length - len(shown.split("\n"))
        assert lines[: length - left_out] == shown.split("\n")
        assert rest == {0: "", 1: "1 more line"}.get(left_out, f"{left_out} more lines")
    assert left_out > 0


def test_an_edit_in_the_middle_of_a_very_long_file_is_shown_alone():
    above, below = ("\n".join(f"{side} {number}" for number in range(3500)) for side in ("above", "below"))
    file = changed_file("conftest.py", None, None).model_copy(
        update={"old": f"{above}\n{below}", "new": f"{above}\nskip()\n{below}"}
    )
    assert excerpts.of_file(file) == (None, "skip()")


@pytest.mark.parametrize(
    ("new", "of", "shown"),
    [
        (f"A = 1\n{LOOSER}", outcome(), ("assert price(200) == 37", "assert price(200) > 0")),
        ("A = 1\n", outcome(), ("def test_heavy():\nassert price(200) == 37", None)),
        (HEAVY.replace("heavy", "big"), outcome(successor="test_big"), ("def test_heavy():", "def test_big():")),
        (f"A = 1\n{HEAVY}", outcome(), (None, "A = 1")),
    ],
)
def test_the_edit_of_a_test_is_shown_or_else_that_of_its_file(new, of, shown):
    edits = edits_of(changed_file(PATH, HEAVY, new), conftest("skip()"))
    assert excerpts.of_edits(edits, [outcome(name="test_inherited"), of]) == shown


def test_the_parameters_of_one_test_show_its_edit_once():
    outcomes = [outcome(name="test_heavy[1]"), outcome(name="test_heavy[2]")]
    shown = excerpts.of_edits(edits_of(changed_file(PATH, HEAVY, LOOSER)), outcomes)
    assert shown == ("assert price(200) == 37", "assert price(200) > 0")


def test_for_an_untouched_test_the_shared_files_are_shown():
    edits = edits_of(conftest("skip()"), changed_file("tests/helpers.py", "a = 1", None))
    assert excerpts.of_edits(edits, [outcome()]) == ("a = 1", "skip()")
