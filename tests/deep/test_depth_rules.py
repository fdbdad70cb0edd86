"""How the coverage, the mutants and the properties of a change are judged."""

import pytest

from depone.core.evidence import Subject, verdict_of
from depone.core.rule import EvidenceFactory
from depone.core.runs import Case, Problem, Run
from depone.deep.models import Depth, FileCoverage, Mutant
from depone.deep.rules import depth, properties
from depone.policy.schema import Deep

FACTORY = EvidenceFactory(Subject(type="change", repo="shop", tree="a" * 40), "2026-01-01T00:00:00Z", None)
GAP = Problem(kind="unavailable", detail="Go is missing.", remedy="Install Go.")


def mutant(fate, **more):
    return Mutant(path="a.py", line=3, operator="<", before="n < 5", after="n <= 5", fate=fate, **more)


def mutants(**fates):
    return tuple(mutant(fate) for fate, number in fates.items() for _ in range(number))


def of_lines(covered, uncovered, floor=None, gaps=()):
    measured = Depth(coverage=(FileCoverage(path="a.py", covered=covered, uncovered=uncovered),), coverage_gaps=gaps)
    return depth.judge(FACTORY, measured, Deep(minChangedLineCoverage=floor))


def case(name, outcome="passed", message=""):
    return Case(file="test_a.py", name=name, outcome=outcome, message=message)


def test_a_change_without_source_lines_has_nothing_to_measure():
    judged = depth.judge(FACTORY, Depth(), Deep(minMutationScore=60))
    assert [(item.id, item.state) for item in judged.evidence] == [
        ("tests:changed-lines", "not_applicable"),
        ("tests:mutants", "not_applicable"),
    ]


@pytest.mark.parametrize(
    ("covered", "uncovered", "floor", "gaps", "verdict", "reason"),
    [
        ((1, 2), (), None, (), "ready", "The tests run 2 of 2 changed lines."),
        ((), (), 80, (), "ready", "No changed line holds a statement."),
        ((1, 2, 3), (4,), None, (), "attention", "The tests run 3 of 4 changed lines."),
        ((1, 2, 3), (4,), 75, (), "attention", "The tests run 3 of 4 changed lines."),
        ((1, 2, 3), (4,), 76, (), "blocked", "lines. That is 75%, and the policy asks for 76%."),
        (tuple(range(1, 200)), (200,), 100, (), "blocked", "That is 99%, and the policy asks for 100%."),
        ((), (4,), 1, (), "blocked", "That is 0%, and the policy asks for 1%."),
        ((1,), (), 100, (), "ready", "The tests run 1 of 1 changed line."),
        ((1,), (), 80, (GAP,), "needs_evidence", "The tests run 1 of 1 changed line."),
        ((), (), 80, (GAP,), "needs_evidence", "Go is missing."),
        ((), (), None, (GAP,), "attention", "Go is missing."),
    ],
)
def test_uncovered_lines_block_only_below_the_policys_floor(covered, uncovered, floor, gaps, verdict, reason):
    item = of_lines(covered, uncovered, floor, gaps).evidence[0]
    assert (verdict_of([item], ()), item.reason[-len(reason) :]) == (verdict, reason)


def test_a_gap_makes_the_coverage_partial_or_omitted_and_gives_its_remedy():
    partial, omitted = (of_lines(covered, (), gaps=(GAP,)).evidence[0] for covered in ((1,), ()))
    assert (partial.completeness, omitted.completeness) == ("partial", "omitted")
    assert (partial.limitations, partial.recommended_next_actions) == (("Go is missing.",), ("Install Go.",))


def test_uncovered_lines_are_one_finding_for_their_file_with_spans():
    judged = of_lines((1,), (4, 5, 6, 8, 10, 11))
    (found,) = judged.findings
    assert (found.rule, found.severity, found.path, found.line) == ("tests.line_uncovered", "medium", "a.py", 4)
    assert found.message == "No test runs 6 changed lines: 4-6, 8, 10-11."
    assert judged.evidence[0].counts == {"covered": 1, "uncovered": 6}
    assert of_lines((1,), ()).findings == []


@pytest.mark.parametrize(
    ("fates", "floor", "state", "verdict"),
    [
        ({"killed": 2}, 100, "verified", "ready"),
        ({"killed": 1, "timed_out": 5}, 100, "verified", "ready"),
        ({"killed": 3, "survived": 1}, None, "pending", "attention"),
        ({"killed": 3, "uncovered": 1}, 75, "pending", "attention"),
        ({"killed": 3, "uncovered": 1}, 76, "failed", "blocked"),
        ({"killed": 1, "survived": 1, "not_run": 2}, 75, "unverified", "needs_evidence"),
        ({"killed": 1, "survived": 1, "not_run": 2}, 76, "failed", "blocked"),
        ({"killed": 1, "not_run": 1}, None, "unverified", "attention"),
        ({"timed_out": 2}, 1, "unverified", "needs_evidence"),
        ({}, None, "unverified", "attention"),
    ],
)
def test_mutants_block_only_if_their_score_cannot_reach_the_floor(fates, floor, state, verdict):
    (item,) = depth.of_mutants(FACTORY, Depth(mutants=mutants(**fates)), floor).evidence
    assert (item.state, verdict_of([item], ())) == (state, verdict)


def test_each_fate_is_counted_and_a_short_budget_is_named():
    measured = Depth(mutants=mutants(killed=5, survived=4, uncovered=3, timed_out=2, not_run=1), notes=("One by one.",))
    judged = depth.of_mutants(FACTORY, measured, None)
    (item,) = judged.evidence
    assert item.counts == {"killed": 5, "survived": 4, "uncovered": 3, "timedOut": 2, "notRun": 1}
    assert item.reason == "15 mutants: 5 killed, 4 survived, 3 uncovered, 2 timed out, 1 not run."
    assert (item.completeness, item.limitations[-1], len(judged.findings)) == ("partial", "One by one.", 4)
    assert item.recommended_next_actions == ("Raise --budget, to run the other mutants.",)


@pytest.mark.parametrize(
    ("gaps", "reason"),
    [((), "No mutant could be made of these lines, and that is no evidence."), ((GAP,), "Go is missing.")],
)
def test_without_mutants_the_evidence_says_why(gaps, reason):
    (item,) = depth.of_mutants(FACTORY, Depth(mutant_gaps=gaps), None).evidence
    assert (item.reason, item.limitations, item.completeness) == (reason, (reason,), "omitted")


@pytest.mark.parametrize(
    ("confirmed", "confidence", "words"),
    [(True, "high", "the whole suite"), (False, "medium", "the tests that run it")],
)
def test_a_survivor_is_certain_only_once_it_has_passed_the_whole_suite(confirmed, confidence, words):
    (found,) = depth.of_mutants(FACTORY, Depth(mutants=(mutant("survived", confirmed=confirmed),)), None).findings
    assert (found.rule, found.severity, found.confidence) == ("tests.mutant_survived", "medium", confidence)
    assert (found.path, found.line, found.before, found.after) == ("a.py", 3, "n < 5", "n <= 5")
    assert words in found.message


def test_the_score_is_the_killed_share_of_the_killed_the_surviving_and_the_uncovered():
    assert depth.score({"killed": 5, "survived": 2, "uncovered": 1, "timedOut": 9, "notRun": 9}) == 62.5
    assert depth.score({"killed": 0, "survived": 0, "uncovered": 0, "timedOut": 9}) is None


@pytest.mark.parametrize(
    ("now", "earlier", "messages"),
    [(10, [], []), (78, [60, 80], []), (95, [80], []), (77.9, [80, 60], ["The score is 77.9%, down from 80.0%."])],
)
def test_a_score_may_fall_two_points_below_the_best_of_the_earlier_ones(now, earlier, messages):
    assert [found.message for found in depth.trend(now, earlier)] == messages


@pytest.mark.parametrize(
    ("outcomes", "cause"),
    [
        (["passed", "skipped"], None),
        (["passed", "failed"], "The suite is red (test_a.py::failed), so there is nothing to measure."),
        (["skipped"], "No test passes, so there is nothing to measure."),
        ([], "No test passes, so there is nothing to measure."),
    ],
)
def test_only_a_green_suite_can_be_measured(outcomes, cause):
    problem = depth.why_unmeasurable(Run(tree="a", cases=tuple(case(outcome, outcome) for outcome in outcomes)))
    assert (problem and problem.detail) == cause


def test_a_run_that_broke_off_cannot_be_measured_though_its_tests_passed():
    assert depth.why_unmeasurable(Run(tree="a", cases=(case("one"),), problem=GAP)) == GAP


KILLED = mutant("killed", killers=("test_a.py::strong",))


def test_a_property_that_holds_is_listed_with_what_it_kills():
    judged = properties.judge(FACTORY, Depth(properties=(case("strong"),), mutants=(KILLED, mutant("survived"))))
    assert [(item.id, item.state, item.reason) for item in judged.evidence] == [
        ("verify:properties", "verified", "All of 1 property test hold, and each kills a mutant."),
        ("property:1", "verified", "test_a.py::strong kills 1 mutant: a.py:3 n <= 5"),
    ]
    assert judged.findings == []


@pytest.mark.parametrize(
    ("outcome", "rule", "words"),
    [
        ("failed", "properties.false", "fails on the real code (n=3)"),
        ("passed", "properties.trivial", "none of 1 mutant"),
    ],
)
def test_a_property_that_is_false_or_kills_nothing_is_rejected(outcome, rule, words):
    judged = properties.judge(
        FACTORY, Depth(properties=(case("strong"), case("weak", outcome, "n=3")), mutants=(KILLED,))
    )
    assert [item.state for item in judged.evidence] == ["failed", "verified", "failed"]
    (found,) = judged.findings
    assert (found.rule, found.severity, found.path, found.tests) == (rule, "high", "test_a.py", ("test_a.py::weak",))
    assert words in found.message


@pytest.mark.parametrize(
    ("outcome", "met"),
    [
        ("skipped", mutants(survived=1)),
        ("passed", mutants(survived=1, not_run=1)),
        ("passed", mutants(timed_out=1)),
        ("passed", ()),
    ],
)
def test_a_property_is_not_called_trivial_unless_it_met_every_mutant(outcome, met):
    judged = properties.judge(FACTORY, Depth(properties=(case("weak", outcome),), mutants=met))
    assert ([item.state for item in judged.evidence], judged.findings) == (["unverified"] * 2, [])


def test_a_gap_among_the_mutants_keeps_the_properties_unverified():
    measured = Depth(properties=(case("strong"), case("weak")), mutants=(KILLED,), mutant_gaps=(GAP,))
    evidence = properties.judge(FACTORY, measured).evidence
    assert [item.state for item in evidence] == ["unverified", "verified", "unverified", "unverified"]
    assert (evidence[-1].id, evidence[-1].recommended_next_actions) == ("property:gap:3", ("Install Go.",))
