"""Which new inputs are derived from the known ones. Each must be one that a real caller could pass."""

import random

import pytest

from code_versions import PYTHON, call, constructed, instance, listed, record
from depone.behaviour.rules import values
from depone.behaviour.rules.inputs import Inputs
from depone.languages.routines import Parameter

MODE = Parameter("mode", ("fast", "safe"), is_closed=True)


def neighbours(given, parameters=(), seen=(), changed=(), others=()):
    inputs = Inputs(parameters, [given, *seen], changed, others)
    return [inputs.edited(given, place, part) for _, place, part in inputs.edits_of(given)]


def instead_of(value, seen=(), **known):
    """Return the values that are tried in place of a call's only argument, as code."""
    calls = neighbours(call(value), seen=[call(other) for other in seen], **known)
    return {PYTHON.spell(other["items"][0]) for other in calls}


def spelt(*plain_values):
    return set(map(repr, plain_values))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, [False]),
        (40, [41, 39, -40, 400, 0, 1, -1]),
        (40.25, [41.25, 39.25, -40.25, 402.5, 40.75, 0.0, -1.0, 0.5, -0.5]),
        ("wXyz", ["", "Xyz", "wXy", "wX", "yz", "WXYZ", "wxyz", "wXyzwXyz", "wXyyz", " wXyz", "wX yz", "wXyz\n"]),
        ("wxyz", ["%s", "wxyz{", "wxyz中"]),
        ("x=yzzy", ["xyzzy", "x==yzzy", "x=", "=yzzy"]),
        (b"xy", [b"", b"y", b"xy\xe9"]),
        ([5, 6, 8], [[], [5], [6, 8], [5, 6], [8, 6, 5], [5, 6, 8, 5, 6, 8], [5, 6, 8, 5], [5, 6, 8, 8], [5, 0, 8]]),
    ],
)
def test_a_value_gives_its_edge_cases_and_small_edits(value, expected):
    assert spelt(*expected) - instead_of(values.encoded(value)) == set()


@pytest.mark.parametrize(
    ("value", "constant", "expected"),
    [
        (3, 50, [49, 50, 51, -50, 100, 101]),
        (3, 60, [120, 121]),
        (3.0, 50, [49.0, 50.0, 51.0, 49.99, 50.01, 50.5]),
        (3.0, 4.75, [4.75]),
        ("wxyz", "Q", ["Q", "Qwxyz", "wxyzQ", "wxQyz", "QQ"]),
        ("xy", 6, ["6", "xyxyx", "xyxyxy", "xyxyxyx"]),
        ("x", 6, ["xxxxx", "xxxxxx", "xxxxxxx"]),
        ("", 3, ["aa", "aaa", "aaaa"]),
        (b"xy", "GET", [b"GET", b"GETxy"]),
        ([4], 6, [[4] * 5, [4] * 6, [4] * 7]),
    ],
)
def test_a_constant_of_the_code_gives_the_values_and_lengths_at_it_and_beside_it(value, constant, expected):
    assert spelt(*expected) - instead_of(values.encoded(value), changed=[constant]) == set()


@pytest.mark.parametrize(
    ("value", "constant"),
    [(3, "x"), (True, 5), (None, 5), (listed(), 5), (listed(None), -5), (listed(None), 10**6), ("x", "long" * 100)],
)
def test_a_constant_that_does_not_fit_a_value_adds_nothing(value, constant):
    assert instead_of(value, changed=[constant]) == instead_of(value)


def test_a_whole_number_becomes_a_fraction_only_where_one_was_seen():
    assert not any("." in text for text in instead_of(3, changed=[2.75]))
    assert spelt(0.25, 2.75, 3.5) <= instead_of(3, seen=[0.25], changed=[2.75])


def test_a_rare_kind_of_value_is_remembered_however_many_others_came_first():
    assert spelt(None, "auto", 501) <= instead_of(500, seen=[*range(501, 600), None, "auto"])


def test_an_example_of_the_annotation_is_remembered_however_many_values_were_seen():
    assert "777" in instead_of(500, seen=range(501, 600), parameters=[Parameter("n", (777,))])


def test_an_objects_fields_are_never_invented_but_its_constructors_arguments_are():
    assert instead_of(instance("Cart", total=5), changed=[9]) == {"<Cart total=5>"}
    assert "Cart(9)" in instead_of(constructed("Cart", 5), changed=[9])


def test_a_literal_keeps_to_its_values():
    given = call("fast", 1)
    inputs = Inputs([MODE, Parameter("level", (1, 2), is_closed=True)], [given], ["slow", 5], [])
    chance = random.Random(0)
    derived = [inputs.edited(given, place, part) for _, place, part in inputs.edits_of(given)]
    derived += [inputs.far(given, chance) for _ in range(30)]
    assert {tuple(other["items"]) for other in derived} == {("fast", 1), ("fast", 2), ("safe", 1), ("safe", 2)}
    assert list(inputs.smaller(given)) == []


def test_the_constants_of_the_change_rank_before_edge_cases_and_those_before_other_constants():
    ranks = {part: rank for rank, _, part in Inputs((), [], [50], [50, 70]).edits_of(call(3))}
    assert ranks[50] < ranks[0] < ranks[70]


def test_the_first_input_comes_from_annotations_only_if_each_required_parameter_has_one():
    size, unknown = Parameter("size", (3, 0)), Parameter("unknown")
    keyword, optional = Parameter("up", (True,), is_keyword=True), Parameter("more", is_optional=True)
    assert Inputs([size, optional, keyword], [], [], []).from_annotations() == [call(3, up=True)]
    assert Inputs([size, unknown], [], [], []).from_annotations() == []


def optional(name, *examples, is_keyword=False):
    return Parameter(name, examples, is_optional=True, is_keyword=is_keyword)


@pytest.mark.parametrize(
    ("given", "parameters", "seen", "expected"),
    [
        (call(1, 2, up=3), [Parameter("a"), Parameter("b"), Parameter("up", is_keyword=True)], [], []),
        (call(1, 2, 3), [Parameter("a")], [], []),
        (call(1, 2), [optional("a"), optional("b")], [], [call(1)]),
        (call(1, 2, 3), [], [call(1, 2)], [call(1, 2)]),
        (call(1, 2, 3), [], [call(1)], [call(1, 2)]),
        (call(1, up=3), [Parameter("a"), optional("up", is_keyword=True)], [], [call(1)]),
        (call(1, up=3, down=4), [], [call(1, down=4)], [call(1, down=4)]),
        (call(1), [Parameter("a"), optional("b", 7)], [], [call(1, 7)]),
        (call(1), [Parameter("a"), optional("up", 7, is_keyword=True)], [], [call(1, up=7)]),
        (call(1), [], [call(1, 2), call(1, up=3)], [call(1, 2), call(1, up=3)]),
    ],
)
def test_an_argument_is_added_or_left_out_only_where_that_is_known_to_work(given, parameters, seen, expected):
    reshaped = [other for other in neighbours(given, parameters, seen) if other["names"] != given["names"]]
    assert sorted(reshaped, key=values.key_of) == sorted(expected, key=values.key_of)


@pytest.mark.parametrize(
    ("value", "seen", "expected"),
    [
        (record(a=None, b=None), [record(a=None), None], {"{'a': None, 'b': None}", "{'a': None}", "None"}),
        (record(a=None), [record(b=None)], {"{'a': None}", "{'b': None}", "{}", "{'a': None, 'b': None}"}),
        (record(a=None), [listed(None, kind="tuple")], {"{'a': None}", "(None,)"}),
        (
            constructed("Tax", None),
            [constructed("Tax", None, None, up=None)],
            {"Tax(None)", "Tax(None, None, up=None)", "Tax(None, None)", "Tax(None, up=None)"},
        ),
        (constructed("Tax", None, a=None), [], {"Tax(None, a=None)"}),
    ],
)
def test_a_record_or_a_constructor_gains_and_loses_only_what_others_in_its_place_did(value, seen, expected):
    given = call(value)
    calls = neighbours(given, [optional("a")], [call(other) for other in seen])
    assert {PYTHON.spell(other["items"][0]) for other in calls if other["items"]} == expected


def test_an_empty_list_gains_an_item_that_another_call_had():
    assert "['b']" in instead_of(listed(), seen=[listed("a", "b")])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (-84, [0, 1, 84, -8, -42, -85]),
        (7.5, [0.0, 1.0, 7.0, 3.0, 6.5]),
        ("wxyz", ["", "yz", "wx", "xyz", "wyz", "wxz", "wxy"]),
        ([None, True], [[], [True], [None]]),
        (True, []),
        (10**400, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_value_shrinks_towards_nothing(value, expected):
    smaller = Inputs((), [], [], []).smaller(call(values.encoded(value)))
    assert {PYTHON.spell(other["items"][0]) for other in smaller} - spelt(value) == spelt(*expected)


def test_shrinking_passes_over_a_literal_and_drops_an_optional_argument():
    smaller = Inputs([MODE, optional("n")], [], [], []).smaller(call("fast", "x"))
    assert list(smaller) == [call("fast"), call("fast", "")]


def test_a_call_that_is_not_admitted_is_never_proposed():
    inputs = Inputs((), [], [], [], admits=lambda other: other["items"][0] > 5)
    assert [inputs.edited(call(8), (0,), number) for number in (5, 6)] == [call(8), call(6)]
    assert {other["items"][0] for other in inputs.smaller(call(8))} == {7, 8}


def test_chance_changes_several_parts_and_finds_numbers_that_no_edit_gives():
    given = call(3, 3.5, None)
    inputs = Inputs((), [given], [], [])
    chance = random.Random(0)
    derived = [inputs.far(given, chance)["items"] for _ in range(100)]
    assert {tuple(map(type, items)) for items in derived} == {(int, float, type(None))}
    assert any(whole != 3 and fraction != 3.5 for whole, fraction, _ in derived)
    assert any(200 < whole < 290 or 310 < whole < 900 for whole, _, _ in derived)
    assert any(50 < fraction < 900 and fraction % 0.5 for _, fraction, _ in derived)
