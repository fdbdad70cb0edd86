"""Which test an old test has become, or how it went away."""

import pytest

from depone.testrun.rules.successors import Successor, Successors
from four_way import (
    DATA,
    FILE,
    SETTINGS,
    TEST_DELETED,
    changed,
    crossing,
    edited,
    failed,
    function,
    module,
    passed,
    skipped,
    unloadable,
)

DELETED = Successor(None, "deleted")
DESELECTED = Successor(None, "deselected")
OTHER = passed("test_other")
NEW_FILE = "tests/test_prices.py"
MOVED = changed(NEW_FILE, module(), module(), old_path=FILE)
RENAMED = changed(FILE, function("test_price"), function("test_cost"))
EDITED = edited("assert price(1) == 4")
SCRIPT = "rates.test.js"


def successor(old, *files, others=(), **cells):
    return Successors(crossing(*files, **{"now": OTHER, **cells}), others).of(old)


def script(title, call="test"):
    return f"{call}('{title}', () => {{\n  expect(price(1)).toBe(3);\n}});\n"


@pytest.mark.parametrize(
    ("file", "new"),
    [(EDITED, passed()), (EDITED, failed()), (MOVED, passed(file=NEW_FILE)), (RENAMED, passed("test_cost"))],
)
def test_a_test_is_followed_when_it_is_edited_moved_or_renamed(file, new):
    assert successor(failed(), file, now=[OTHER, new]) == Successor(new)


@pytest.mark.parametrize(("file", "new"), [(MOVED, passed(file=NEW_FILE)), (RENAMED, passed("test_cost"))])
def test_a_test_is_followed_into_another_suite(file, new):
    assert successor(failed(), file, others=[crossing(file, now=new)]) == Successor(new)


def test_an_untouched_test_is_followed_to_its_own_row_in_any_suite():
    rows = [passed("test_price[1]"), skipped("test_price[2]")]
    expected = Successor(rows[1], "skipped")
    assert successor(failed("test_price[2]"), now=rows) == expected
    assert successor(failed("test_price[2]"), others=[crossing(), crossing(now=rows)]) == expected


def test_a_renamed_test_is_followed_to_the_same_parameters():
    rows = [passed("test_cost[1]"), skipped("test_cost[2]")]
    assert successor(failed("test_price[2]"), RENAMED, now=rows) == Successor(rows[1], "skipped")
    assert successor(failed("test_price[3]"), RENAMED, now=rows) == Successor(rows[0])


def test_only_a_failing_test_is_followed_to_one_that_is_merely_like_it():
    alike = changed(FILE, function("test_price"), function("test_cost", "assert price(1) == 4"))
    assert successor(failed(), alike, now=passed("test_cost")) == Successor(passed("test_cost"))
    assert successor(passed(), alike, now=passed("test_cost")) == DELETED
    assert successor(failed(), alike) == DELETED


@pytest.mark.parametrize(("title", "expected"), [("cost", DESELECTED), ("cost %s", DELETED), ("cost ${g}", DELETED)])
def test_a_renamed_test_without_a_result_is_deselected_unless_its_title_is_a_pattern(title, expected):
    assert successor(failed("price", SCRIPT), changed(SCRIPT, script("price"), script(title))) == expected


def test_a_test_that_must_now_fail_is_switched_off_though_the_runner_reports_a_pass():
    file = changed(SCRIPT, script("price"), script("price", "test.fails"))
    good, bad = passed("price", SCRIPT), failed("price", SCRIPT)
    assert successor(bad, file, now=good) == Successor(good, "marked as an expected failure")
    assert successor(bad, file, now=bad) == Successor(bad)


def test_a_test_takes_the_result_of_its_skipped_file():
    assert successor(failed(), EDITED, now=skipped("")) == Successor(skipped(""), "skipped")


@pytest.mark.parametrize(
    ("old", "files", "expected"),
    [
        (failed(), [EDITED], DESELECTED),
        (failed(), [TEST_DELETED, SETTINGS], DELETED),
        (failed(), [SETTINGS], DESELECTED),
        (failed(), [], DESELECTED),
        (failed(), [DATA], DELETED),
        (failed(), [DATA, SETTINGS], DESELECTED),
        (failed("test_made_up"), [EDITED], DELETED),
        (failed("case", DATA.path), [DATA, SETTINGS], DELETED),
        (failed("price", "(test command)"), [SETTINGS], DESELECTED),
        (failed("price", "(test command)"), [SETTINGS, EDITED], DELETED),
        (failed("price", "(test command)"), [SETTINGS, DATA], DELETED),
        (failed("TestA", "shop"), [changed("shop/b_test.go", "package shop\n", "package shop\n\n")], DESELECTED),
        (failed("TestA", "shop"), [changed("shop/b_test.go", "package shop\n", "package shop\nfunc (")], DELETED),
        (failed("TestA", "shop"), [changed("shop/a_test.go", "package shop\nfunc TestA(t *T) {}\n", None)], DELETED),
    ],
)
def test_a_test_without_a_result_is_deselected_if_it_is_still_written(old, files, expected):
    assert successor(old, *files) == expected


@pytest.mark.parametrize(
    ("runner", "reported", "expected"),
    [("command", "RatesSuite", DELETED), ("command", "tests/test_other.py", DESELECTED), ("go", "shop", DESELECTED)],
)
def test_any_edited_file_may_have_held_a_test_that_a_named_command_reports_without_one(runner, reported, expected):
    assert successor(failed("price", reported), EDITED, runner=runner) == expected


ROWS = [failed("test_price[1]"), passed("test_price[2]")]


@pytest.mark.parametrize(
    ("files", "expected"),
    [([SETTINGS], DESELECTED), ([SETTINGS, EDITED], DELETED), ([SETTINGS, DATA], DELETED), ([], DELETED)],
)
def test_a_row_that_is_gone_is_not_replaced_by_another_old_row(files, expected):
    assert successor(ROWS[0], *files, old_tests=ROWS, now=ROWS[1]) == expected


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ([], "test_price[3]"),
        ([passed("test_price[3]"), passed("test_price[4]")], "test_price[3]"),
        ([passed("test_price[3]"), failed("test_price[4]")], "test_price[4]"),
    ],
)
def test_a_row_becomes_a_new_row_and_rather_one_that_fails_on_the_old_code(before, name):
    now = [ROWS[1], skipped("test_price[2b]"), passed("test_price[3]"), passed("test_price[4]")]
    found = successor(ROWS[0], EDITED, old_tests=[*ROWS, now[1]], now=now, before=before)
    assert found == Successor(passed(name))


def test_a_subtest_shares_the_skip_of_its_parent_but_not_its_pass():
    old = failed("TestPrice/light", "shop")
    parent = skipped("TestPrice", "shop")
    assert successor(old, old_tests=old, now=parent) == Successor(parent, "skipped")
    assert successor(old, old_tests=old, now=passed("TestPrice", "shop")) == DELETED


@pytest.mark.parametrize(
    ("files", "now", "expected"),
    [
        ([], unloadable(), Successor(unloadable())),
        ([], [skipped("test_a"), passed("test_b"), failed("test_c")], Successor(failed("test_c"))),
        ([], [skipped("test_a"), passed("test_b"), failed(file=NEW_FILE)], Successor(passed("test_b"))),
        ([], [skipped("test_a"), skipped("test_b")], Successor(skipped("test_a"), "skipped")),
        ([MOVED], passed(file=NEW_FILE), Successor(passed(file=NEW_FILE))),
        ([changed(FILE, module(), None)], passed(file=NEW_FILE), DELETED),
        ([EDITED], passed(file=NEW_FILE), DESELECTED),
        ([SETTINGS], passed(file=NEW_FILE), DESELECTED),
    ],
)
def test_a_file_that_did_not_load_is_followed_to_the_worst_of_its_tests(files, now, expected):
    assert successor(unloadable(), *files, now=now) == expected


def test_a_suite_that_did_not_load_is_followed_to_a_test_of_any_file():
    assert successor(unloadable("")) == Successor(OTHER)
