import pytest

from depone.fanout.models import Candidate
from depone.fanout.rules import racing
from depone.specs.models import Comparison
from depone.specs.rules import generators
from depone.specs.rules.expressions import Invalid


@pytest.mark.parametrize(
    ("described", "source"),
    [
        ({"type": "str", "alphabet": "ab", "max": 10_000}, '_st.text(max_size=10000, alphabet="ab")'),
        ({"type": "set", "of": "bool", "min": 0}, "_st.sets(_st.booleans(), min_size=0)"),
        ({"type": "int", "min": -1, "max": -1}, "_st.integers(min_value=-1, max_value=-1)"),
        ({"type": "float", "min": 0.5}, "_st.floats(min_value=0.5, allow_nan=False, allow_infinity=False)"),
        ("dict[int, str | None]", "_st.dictionaries(_st.integers(), _st.one_of(_st.text(), _st.none()))"),
        ("tuple[int, bytes, int]", "_st.tuples(_st.integers(), _st.binary(), _st.integers())"),
    ],
)
def test_a_description_becomes_its_strategy(described, source):
    assert generators.strategy(described) == source


@pytest.mark.parametrize(
    ("described", "said"),
    [
        ({"oneOf": []}, "write a type"),
        ({"type": "int", "least": 1}, "write a type"),
        ({"type": "bool", "min": 1}, "takes no min"),
        ({"type": "int", "min": 0.5}, "must be a number"),
        ({"type": "str", "min": -1}, "from 0 to 10,000"),
        ({"type": "str", "max": 10_001}, "from 0 to 10,000"),
        ({"type": "int", "alphabet": "a"}, "only for str"),
        ({"type": "str", "alphabet": ""}, "some text"),
        ({"type": "str", "of": "int"}, "only for list and set"),
        ("list[", "is not a type"),
        ("list[int, int]", "is not a type"),
        ("int + str", "is not a type"),
    ],
)
def test_a_wrong_description_is_named(described, said):
    with pytest.raises(Invalid, match=said):
        generators.strategy(described)


def test_values_like_an_example_and_whether_they_are_many():
    likes = [generators.like(value) for value in (3, -200.5, ["a"], [1, "a"], True)]
    assert likes == [
        {"type": "int", "min": -1000, "max": 1000},
        {"type": "float", "min": -2000, "max": 2000},
        {"type": "list", "of": "str"},
        {"oneOf": [[1, "a"]]},
        "bool",
    ]
    ranges = [{"type": "int", "min": 1, "max": most} for most in (1000, 1001)]
    assert list(map(generators.is_large, likes + ranges)) == [True, True, True, False, False, False, True]


@pytest.mark.parametrize(
    ("own", "inputs", "passed", "factor"),
    [((3, 3, 99), 1, True, 3.33), ((3, 9, 9), 1, True, None), ((3, 3, 3), 0, True, None), ((3, 3, 3), 1, False, None)],
)
def test_a_candidate_is_faster_only_beyond_noise_and_only_if_it_is_right(own, inputs, passed, factor):
    comparison = Comparison(inputs=inputs, seconds=((10, 10, 12), own))
    assert racing.speedup(Candidate.model_construct(passed=passed, comparison=comparison)) == factor
