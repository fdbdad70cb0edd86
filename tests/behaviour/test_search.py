"""The search for inputs on which two versions differ: what it follows, when it stops, and how it shrinks."""

from itertools import count

import pytest

from code_versions import call, raising, returning
from depone.behaviour.rules import values
from depone.behaviour.rules.answers import Attempt
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.search import Search, Seed
from depone.core import limits

# A search looks at its limits only between batches of calls.
BATCH = 40
MANY_SEEDS = [f"text {number}" for number in range(100)]


def same(_):
    return returning(0)


def search_of(old=same, new=same, budget=200, constants=(), is_late=False, ask=None):
    """Return a search of a function of one argument. `old` and `new` give the answer to an argument."""

    def ask_both(calls):
        return [(old(one["items"][0]), new(one["items"][0])) for one in calls]

    return Search(ask or ask_both, Inputs((), [], constants, []), budget, lambda: is_late)


def tried(search, *arguments, is_real=False):
    search.run([Seed(call(argument), is_real) for argument in arguments])
    return [attempt.call["items"][0] for attempt in search.attempts]


def test_the_search_repeats_exactly_spends_its_budget_and_tries_no_input_twice():
    first, second = (tried(search_of(), "a-b", "a-b") for _ in range(2))
    assert first == second
    assert 200 <= len(set(first)) == len(first) < 200 + BATCH


def test_a_seed_keeps_its_standing_and_its_neighbours_have_none():
    search = search_of()
    search.run([Seed(call(True), is_real=True, is_purpose=True)])
    standings = [(attempt.call, attempt.is_real, attempt.is_purpose) for attempt in search.attempts]
    assert standings == [(call(True), True, True), (call(False), False, False)]


def test_many_seeds_leave_most_of_the_budget_to_new_inputs():
    arguments = tried(search_of(budget=120), *MANY_SEEDS)
    assert [argument for argument in arguments if argument in MANY_SEEDS[10:]] == MANY_SEEDS[10:40]


def test_the_constants_of_the_change_are_tried_even_on_a_small_budget():
    assert "Q" in tried(search_of(budget=20, constants=["Q"]), "a-b/c d")


def test_an_input_that_takes_a_new_path_is_changed_further():
    def by_length(number):
        return returning(0, marks=[len(str(abs(number)))])

    assert 10**9 in tried(search_of(new=by_length, budget=400), 3)
    assert 10**9 not in tried(search_of(budget=39), 3)


def test_a_second_seed_is_followed_on_the_same_path_and_a_third_only_if_a_test_gave_it_another_kind():
    assert False in tried(search_of(), None, True)
    assert tried(search_of(), None, values.encoded(()), True) == [None, values.encoded(()), True]
    assert False in tried(search_of(), None, values.encoded(()), True, is_real=True)


@pytest.mark.parametrize("answer", [raising("TypeError"), {"unfit": "no such class"}])
def test_an_input_that_the_function_was_not_written_for_is_not_followed(answer):
    assert tried(search_of(lambda _: answer, lambda _: answer), 3) == [3]


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize(
    ("answer", "most"),
    [
        ({"cut": "time"}, 1 + BATCH),
        ({"cut": "steps"}, 1 + BATCH),
        (returning(0, steps=10 * limits.BEHAVIOUR_MEAN_WORK), 1 + BATCH),
        ({"refused": "writes a file"}, 1 + 2 * BATCH),
    ],
)
def test_the_search_ends_early_if_the_calls_are_costly_or_keep_being_stopped(side, answer, most):
    search = search_of(**{side: lambda text: returning(0) if text == "a-b" else answer})
    assert 1 < len(tried(search, "a-b")) <= most


@pytest.mark.parametrize("answer", [{"refused": "writes a file"}, {"cut": "steps"}])
def test_one_stopped_call_does_not_end_the_search(answer):
    assert len(tried(search_of(new=lambda text: answer if text == "" else returning(0)), "a-b", "")) >= 200


@pytest.mark.parametrize(("ends", "goes_on"), [(1, True), (2, False)])
def test_the_search_outlives_one_end_of_a_process_but_not_two(ends, goes_on):
    batches = count()

    def ask(calls):
        if 1 <= next(batches) <= ends:
            return []
        return [(returning(0), returning(0))] * len(calls)

    assert (len(tried(search_of(ask=ask), "a-b")) > 1) is goes_on


def test_a_late_search_tries_its_first_seeds_and_nothing_more():
    assert tried(search_of(is_late=True), *MANY_SEEDS) == MANY_SEEDS[:20]


def differs(attempt):
    return attempt.kind is not None


@pytest.mark.parametrize(
    ("start", "is_wrong", "smallest"),
    [(4000, lambda n: n >= 50, 50), ("some long - text" * 3, lambda text: "-" in text, "-"), (1, bool, 1)],
)
def test_an_example_is_shrunk_to_the_simplest_input_that_still_differs(start, is_wrong, smallest):
    search = search_of(new=lambda argument: returning(int(is_wrong(argument))))
    shrunk = search.shrunk(Attempt(call(start), returning(0), returning(1), is_purpose=True), differs)
    assert (shrunk.call, shrunk.is_purpose) == (call(smallest), True)


def test_shrinking_ends_after_about_three_hundred_calls():
    asked = []

    def from_half_a_million(number):
        asked.append(number)
        return returning(int(number > 500_000))

    search_of(new=from_half_a_million).shrunk(Attempt(call(999_999), returning(0), returning(1)), differs)
    assert 300 <= len(asked) <= 320


@pytest.mark.parametrize(("new", "is_late"), [({"cut": "steps"}, False), (returning(1), True)])
def test_a_hang_is_not_shrunk_and_nothing_is_once_it_is_late(new, is_late):
    example = Attempt(call(4000), returning(0), new)
    assert search_of(new=lambda _: new, is_late=is_late).shrunk(example, differs) is example


@pytest.mark.parametrize(
    ("again", "repeats"),
    [([(0, 1), (0, 1)], True), ([(0, 1), (0, 2)], False), ([(3, 1), (0, 1)], False), ([], False)],
)
def test_an_example_has_to_give_the_same_answers_twice_more(again, repeats):
    search = search_of(ask=lambda calls: [(returning(old), returning(new)) for old, new in again[: len(calls)]])
    assert search.repeats(Attempt(call(1), returning(0), returning(1))) is repeats


def test_shrinking_keeps_its_example_if_no_more_answers_can_be_had():
    example = Attempt(call(4000), returning(0), returning(1))
    assert search_of(ask=lambda _: []).shrunk(example, differs) is example
