"""The merge gate. Unless a test says otherwise, the pull request is open, green, approved and protected."""

from dataclasses import replace

import pytest

from fake_github import ACTIONS
from support import noise, policy, pr

CHECKED = {
    "type": "required_status_checks",
    "parameters": {"required_status_checks": [{"context": "test", "integration_id": ACTIONS}]},
}


def test_a_green_approved_pull_request_is_ready_on_cis_results(hub):
    result = pr()
    assert (result.verdict, result.conclusion) == ("ready", "passing"), result
    subject = result.assessment.subject
    assert (subject.sha, subject.base_sha, subject.number) == (hub.pull.head, hub.pull.base, 7)
    assert result["tests:pass"].source == "github_check_run"
    assert all(item.provenance.subject_sha == hub.pull.head for item in result.assessment.evidence)


@pytest.mark.parametrize(("older", "event"), [("failure", "pull_request"), ("cancelled", "push")])
def test_a_newer_run_of_a_workflow_replaces_an_older(hub, older, event):
    hub.propose(green=False)
    hub.workflow({"test": older, "since renamed": older}, event=event)
    hub.workflow({"test": "success"})
    assert pr().conclusion == "passing"


@pytest.mark.parametrize("other", [{"path": "other.yml"}, {"app": 99}, {"event": "push"}])
def test_a_pass_hides_no_failure_of_the_same_name_from_elsewhere(hub, other):
    hub.propose(green=False)
    hub.workflow({"test": "failure"}, **other)
    hub.workflow({"test": "success"})
    assert pr().conclusion == "failing"


@pytest.mark.parametrize(("earlier", "conclusion"), [("failure", "failing"), ("success", "passing")])
def test_a_later_run_that_skips_a_job_leaves_its_result_standing(hub, earlier, conclusion):
    hub.propose(green=False)
    hub.workflow({"test": earlier})
    hub.workflow({"test": "skipped"})
    assert pr().conclusion == conclusion


def test_a_required_job_that_is_skipped_after_a_failure_is_failing(hub):
    hub.classic["checks"] = {"success": ACTIONS}
    hub.propose(green=False, merge_state="unstable")
    hub.workflow({"build": "failure", "success": "skipped"})
    result = pr()
    assert result.conclusion == "failing"
    assert "GitHub itself would allow the merge" in result.said


@pytest.mark.parametrize("word", ["failure", "cancelled", "timed_out", "action_required"])
def test_only_three_conclusions_pass(hub, word):
    hub.workflow({"test": word})
    result = pr()
    assert result.conclusion == "failing"
    assert "would allow" not in result.said


def test_a_required_check_that_never_reports_is_pending_by_name(hub):
    hub.classic["checks"]["b"] = None
    result = pr()
    assert (result.conclusion, result.gate.missing_checks) == ("pending", ("b",))


def test_results_on_an_earlier_commit_or_from_a_manual_run_satisfy_nothing(hub):
    hub.pushed(hub.commit({"calc.py": "x = 1\n"}, hub.pull.head))
    hub.workflow({"test": "success"}, event="workflow_dispatch")
    result = pr()
    assert (result.conclusion, result.gate.missing_checks) == ("pending", ("test",))
    assert "workflow_dispatch" in result.said


def test_a_pinned_check_is_not_met_by_another_app_or_a_status(hub):
    hub.propose(green=False)
    hub.workflow({"test": "success"}, app=99)
    hub.status("test", "success")
    assert "from app 15368" in pr().said
    hub.status("test", "success", app=ACTIONS)
    assert pr().conclusion == "passing"


def test_a_status_and_a_check_run_of_one_name_must_both_pass(hub):
    hub.status("TEST", "error")
    assert pr().conclusion == "failing"


@pytest.mark.parametrize("how", ["skipped", "neutral", "status"])
def test_the_policys_check_needs_a_successful_run_of_its_app(hub, how):
    hub.propose(base=policy("requiredChecks: [{name: Lint, source: check_run, appId: 15368}]"))
    hub.status("lint", "success", app=ACTIONS) if how == "status" else hub.workflow({"lint": how}, path="lint.yml")
    assert "[ci.required_checks]" in pr().said
    hub.workflow({"lint": "success"}, path="lint.yml")
    assert pr().conclusion == "passing"


def test_the_test_merge_commit_decides_if_it_carries_results(hub):
    hub.status("deploy", "success", sha=hub.pull.merge_commit)
    assert pr().gate.missing_checks == ("test",)
    hub.workflow({"test": "failure"}, sha=hub.pull.merge_commit)
    assert pr().conclusion == "failing"


@pytest.mark.parametrize("runs_are_listed", [True, False])
def test_workflows_that_await_approval_are_pending(hub, runs_are_listed):
    hub.classic["checks"] = {}
    hub.propose(green=False)
    hub.workflow({}, outcome="action_required")
    hub.denied = set() if runs_are_listed else {"actions"}
    result = pr()
    assert result.conclusion == "pending"
    assert "a maintainer approves" in result.said


def test_a_workflow_without_jobs_to_show_still_counts(hub):
    suite = hub.workflow({"build": "success"}, path="slow.yml")
    suite["conclusion"] = None
    assert pr().conclusion == "pending"
    hub.workflow({}, path="slow.yml", outcome="startup_failure")
    assert pr().conclusion == "failing"


def test_unreadable_checks_are_a_gap_and_every_other_signal_is_kept(hub):
    hub.denied = {"checks"}
    result = pr()
    assert (result.conclusion, result.gate.unverified_signals) == ("policy_gap", ("check_runs",))
    assert "checks=read" in result.said
    assert result["review:aggregate"].settled
    assert result["security:secrets"].settled


def test_without_workflow_runs_an_old_failure_is_a_gap_and_not_a_failure(hub):
    hub.propose(green=False)
    hub.workflow({"test": "failure"})
    hub.workflow({"test": "success"})
    hub.fail("/actions/runs", 404)
    assert pr().conclusion == "policy_gap"


@pytest.mark.parametrize("jobs", [{"test": "skipped"}, None])
def test_nothing_passed_is_no_evidence(hub, jobs):
    hub.propose(green=False)
    hub.workflow(jobs) if jobs else hub.classic["checks"].clear()
    assert pr().conclusion == "no_evidence"


@pytest.mark.parametrize(("outcome", "conclusion"), [(None, "pending"), ("failure", "failing")])
def test_a_check_that_is_not_required_counts_unless_the_policy_spares_it(hub, outcome, conclusion):
    hub.workflow({"docs": outcome}, path="docs.yml")
    assert pr().conclusion == conclusion
    hub.propose(base=policy("optionalChecks: [Docs, test]"), merge_state="unstable")
    hub.workflow({"docs": outcome}, path="docs.yml")
    assert pr().verdict == "ready"
    hub.workflow({"test": outcome})
    assert pr().conclusion == conclusion


def test_a_failed_job_shows_a_short_redacted_excerpt_of_its_log(hub):
    secret = "ghp_" + noise(36)
    job = hub.workflow({"test": "failure"})["jobs"]["test"]
    lines = [*["noise " * 50] * 5000, f"using {secret}", "\x1b[31mFAILED test_odd\x1b[0m", "##[error]exit 1", "cleanup"]
    hub.logs[job] = "".join(f"2026-01-01T00:00:00.1234567Z {line}\r\n" for line in lines)
    log = pr().one("ci.failed").log
    assert log.endswith("using [redacted]\nFAILED test_odd\n##[error]exit 1")
    assert len(log) < 4100
    assert "authorization" not in hub.storage.log[0].headers


def test_the_asking_job_is_left_out_by_id_and_never_by_name(hub):
    hub.classic["checks"]["depone"] = ACTIONS
    hub.pull.merge_state = "blocked"
    own = hub.workflow({"depone": None}, path="gate.yml")
    ids = f"{own['run']}:{own['jobs']['depone']}"
    assert pr().conclusion == "pending"
    assert pr(own_job=ids).verdict == "ready"
    assert pr(own_job=f"1:{own['jobs']['depone']}").conclusion == "pending"
    hub.classic["required_signatures"] = True
    assert pr(own_job=ids).verdict == "attention"
    hub.workflow({"depone": "failure"}, path="namesake.yml")
    assert pr(own_job=ids).conclusion == "failing"


def test_checks_that_only_a_ruleset_requires_protect_the_branch(hub):
    hub.classic, hub.rules = None, [CHECKED]
    result = pr()
    assert (result.conclusion, result.gate.protection.state) == ("passing", "protected")
    hub.denied = {"administration"}
    assert pr().verdict == "ready"


def test_the_strictest_of_the_classic_rule_and_the_rulesets_wins(hub):
    hub.classic["checks"] = {"lint": None}
    hub.rules = [CHECKED, {"type": "pull_request", "parameters": {"required_approving_review_count": 2}}]
    gate = pr().gate
    assert [check.name for check in gate.required_checks] == ["lint", "test"]
    assert gate.protection.demands.approvals == 2


@pytest.mark.parametrize("kind", ["merge_queue", "required_linear_history", "required_signatures", "next_years_rule"])
def test_rules_that_only_github_can_judge_rest_on_its_word(hub, kind):
    hub.fail("/rules/", edit=lambda rules: [*rules, {"type": kind}])
    result = pr()
    assert result.verdict == "ready"
    assert f"rest on GitHub's word that it can merge: {kind}" in result.said
    hub.pull.merge_state = "blocked"
    assert kind in pr().gate.blockers[0].message


@pytest.mark.parametrize("state", ["blocked", "unstable", "next_years_state"])
def test_a_merge_state_that_no_evidence_explains_is_a_gap(hub, state):
    hub.pull.merge_state = state
    assert pr().conclusion == "policy_gap"


def test_hidden_classic_protection_is_unknown_and_the_branch_shows_its_checks(hub):
    hub.fail("/protection$", 404, "Not Found")
    assert "need admin rights" in pr().said
    hub.refused_fields = ["baseRef"]
    result = pr()
    assert (result.conclusion, result.gate.protection.classic) == ("policy_gap", None)
    assert "unprotected" not in result.json
    hub.classic["checks"]["b"] = 5
    assert pr().gate.missing_checks == ("b",)


def test_an_unprotected_branch_is_a_gap_and_no_failure(hub):
    hub.classic, hub.rules = None, [{"type": "deletion"}]
    result = pr()
    assert (result.conclusion, result.gate.protection.state) == ("policy_gap", "unprotected")


def test_a_free_private_repository_can_have_no_rules(hub):
    hub.classic, hub.free_plan = None, True
    result = pr()
    assert result.verdict == "ready"
    assert "no rules can exist" in result.said


@pytest.mark.parametrize(
    ("fields", "conclusion", "words"),
    [
        ({"state": "closed"}, "failing", "closed without being merged"),
        ({"state": "merged", "mergeable": None, "merge_state": "unknown"}, "failing", "already merged"),
        ({"mergeable": False, "merge_state": "dirty"}, "failing", "conflicts with main"),
        ({"merge_state": "behind"}, "pending", "behind main"),
        ({"draft": True}, "needs_review", "draft"),
        ({"labels": ["Do-Not-Merge"]}, "failing", "Do-Not-Merge"),
        ({"queue": "AWAITING_CHECKS"}, "pending", "merge queue"),
        ({"queue": "UNMERGEABLE"}, "failing", "merge queue"),
        ({"merge_state": "has_hooks"}, "passing", ""),
    ],
)
def test_the_state_of_the_pull_request(hub, fields, conclusion, words):
    hub.propose(**fields)
    result = pr()
    assert result.conclusion == conclusion
    assert words in result.said


def test_a_locked_branch_fails(hub):
    hub.classic["lock_branch"] = True
    assert pr().conclusion == "failing"


def test_unknown_mergeability_is_asked_again_briefly_and_then_pending(hub):
    hub.pull.mergeable, hub.pull.merge_state = None, "unknown"
    assert pr(timeout=2.4).conclusion == "pending"
    hub.fail(r"/pulls/7$", before=lambda: vars(hub.pull).update(mergeable=True, merge_state="clean"), skip=2)
    assert pr().conclusion == "passing"


@pytest.mark.parametrize("end", ["head", "base", "base_ref"])
def test_evidence_is_stale_if_an_end_moves_during_collection(hub, end):
    moved = "next" if end == "base_ref" else hub.commit({"x": ""}, getattr(hub.pull, end))
    hub.fail("/check-runs", before=lambda: setattr(hub.pull, end, moved))
    result = pr()
    assert (result.verdict, result.conclusion) == ("needs_evidence", "pending")
    assert {item.freshness for item in result.assessment.evidence} == {"stale"}


def test_the_bases_policy_judges_and_a_broken_one_is_a_gap(hub):
    strict = policy("labels: {releaseBlocking: [wip]}")
    hub.propose(policy("labels: {releaseBlocking: []}"), strict, labels=["WIP"])
    result = pr()
    assert (result.conclusion, result.assessment.policy_sources[-1].ref) == ("failing", hub.pull.base)
    assert "policy.changed" in result.rules
    for base in (policy("requiredCheck: []"), {".agentic-sdlc.yaml": "schemaVersion: 1\n"}):
        hub.propose(base=base)
        assert "[policy.load]" in pr().said


@pytest.mark.parametrize(
    ("body", "linked"),
    [
        ("Part of #3", True),
        ("关联#3的修改", True),
        ("Refs: https://github.com/acme/calc/issues/3", True),
        ("<!-- Closes #3 -->\n```\nFixes #3\n```\n`Fixes #3`", False),
        ("Part of #4, which is nowhere", False),
        ("Part of #7, a pull request", False),
        ("Refs https://elsewhere.example/acme/calc/issues/3", False),
    ],
)
def test_an_issue_is_linked_without_being_closed(hub, body, linked):
    hub.issue(3)
    hub.propose(base=policy("review: {requireIssueLink: true}"), body=body)
    result = pr()
    assert result.conclusion == ("passing" if linked else "needs_review")
    assert [(issue.number, issue.closes) for issue in result.gate.linked_issues] == [(3, False)] * linked


def test_an_issue_that_github_will_close_is_linked(hub):
    hub.issue(3)
    hub.propose(body="Closes #3", closes=[3])
    assert [(issue.number, issue.closes) for issue in pr().gate.linked_issues] == [(3, True)]


@pytest.mark.parametrize("runs_are_listed", [True, False])
def test_every_leg_of_a_matrix_counts_although_they_share_a_name(hub, runs_are_listed):
    hub.propose(green=False)
    hub.workflow([("test", "failure"), ("test", "success")])
    hub.denied = set() if runs_are_listed else {"actions"}
    assert pr().conclusion == "failing"
    hub.workflow({"test": "skipped"})
    assert pr().conclusion == "failing"


@pytest.mark.parametrize(
    ("path", "conclusion"),
    [("dynamic/github-code-scanning/codeql", "failing"), ("dynamic/dependabot/dependabot-updates", "passing")],
)
def test_codeqls_default_set_up_counts_and_other_dynamic_runs_do_not(hub, path, conclusion):
    hub.workflow({"Analyze (python)": "failure"}, path=path, event="dynamic")
    assert pr().conclusion == conclusion


@pytest.mark.parametrize("event", ["pull_request", "push"])
def test_a_pass_for_another_branch_on_the_same_commit_hides_no_failure(hub, event):
    hub.propose(green=False)
    hub.workflow({"test": "failure"}, event=event)
    hub.workflow({"test": "success"}, event=event, branch="backport")
    assert pr().conclusion == "failing"


def test_runs_that_two_pull_requests_share_must_agree(hub):
    hub.pulls[8] = replace(hub.pull, number=8, base_ref="release")
    failed = hub.workflow({"test": "failure"})
    hub.workflow({"test": "success"})
    result = pr()
    assert (result.verdict, "which of #7, #8 started it" in result.said) == ("needs_evidence", True)
    next(run for run in hub.runs if run["suite"] is failed)["conclusion"] = "success"
    assert pr().verdict == "ready"


@pytest.mark.parametrize("kind", ["copilot_code_review", "required_linear_history", "next_years_rule"])
def test_a_rule_that_makes_no_merge_wait_protects_nothing(hub, kind):
    hub.classic = None
    hub.fail("/rules/", edit=lambda _: [{"type": kind}])
    assert pr().gate.protection.state == "unprotected"


@pytest.mark.parametrize("before", [None, policy("labels: {releaseBlocking: [hold]}")])
@pytest.mark.parametrize("tag_has_the_name", [False, True])
def test_the_policy_is_read_at_the_tip_of_the_base_branch(hub, before, tag_has_the_name):
    hub.propose(base=before, labels=["wip"])
    assert pr().conclusion == "passing"
    tip = hub.advance(policy("labels: {releaseBlocking: [wip]}"))
    if tag_has_the_name:
        hub.tags["main"] = hub.pull.base
    result = pr()
    assert (result.conclusion, result.assessment.policy_sources[-1].ref) == ("failing", tip)
    hub.advance({".agentic-sdlc.yml": None})
    assert pr().conclusion == "passing"


@pytest.mark.parametrize("path", [".github/CODEOWNERS", "CODEOWNERS"])
def test_so_are_the_code_owners(hub, path):
    hub.classic["require_code_owner_reviews"] = True
    hub.advance({path: "* @bob\n"})
    assert "@bob must approve" in pr().said


def test_a_base_branch_that_cannot_be_read_leaves_the_policy_unknown(hub):
    hub.fail("/branches/main$", 403)
    assert "[policy.load]" in pr().said


@pytest.mark.parametrize("token_is_a_jobs", [False, True])
def test_an_ordinary_pull_request_takes_few_requests_although_its_base_has_moved(hub, token_is_a_jobs):
    hub.propose(base={".github/CODEOWNERS": "* @alice\n", **policy("")})
    hub.advance({"README.md": "Later\n"})
    hub.denied = {"administration"} if token_is_a_jobs else set()
    assert pr().verdict == "ready"
    assert len(hub.log) <= 18
    # Each file that is asked for at the tip would have to wait for the tip's id.
    assert len(hub.asked("/contents/.agentic-sdlc.yml")) == len(hub.asked("/git/trees/")) == 1


def test_the_asking_job_is_found_where_actions_has_another_id_and_its_earlier_runs_are_left_out(hub):
    hub.actions_app = 15
    hub.classic["checks"] = {"test": 15, "depone": 15}
    hub.propose(merge_state="blocked")
    hub.workflow({"depone": "failure"}, path="gate.yml")
    own = hub.workflow({"depone": None}, path="gate.yml", event="pull_request_review")
    ids = f"{own['run']}:{own['jobs']['depone']}"
    assert pr(own_job=ids).verdict == "ready"
    hub.workflow({"depone": "failure", "lint": "failure"}, path="gate.yml")
    assert "Failed: lint." in pr(own_job=ids).said
