"""A refactor is ready only if every changed statement was compared. Anything less has to be named as a gap."""

from dataclasses import replace

import pytest

from code_versions import OPAQUE, call, compared, raising, returning, searched, searches_of, summed, versions
from depone.behaviour.rules import plan
from depone.behaviour.rules.search import Seed
from depone.behaviour.rules.summary import Searched

OLD = "def fee(n):\n    return n + n\n"
NEW = "def fee(n):\n    m = n\n    return m + n\n"
NEVER = "    if n is None:\n        return 0\n"
REFUSED = {"refused": "tries to write a file"}


def search_with(old, new, file, argument=None, is_real=False):
    return searched(plan.targets([file])[0], [Seed(call(argument), is_real)], lambda _: old, lambda _: new, budget=3)


def gaps_with(old, new, **seed):
    """Return the gaps of a one-line change, of whose only call both answers are given."""
    file = versions(OLD, OLD.replace("+", "*"))
    return summed(file, [search_with(old, new, file, **seed)]).gaps


def test_a_refactor_that_ran_in_full_has_no_gap_and_counts_its_old_and_new_lines():
    behaviour = compared(OLD, NEW, ["fee(True)"])
    assert behaviour.model_dump() == {"functions": 1, "inputs": 2, "lines": 3, "changes": (), "gaps": ()}


def test_a_statement_that_never_ran_is_named_in_its_own_version():
    guarded = OLD.replace("\n", "\n" + NEVER, 1)
    said = "In fee, no input that could be compared ran all of"
    assert compared(OLD, guarded, ["fee(1)"]).gaps == (f"{said} shop.py, line 3.",)
    assert compared(guarded, OLD, ["fee(1)"]).gaps == (f"{said} the old shop.py, line 3.",)


def test_each_branch_of_a_changed_expression_has_to_run():
    (gap,) = compared(OLD, "def fee(n):\n    return 0 if n is None else n + n\n", ["fee(1)"]).gaps
    assert gap.endswith("ran all of shop.py, line 2.")


@pytest.mark.parametrize(("statement", "gaps"), [("raise KeyError(?)", 0), ("return {}[?]", 1)])
def test_a_statement_that_ends_in_an_exception_has_run_only_if_that_is_its_job(statement, gaps):
    text = f"def fee(n):\n    {statement}\n"
    assert len(compared(text.replace("?", "1"), text.replace("?", "+1"), ["fee(True)"]).gaps) == gaps


def test_a_statement_does_not_count_for_a_result_that_could_not_be_compared():
    assert gaps_with(returning(1), returning(1)) == ()
    (gap,) = gaps_with(returning(OPAQUE), returning(OPAQUE))
    assert gap.startswith("In fee, no input that could be compared")


def test_a_new_function_and_one_that_no_test_calls_are_not_compared():
    behaviour = compared(OLD, NEW + "def tax(n):\n    return n\n")
    assert (behaviour.functions, behaviour.inputs) == (0, 0)
    assert behaviour.gaps == (
        "fee was not compared: no test calls it.",
        "tax is new, so there is nothing to compare it with.",
    )


def test_a_new_helper_is_compared_through_its_caller():
    new = "def _twice(n):\n    return n + n\ndef fee(n):\n    return _twice(n)\n"
    assert compared(OLD, new, ["fee(True)"]).gaps == ()
    assert compared(OLD, new).gaps[0] == "_twice was not compared: no test calls it."


def test_a_removed_function_is_a_gap_and_a_blind_spot():
    assert compared(OLD, "").gaps == (
        "fee was not compared: no function that both versions have was seen to lead to it.",
        "fee was removed, and others may call it.",
    )


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (REFUSED, "it tries to write a file"),
        ({"cut": "size"}, "its calls take too long, or too much memory"),
        ({"unfit": "its class is gone"}, "its class is gone"),
    ],
)
def test_the_reason_why_no_call_was_answered_is_given(answer, why):
    assert gaps_with(answer, answer) == (f"fee was not compared: {why}.",)
    assert gaps_with(returning(1), answer)[0] == f"fee was not compared: {why}."


def test_the_calls_of_an_entry_point_never_make_a_refactor_ready():
    file = versions(OLD, NEW)
    (search,) = searches_of(file, ["fee(True)"])
    behaviour = summed(file, [replace(search, target=replace(search.target, is_entry=True))])
    assert (behaviour.inputs, behaviour.gaps[0][:21]) == (2, "fee was not compared:")


CALLERS = "def fee(n):\n    return _rate(n)\ndef tax(n):\n    return _rate(n) if n is None else 0\n"


@pytest.mark.parametrize(
    ("tests", "gaps"),
    [
        (["fee(True)", "tax(True)"], ("_rate was not compared as it is used by tax.",)),
        (["fee(True)"], ("_rate was not compared as it is used by tax.",)),
        (["fee(True)", "tax(None)"], ()),
        (["fee(True)", "tax(True)", "_rate(True)"], ()),
    ],
)
def test_a_private_function_has_to_be_entered_by_each_caller_or_be_compared_by_itself(tests, gaps):
    old, new = (f"{CALLERS}def _rate(n):\n    return {result}\n" for result in ("not n", "(not n)is True"))
    assert compared(old, new, tests).gaps == gaps


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        (returning(1), REFUSED, "gets an answer from only one version"),
        (REFUSED, {"unfit": "its class is gone"}, "gets an answer from only one version"),
        (returning(1, random=True), returning(2), "differs, but depends on chance"),
        (returning(1), returning(2, random=True), "differs, but depends on chance"),
        (raising("KeyError"), returning(2), "differs, but the old code does not accept it"),
        (raising("TypeError"), raising("KeyError"), "differs, but the old code does not accept it"),
        (
            returning(1),
            returning(1, aside=[1]),
            "differs in private state, in what it shares with its arguments, or in its calls of them",
        ),
    ],
)
def test_a_difference_that_is_no_finding_still_forbids_saying_that_nothing_differs(old, new, doubt):
    assert gaps_with(old, new)[-1] == f"fee(None) {doubt}."


@pytest.mark.parametrize(
    ("old", "new", "is_doubted"),
    [
        ("return n + 1", "return 1 + n", False),
        ("raise TypeError", "return 1 + n", True),
        ("return n + 1", "raise TypeError", True),
    ],
)
def test_the_words_of_a_type_error_matter_only_if_the_code_raises_it_on_purpose(old, new, is_doubted):
    file = versions(*(f"def fee(n):\n    {statement}\n" for statement in (old, new)))
    gaps = summed(file, [search_with(raising("TypeError", "a"), raising("TypeError", "b"), file)]).gaps
    assert ("fee(None) differs, but the old code does not accept it." in gaps) is is_doubted


@pytest.mark.parametrize(
    ("argument", "old", "can_be_varied"),
    [(None, returning(1), True), (OPAQUE, returning(1), False), (None, raising("KeyError"), False)],
)
def test_a_function_takes_plain_values_if_the_old_code_returned_for_some(argument, old, can_be_varied):
    search = search_with(old, returning(1), versions(OLD, NEW), argument)
    assert search.takes_plain_values is can_be_varied
    assert not Searched(search.target).takes_plain_values


def test_each_function_that_was_not_compared_is_named_even_after_one_that_was():
    tax = "def tax(n):\n    return n\n"
    assert compared(OLD + tax, NEW + tax.replace("return n", "return +n"), ["fee(True)"]).gaps == (
        "tax was not compared: no test calls it.",
    )


def test_a_statement_counts_and_a_doubt_is_seen_whatever_earlier_inputs_did():
    file = versions(OLD, OLD.replace("+", "*"))
    old = {None: REFUSED, True: returning(1, marks=[]), False: returning(1, random=True)}
    new = {**old, False: returning(2)}
    seeds = [Seed(call(argument)) for argument in old]
    sides = (lambda one, side=side: side[one["items"][0]] for side in (old, new))
    search = searched(plan.targets([file])[0], seeds, *sides, budget=3)
    assert summed(file, [search]).gaps == ("fee(False) differs, but depends on chance.",)
