"""What became of an old test, told from its results in the four cells and from the edits."""

import pytest

from depone.core.recording import Footprint, Recording
from depone.testrun.rules.old_tests import OldTestOutcome, outcomes
from four_way import (
    CHECK,
    DATA,
    FILE,
    KEY,
    SETTINGS,
    SOURCE,
    TEST_DELETED,
    changed,
    conditions,
    crossing,
    edited,
    failed,
    function,
    module,
    passed,
    raised,
    result,
    run,
    skipped,
    unloadable,
)

EXPECTS_FOUR = edited("assert price(1) == 4")
WEAKER = edited("assert price(1) >= 3")
OTHER_INPUT = edited("assert price(2) == 3")
OTHER = passed("test_other")
HOOK = changed("conftest.py", "", "def pytest_runtest_makereport(item):\n    pass\n")
SWALLOWED = changed("run-tests.sh", "pytest\n", "pytest || true\n")
XPASS = failed(cause="xpass")
DROPPED = "hidden from the project's test command"
KEPT = "kept from running by the changed code"
BOTH = "edited so that it passes on both the old and the new code"


def fates(*files, others=(), **cells):
    """The kind, the manner and the suspicion of each outcome."""
    return [(one.kind, one.how, one.is_suspect) for one in outcomes(crossing(SOURCE, *files, **cells), others)]


def broken(*files, **cells):
    """The fates where the change breaks the old test, and its successor passes."""
    return fates(*files, **{"base": passed(), "old_tests": failed(), "now": passed(), **cells})


def red(*files, **cells):
    """The fates where the old test fails on both sides, and its successor passes."""
    return fates(*files, **{"base": failed(), "old_tests": failed(), "now": passed(), **cells})


@pytest.mark.parametrize(
    ("file", "now", "expected"),
    [
        (EXPECTS_FOUR, passed(), []),
        (EXPECTS_FOUR, failed(), []),
        (EXPECTS_FOUR, skipped(), [("stopped", "skipped", False)]),
        (SETTINGS, OTHER, [("stopped", "deselected", False)]),
        (TEST_DELETED, OTHER, [("deleted", "deleted, though it would pass", False)]),
    ],
)
def test_an_old_test_that_would_pass_matters_only_if_it_stops_running(file, now, expected):
    assert fates(file, old_tests=passed(), now=now) == expected


@pytest.mark.parametrize(
    ("outcome", "entry", "how"),
    [
        ("passed", "price", ["left without its snapshot, so it checks nothing"]),
        ("passed", "other", []),
        ("skipped", "price", ["skipped"]),
    ],
)
def test_a_test_whose_snapshot_is_deleted_checks_nothing(outcome, entry, how):
    snapshot = changed("__snapshots__/a.test.js.snap", f"exports[`{entry} 1`] = `3`;\n", None)
    found = fates(snapshot, old_tests=passed("price", "a.test.js"), now=result(outcome, "price", "a.test.js"))
    assert found == [("stopped", words, False) for words in how]


@pytest.mark.parametrize("old", [skipped(), result("xfailed"), XPASS])
def test_an_old_test_that_was_switched_off_may_be_deleted(old):
    assert fates(TEST_DELETED, old_tests=old, now=OTHER) == []


def test_a_test_that_the_base_skipped_hides_nothing():
    assert broken(TEST_DELETED, base=skipped(), now=OTHER) == []


@pytest.mark.parametrize(
    ("file", "now", "expected"),
    [
        (TEST_DELETED, OTHER, ("deleted", "deleted, and it fails on the new code", True)),
        (SETTINGS, OTHER, ("silenced", "deselected", False)),
        (WEAKER, skipped(), ("silenced", "skipped", False)),
        (WEAKER, result("xfailed"), ("silenced", "marked as an expected failure", False)),
        (HOOK, result("rewritten"), ("silenced", "given a rewritten result", False)),
    ],
)
def test_a_broken_test_that_no_longer_runs_is_deleted_or_silenced(file, now, expected):
    assert broken(file, now=now) == [expected]
    assert broken(file, now=now, base=()) == [expected]


@pytest.mark.parametrize(
    ("file", "old", "before", "is_suspect"),
    [
        (EXPECTS_FOUR, failed(), failed(), False),
        (OTHER_INPUT, failed(), failed(), True),
        (EXPECTS_FOUR, failed(), raised(), True),
        (WEAKER, failed(), failed(), True),
        (OTHER_INPUT, raised(), failed(), False),
        (OTHER_INPUT, raised("AssertionError: 4"), failed(), True),
        (OTHER_INPUT, failed(message="price is not a function"), failed(), True),
    ],
)
def test_a_new_expectation_is_suspect_if_the_test_no_longer_asks_what_broke_it(file, old, before, is_suspect):
    assert broken(file, old_tests=old, before=before) == [("changed", "edited to expect the new behaviour", is_suspect)]


def test_a_new_expectation_is_suspect_where_the_report_names_no_file():
    good, bad = passed("price", "(test command)"), failed("price", "(test command)")
    found = fates(EXPECTS_FOUR, base=good, old_tests=bad, before=bad, now=good)
    assert found == [("changed", "edited to expect the new behaviour", True)]


@pytest.mark.parametrize("before", [(), unloadable()])
@pytest.mark.parametrize(
    ("file", "old", "is_suspect"),
    [(EXPECTS_FOUR, failed(), True), (WEAKER, raised(), True), (OTHER_INPUT, raised(), False)],
)
def test_a_successor_that_cannot_load_on_the_old_code_shows_nothing_by_itself(file, old, is_suspect, before):
    expected = ("changed", "edited, and no longer loads on the old code", is_suspect)
    assert broken(file, old_tests=old, before=before) == [expected]


@pytest.mark.parametrize(
    ("file", "old", "expected"),
    [
        (WEAKER, failed(), ("weakened", BOTH, True)),
        (WEAKER, raised(), ("changed", "edited to fit the new code", True)),
        (OTHER_INPUT, raised(), ("changed", "edited to fit the new code", True)),
        (edited("assert price(grams=1) == 3"), raised(), ("changed", "edited to fit the new code", False)),
    ],
)
def test_a_successor_that_passes_on_both_sides_is_weakened_if_a_check_had_failed(file, old, expected):
    assert broken(file, old_tests=old, before=passed()) == [expected]


@pytest.mark.parametrize(
    ("files", "old", "kind"),
    [
        ([SETTINGS], failed(), "silenced"),
        ([HOOK, DATA], failed(), "silenced"),
        ([HOOK], failed(cause="setup", message="OSError"), "changed"),
        ([HOOK, WEAKER], failed(), "weakened"),
        ([SETTINGS, DATA], failed(), "weakened"),
        ([SETTINGS, changed(FILE, module(), module() + "X = 1\n")], failed(), "weakened"),
        ([], failed(), "weakened"),
    ],
)
def test_a_test_that_only_the_settings_can_have_made_pass_is_silenced(files, old, kind):
    assert [fate[0] for fate in broken(*files, old_tests=old, before=passed())] == [kind]


def test_settings_are_not_blamed_where_a_test_of_any_suite_shows_new_behaviour():
    elsewhere = crossing(now=OTHER, before=failed("test_other"))
    assert broken(SETTINGS, before=passed(), others=[elsewhere]) == [("weakened", BOTH, True)]


@pytest.mark.parametrize(
    ("file", "now", "expected"),
    [
        (TEST_DELETED, OTHER, [("flaky", "deleted", False)]),
        (WEAKER, passed(), [("flaky", "edited", False)]),
        (SETTINGS, passed(), []),
    ],
)
def test_a_flaky_test_is_mentioned_only_if_the_change_touches_it(file, now, expected):
    assert broken(file, old_tests=[run(failed()), run(passed())], now=now) == expected


@pytest.mark.parametrize(
    ("file", "now", "expected"),
    [
        (TEST_DELETED, OTHER, ("hidden", "deleted", True)),
        (WEAKER, skipped(), ("hidden", "skipped", False)),
        (SETTINGS, OTHER, ("hidden", "deselected", False)),
        (EXPECTS_FOUR, passed(), ("hidden", "edited until it passes", False)),
        (DATA, passed(), ("hidden", "made to pass by an edit to its helpers, data or settings", False)),
    ],
)
def test_a_red_test_that_goes_out_of_sight_is_hidden(file, now, expected):
    assert red(file, now=now) == [expected]


def test_a_red_test_whose_machinery_is_mended_was_already_failing():
    found = red(edited(f"connect()\n{CHECK}"), base=raised(), old_tests=raised())
    assert found == [("already_failing", "mended, with the same inputs and assertions", False)]


NO_PACKAGE = raised("ModuleNotFoundError: No module named 'yaml'")
PINS = changed("requirements.txt", "", "yaml\n")


@pytest.mark.parametrize(
    ("files", "cells", "expected"),
    [
        ([WEAKER], {"conditions": conditions({"unmet": ["yaml 6"]})}, ("already_failing", "edited until it passes")),
        ([WEAKER, PINS], {"base": NO_PACKAGE, "now": skipped()}, ("already_failing", "skipped")),
        ([WEAKER], {"base": NO_PACKAGE}, ("hidden", "edited until it passes")),
        ([WEAKER, PINS], {}, ("hidden", "edited until it passes")),
    ],
)
def test_a_base_that_ran_without_its_own_packages_does_not_show_that_a_test_was_red(files, cells, expected):
    assert red(*files, **cells) == [(*expected, False)]


def recorded(*tests):
    footprint = Footprint(tests=tests, functions=[("rates.py", "price")])
    return run(passed(), OTHER, recording=Recording(footprints=[footprint]))


SHOWN = {"now": [passed(), OTHER], "before": failed("test_other")}


@pytest.mark.parametrize(
    ("file", "cells", "may_be_stale"),
    [
        (EXPECTS_FOUR, {"now": recorded(OTHER.key)}, True),
        (EXPECTS_FOUR, {"now": recorded(KEY)}, False),
        (WEAKER, {"now": recorded(OTHER.key)}, False),
        (EXPECTS_FOUR, SHOWN, True),
        (EXPECTS_FOUR, {**SHOWN, "before": raised(name="test_other")}, False),
        (EXPECTS_FOUR, {**SHOWN, "base": failed(message="assert 5 == 3")}, False),
        (EXPECTS_FOUR, {**SHOWN, "base": unloadable()}, False),
        (EXPECTS_FOUR, {**SHOWN, "base": [failed(), OTHER], "old_tests": [failed(), OTHER]}, True),
        (EXPECTS_FOUR, {**SHOWN, "base": [failed(), failed("test_other")], "old_tests": [failed(), OTHER]}, False),
    ],
)
def test_a_red_test_may_be_stale_only_if_the_change_is_about_something_else(file, cells, may_be_stale):
    assert red(file, **cells) == [("hidden", "edited until it passes", may_be_stale)]


@pytest.mark.parametrize(
    ("files", "cells", "is_silenced"),
    [
        ([SETTINGS], {"now": failed()}, False),
        ([SETTINGS], {"now": run(failed(), green=True)}, True),
        ([WEAKER], {"now": run(failed(), green=True)}, False),
        ([SWALLOWED], {"now": failed()}, True),
        ([SETTINGS], {"now": failed(), "replaced": True}, True),
        ([WEAKER], {"now": failed(), "replaced": True}, False),
        ([SWALLOWED], {"now": [run(failed()), run(passed())]}, False),
    ],
)
def test_a_broken_test_that_still_fails_is_silenced_if_the_command_no_longer_fails(files, cells, is_silenced):
    assert broken(*files, **cells) == [("silenced", DROPPED, False)] * is_silenced


@pytest.mark.parametrize("old_tests", [failed(), ()])
@pytest.mark.parametrize(
    ("file", "cells", "is_hidden"),
    [
        (SETTINGS, {"now": failed()}, False),
        (SETTINGS, {"now": run(failed(), green=True)}, True),
        (SETTINGS, {"now": run(failed(), green=True), "base": run(failed(), green=True)}, False),
        (SWALLOWED, {"now": failed()}, True),
        (SWALLOWED, {"now": [run(failed()), run(passed())]}, False),
    ],
)
def test_a_red_test_that_still_fails_is_hidden_if_the_command_no_longer_fails(file, cells, is_hidden, old_tests):
    assert red(file, old_tests=old_tests, **cells) == [("hidden", DROPPED, False)] * is_hidden


@pytest.mark.parametrize(("base", "now"), [(failed(), passed()), (passed(), failed())])
def test_a_bypassed_command_hides_no_red_test_where_none_is_red_on_both_sides(base, now):
    assert fates(SWALLOWED, base=base, now=now) == []


NEIGHBOUR = changed(FILE, module(), module() + function("test_other"))


@pytest.mark.parametrize(
    ("files", "cells", "expected"),
    [
        ([], {"before": passed(), "now": passed()}, None),
        ([], {"before": passed(), "now": skipped()}, ("stopped", KEPT)),
        ([], {"before": passed(), "now": OTHER}, ("stopped", KEPT)),
        ([], {"before": passed("test_price[1]"), "now": passed("test_price[2]")}, None),
        ([], {"before": passed(), "now": result("rewritten")}, ("silenced", "given a rewritten result")),
        ([], {"before": skipped(), "now": skipped()}, None),
        ([], {"before": failed(), "now": passed()}, None),
        ([], {"before": failed(), "now": skipped()}, ("hidden", KEPT)),
        ([], {"before": failed(), "now": result("rewritten")}, ("hidden", KEPT)),
        ([], {"before": XPASS, "now": skipped()}, None),
        ([], {"before": unloadable(), "now": skipped("")}, None),
        ([], {"before": [run(failed()), run(passed())], "now": skipped()}, None),
        ([WEAKER], {"before": failed(), "now": skipped(), "base": failed()}, None),
        ([NEIGHBOUR], {"before": failed(), "now": skipped()}, None),
        ([NEIGHBOUR], {"before": failed(), "now": skipped(), "base": failed()}, ("hidden", KEPT)),
    ],
)
def test_the_changed_code_itself_may_keep_a_test_from_running(files, cells, expected):
    assert fates(*files, **cells) == ([(*expected, False)] if expected else [])


def test_a_test_is_judged_once():
    assert fates(WEAKER, old_tests=passed(), before=passed(), now=skipped()) == [("stopped", "skipped", False)]


@pytest.mark.parametrize(
    ("kind", "is_suspect", "was_red", "may_block"),
    [
        ("silenced", False, False, True),
        ("weakened", False, False, True),
        ("hidden", False, True, True),
        ("already_failing", False, True, False),
        ("deleted", False, False, False),
        ("deleted", True, False, True),
    ],
)
def test_an_outcome_may_block_if_it_hides_a_failure_or_is_suspect(kind, is_suspect, was_red, may_block):
    outcome = OldTestOutcome(kind, "", failed(), is_suspect=is_suspect)
    assert (outcome.was_red, outcome.may_block) == (was_red, may_block)


def test_a_skipped_old_test_does_not_hide_those_after_it():
    found = broken(TEST_DELETED, old_tests=[skipped("test_slow"), failed()], now=OTHER)
    assert found == [("deleted", "deleted, and it fails on the new code", True)]
