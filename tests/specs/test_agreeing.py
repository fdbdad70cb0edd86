"""Which values a spec's generator admits, and when two implementations agree on one."""

import pytest

from code_versions import PYTHON, call, listed, raising, record, returning
from depone.behaviour.rules.answers import Attempt
from depone.behaviour.rules.values import encoded
from depone.specs.rules import agreement, generators
from depone.specs.rules.domains import domain_of
from depone.specs.rules.expressions import Invalid


@pytest.mark.parametrize(
    ("described", "admitted", "refused"),
    [
        ({"type": "int", "min": 0, "max": 5}, [0, 3, 5], [-1, 6, 1.0, True, None]),
        ({"type": "float", "max": 0}, [0.0, -9.5], [0.1, -1]),
        ({"type": "str", "min": 1, "max": 2, "alphabet": "ab"}, ["a", "ba"], ["", "aaa", "ac", b"a"]),
        ("str", ["", "中"], [None]),
        ({"type": "bytes", "min": 1, "max": 1}, [b"\xff"], [b"", b"ab", "a"]),
        ({"oneOf": [1, [2]]}, [1, [2]], [True, 1.0, 0, 2, []]),
        ("bool | None", [True, None], [0, ""]),
        ("tuple[int, str]", [(1, "a")], [(1,), (1, "a", 2), ("a", 1), [1, "a"]]),
        ({"type": "list", "of": "int", "max": 2}, [[], [1, 1]], [[1, 2, 3], [1, "a"], (1,)]),
        ("dict[str, int]", [{}, {"a": 1, "b": 1}], [{1: 1}, {"a": "b"}, []]),
        ("set[int]", [{1, 2}], [{"a"}, [1]]),
    ],
)
def test_a_domain_admits_only_what_its_generator_could_make(described, admitted, refused):
    domain = domain_of(described)
    assert [value for value in admitted + refused if domain.admits(encoded(value))] == admitted


def pair(key, value):
    return listed(key, value, kind="tuple")


def test_a_set_or_a_dictionary_cannot_hold_a_key_twice():
    assert not domain_of("set[int]").admits(listed(1, 1, kind="set"))
    assert not domain_of("dict[int, int]").admits(listed(pair(1, 2), pair(1, 3), kind="map"))


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        ("bool | None", [False, True, None]),
        ({"oneOf": ["a", "a", [1]]}, ["a", [1]]),
        ({"type": "int", "min": 50}, [50]),
        ({"type": "float", "max": -50}, [-50.0]),
        ({"type": "int", "min": 20, "max": 32}, [20, 32, *range(21, 32)]),
        ({"type": "float", "min": 10, "max": 11}, [10.0, 11.0, 10.5]),
        ({"type": "str", "alphabet": "xy", "max": 6}, ["xyxy", "", "x", "xyxyxy"]),
        ({"type": "str", "alphabet": "x", "min": 5, "max": 10_000}, ["xxxxx"]),
        ({"type": "bytes", "max": 1}, [b"", b"a"]),
        ("list[None]", [[None] * 4, [], [None]]),
        ("set[bool]", [{False, True}, set(), {False}]),
        ("dict[bool, None]", [{False: None, True: None}, {}, {False: None}]),
        ("tuple[bool, None]", [(False, None), (True, None)]),
        ("tuple[()]", [()]),
        ({"type": "set[bool]", "min": 3}, []),
        ({"type": "int", "max": -1}, [-7, -1]),
    ],
)
def test_the_examples_of_a_domain_are_a_usual_value_and_its_edges(described, expected):
    assert [PYTHON.spell(example) for example in domain_of(described).examples()] == list(map(repr, expected))


def test_the_bounds_and_letters_at_any_depth_guide_the_search():
    described = {"type": "list", "min": 0, "of": {"type": "str", "max": 7, "alphabet": "xy"}}
    assert domain_of(described).constants() == [0, 7, "x", "y"]


@pytest.mark.parametrize(
    ("described", "source"),
    [
        ({"oneOf": [1, {"a": None}]}, '_st.sampled_from([1, {"a": None}])'),
        ("set[int]", "_st.sets(_st.integers())"),
        ({"type": "list[int]", "min": 1, "max": 2}, "_st.lists(_st.integers(), min_size=1, max_size=2)"),
        ({"type": "int", "max": 20_000}, "_st.integers(max_value=20000)"),
    ],
)
def test_choices_and_bounds_reach_the_strategy(described, source):
    assert generators.strategy(described) == source


@pytest.mark.parametrize(
    ("described", "said"),
    [
        ({"oneOf": "ab"}, "write a type"),
        ({"oneOf": [1], "type": "int"}, "write a type"),
        ({"min": 1}, "write a type"),
        ({"type": "int | None", "max": 1}, "takes no max"),
        ({"type": "int", "min": True}, "must be a number"),
        ({"type": "float", "min": "1"}, "must be a number"),
        ({"type": "str", "alphabet": 5}, "some text"),
        ({"type": "bytes", "alphabet": "a"}, "only for str"),
        ("dict[int]", "is not a type"),
        ("list", "is not a type"),
    ],
)
def test_options_that_do_not_fit_their_type_are_refused(described, said):
    with pytest.raises(Invalid, match=said):
        generators.strategy(described)


@pytest.mark.parametrize(
    ("described", "is_large"),
    [("str", True), (None, False), ({"type": "int", "min": 0}, True), ({"type": "int", "max": 0}, True)],
)
def test_a_type_that_is_open_at_either_end_has_too_many_values_to_list(described, is_large):
    assert generators.is_large(described) is is_large


def mapping(*keys):
    return listed(*(pair(key, None) for key in keys), kind="map")


@pytest.mark.parametrize(
    ("one", "other", "agree"),
    [
        (returning(1, printed="a", complained="b", aside=[1]), returning(1), True),
        (returning(listed(mapping(1, 2))), returning(listed(mapping(2, 1))), True),
        (returning(listed(1, kind="yielded")), returning(listed(1)), True),
        (returning(1, left=[record(b=1, a=2)]), returning(1, left=[record(a=2, b=1)]), True),
        (returning(1, left=[record(a=2, b=1)]), returning(1, given=[record(b=1, a=2)]), True),
        (returning(1, left=[listed(1, 2)]), returning(1, given=[listed(2, 1)]), False),
        (returning(listed(1, 2)), returning(listed(2, 1)), False),
        (returning(listed(1, kind="tuple")), returning(listed(1)), False),
        (returning(encoded(b"a")), returning(encoded(b"b")), False),
        (returning(1), raising("KeyError"), False),
        (returning(1), {"refused": "writes a file"}, False),
    ],
)
def test_two_implementations_agree_whatever_they_print_and_however_they_order_keys(one, other, agree):
    assert agreement.agree(one, other) is agreement.agree(other, one) is agree


@pytest.mark.parametrize(
    ("reference", "code", "differs"),
    [
        (returning(1), returning(1), False),
        (returning(1), returning(2), True),
        (returning(1), {"cut": "size"}, True),
        (returning(1, steps=100_000), {"cut": "steps"}, False),
        (returning(1), {"refused": "writes a file"}, False),
    ],
)
def test_code_that_is_cut_off_differs_only_if_the_reference_was_quick(reference, code, differs):
    assert agreement.differs(Attempt(call(), reference, code)) is differs


@pytest.mark.parametrize(
    ("answer", "words", "can_be_compared"),
    [
        (returning(record(b=1, a=2)), "returns {'a': 2, 'b': 1}", True),
        (raising("KeyError", "\ud800"), "raises KeyError: \\ud800", True),
        ({"cut": "steps"}, "does not finish", True),
        ({"refused": "writes a file"}, "was stopped, since it writes a file", False),
        ({"unfit": "no such name"}, "was not called: no such name", False),
    ],
)
def test_an_answer_in_words_says_whether_it_is_the_codes_own(answer, words, can_be_compared):
    assert agreement.in_words(answer, PYTHON) == words
    assert agreement.can_be_compared(words) is can_be_compared


def test_a_result_that_is_cut_short_cannot_be_compared_but_an_exception_can():
    result, error = (agreement.in_words(answer, PYTHON) for answer in (returning("x" * 900), raising("Bad", "x" * 900)))
    assert (agreement.can_be_compared(result), agreement.can_be_compared(error)) == (False, True)
    assert len(result) == len(error) < 900
