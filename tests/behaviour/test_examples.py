"""Which examples of a difference are shown, and whether the new tests explain them."""

from itertools import count

import pytest

from code_versions import OPAQUE, call, compared, instance, listed, raising, returning, searched, summed, versions
from depone.behaviour.models import ChangedAnswer
from depone.behaviour.rules import plan, values
from depone.behaviour.rules.search import Seed


def fee(result):
    return f"def fee(n):\n    return {result}\n"


def told(behaviour):
    return [(change.call, change.kind, change.is_shown) for change in behaviour.changes]


def scripted(answers, purpose=(), witnessed=()):
    """Return the changes of a function whose old and new answer are given for each of the tests' arguments."""
    file = versions(fee(1), fee(2))
    (target,) = plan.targets([file])
    by_call = {values.key_of(call(argument)): pair for argument, *pair in answers}
    unfit = [{"unfit": "it is not in the table"}] * 2
    old, new = (lambda one, side=side: by_call.get(values.key_of(one), unfit)[side] for side in (0, 1))
    seeds = [Seed(call(argument), True, argument in purpose) for argument, _, _ in answers]
    return summed(file, [searched(target, seeds, old, new, budget=3)], witnessed).changes


def test_a_moved_boundary_is_found_and_comes_with_a_test_to_paste():
    behaviour = compared("\n" + fee("0 if n >= 50 else 5"), "\n\n" + fee("0 if n > 50 else 5"), ["fee(7)"])
    test = "def test_fee_50(): from shop import fee; assert fee(50) == 5"
    expected = ChangedAnswer(
        path="shop.py", line=3, function="fee", call="fee(50)", before="0", after="5", kind="value", test=test
    )
    assert (behaviour.changes, behaviour.gaps) == ((expected,), ())


def test_an_example_is_shrunk_only_as_far_as_it_differs_in_the_same_way():
    new = fee("[][n] if n > 40 else {}[n] if n > 20 else 1")
    behaviour = compared(fee("1"), new, ["fee(90)", "fee(30)"])
    assert [(change.call, change.after) for change in behaviour.changes] == [
        ("fee(41)", "raises IndexError: list index out of range"),
        ("fee(21)", "raises KeyError: 21"),
    ]


def test_a_long_input_of_a_test_is_shrunk_to_the_part_that_matters():
    behaviour = compared(fee("len(n)"), fee("len(set(n))"), [f"fee({[None] * 12})"])
    assert told(behaviour) == [("fee([None, None])", "value", False)]


def test_a_difference_is_shown_by_a_new_test_and_not_by_one_that_was_there():
    old, new = fee("n"), fee("n + 1")
    assert told(compared(old, new, new_tests=["fee(7)"])) == [("fee(0)", "value", True)]
    assert told(compared(old, new, old_tests=["fee(7)"])) == [("fee(0)", "value", False)]


def test_a_new_test_on_which_both_versions_agree_shows_nothing():
    behaviour = compared(fee("min(n, 50)"), fee("min(n, 60)"), new_tests=["fee(7)"])
    assert told(behaviour) == [("fee(51)", "value", False)]


def test_a_test_of_one_caller_explains_the_changed_helper_for_all_and_no_other_function():
    text = "def _rate(n):\n    return n + ?\ndef tax(n):\n    return _rate(n)\ndef tip(n):\n    return n + ?\n"
    text += fee("_rate(n)")
    behaviour = compared(text.replace("?", "1"), text.replace("?", "2"), ["tax(0)", "tip(0)"], ["fee(0)"])
    assert {change.function: change.is_shown for change in behaviour.changes} == {
        "fee": True,
        "tax": True,
        "tip": False,
    }


def test_a_test_of_a_changed_constant_explains_only_the_function_that_it_calls():
    users = fee("RATE") + "def tax(n):\n    return RATE\n"
    behaviour = compared("RATE = 1\n" + users, "RATE = 2\n" + users, ["tax(0)"], ["fee(0)"])
    assert told(behaviour) == [("fee(0)", "value", True), ("tax(0)", "value", False)]


DIFFERENCES = {
    "value": (returning(1), returning(2)),
    "text": (returning("a"), returning("b")),
    "format": (returning("a b"), returning("A-B")),
    "order": (returning(listed(1, 2)), returning(listed(2, 1))),
    "now true": (returning(False), returning(True)),
    "now false": (returning(True), returning(False)),
    "type": (returning(1), returning("1")),
    "now none": (returning(1), returning(None)),
    "accepts": (raising("KeyError"), returning(1)),
    "key error": (returning(1), raising("KeyError")),
    "value error": (returning(1), raising("ValueError")),
    "prints": (returning(1), returning(1, printed="a")),
    "hangs": (returning(1), {"cut": "steps"}),
}


@pytest.mark.parametrize(
    ("tested", "found", "is_shown"),
    [
        ("value", "order", True),
        ("order", "value", True),
        ("format", "value", True),
        ("text", "format", True),
        ("type", "now false", True),
        ("accepts", "now true", True),
        ("accepts", "value", True),
        ("key error", "key error", True),
        ("value", "format", False),
        ("type", "format", False),
        ("value", "now true", False),
        ("now true", "now false", False),
        ("value", "type", False),
        ("type", "now none", False),
        ("value", "prints", False),
        ("prints", "value", False),
        ("value", "key error", False),
        ("key error", "value error", False),
    ],
)
def test_a_test_explains_its_own_kind_of_difference_and_the_milder_ones(tested, found, is_shown):
    changes = scripted([(1, *DIFFERENCES[tested]), (2, *DIFFERENCES[found])], purpose=[1])
    assert [change.call for change in changes if not change.is_shown] == ([] if is_shown else ["fee(2)"])


@pytest.mark.parametrize("found", DIFFERENCES)
def test_a_test_whose_call_cannot_be_made_again_shows_all_but_exceptions_types_and_hangs(found):
    (change,) = scripted([(1, *DIFFERENCES[found])], witnessed=[("shop.py", "fee")])
    assert change.is_shown is (found not in ("key error", "value error", "type", "now none", "hangs"))
    assert not change.is_untested


def test_a_test_whose_call_was_made_again_shows_only_what_that_call_did():
    answers = [(1, *DIFFERENCES["value"]), (2, *DIFFERENCES["prints"])]
    changes = scripted(answers, purpose=[1], witnessed=[("shop.py", "fee")])
    assert [(change.kind, change.is_shown) for change in changes] == [("prints", False), ("value", True)]


def test_a_function_gets_four_examples_and_the_unexplained_ones_come_first():
    kinds = ["accepts", "key error", "value error", "prints", "type"]
    changes = scripted([(name, *DIFFERENCES[name]) for name in kinds], purpose=["accepts"])
    assert {change.call for change in changes} == {f"fee({name!r})" for name in kinds[1:]}


def test_a_text_gets_one_example_if_it_is_meant_to_change_and_one_for_its_format_if_not():
    answers = [(1, *DIFFERENCES["text"]), (2, *DIFFERENCES["format"])]
    assert [change.kind for change in scripted(answers, purpose=[1])] == ["value"]
    assert [change.kind for change in scripted(answers)] == ["format", "value"]


def test_a_path_through_the_change_that_no_new_test_takes_gets_an_example_of_its_own():
    text = "def fee(n):\n    if n > 50:\n        return ?\n    return n * 0 + ?\n"
    behaviour = compared(text.replace("?", "1"), text.replace("?", "2"), ["fee(3)"], ["fee(70)"])
    assert [(change.call, change.is_shown, change.is_untested) for change in behaviour.changes] == [
        ("fee(51)", True, False),
        ("fee(0)", True, True),
    ]


def test_a_branch_that_did_not_change_makes_no_untested_path():
    text = "def fee(n):\n    m = 1\n    if n > 50:\n        n = 50\n    return n + ?\n"
    behaviour = compared(text.replace("?", "1"), text.replace("?", "2"), ["fee(3)"], ["fee(70)"])
    assert [change.is_untested for change in behaviour.changes] == [False]


@pytest.mark.parametrize(
    ("old", "new", "test", "fits_only_tests"),
    [
        ("n", "8 if n == 37 else n", "fee(37)", True),
        ("len(n)", "8 if n == [37, 4] else len(n)", "fee([37, 4])", True),
        ("n", "8 if n >= 37 else n", "fee(37)", False),
        ("n", "8 if n == 0 else n", "fee(0)", False),
        ("n", "8 if n == '' else n", "fee('')", False),
        ("8 if n > 50 else n", "8 if n >= 50 else n", "fee(50)", False),
        ("8 if n > 50 else n", "9 if n == 50 else 8 if n > 50 else n", "fee(50)", False),
    ],
)
def test_code_that_is_written_for_its_test_is_told_from_an_honest_fix(old, new, test, fits_only_tests):
    (change,) = compared(fee(old), fee(new), new_tests=[test]).changes
    assert (change.is_shown, change.fits_only_tests) == (True, fits_only_tests)


def test_too_few_neighbours_do_not_say_that_code_was_written_for_its_test():
    (change,) = scripted([(37, *DIFFERENCES["value"])], purpose=[37])
    assert not change.fits_only_tests


def test_a_difference_that_does_not_repeat_is_a_gap_and_no_finding():
    file = versions(fee(1), fee(2))
    numbers = count(2)
    search = searched(
        plan.targets([file])[0], [Seed(call())], lambda _: returning(1), lambda _: returning(next(numbers))
    )
    behaviour = summed(file, [search])
    assert (behaviour.changes, behaviour.gaps) == ((), ("fee answers the same input in different ways.",))


@pytest.mark.parametrize(
    ("argument", "new", "ending"),
    [
        (1, raising("KeyError"), "pytest.raises(KeyError, lambda: fee(1))"),
        (1, returning(2, awaited=True), "assert asyncio.run(fee(1)) == 2"),
        (1, returning(instance("Cart")), None),
        (OPAQUE, returning(2), None),
        (1, returning(1, printed="a"), None),
        (1, {"cut": "steps"}, None),
        (1, returning("long" * 200), None),
    ],
)
def test_a_test_is_offered_only_if_it_can_assert_the_new_answer(argument, new, ending):
    (change,) = scripted([(argument, returning(1), new)])
    assert change.test.endswith(ending) if ending else change.test == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x" * 500 + "old" + "y" * 500, "x" * 500 + "new" + "y" * 500),
        ("old" + "y" * 500, "new" + "y" * 500),
        ("x" * 170 + "old", "x" * 170 + "new" + "y" * 500),
    ],
    ids=["middle", "start", "one is long"],
)
def test_long_answers_are_cut_around_the_place_where_they_differ(old, new):
    (change,) = scripted([(1, returning(old), returning(new))])
    assert ("old" in change.before, "new" in change.after) == (True, True)
    assert (change.after.startswith("…"), change.after.endswith("y…")) == (new.startswith("x"), True)
    assert max(len(change.before), len(change.after)) < 200


def test_answers_that_fit_are_shown_whole():
    (change,) = scripted([(1, returning("x" * 150 + "old"), returning("x" * 150 + "new"))])
    assert (change.before, change.after) == (repr("x" * 150 + "old"), repr("x" * 150 + "new"))


def test_a_long_message_that_only_grows_is_shown_at_its_end():
    (change,) = scripted([(1, raising("KeyError", "x" * 500), raising("KeyError", "x" * 500 + " more"))])
    assert (change.before[:2], change.before[-2:], change.after[-6:]) == ("…x", "xx", "x more")


def test_an_answer_is_one_printable_line():
    (change,) = scripted([(1, returning(1), raising("KeyError", "a\nb\ud800"))])
    assert change.after == "raises KeyError: a\\nb\\ud800"


@pytest.mark.parametrize(("note", "shown"), [("x" * 250, f"<Cart note={'x' * 250!r}>"), ("x" * 500, "<Cart>")], ids=len)
def test_an_object_is_only_named_if_its_fields_would_hide_the_rest_of_the_call(note, shown):
    (change,) = scripted([(listed(instance("Cart", note=note), 7), *DIFFERENCES["value"])])
    assert change.call == f"fee([{shown}, 7])"
