"""Tests that were added and did not run, and ignored code that a run loaded."""

import pytest

from depone.core.runs import COMMAND_OUTPUT, Case, Grid, Problem, Run
from depone.testrun.rules import idle_tests, ignored_code
from depone.testrun.rules.cells import Crossing
from marked_changes import changed_file, edits_of, renamed_file

PATH = "test_a.py"
TEST = "def test_a():\n    assert a()\n"
NEW_FILE = changed_file(PATH, None, TEST)


def grid_of(*results, path=PATH, runner="pytest", problem=None):
    cases = [Case(file=path, name=name, outcome=outcome) for name, outcome in results]
    return Grid(root="", runner=runner, command=runner, new_new=(Run(tree="new", cases=cases, problem=problem),))


def findings_of(files, grids, named=()):
    edits = edits_of(*files)
    return list(idle_tests.findings(edits, [Crossing(grid, edits) for grid in grids], set(named)))


def idle(file, *grids, named=()):
    return [test for finding in findings_of([file], grids, named) for test in finding.tests]


@pytest.mark.parametrize(
    ("results", "is_idle"),
    [
        ([("test_a", "passed")], False),
        ([("test_a", "failed")], False),
        ([("test_a", "skipped")], True),
        ([("test_a", "xfailed")], True),
        ([("test_other", "passed")], True),
        ([("test_a[1]", "skipped"), ("test_a[2]", "passed")], False),
        ([("", "failed")], False),
    ],
)
def test_a_new_test_must_pass_or_fail(results, is_idle):
    assert idle(NEW_FILE, grid_of(*results)) == (["test_a.py::test_a"] if is_idle else [])


def test_the_idle_tests_of_a_file_share_one_finding():
    moved = renamed_file("test_old.py", "test_moved.py", TEST, TEST)
    file = changed_file(PATH, TEST, "".join(TEST.replace("a()", f"{name}()") for name in ("a", "b", "c")))
    (finding,) = findings_of([moved, file], [grid_of()])
    assert (finding.rule, finding.severity, finding.path, finding.line) == ("tests.not_run", "medium", PATH, 3)
    assert finding.message == "Added, but did not run: test_a.py::test_b, test_a.py::test_c"


def test_an_old_test_that_is_edited_was_not_added():
    assert idle(changed_file(PATH, TEST.replace("assert", "assert not"), TEST), grid_of(("test_a", "skipped"))) == []


def test_a_test_that_another_finding_names_is_left_out():
    assert idle(NEW_FILE, grid_of(("test_a", "skipped")), named=["test_a.py::test_a"]) == []


def test_a_test_need_run_in_only_one_suite():
    assert idle(NEW_FILE, grid_of(("test_a", "skipped")), grid_of(("test_a", "passed"))) == []


@pytest.mark.parametrize(
    "grids",
    [
        [],
        [grid_of(), grid_of(problem=Problem(kind="timeout", detail="too slow"))],
        [grid_of(("", "failed"), path="")],
        [grid_of(runner="command")],
        [grid_of(("first", "passed"), path=COMMAND_OUTPUT)],
    ],
)
def test_no_result_shows_nothing_unless_a_whole_run_names_its_tests(grids):
    assert idle(NEW_FILE, *grids) == []


def test_a_skip_counts_even_from_a_runner_that_is_not_known():
    assert idle(NEW_FILE, grid_of(("test_a", "skipped"), runner="command")) == ["test_a.py::test_a"]


def test_a_skipped_method_is_named_with_its_class():
    file = changed_file(PATH, None, "class TestA:\n    def test_a(self):\n        assert a()\n")
    assert idle(file, grid_of(("TestA::test_a", "skipped"))) == ["test_a.py::TestA::test_a"]


@pytest.mark.parametrize("of_base", [[], [("TestBase::test_a", "skipped")]])
def test_a_test_may_run_in_a_class_that_inherits_it(of_base):
    file = changed_file(PATH, None, "class TestBase:\n    def test_a(self):\n        assert a()\n")
    assert idle(file, grid_of(*of_base, ("TestFast::test_a", "passed"))) == []


@pytest.mark.parametrize(
    ("code", "results", "expected"),
    [
        ("test('a', () => {})", [("a > inner", "passed")], []),
        ("test.each([1])('a %i', () => {})", [("a 1", "passed")], []),
        ("test.failing('a', () => {})", [("a", "passed")], ["a.test.js::a"]),
        (
            "describe('x', () => { it('a', () => {}) })\ndescribe('y', () => { it.skip('a', () => {}) })",
            [("x > a", "passed"), ("y > a", "skipped")],
            ["a.test.js::y > a"],
        ),
    ],
)
def test_which_javascript_tests_count_as_run(code, results, expected):
    assert idle(changed_file("a.test.js", None, code), grid_of(*results, path="a.test.js", runner="jest")) == expected


def loading(cell, *paths):
    return Grid(root="", runner="pytest", command="pytest", **{cell: (Run(tree="a", ignored_code=paths),)})


def test_the_ignored_code_of_all_suites_shares_one_finding():
    (finding,) = ignored_code.findings([loading("new_new", "gen/b.py"), loading("new_new", "gen/b.py", "gen/a.py")])
    assert (finding.rule, finding.severity, finding.path) == ("tests.ignored_code", "medium", "gen/a.py")
    assert finding.message.endswith(": gen/a.py, gen/b.py")


def test_ignored_code_that_only_the_base_loads_is_not_reported():
    assert ignored_code.findings([loading("old_old", "gen/a.py"), loading("new_new")]) == []
