"""Whether a spec is raced, which candidate can win, and which counts as faster."""

import pytest

from depone.core.runs import Problem
from depone.fanout.models import Candidate, Question, Skeletons, Winner
from depone.fanout.rules import racing
from depone.policy.schema import Fanout
from depone.policy.spec import Spec
from depone.specs.models import Comparison, Difference
from repository_models import assessment, evidence, finding

DEFAULTS = Fanout()
QUESTION = Question(kind="example", about="cut(1)", answers=(), question="What does cut(1) do?")


def spec(risk="low", forall="str"):
    criterion = {"id": "AC-1", "forall": {"text": forall}, "property": "cut(text) == text"}
    return Spec(
        id="cut", risk=risk, blastRadius=["shop/text.py"], imports={"cut": "shop.text:cut"}, criteria=[criterion]
    )


def measure(convergence, spec="cut", radius=(), questions=()):
    return Skeletons.model_construct(convergence=convergence, spec=spec, radius=radius, questions=questions)


def history(*shares):
    return [measure(share) for share in shares]


def candidate(index=1, verdict="ready", **fields):
    return Candidate(index=index, generator="mine", strategy="", verdict=verdict, reason="", **fields)


@pytest.mark.parametrize(
    ("earlier", "radius", "is_related"),
    [
        (measure(0), ["shop/text.py"], True),
        (measure(None), ["shop/text.py"], False),
        (measure(1, "other", ["shop/**"]), ["shop/text.py"], True),
        (measure(1, "other", ["shop/text.py"]), ["docs", "shop"], True),
        (measure(1, "other", ["shop/[id].py"]), ["shop/[id].py"], True),
        (measure(1, "other", ["shop/cart.py"]), ["shop/text.py"], False),
    ],
)
def test_earlier_measures_count_if_they_are_of_this_spec_or_the_same_code(earlier, radius, is_related):
    unmeasured = measure(None)
    assert racing.related([unmeasured, earlier], "cut", radius) == ([earlier] if is_related else [])


@pytest.mark.parametrize(
    ("earlier", "percent", "expected"),
    [
        (measure(0.6), 60, True),
        (measure(0.5999), 60, False),
        (measure(0.58), 58, True),
        (measure(None), 1, False),
        (measure(1, questions=(QUESTION,)), 60, False),
    ],
)
def test_skeletons_converge_at_the_policys_percentage_with_no_question(earlier, percent, expected):
    assert racing.has_converged(earlier, Fanout(converged=percent)) is expected


@pytest.mark.parametrize(
    ("shares", "is_exempt", "has_diverged"),
    [
        ([], False, False),
        ([1, 1], False, False),
        ([1, 1, 1], True, False),
        ([0, 1, 1, 1], True, False),
        ([1, 1, 1, 1], True, False),
        ([1, 1, 0], False, False),
        ([1, 1, 1, 0], False, True),
        ([1, 1, 1, 0, 0], False, False),
    ],
)
def test_three_converged_measures_in_a_row_exempt_code_until_one_diverges(shares, is_exempt, has_diverged):
    assert racing.is_exempt(history(*shares), DEFAULTS) is is_exempt
    notes = racing.divergence(history(*shares), DEFAULTS)
    assert [note.partition(":")[0] for note in notes] == (["Sudden divergence"] if has_diverged else [])


@pytest.mark.parametrize(
    ("risk", "shares", "routes", "expected"),
    [
        ("critical", [], 1, ("merge", "row 1 of the default's matrix")),
        ("high", [], 1, ("single", "row 2 of the default's matrix")),
        ("high", [], 2, ("race", "no row of the matrix holds")),
        ("high", [], None, ("race", "no row of the matrix holds")),
        ("high", [1, 1, 1], 2, ("single", "it is exempt: the last 3 measures of this code converged")),
    ],
)
def test_the_default_matrix_merges_critical_work_and_does_not_race_one_route(risk, shares, routes, expected):
    assert racing.mode_for(spec(risk), DEFAULTS, history(*shares), routes) == expected


@pytest.mark.parametrize(
    ("conditions", "routes", "holds"),
    [
        ({}, None, True),
        ({"paths": ["shop/**"], "risk": ["low"]}, None, True),
        ({"paths": ["shop/**"], "risk": ["high"]}, None, False),
        ({"paths": ["docs/**"]}, None, False),
        ({"minRoutes": 3}, 2, False),
        ({"minRoutes": 3}, 3, True),
        ({"minRoutes": 3}, None, False),
        ({"minRoutes": 2, "maxRoutes": 3}, 3, True),
        ({"minRoutes": 2, "maxRoutes": 3}, 4, False),
    ],
)
def test_a_row_of_the_policys_matrix_holds_if_each_of_its_conditions_does(conditions, routes, holds):
    settings = Fanout(matrix=[{"mode": "merge", **conditions}])
    expected = ("merge", "row 1 of the policy's matrix") if holds else ("race", "no row of the matrix holds")
    assert racing.mode_for(spec(), settings, [], routes) == expected


def test_candidates_take_the_routes_in_turn_and_stock_strategies_if_there_is_no_choice():
    assert racing.strategies_for(["Slice", "Wrap"], 3) == ("Slice", "Wrap", "Slice")
    assert racing.strategies_for(["Slice"], 3) == ("Slice", *racing.STRATEGIES[:2])


PASSES = "It passes every criterion and gate."
UNSEEN = ("needs_evidence", False, "Not every criterion was seen to pass.")


@pytest.mark.parametrize(
    ("parts", "criteria", "expected"),
    [
        ([], ["passed"], ("ready", True, PASSES)),
        ([], ["passed", "failed"], ("blocked", False, "It fails AC-2.")),
        ([], ["passed", "not_seen"], UNSEEN),
        ([], [], UNSEEN),
        ([finding("medium")], ["failed"], ("blocked", False, "It fails AC-1.")),
        ([finding("high", "security.secret")], ["failed"], ("blocked", False, "security.secret is high.")),
        ([finding("high"), finding("high", "task.out_of_scope")], [], ("blocked", False, "task.out_of_scope is high.")),
        ([finding("medium")], ["passed"], ("attention", False, "tests.silenced is medium.")),
        ([finding("low")], ["passed"], ("ready", True, PASSES)),
        ([finding("medium", "tests.already_failing")], ["passed"], ("attention", True, PASSES)),
        ([finding("medium", "scope.large")], ["passed"], ("attention", True, PASSES)),
        ([evidence("lint", "pending")], ["passed"], ("needs_evidence", False, "lint is pending.")),
        ([evidence("lint", "pending", required=False)], ["passed"], ("attention", True, PASSES)),
    ],
)
def test_a_candidate_wins_only_if_it_passes_everything_and_no_rule_doubts_its_tests(parts, criteria, expected):
    met = {f"AC-{number}": state for number, state in enumerate(criteria, 1)}
    assert racing.outcome(assessment(*parts), met) == expected


def test_a_race_has_its_champions_verdict_and_is_never_ready_without_one():
    candidates = [candidate(1, "blocked"), candidate(2, "attention")]
    summary = "Candidate 2 is champion. A person merges the branch depone/cut."
    assert racing.conclusion(candidates, Winner(index=2, branch="depone/cut", commit="a")) == ("attention", summary)
    assert racing.conclusion(candidates, None) == ("blocked", "No candidate passed every criterion and gate.")
    assert racing.conclusion(candidates[1:], None)[0] == "needs_evidence"


def compared(rounds=(1,) * 7, **fields):
    return Comparison(**{"inputs": 500, "seconds": ((10, *[12] * 6), rounds)} | fields)


@pytest.mark.parametrize(
    ("passed", "comparison", "expected"),
    [
        (True, compared(), 12),
        (True, compared((50, *[8.9] * 6)), 1.35),
        (True, compared((50, 50, *[1] * 5)), None),
        (True, compared((9,) * 7), None),
        (False, compared(), None),
        (True, None, None),
        (True, compared(difference=Difference(when="cut(1)", given={}, code="1", reference="2")), None),
        (True, compared(problem=Problem(kind="timeout", detail="It hung.")), None),
        (True, compared(inputs=0), None),
        (True, compared(seconds=()), None),
    ],
)
def test_a_faster_candidate_is_equivalent_and_a_tenth_quicker_in_six_rounds(passed, comparison, expected):
    assert racing.speedup(candidate(passed=passed, comparison=comparison)) == expected


@pytest.mark.parametrize(("values", "commits", "expected"), [("str", 5, True), ("str", 4, False), ("bool", 5, False)])
def test_an_oracle_is_suggested_for_code_with_many_inputs_and_five_commits(values, commits, expected):
    assert racing.deserves_oracle(spec(forall=values), commits) is expected
