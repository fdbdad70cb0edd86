"""The inputs on which implementations of a spec are compared are those that its generators describe."""

import ast
import random

import pytest

from depone.behaviour.rules import values
from depone.behaviour.rules.inputs import Inputs
from depone.languages.calling import dialect_of
from depone.languages.routines import Parameter
from depone.specs.rules import agreement
from depone.specs.rules.domains import domain_of


@pytest.mark.parametrize(
    ("described", "holds"),
    [
        ({"type": "int", "min": 100, "max": 900}, lambda n: type(n) is int and 100 <= n <= 900),
        ({"type": "float", "min": 0, "max": 1}, lambda x: type(x) is float and 0 <= x <= 1),
        ({"type": "str", "min": 2, "max": 6, "alphabet": "甲乙"}, lambda s: 2 <= len(s) <= 6 and not s.strip("甲乙")),
        ({"type": "bytes", "max": 5}, lambda data: type(data) is bytes and len(data) <= 5),
        ({"type": "list", "min": 1, "of": {"oneOf": [1, "a"]}}, lambda xs: xs and set(xs) <= {1, "a"}),
        ({"type": "set[int]", "min": 2}, lambda xs: type(xs) is set and len(xs) >= 2),
        ("dict[str, bool]", lambda d: all(type(key) is str and type(item) is bool for key, item in d.items())),
        ("tuple[int, str] | None", lambda pair: pair is None or [type(item) for item in pair] == [int, str]),
    ],
)
def test_the_search_keeps_to_a_generator_and_finds_many_of_its_values(described, holds):
    domain = domain_of(described)
    seeds = [values.call_of([example]) for example in domain.examples()]
    parameters = [Parameter("x", tuple(domain.examples()))]
    inputs = Inputs(parameters, seeds, domain.constants(), [], lambda call: domain.admits(call["items"][0]))
    chance = random.Random(1)
    calls = [inputs.edited(seed, place, part) for seed in seeds for _, place, part in inputs.edits_of(seed)]
    calls += [inputs.far(chance.choice(calls), chance) for _ in range(80)]
    calls += [smaller for call in calls[-5:] for smaller in inputs.smaller(call)]
    spelt = {dialect_of("python").spell(call["items"][0]) for call in calls}
    assert len(spelt) >= 10
    assert [text for text in spelt if not holds(ast.literal_eval(text))] == []


def test_a_spec_leaves_messages_and_the_order_of_keys_open():
    def returning(names, items):
        return {"returned": {"kind": "record", "names": names, "items": items}}

    assert agreement.agree(returning(["a", "b"], [1, 2]), returning(["b", "a"], [2, 1]))
    assert not agreement.agree(returning(["a", "b"], [1, 2]), returning(["b", "a"], [1, 2]))
    assert agreement.agree({"raised": "a:Bad", "message": "one"}, {"raised": "b:Bad", "message": "two"})
    assert not agreement.agree({"raised": "a:Bad", "message": ""}, {"raised": "a:Worse", "message": ""})
    assert not agreement.agree({"cut": "time"}, {"cut": "time"})
