"""What the two answers to one call are taken to mean, and how a reader is told of them."""

import pytest

from code_versions import OPAQUE, PYTHON, call, constructed, instance, listed, raising, record, returning
from depone.behaviour.rules.answers import Attempt, in_words
from depone.core import limits

CUT = {"cut": "steps"}
UNDEFINED = {"kind": "atom", "text": "undefined"}
SENT = [constructed("mail.send", "hi")]
A_HUNDREDTH_OF_THE_STEPS = limits.BEHAVIOUR_STEPS // 100


def attempt(old, new, **standing):
    return Attempt(call(1), old, new, **standing)


def function(text, code):
    return {"kind": "function", "text": text, "code": code}


@pytest.mark.parametrize(
    ("old", "new", "variety"),
    [
        (returning(1), returning(1, steps=9, marks=[4]), ""),
        (returning(1), raising("KeyError"), "raises builtins:KeyError"),
        (raising("KeyError"), returning(1), "accepts"),
        (raising("KeyError"), raising("IndexError"), "exception"),
        (raising("KeyError", "a"), raising("KeyError", "b"), "exception"),
        (raising("KeyError"), raising("KeyError", printed="oh"), ""),
        (returning(1), returning(1, printed="a"), "prints"),
        (returning(1, complained="a"), returning(1), "prints"),
        (returning(1, called=SENT), returning(1), "calls"),
        (returning(1), returning(1, awaited=True), "type"),
        (returning(1, given=[listed()]), returning(1, left=[listed(1)]), "arguments"),
        (returning(1, left=[listed(1)]), returning(1, given=[listed()]), "arguments"),
        (returning(1, left=[listed(1)]), returning(1, left=[listed(2)]), "arguments"),
        (returning(1, given=[instance("Cart")]), returning(1, left=[instance("Cart", _cache=1)]), ""),
        (returning(1), returning(1, aside=[1]), ""),
        (returning(1), {"refused": "writes a file"}, ""),
        ({"unfit": "no such class"}, returning(1), ""),
        (returning(1, steps=A_HUNDREDTH_OF_THE_STEPS - 1), CUT, "hangs"),
        (returning(1, steps=A_HUNDREDTH_OF_THE_STEPS), CUT, ""),
        (returning(1), {"cut": "time"}, ""),
        (returning(1), {"cut": "size"}, ""),
        (raising("KeyError"), CUT, ""),
        (CUT, returning(1), ""),
    ],
)
def test_exceptions_effects_and_hangs_are_told_apart(old, new, variety):
    assert attempt(old, new).variety == variety


@pytest.mark.parametrize(
    ("old", "new", "variety"),
    [
        (1, True, "type"),
        (1, 1.5, "value"),
        ("a", UNDEFINED, "type, to nothing"),
        (None, 0, "type"),
        ("b", "a", "value"),
        ("a", "b", "value"),
        (listed(1), listed(1, kind="tuple"), "type"),
        (listed(1), 1, "type"),
        (1, listed(1), "type"),
        (listed(1), listed(1, 1), "value"),
        (listed(1, 1), listed(1), "value"),
        (listed(1, 2), listed(1, 3), "value"),
        (record(a=1), listed(listed(1, 1, kind="tuple"), kind="map"), "value"),
        (listed(listed(1, 1, kind="tuple"), kind="map"), record(a=1), "value"),
        (record(a=1), record(a=1, b=2), "value"),
        (record(a=1), record(b=1), "value"),
        (record(a=1), record(), "now empty"),
        (instance("Cart", total=1), instance("Cart", total=2), "value"),
        (instance("Cart", total=1), instance("Order", total=1), "type"),
        (instance("Order", total=1), instance("Cart", total=1), "type"),
        (instance("Cart", total=1), record(total=1), "type"),
        (record(total=1), instance("Cart", total=1), "type"),
        (instance("Cart", total=1), None, "type, to nothing"),
        (instance("Cart", total=1), instance("Cart"), "value"),
        (instance("Cart", _total=1), instance("Cart", _total=2), "value"),
        (instance("Cart", tax=instance("Flat")), instance("Cart", tax=instance("Tiered")), "value"),
        (instance("Cart", _tax=instance("Flat", n=1)), instance("Cart", _tax=instance("Flat", n=2)), "value"),
        (instance("Cart", _tax=instance("Flat")), instance("Cart", _tax=None), "value"),
        (instance("Cart", _tax=None), instance("Cart", _tax=instance("Flat")), "value"),
        (instance("Cart", _tax=instance("Flat")), instance("Cart", _tax="flat"), "value"),
        (instance("Cart", _tax="flat"), instance("Cart", _tax=instance("Flat")), "value"),
        (function("<add>", 1), function("<sum>", 1), "value"),
        (function("<sum>", 1), function("<add>", 1), "value"),
        (function("<add>", 1), 1, "type"),
        (1, function("<add>", 1), "type"),
        (UNDEFINED, listed(), "type"),
        (listed(), OPAQUE, "type"),
    ],
)
def test_another_result_is_named_by_how_it_differs(old, new, variety):
    assert attempt(returning(old), returning(new)).variety == variety


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (instance("Cart", total=1, _memo=1), instance("Cart", total=1)),
        (instance("Cart", total=1), instance("Cart", total=1, _memo=1)),
        (listed(instance("Cart", _memo=1)), listed(instance("Cart"))),
        (instance("Cart", _tax=instance("Flat")), instance("Cart", _tax=instance("Tiered"))),
        (instance("Cart", _tax=instance("Tiered")), instance("Cart", _tax=instance("Flat"))),
        (function("<add>", 1), function("<add>", 2)),
    ],
)
def test_a_change_to_how_the_work_is_done_is_no_finding_and_yet_is_not_the_same(old, new):
    tried = attempt(returning(old), returning(new))
    assert (tried.kind, tried.is_same) == (None, False)


@pytest.mark.parametrize(
    ("old", "new", "is_real", "counts"),
    [
        (returning(1), returning(2), False, True),
        (returning(1), returning(1), True, False),
        (raising("KeyError"), returning(2), False, False),
        (raising("KeyError"), returning(2), True, True),
        (returning(1, random=True), returning(2), True, False),
        (returning(1), returning(2, random=True), True, False),
    ],
)
def test_a_difference_counts_only_if_a_real_caller_could_meet_it(old, new, is_real, counts):
    assert attempt(old, new, is_real=is_real).counts is counts


def test_an_invented_input_on_which_both_versions_stumble_is_an_accident():
    stumbling = raising("TypeError"), raising("AttributeError")
    assert attempt(*stumbling).is_accident
    assert not attempt(*stumbling, is_real=True).is_accident
    assert not attempt(raising("TypeError"), raising("ValueError")).is_accident
    assert not attempt(returning(1), raising("TypeError")).is_accident


@pytest.mark.parametrize(
    ("new", "is_transparent"),
    [
        (returning(listed(1), left=[listed()]), True),
        (returning(listed(OPAQUE)), False),
        (returning(1, aside=listed(OPAQUE)), False),
        (returning(1, left=[1, OPAQUE]), False),
        (returning(1, hides=True), False),
    ],
)
def test_a_call_is_transparent_only_if_all_that_it_left_could_be_compared(new, is_transparent):
    assert attempt(new, new).is_transparent is is_transparent


def test_a_call_costs_the_steps_of_its_slower_side_and_the_size_of_its_values():
    least = attempt(returning(""), returning("")).work
    assert attempt(returning("", steps=101), returning("", steps=51)).work == least + 100
    assert attempt(returning(""), returning("x" * 30, steps=101)).work == least + 130
    assert Attempt(call(1000), returning(""), returning("")).work == least + 3
    assert attempt(CUT, returning(1)).work == attempt(returning(1), CUT).work == limits.BEHAVIOUR_STEPS


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (CUT, "hangs", "does not finish"),
        (raising("KeyError", "'a'"), "raises", "raises KeyError: 'a'"),
        (raising("KeyError"), "accepts", "raises KeyError"),
        (returning(1, printed="a", complained="b"), "prints", "prints 'ab'"),
        (returning(1), "prints", "prints nothing"),
        (returning(1, called=SENT * 2), "calls", "calls mail.send('hi'), mail.send('hi')"),
        (returning(1), "calls", "calls no mock"),
        (returning(1), "arguments", "leaves its arguments as they were"),
        (returning(1, left=[listed(1), 2]), "arguments", "leaves its arguments as [1], 2"),
        (returning(1, awaited=True), "type", "1, once awaited"),
        (returning(1), "type", "1"),
        (returning("a", awaited=True), "value", "'a'"),
        (returning("a", awaited=True), "format", "'a'"),
        (returning("a"), "accepts", "'a'"),
    ],
)
def test_an_answer_is_told_by_the_part_that_differs(answer, kind, words):
    assert in_words(answer, kind, PYTHON) == words
