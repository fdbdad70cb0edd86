"""Which tests a difference between two trees can affect, and so may not keep their results."""

import pytest

from depone.core.traces import EVERYTHING, SHARED, Trace, Usage, number_of
from depone.testrun.rules import reuse
from depone.testrun.rules.reuse import Difference, TracedSuite

RATES, CART = "tests/test_rates.py", "tests/test_cart.py"
A, B, C = (RATES, "test_a"), (RATES, "test_b"), (CART, "test_c")
TOP = (RATES, "")
PRICE = 7


def used(key, reads=(), **fields):
    """What a passing test used. `reads` are the names in its code."""
    return Usage(**{"file": key[0], "name": key[1], "outcome": "passed", "words": map(number_of, reads), **fields})


def trace(*usages, **fields):
    """The trace of the tests A, B and C, which use nothing unless `usages` say so."""
    by_key = {usage.key: usage for usage in (used(A), used(B), used(C), *usages)}
    return Trace(usages=by_key.values(), **fields)


def to_run(traced, *changed, **options):
    suite = TracedSuite(traced)
    return suite.tests - suite.reusable(changed, **options)


@pytest.mark.parametrize(
    ("difference", "expected"),
    [
        (Difference(), set()),
        (Difference(functions={PRICE}), {A}),
        (Difference(edited={"prices.json"}), {B}),
        (Difference(grown={"data"}), {C}),
        (Difference(edited={"data"}, grown={"prices.json"}, functions={8}), set()),
        (Difference(reloaded={RATES}), {A, B}),
        (Difference(tests={(CART, "test_a")}), {(CART, "TestCart::test_a[x::y]")}),
    ],
)
def test_a_test_is_affected_by_what_it_entered_read_or_listed_and_by_its_own_text(difference, expected):
    usages = [used(A, functions=[PRICE]), used(B, read=["prices.json"]), used(C, listed=["data"])]
    traced = trace(*usages, used((CART, "TestCart::test_a[x::y]")))
    assert reuse.affected(traced, difference) == expected
    assert reuse.entering(traced, {PRICE, 8}) == {A}


@pytest.mark.parametrize(
    ("traced", "changed", "expected"),
    [
        (trace(), [], set()),
        (trace(), [A], {A}),
        (trace(), [(RATES, "test_new")], set()),
        (trace(), [TOP], {A, B}),
        (trace(imported=["test_rates"]), [TOP], {A, B, C}),
        (trace(imported=["test_cart"]), [TOP], {A, B}),
        (trace(used(("conftest.py", ""))), [("conftest.py", "")], {A, B, C}),
        (trace(), [SHARED], {A, B, C}),
        (trace(used(C, outcome="failed")), [], {C}),
        (trace(used(C, outcome="skipped")), [], {C}),
        (trace(used(C, untraceable="starts a process")), [], {C}),
        (trace(is_by_file=True), [A], {A, B}),
        (trace(used(C, outcome="skipped"), is_by_file=True), [], set()),
        (trace(used(C, outcome="failed"), is_by_file=True), [], {C}),
    ],
)
def test_changed_unproven_and_untraceable_tests_run_again(traced, changed, expected):
    assert to_run(traced, *changed) == expected


WRITER = used(A, writes=["CACHE"])
READER = used(C, ["CACHE"])


@pytest.mark.parametrize(
    ("traced", "changed", "expected"),
    [
        (trace(WRITER, READER), A, {A, C}),
        (trace(WRITER, READER), C, {A, C}),
        (trace(WRITER, READER), B, {B}),
        (trace(WRITER, used(C, ["OTHER"])), A, {A}),
        (trace(WRITER, used(C, functions=[PRICE]), words={PRICE: [number_of("CACHE")]}), A, {A, C}),
        (trace(WRITER, used(B, ["CACHE"], writes=["LOG"]), used(C, ["LOG"])), A, {A, B, C}),
        (trace(WRITER, used(B, ["CACHE"], writes=["LOG"]), used(C, ["LOG"])), C, {A, B, C}),
        (trace(used(A, ["CACHE"], writes=["CACHE"])), A, {A}),
        (trace(used(A, writes=[EVERYTHING])), A, {A, B, C}),
        (trace(used(A, writes=[EVERYTHING])), C, {A, C}),
        (trace(WRITER, used((CART, ""), ["CACHE"])), A, {A, C}),
        (trace(WRITER, used((CART, ""), ["CACHE"])), C, {A, C}),
        (trace(WRITER, used(SHARED, ["CACHE"])), A, {A}),
        (trace(used(TOP, writes=["CACHE"]), READER), C, {C}),
        (trace(used(TOP, writes=["CACHE"]), READER, is_by_file=True), C, {A, B, C}),
    ],
)
def test_tests_that_leave_something_for_each_other_run_together(traced, changed, expected):
    assert to_run(traced, changed) == expected


def test_a_test_that_affects_everything_need_not_run_by_itself():
    assert to_run(trace(used(A, writes=[EVERYTHING]))) == set()


def test_a_test_that_runs_as_before_needs_its_writers_but_disturbs_no_reader():
    assert to_run(trace(WRITER, READER), running=[A]) == {A}
    assert to_run(trace(WRITER, READER), running=[C]) == {A, C}


def test_a_name_that_acts_in_another_way_disturbs_those_that_use_it():
    assert TracedSuite(trace(WRITER, READER)).disturbed([], ["CACHE"]) == {C}


def test_a_test_of_several_traces_has_used_all_that_they_say():
    first = used(A, ["x"], functions=[1], read=["a"], listed=["d"], writes=["W"], stamps={"a": "1"}, untraceable="why")
    second = used(A, functions=[2], stamps={"b": "2"}, outcome="failed")
    one = Trace(usages=[first, used(B)], loaded=["b.py"], imported=["test_b"], words={1: [5]})
    other = Trace(usages=[second], loaded=["a.py", "b.py"], words={2: [6]}, is_by_file=True)

    both = reuse.joined([one, other])
    assert (both.loaded, both.imported, both.words) == (("a.py", "b.py"), ("test_b",), {1: (5,), 2: (6,)})
    assert (both.is_by_file, reuse.joined([one]).is_by_file) == (True, False)
    a, b = both.usages
    assert (set(a.functions), a.read, a.listed, a.writes, a.words) == ({1, 2}, ("a",), ("d",), ("W",), first.words)
    assert (a.stamps, a.untraceable, a.outcome, b) == ({"a": "1", "b": "2"}, "why", "failed", used(B))


def test_a_test_is_kept_with_its_file_and_what_all_tests_share():
    kept = reuse.kept_for(trace(used(TOP), used((CART, "")), used(SHARED)), [A])
    assert {usage.key for usage in kept.usages} == {A, TOP, SHARED}


@pytest.mark.parametrize(
    ("before", "after", "changed", "in_doubt"),
    [
        (trace(READER), trace(WRITER, READER), {A}, {C}),
        (trace(WRITER, READER), trace(WRITER, READER), {A}, set()),
        (trace(READER), trace(WRITER, READER), set(), set()),
        (trace(READER), trace(used((RATES, "test_new"), writes=["CACHE"]), READER), set(), {C}),
        (trace(used(TOP), READER), trace(used(TOP, writes=["CACHE"]), READER), set(), {C}),
        (trace(used(C, writes=["CACHE"])), trace(used(A, ["CACHE"]), used(C, writes=["CACHE"])), {A}, {C}),
    ],
)
def test_a_reused_result_is_in_doubt_once_a_changed_test_begins_to_share_state(before, after, changed, in_doubt):
    assert reuse.put_in_doubt(before, after, changed, {B, C}) == in_doubt


@pytest.mark.parametrize(("why", "keeps"), [("", True), ("draws random numbers", True), ("uses the network", False)])
def test_a_suite_keeps_to_its_copy_unless_a_test_reaches_outside(why, keeps):
    assert reuse.keeps_to_its_copy(trace(used(A, untraceable=why))) is keeps
