"""How a difference is told, and which differences a test stands for."""

import pytest

from depone.behaviour.rules import values
from depone.behaviour.rules.answers import Attempt
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.plan import FileVersions, targets
from depone.behaviour.rules.search import Search, Seed
from depone.behaviour.rules.summary import Searched, Summary
from depone.languages.calling import dialect_of


def returning(value):
    return {"returned": value, "printed": "", "complained": "", "marks": [0], "steps": 1, "random": False}


def record(**fields):
    return {"kind": "record", "names": list(fields), "items": list(fields.values())}


@pytest.mark.parametrize(
    ("old", "new", "variety"),
    [
        (False, True, "now true"),
        (True, False, "now false"),
        ("a", "", "now empty"),
        (values.encoded([1]), values.encoded([]), "now empty"),
        (values.encoded([1, 2]), values.encoded([2, 1]), "order"),
        (record(a=1, b=2), record(b=2, a=1), "order"),
        (record(a=1, b=2), record(b=1, a=2), "value"),
        (record(a=1, b=2), record(a=1), "loses keys"),
        (1, None, "type, to nothing"),
        (1, "1", "type"),
        ("a b", "A-b", "format"),
        (1, 0, "value"),
    ],
)
def test_the_variety_of_a_difference(old, new, variety):
    assert Attempt(values.call_of([]), returning(old), returning(new)).variety == variety


def test_a_test_that_accepts_more_does_not_explain_a_new_refusal():
    dialect = dialect_of("python")
    bodies = ("0 <= n < 10", "0 < n < 20")
    file = FileVersions("a.py", *(dialect.read("a.py", f"def fits(n):\n    return {body}\n", 0) for body in bodies))
    (target,) = targets([file])

    def ask(calls):
        numbers = [call["items"][0] for call in calls]
        return [(returning(0 <= n < 10), returning(0 < n < 20)) for n in numbers]

    seed = values.call_of([15])
    search = Search(ask, Inputs(target.routine.parameters, [seed], [0, 10, 20], []), 100, lambda: False)
    search.run([Seed(seed, is_real=True, is_purpose=True)])
    changes = Summary([file], [Searched(target, "a", search)], (), dialect, "pytest").behaviour().changes
    assert [(change.call, change.is_shown) for change in changes] == [("fits(0)", False), ("fits(10)", True)]
