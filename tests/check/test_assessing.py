"""How the parts of a snapshot come together in one assessment."""

import pytest

from depone.behaviour.models import Behaviour
from depone.check.models.task import TaskNotes
from depone.check.rules.assess import assess
from depone.core.runs import BY_STATUS, Case, CommandResult, Grid, Problem, Run
from depone.core.turn import Turn
from depone.deep.models import Depth, Proposals
from depone.scans.models import Scan
from depone.testrun.models import Claims
from described_changes import AT, changed, in_force, snapshot
from support import Result

TESTS = "tests/test_shop.py"
OLD_TEST = "def test_total():\n    assert total() == 2\n"
SHOP = changed("shop.py", "def total():\n    return 1 + 1\n", "def total():\n    return 2\n")
NEW_TEST = changed(TESTS, None, OLD_TEST)
SKIPPED_TEST = changed(TESTS, OLD_TEST, "@pytest.mark.skip\n" + OLD_TEST)
DOCS = changed("README.md")
PASSED = Case(file=TESTS, name="test_total", outcome="passed")
FAILED = Case(file=TESTS, name="test_total", outcome="failed", cause="assertion")
SAME = Behaviour(functions=1, inputs=50, lines=1)
FAIL_BEFORE = "tests:fail-before"
OF_TESTS = ("tests:pass", FAIL_BEFORE, "tests:integrity")


def assessed(*files, policy=None, **fields):
    return Result(assess(snapshot(*files, **fields), in_force(policy), AT))


def run(*cases, **fields):
    return Run(tree="a" * 40, green=all(case.outcome == "passed" for case in cases), cases=cases, **fields)


def grids(**cells):
    """One suite with a run in each of these cells. By default, its test passes with the change."""
    runs = {cell: (one,) for cell, one in ({"new_new": run(PASSED)} | cells).items()}
    return (Grid(root=".", runner="pytest", command="pytest", **runs),)


def test_a_change_with_a_test_that_failed_before_is_ready():
    assert assessed(SHOP, NEW_TEST, grids=grids(old_new=run(FAILED))).verdict == "ready"


def test_a_failing_test_blocks():
    result = assessed(SHOP, NEW_TEST, grids=grids(new_new=run(FAILED)))
    assert (result.verdict, result["tests:pass"].state) == ("blocked", "failed")


def test_an_empty_change_is_never_ready():
    result = assessed()
    assert result.verdict == "attention"
    assert result.one("change.empty").message.endswith("there are no changes against main.")


def test_edits_in_a_submodule_are_pointed_out():
    taken = snapshot(DOCS)
    taken = taken.model_copy(update={"change": taken.change.model_copy(update={"edited_submodules": ("lib",)})})
    assert Result(assess(taken, in_force(), AT)).one("change.left_out").path == "lib"


def test_a_scanner_that_failed_asks_for_a_look_and_an_absent_one_does_not():
    scans = [Scan(scanner="kingfisher", state="absent"), Scan(scanner="zizmor", state="failed", detail="It crashed.")]
    result = assessed(DOCS, scans=scans)
    assert (result.verdict, result.one("change.scanner_failed").message) == ("attention", "zizmor: It crashed.")


def test_an_edit_during_the_check_makes_all_evidence_stale():
    result = assessed(SHOP, edited_since=["cart.py"])
    assert result.verdict == "needs_evidence"
    assert {item.freshness for item in result.assessment.evidence} == {"stale"}
    assert "cart.py" in result["tests:pass"].limitations[0]
    assert (result["scope:paths"].required, result["tests:pass"].required) == (True, False)


def test_the_branch_and_the_task_tell_the_kind_of_work_and_its_risk():
    classification = assessed(SHOP, branch="fix/totals", tasks=TaskNotes(risk="low")).assessment.classification
    assert (classification.work_type, classification.risk) == ("bugfix", "low")


def test_waivers_that_are_not_pushed_are_noted_without_changing_the_verdict():
    result = assessed(DOCS, unpushed_waivers="main")
    assert (result.verdict, result.one("waiver.changed").severity) == ("ready", "low")


@pytest.mark.parametrize(
    ("fields", "id", "verdict"),
    [
        ({"commands": [CommandResult(name="lint", command="lint", passed=False)]}, "commands:lint", "blocked"),
        ({"reproduction": CommandResult(name="bug", command="run", passed=False)}, "task:reproduction", "blocked"),
        ({"turn": Turn(outcome="crashed")}, "agent:turn", "needs_evidence"),
    ],
)
def test_what_else_was_run_counts_in_the_verdict(fields, id, verdict):
    result = assessed(DOCS, **fields)
    assert (result.verdict, result[id].settled) == (verdict, False)


def test_proposed_tests_never_hold_a_change_up():
    result = assessed(DOCS, proposals=Proposals(generators=["agent"], items=[]))
    assert result["proposals"].required is False


@pytest.mark.parametrize(
    ("file", "states", "verdict"),
    [
        (DOCS, ["not_applicable"] * 3, "ready"),
        (SHOP, ["unverified"] * 3, "attention"),
        (NEW_TEST, ["unverified", "not_applicable", "unverified"], "attention"),
        (changed("pytest.ini"), ["unverified", "not_applicable", "unverified"], "attention"),
        (changed("tests/data/prices.csv"), ["unverified", "not_applicable", "unverified"], "attention"),
    ],
)
def test_without_a_run_only_a_change_that_touches_no_code_or_tests_is_ready(file, states, verdict):
    result = assessed(file)
    assert ([result[id].state for id in OF_TESTS], result.verdict) == (states, verdict)


def test_without_a_run_the_signs_of_silenced_tests_are_counted():
    assert "shows no sign of" in assessed(SHOP)["tests:integrity"].reason
    assert "shows 1 sign of" in assessed(SKIPPED_TEST)["tests:integrity"].reason


def test_without_a_run_a_claim_is_shown_and_waits_for_nobody():
    result = assessed(SKIPPED_TEST, claims=Claims(texts=["test_total: It was wrong"]))
    assert "It was wrong" in result.one("tests.intended").message
    assert result["tests:intended"].required is False


def test_the_signs_in_the_diff_give_way_to_a_run_that_names_its_tests():
    [sign] = assessed(SKIPPED_TEST).rules
    assert sign not in assessed(SKIPPED_TEST, grids=grids(new_old=run(PASSED))).rules
    by_status = Case(file=BY_STATUS[0], name=BY_STATUS[1], outcome="passed")
    assert sign in assessed(SKIPPED_TEST, grids=grids(new_new=run(by_status), new_old=run(by_status))).rules


@pytest.mark.parametrize(("policy", "verdict"), [(None, "attention"), ("tests: {allowIntended: false}", "blocked")])
def test_a_claim_excuses_a_silenced_test_unless_the_policy_forbids_that(policy, verdict):
    skipped = PASSED.model_copy(update={"outcome": "skipped"})
    other = Case(file="tests/test_cart.py", name="test_cart", outcome="passed")
    crossed = grids(new_new=run(skipped, other), new_old=run(FAILED, other), old_old=run(PASSED, other))
    claims = Claims(texts=["test_total: It was wrong"])
    assert assessed(SHOP, SKIPPED_TEST, grids=crossed, claims=claims, policy=policy).verdict == verdict


@pytest.mark.parametrize(
    ("policy", "message", "is_required"),
    [
        (None, "Add totals", False),
        ("profile: review", "Add totals", True),
        ("profile: review", "refactor: Totals", False),
        ("pathRules: [{paths: [shop.py], profile: review}]", "Add totals", True),
        ("pathRules: [{paths: [README.md], profile: review}]", "Add totals", False),
    ],
)
def test_the_profile_of_the_changed_source_can_require_a_failing_test(policy, message, is_required):
    result = assessed(SHOP, DOCS, policy=policy, messages=[message])
    assert (result[FAIL_BEFORE].required, result["tests:pass"].required) == (is_required, False)


def test_a_guarded_profile_requires_a_deep_check_of_source_only():
    mutants = assessed(SHOP, policy="profile: guarded")["tests:mutants"]
    assert (mutants.state, mutants.required) == ("unverified", True)
    assert mutants.recommended_next_actions == ("Run `depone check --deep`.",)
    assert assessed(DOCS, policy="profile: guarded").verdict == "ready"
    assert assessed(SHOP).verdict == "attention"


@pytest.mark.parametrize(("profile", "is_required"), [("guarded", True), ("review", False)])
def test_a_deep_check_that_measured_nothing_does_not_meet_a_guarded_profile(profile, is_required):
    gaps = [Problem(kind="timeout", detail="It took too long.")]
    result = assessed(SHOP, policy=f"profile: {profile}", depth=Depth(coverage_gaps=gaps, mutant_gaps=gaps))
    deep = [item for item in result.assessment.evidence if item.id in ("tests:changed-lines", "tests:mutants")]
    assert [(item.state, item.required) for item in deep] == [("unverified", is_required)] * 2


@pytest.mark.parametrize("policy", [None, "defaultWorkType: bugfix"])
def test_a_refactor_that_shows_no_difference_needs_no_failing_test(policy):
    result = assessed(SHOP, grids=grids(), behaviour=SAME, policy=policy)
    assert (result.verdict, result[FAIL_BEFORE].state) == ("ready", "not_applicable")
    ids = [item.id for item in result.assessment.evidence]
    assert ids[:4] == ["tests:pass", FAIL_BEFORE, "behaviour:changes", "tests:integrity"]


def test_a_change_that_mends_an_old_test_is_no_refactor():
    crossed = grids(old_new=run(FAILED))
    compared = assessed(SHOP, grids=crossed, behaviour=SAME)
    assert compared[FAIL_BEFORE] == assessed(SHOP, grids=crossed)[FAIL_BEFORE]


def test_ignored_code_that_the_tests_load_is_pointed_out():
    result = assessed(
        SHOP, NEW_TEST, grids=grids(new_new=run(PASSED, ignored_code=["dist/shop.py"]), old_new=run(FAILED))
    )
    [finding] = result.assessment.findings
    assert "dist/shop.py" in finding.message


def test_a_refactor_keeps_its_other_findings():
    result = assessed(SHOP, changed("AGENTS.md"), grids=grids(), behaviour=SAME)
    assert result.rules == {"agent.instructions_changed"}


@pytest.mark.parametrize(
    "fields",
    [
        {"behaviour": None},
        {"behaviour": SAME.model_copy(update={"gaps": ("One function was not called.",)})},
        {"messages": ["fix: Totals"]},
        {"policy": "profile: review"},
        {"grids": grids(old_new=run(problem=Problem(kind="timeout", detail="It took too long.")))},
        {"grids": grids(old_new=run(Case(file="tests/test_cart.py", name="", outcome="failed", cause="load")))},
    ],
    ids=["not compared", "compared in part", "a fix", "required", "no old run", "not loaded"],
)
def test_otherwise_no_comparison_stands_in_for_a_failing_test(fields):
    result = assessed(SHOP, **{"grids": grids(), "behaviour": SAME} | fields)
    assert result[FAIL_BEFORE].state == "unverified"
