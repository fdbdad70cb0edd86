"""What the four cells of a grid say about each test."""

import pytest

from depone.core.runs import COMMAND_OUTPUT, EXIT_STATUS
from depone.testrun.rules.cells import Cell
from four_way import (
    DATA,
    FILE,
    KEY,
    SETTINGS,
    TEST_DELETED,
    TIMEOUT,
    changed,
    crossing,
    edited,
    failed,
    function,
    module,
    passed,
    run,
    skipped,
    unloadable,
)

CART = "tests/test_cart.py"
OTHER = passed("test_other")
EDITED = edited("assert price(1) == 4")
NEIGHBOUR = changed(FILE, module(), module() + function("test_other"))


def names(cases):
    return [case.name for case in cases]


def test_a_cell_stands_by_its_first_run():
    cell = Cell([run(failed(), problem=TIMEOUT), run(passed(), OTHER)])
    assert (cell.cases, cell.own(KEY), cell.problem) == ([failed(), OTHER], failed(), TIMEOUT)
    assert cell.outcomes(KEY) == ["failed", "passed"]
    assert Cell([]).problem is None


def test_a_test_without_a_result_takes_that_of_its_file_or_else_its_suite():
    cell = Cell([run(unloadable(""), unloadable(), OTHER)])
    assert [cell.get(key) for key in (OTHER.key, KEY, (CART, "test_a"))] == [OTHER, unloadable(), unloadable("")]
    assert cell.own(KEY) is None


@pytest.mark.parametrize(
    ("file", "repeat", "outcomes"),
    [
        (FILE, run(unloadable()), ["failed", "failed"]),
        (FILE, run(passed()), ["failed", "passed"]),
        (FILE, run(passed(), problem=TIMEOUT), ["failed"]),
        (FILE, run(passed(file=CART)), ["failed"]),
        ("", run(passed()), ["failed", "passed"]),
        ("", run(unloadable()), ["failed"]),
        (EXIT_STATUS, run(passed()), ["failed", "passed"]),
    ],
)
def test_a_file_or_suite_that_stops_failing_has_passed_if_its_tests_ran(file, repeat, outcomes):
    assert Cell([run(unloadable(file)), repeat]).outcomes((file, "")) == outcomes


@pytest.mark.parametrize(
    ("runs", "has_recovered"),
    [
        ([run(passed())], False),
        ([run(failed()), run(failed())], False),
        ([run(failed()), run(passed(), whole=False)], True),
        ([run(failed()), run(passed(), whole=False), run(failed())], False),
    ],
)
def test_a_repeat_of_the_whole_suite_outweighs_one_of_the_test_alone(runs, has_recovered):
    assert Cell(runs).recovered(KEY) is has_recovered


SCRIPT = "{}('price', () => {{}});\n"
RUST = "#[test]\n{}fn price() {{}}\n"
PANICS = RUST.format("#[should_panic]\n")


@pytest.mark.parametrize(
    ("path", "old", "new", "is_expected"),
    [
        ("a.test.js", SCRIPT.format("test"), SCRIPT.format("test.fails"), True),
        ("a.test.js", SCRIPT.format("test.fails"), SCRIPT.format("test.fails") + "\n", False),
        ("a.test.js", None, SCRIPT.format("test.fails"), True),
        ("a.test.js", None, SCRIPT.format("test"), False),
        ("a.test.js", SCRIPT.format("test"), None, False),
        ("tests/rates.rs", RUST.format(""), PANICS, True),
        ("tests/rates.rs", None, PANICS, False),
        (FILE, None, "@pytest.mark.xfail\n" + function("price"), False),
    ],
)
def test_a_pass_does_not_count_once_the_test_is_marked_to_fail(path, old, new, is_expected):
    suite = crossing(changed(path, old, new), now=[passed("price", path), skipped()])
    assert names(suite.passing) == ([] if is_expected else ["price"])


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        ({"before": failed()}, True),
        ({"before": failed(), "control": passed()}, True),
        ({"before": failed(), "control": failed()}, False),
        ({"before": [run(failed()), run(passed())]}, False),
        ({"before": failed(cause="xpass")}, False),
        ({"before": unloadable()}, False),
        ({"before": passed()}, False),
    ],
)
def test_a_test_fails_before_only_if_it_always_does_and_only_on_the_old_code(cells, counts):
    suite = crossing(now=passed(), **cells)
    assert suite.failing_before == suite.shows_behaviour == [failed()] * counts


def test_a_test_that_fails_to_load_on_the_old_code_shows_no_behaviour():
    suite = crossing(now=passed(), before=failed(cause="load"))
    assert (names(suite.failing_before), suite.shows_behaviour, suite.loading_before) == (["test_price"], [], [])


@pytest.mark.parametrize(
    ("files", "before", "counts"),
    [
        ([], unloadable(), True),
        ([EDITED, SETTINGS], unloadable(), True),
        ([NEIGHBOUR], unloadable(), False),
        ([SETTINGS], unloadable(), False),
        ([DATA], unloadable(), False),
        ([EDITED], failed("", cause="crash"), False),
        ([EDITED], (), False),
    ],
)
def test_an_import_error_on_the_old_code_counts_for_an_edited_test_or_an_untouched_file(files, before, counts):
    found = crossing(*files, now=passed(), before=before).loading_before
    assert [(case.key, case.cause) for case in found] == [(KEY, "load")] * counts


def documented(name, example="price(1)"):
    return f'def {name}(g):\n    """\n    >>> {example}\n    3\n    """\n    return 3\n'


@pytest.mark.parametrize(
    ("old", "fields", "before", "counts"),
    [
        ("", {}, (), True),
        ("", {}, passed("rates.price", "rates.py"), False),
        ("", {"same_program": True}, (), False),
        (documented("cost"), {}, (), False),
        (documented("price", "price(2)"), {}, (), False),
    ],
)
def test_a_new_doctest_of_a_new_function_cannot_load_on_the_old_code(old, fields, before, counts):
    file = changed("rates.py", old, documented("price"), crosses_inside=True, **fields)
    found = crossing(file, now=passed("rates.price", "rates.py"), before=before).loading_before
    assert [(case.outcome, case.cause) for case in found] == [("failed", "load")] * counts


@pytest.mark.parametrize(
    ("files", "cells", "is_witness"),
    [
        ([EDITED], {}, True),
        ([EDITED], {"before": unloadable()}, True),
        ([EDITED], {"base": passed()}, True),
        ([EDITED], {"base": failed()}, False),
        ([NEIGHBOUR], {}, True),
        ([DATA], {}, True),
        ([], {}, False),
    ],
)
def test_a_witness_may_have_been_edited_and_was_not_red_already(files, cells, is_witness):
    suite = crossing(*files, **{"now": passed(), "before": failed(), **cells})
    assert names(suite.witnesses) == ["test_price"] * is_witness


def test_each_level_above_a_subtest_is_a_parent():
    suite = crossing(old_tests=[failed("TestA/air/light", "shop"), passed("TestB", "shop")])
    assert suite.old_parents == {("shop", "TestA"), ("shop", "TestA/air")}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"old_tests": failed(), "base": passed()}, ["test_price"]),
        ({"old_tests": unloadable(), "base": [passed(), OTHER, passed("a", CART)]}, ["test_price", "test_other"]),
        ({"old_tests": unloadable(), "base": [passed(), unloadable()]}, ["test_price"]),
        ({"old_tests": unloadable(), "base": unloadable()}, [""]),
        ({"old_tests": unloadable(), "base": skipped("")}, []),
        ({"old_tests": unloadable()}, []),
        ({"old_tests": skipped(""), "base": [passed(), unloadable()]}, []),
        ({"old_tests": unloadable(EXIT_STATUS), "base": unloadable(EXIT_STATUS)}, []),
    ],
)
def test_the_old_tests_of_a_file_that_does_not_load_take_its_failure(cells, expected):
    found = list(crossing(**cells).old_results())
    assert [(case.name, case.outcome) for case in found] == [(name, "failed") for name in expected]


WITH_HELPER = module() + function("helper") + function("test_other")
PATTERNS = "test('a', () => {});\ntest('b %s', () => {});\ntest('c $g', () => {});\n"


@pytest.mark.parametrize(
    ("files", "now", "expected"),
    [
        ([changed(FILE, WITH_HELPER, WITH_HELPER + "\n")], OTHER, ["test_other"]),
        ([changed(FILE, WITH_HELPER, module())], (), ["test_other"]),
        ([changed(FILE, WITH_HELPER, WITH_HELPER + "\n"), SETTINGS], (), ["test_price", "test_other"]),
        ([changed("a.test.js", PATTERNS, None)], (), ["a"]),
    ],
)
def test_the_tests_of_a_file_that_never_loaded_are_read_from_its_text(files, now, expected):
    broken = unloadable(files[0].path)
    assert names(crossing(*files, now=now, old_tests=broken, base=broken).old_results()) == expected


@pytest.mark.parametrize(
    ("files", "key", "place"),
    [
        ([EDITED], KEY, (FILE, 4)),
        ([TEST_DELETED], KEY, (FILE, None)),
        ([], KEY, (FILE, None)),
        ([changed("a_test.go", "package a\nfunc TestA(t *T) {}\n", None)], (".", "TestA"), ("a_test.go", None)),
        ([], (".", "TestA"), (None, None)),
        ([], (COMMAND_OUTPUT, "price"), (None, None)),
    ],
)
def test_a_test_is_placed_as_exactly_as_is_known(files, key, place):
    assert crossing(*files).place(key) == place
