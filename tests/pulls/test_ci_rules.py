"""Whether everything that must pass on a commit passed."""

import pytest

from depone.github.models import ACTIONS_APP, Branch, OwnJob
from depone.pulls.models.snapshots import CommitSnapshot
from depone.pulls.rules import ci, commit, logs
from depone.pulls.rules.merge_blockers import COLLECTION, MergeBlockers
from pull_snapshots import (
    DISABLED,
    FACTORY,
    FORBIDDEN,
    HEAD,
    NOT_FOUND,
    OTHER,
    TIMED_OUT,
    assert_in_the_way,
    checks,
    effective,
    job,
    needed,
    policy,
    protection,
    rule,
    status,
    workflow_run,
)
from support import noise

LINT_IS_OPTIONAL = {"optionalChecks": ["LINT"]}
TEST_BY_POLICY = {"requiredChecks": [{"name": "test", "source": "check_run", "appId": ACTIONS_APP}]}
WOULD_MERGE = "GitHub itself would allow the merge"


def judged(*reported, required=(), settings=None, gaps=None, logs=None, **options):
    blockers = MergeBlockers()
    head = checks(*reported, gaps=gaps, logs=logs)
    return blockers, ci.judge(blockers, head, required, policy(**settings or {}), **options)


def in_the_way(*reported, **options):
    return judged(*reported, **options)[0].obstacles


def commit_snapshot(**fields):
    usual = {"again": HEAD, "checks": checks(job()), "protection": protection()}
    return CommitSnapshot(repo="acme/calc", ref="main", sha=HEAD, url="u", **usual | fields)


@pytest.mark.parametrize(
    ("reported", "reason"),
    [([job()], "1 check passed."), ([job(), status("a"), job("b", "skipped")], "2 checks passed, 1 skipped.")],
)
def test_green_checks_are_verified_and_counted(reported, reason):
    blockers, outcome = judged(*reported)
    evidence = outcome.evidence(blockers, FACTORY)
    assert (evidence.id, evidence.state, evidence.reason) == ("ci:aggregate", "verified", reason)
    assert (blockers.notes, outcome.findings, outcome.waits_for_own_job) == ([], (), False)


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ([job(), job("lint", "failure")], "failing: Failed: lint."),
        ([job("build"), job("lint", None)], "pending: Still running: lint."),
        ([workflow_run(1, "action_required")], "pending: wait until a maintainer approves them: CI."),
        ([job("deploy", None, status="action_required")], "pending: a maintainer approves them: deploy."),
        ([job("test", "skipped")], "no_evidence: Every check was skipped"),
        ([], "no_evidence: No check has reported"),
    ],
)
def test_every_check_counts_whether_or_not_it_is_required(reported, expected):
    assert_in_the_way(in_the_way(*reported), expected)


def test_no_check_need_pass_if_depone_ran_the_tests():
    assert in_the_way(tests_ran=True) == []


@pytest.mark.parametrize(("conclusion", "is_noted"), [("failure", True), (None, True), ("success", False)])
def test_an_optional_check_may_fail_or_still_run(conclusion, is_noted):
    blockers, outcome = judged(job(), job("Lint", conclusion), settings=LINT_IS_OPTIONAL)
    assert (blockers.obstacles, outcome.findings) == ([], ())
    assert (("ci:aggregate", "Optional by policy, and not passing: Lint.") in blockers.notes) == is_noted


@pytest.mark.parametrize("conclusion", ["failure", None])
def test_an_optional_check_that_did_not_pass_is_no_evidence_and_is_not_called_skipped(conclusion):
    found = in_the_way(job("lint", conclusion), job("test", "skipped"), settings=LINT_IS_OPTIONAL)
    assert_in_the_way(found, "no_evidence: No check passed")


@pytest.mark.parametrize("failed", [job("lint", "failure"), status("lint", "failure")])
def test_the_policy_cannot_make_a_required_check_optional(failed):
    blockers, outcome = judged(failed, required=[needed("Lint", ACTIONS_APP)], settings=LINT_IS_OPTIONAL)
    assert blockers.conclusion == "failing"
    assert [(result.required, result.optional) for result in outcome.results] == [(True, False)]


@pytest.mark.parametrize(
    ("check", "reported", "expected"),
    [
        (needed("TEST"), job(), []),
        (needed("test"), status("test"), []),
        (needed("test", 99), status("test", app_id=99), []),
        (needed("test"), job("test", "skipped"), []),
        (needed("test"), job("tests"), ["pending: The required check test has not reported."]),
        (needed("test", 99), job("tests"), ["pending: The required check test has not reported."]),
        (needed("test", 99), job(), ["pending: test has not reported from app 99; a result of that name"]),
        (needed("CI"), workflow_run(1, None), ["pending: CI has not reported.", "pending: Still running: CI."]),
    ],
)
def test_a_required_check_is_met_only_by_its_name_from_its_app(check, reported, expected):
    blockers, outcome = judged(reported, status("other"), required=[check])
    assert_in_the_way(blockers.obstacles, *expected)
    assert outcome.missing == ((check.name,) if expected else ())
    assert [obstacle.rule for obstacle in blockers.obstacles if obstacle.rule] == []


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ([job(), job("other", "skipped")], []),
        ([status("test", app_id=ACTIONS_APP)], ["pending: [ci.required_checks] The required check test has not"]),
        ([job("test", "skipped")], ["pending: [ci.required_checks] The policy requires test to succeed"]),
    ],
)
def test_the_policys_check_must_be_a_check_run_that_succeeds(reported, expected):
    assert_in_the_way(in_the_way(*reported, settings=TEST_BY_POLICY), *expected)


def test_results_on_the_test_merge_commit_decide_the_required_checks():
    head = [job("Test", "failure"), job("lint")]
    blockers, outcome = judged(*head, required=[needed("test"), needed("lint")], merge=checks(job()))
    assert [(result.name, result.state) for result in outcome.results] == [("test", "passing"), ("lint", "passing")]
    assert outcome.missing == ("lint",)
    assert "The test merge commit carries results" in blockers.notes[0][1]


def test_a_test_merge_commit_without_results_leaves_it_to_the_head():
    blockers, _ = judged(job(), required=[needed("test")], merge=checks())
    assert (blockers.obstacles, blockers.notes) == ([], [])


def test_an_unread_test_merge_commit_is_a_gap():
    assert_in_the_way(in_the_way(job(), merge=checks(gaps={"runs": TIMED_OUT})), "policy_gap: Check runs")


@pytest.mark.parametrize(
    ("gaps", "signal"),
    [
        ({"runs": TIMED_OUT}, "check_runs"),
        ({"runs": TIMED_OUT, "suites": TIMED_OUT}, "check_runs"),
        ({"statuses": TIMED_OUT}, "commit_statuses"),
    ],
)
def test_a_check_is_not_called_missing_while_some_results_are_unread(gaps, signal):
    blockers, outcome = judged(required=[needed("test")], gaps=gaps)
    assert ([obstacle.signal for obstacle in blockers.obstacles], outcome.missing) == ([signal], ())


@pytest.mark.parametrize(
    ("gaps", "app", "github_allows", "signals"),
    [
        ({"suites": TIMED_OUT}, 99, True, ["check_suites"]),
        ({"workflows": FORBIDDEN}, 99, False, []),
        ({"workflows": TIMED_OUT}, 99, True, ["workflow_runs"]),
        ({"workflows": FORBIDDEN}, ACTIONS_APP, True, ["workflow_runs"]),
        ({"workflows": NOT_FOUND}, ACTIONS_APP, False, ["workflow_runs"]),
        ({"workflows": NOT_FOUND}, ACTIONS_APP, True, []),
    ],
)
def test_unread_suites_and_workflow_runs_are_a_gap_where_they_could_matter(gaps, app, github_allows, signals):
    found = in_the_way(job(app=app), gaps=gaps, github_allows=github_allows)
    assert [obstacle.signal for obstacle in found] == signals


@pytest.mark.parametrize(
    ("failed", "other", "conclusion"),
    [
        (job("test", "failure", id=2), job(id=3, suite=2), "policy_gap"),
        (job("test", "failure", id=2), job(id=3), "failing"),
        (job("test", "failure", id=2), job(id=1, suite=2), "failing"),
        (job("test", "failure", id=2), job("lint", id=3, suite=2), "failing"),
        (job("test", "failure", id=2), job("test", "skipped", id=3, suite=2), "failing"),
        (job("test", "failure", id=2), job(id=3, suite=2, app=99), "failing"),
        (status("test", "failure", app_id=ACTIONS_APP), job(id=3, suite=2), "failing"),
    ],
)
def test_without_workflow_runs_a_failure_is_in_doubt_only_if_that_job_passed_in_a_later_run(failed, other, conclusion):
    found = in_the_way(failed, other, gaps={"workflows": NOT_FOUND}, github_allows=True)
    assert [obstacle.conclusion for obstacle in found] == [conclusion]


def test_a_namesake_that_passed_in_another_workflow_does_not_put_a_failure_in_doubt():
    reported = [job("test", "failure"), job(id=2, suite=2), workflow_run(1), workflow_run(2, workflow="other.yml")]
    assert_in_the_way(in_the_way(*reported), "failing: Failed: test.")


@pytest.mark.parametrize(
    ("test", "github_allows", "says_so"),
    [
        (job(), False, True),
        (job("test", "skipped"), False, True),
        (job("test", "failure"), False, False),
        (job("test", None), False, False),
        (job("other"), False, False),
        (job("other"), True, True),
    ],
)
def test_a_failure_says_when_github_itself_would_merge(test, github_allows, says_so):
    blockers, _ = judged(test, job("lint", "failure"), required=[needed("test")], github_allows=github_allows)
    assert (WOULD_MERGE in blockers.ordered[0].message) == says_so


@pytest.mark.parametrize(
    ("more", "log", "message"),
    [
        ({}, "E  assert 1 == 2", "test: failure"),
        ({"url": "https://ci/1"}, "E  assert 1 == 2", "test: failure (https://ci/1)"),
        ({}, TIMED_OUT, "test: failure. Its log could not be read: time ran out."),
    ],
)
def test_a_failed_job_is_a_high_finding_with_its_log(more, log, message):
    (finding,) = judged(job("test", "failure", **more), logs={"1": log})[1].findings
    assert (finding.rule, finding.severity, finding.message) == ("ci.failed", "high", message)
    assert finding.log == (log if isinstance(log, str) else None)


@pytest.mark.parametrize(
    ("check", "is_own"),
    [(needed("Gate"), True), (needed("gate", ACTIONS_APP), True), (needed("gate", 99), False), (needed("e2e"), False)],
)
def test_the_asking_job_does_not_wait_for_itself_even_if_it_is_required(check, is_own):
    _, outcome = judged(job(), job("gate", None, id=2), required=[check], own_job=OwnJob(run_id=1, job_id=2))
    assert (outcome.waits_for_own_job, outcome.missing) == (is_own, () if is_own else (check.name,))


def test_a_run_that_sets_the_status_leaves_only_its_earlier_status_out():
    reported = [status("Depone/main", "failure"), status("depone/next"), job("depone/main")]
    blockers, outcome = judged(*reported, own_status="depone/main")
    assert [(result.name, result.source) for result in outcome.results] == [
        ("depone/main", "check_run"),
        ("depone/next", "commit_status"),
    ]
    assert blockers.obstacles == []


def test_a_branch_can_require_the_status_that_this_run_sets():
    _, outcome = judged(job(), required=[needed("depone/main"), needed("e2e")], own_status="depone/main")
    assert (outcome.missing, outcome.waits_for_own_job) == (("e2e",), True)


@pytest.mark.parametrize(
    ("fields", "settings", "expected"),
    [
        ({}, "", []),
        ({"again": OTHER}, "", ["pending: main moved while"]),
        ({"again": TIMED_OUT}, "", ["policy_gap: At the end of collection, main could not be read"]),
        ({}, "nonsense: 1", ["policy_gap: [policy.load]"]),
        ({"protection": protection(rule(checks=[needed("Title")]))}, "", ["pending: Title has not reported"]),
        ({"protection": protection(rule(checks=[needed("Title")]))}, "optionalChecks: [TITLE]", []),
        ({"protection": protection(gap=TIMED_OUT)}, "", ["policy_gap: Rulesets could not be read"]),
        ({"protection": protection(classic=FORBIDDEN)}, "", ["policy_gap: Classic branch protection"]),
        ({"protection": protection(classic=FORBIDDEN, branch=Branch(protected=True, classic=True))}, "", []),
        ({"protection": protection(classic=DISABLED, gap=DISABLED)}, "", []),
    ],
)
def test_a_commit_needs_its_branchs_checks_and_none_of_its_other_rules(fields, settings, expected):
    result = commit.gate_of(commit_snapshot(**fields), effective(settings))
    assert_in_the_way(result.gate.blockers, *expected)


@pytest.mark.parametrize(("again", "has_moved"), [(HEAD, False), (OTHER, True), (TIMED_OUT, False)])
def test_a_ref_has_moved_only_if_it_was_seen_elsewhere(again, has_moved):
    assert commit.moved(MergeBlockers(), commit_snapshot(again=again), COLLECTION) is has_moved


def test_a_log_is_cut_at_its_first_error_without_times_colours_groups_or_secrets():
    lines = [
        "##[group]Run",
        f"token ghp_{noise(36)}",
        "##[endgroup]",
        " ",
        "\x1b[31mFAILED\x1b[0m\r",
        "##[error]1",
        "Z",
    ]
    log = "\ufeff" + "\n".join(f"2026-01-01T00:00:00.1234567Z {line}" for line in lines)
    first, *rest = logs.excerpt(log).split("\n")
    assert (first.startswith("token "), noise(36) in first) == (True, False)
    assert rest == ["FAILED", "##[error]1"]


def test_a_log_keeps_its_last_twenty_lines():
    lines = [f"line {number}" for number in range(30)]
    assert logs.excerpt("\n".join(lines)).split("\n") == lines[10:]
