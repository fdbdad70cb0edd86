"""When a criterion is satisfied, and when it is only linked."""

import pytest

from depone.core.gap import Gap
from depone.core.runs import Case, Problem, Run
from depone.github.models import CheckRun, Checks
from depone.packets.rules import trace
from depone.pulls.rules.criteria import Stated
from described_changes import in_force

SHA = "a" * 40
GAP = Gap(kind="timed_out", detail="it took too long")
TRUSTING = in_force("acceptance: {producers: [{name: Acceptance, source: check_run, appId: 5}]}").policy
CASES = [
    Case(file="test_broken.py", name="", outcome="failed"),
    Case(file="test_a.py", name="test_good", outcome="passed"),
    Case(file="test_a.py", name="test_bad", outcome="failed"),
    Case(file="test_a.py", name="test_rates[low]", outcome="passed"),
    Case(file="test_a.py", name="test_rates[high]", outcome="skipped"),
    Case(file="test_a.py", name="test_twin", outcome="passed"),
    Case(file="test_b.py", name="test_twin", outcome="failed"),
    Case(file="cart", name="TestTotal", outcome="passed"),
    Case(file=".", name="TestRoot", outcome="passed"),
]
RUNS = (Run(tree=SHA, cases=CASES),)


def traced(*tests_of_criteria, runs=RUNS, reports=None):
    stated = [Stated(f"AC-{line}", "It works.", line, True, tests) for line, tests in enumerate(tests_of_criteria, 1)]
    return trace.judge("spec.md", stated, SHA, runs, reports or {}, ["A note."])


def reported(report, name="acceptance", app_id=5, conclusion="success", runs_gap=None, workflows_gap=None):
    fields = {"id": 1, "status": "completed", "suite_id": None, "head_sha": SHA}
    run = CheckRun(name=name, conclusion=conclusion, app_id=app_id, report=report, **fields)
    checks = Checks(sha=SHA, runs={"items": [run], "gap": runs_gap}, statuses={}, workflows={"gap": workflows_gap})
    return trace.reported(checks, TRUSTING)


@pytest.mark.parametrize(
    ("tests", "status", "verdict"),
    [
        (["test_a.py::test_good"], "satisfied", "ready"),
        (["test_good", ".\\test_a.py::test_twin", "test_a.py::test_rates[low]"], "satisfied", "ready"),
        (["cart/cart_test.go::TestTotal", "shop_test.go::TestRoot"], "satisfied", "ready"),
        (["test_good", "test_bad"], "failed", "blocked"),
        (["test_twin"], "failed", "blocked"),
        (["test_a.py::test_rates"], "linked", "needs_evidence"),
        (["test_good", "test_b.py::test_good"], "linked", "needs_evidence"),
        ([], "unlinked", "needs_evidence"),
    ],
)
def test_a_criterion_is_satisfied_only_if_every_case_of_every_linked_test_passed(tests, status, verdict):
    result = traced(tests)
    [criterion] = result.criteria
    assert (criterion.status, result.verdict) == (status, verdict)
    assert (criterion.linked, criterion.satisfied) == (bool(tests), status == "satisfied")


@pytest.mark.parametrize(
    ("test", "runs", "detail"),
    [
        ("test_rates", RUNS, "It was skipped, wholly or in part."),
        ("test_other", RUNS, "No test of this name ran."),
        ("test_good", None, "No test was run."),
    ],
)
def test_a_link_says_why_its_test_was_not_seen_to_pass(test, runs, detail):
    [link] = traced([test], runs=runs).criteria[0].links
    assert (link.outcome, link.detail) == ("not_seen", detail)


def test_a_run_that_is_not_whole_satisfies_nothing_and_hides_no_other():
    broken = Run(tree=SHA, cases=CASES, problem=Problem(kind="crash", detail="It crashed."))
    result = traced(["test_good"], runs=[broken])
    assert result.verdict == "needs_evidence"
    assert result.limitations == ("A note.", "A test run gave no usable result: It crashed.")
    assert traced(["test_good"], runs=[broken, *RUNS]).verdict == "ready"


def test_the_trace_counts_the_satisfied_criteria_and_says_what_to_do_about_the_rest():
    result = traced(["test_good"], [])
    assert (result.verdict, result.summary) == ("needs_evidence", "Criteria satisfied: 1 of 2.")
    assert result.limitations[-1] == "Whether a test really checks its criterion is for a person to say."
    [action] = result.recommended_next_actions
    assert action.startswith("Name a test for each criterion")


def test_a_document_without_criteria_is_never_ready():
    result = traced()
    assert (result.verdict, result.summary) == ("needs_evidence", "No acceptance criteria were found.")
    assert result.recommended_next_actions == ("List the criteria under a heading 'Acceptance criteria'.",)


@pytest.mark.parametrize(
    ("report", "fields", "status"),
    [
        ("Results\n- ac-1: PASSED", {}, "satisfied"),
        ("AC-1: failed", {}, "failed"),
        ("AC-1: failed", {"conclusion": "failure"}, "failed"),
        ("AC-1: passed", {"conclusion": "failure"}, "linked"),
        ("AC-1: passed", {"runs_gap": GAP}, "linked"),
        ("AC-1: passed", {"workflows_gap": GAP}, "linked"),
        ("AC-1: passed", {"app_id": 6}, "linked"),
        ("AC-1: passed", {"name": "lint"}, "linked"),
        ("AC-10: passed\nWe hope for AC-1: passed", {}, "unlinked"),
    ],
)
def test_a_check_satisfies_a_criterion_only_if_it_is_trusted_and_succeeded(report, fields, status):
    assert traced([], reports=reported(report, **fields)).criteria[0].status == status


def test_an_untrusted_check_cannot_fail_a_criterion():
    assert traced(["test_good"], reports=reported("AC-1: failed", app_id=6)).verdict == "ready"
