"""How a pull request's own state, its branch and GitHub's merge state add up to the gate."""

import pytest

from depone.github.models import Demands, OwnJob
from depone.pulls.rules import gate
from depone.pulls.rules.merge_blockers import CI, REVIEW, MergeBlockers
from pull_snapshots import (
    DISABLED,
    FACTORY,
    NOT_FOUND,
    OTHER,
    TIMED_OUT,
    assert_in_the_way,
    checks,
    effective,
    issue,
    job,
    needed,
    protection,
    pull,
    review,
    rule,
    snapshot,
    status,
)

WANTS_LINK = "review: {requireIssueLink: true}"
SIGNED = rule("required_signatures", others=["required_signatures"])
UNEXPLAINED = "policy_gap: and no evidence explains it."


def judged(settings="", **fields):
    return gate.judge(FACTORY, snapshot(**fields), effective(settings), {"feature"})


def in_the_way(settings="", **fields):
    return judged(settings, **fields).gate.blockers


def test_a_pull_request_with_nothing_in_the_way_passes():
    outcome = judged(reviews=[review("Alice")])
    assert (outcome.gate.conclusion, outcome.gate.warnings, outcome.moved) == ("passing", (), False)
    assert outcome.head_approver == "Alice"
    assert [(item.id, item.kind) for item in outcome.evidence if item.settled] == [
        ("pr:metadata", "pull_request_metadata"),
        ("ci:aggregate", "ci_status"),
        ("review:aggregate", "review_status"),
        ("policy:branch-protection", "branch_protection"),
        ("pr:changed-files", "changed_files"),
    ]
    assert len(outcome.evidence) == 5


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"state": "merged", "mergeable": None}, "failing: already merged"),
        ({"state": "closed", "draft": True}, "failing: closed without being merged"),
        ({"mergeable": False}, "failing: It conflicts with main."),
        ({"merge_state": "dirty"}, "failing: It conflicts with main."),
        ({"mergeable": None}, "pending: still working out"),
        ({"merge_state": "unknown"}, "pending: still working out"),
        ({"merge_state": "behind"}, "pending: It is behind main"),
        ({"draft": True}, "needs_review: It is a draft."),
        ({"merge_state": "draft"}, "needs_review: It is a draft."),
        ({"extras": {"queue": "UNMERGEABLE"}, "queue_commit": OTHER}, "failing: found it unmergeable"),
        ({"extras": {"queue": "AWAITING_CHECKS"}}, "pending: It is in the merge queue"),
        ({"labels": ["bug", "Do-Not-Merge"]}, "failing: the blocking label Do-Not-Merge."),
        ({"labels": ["hold"], "blocking_labels": [" HOLD "]}, "failing: the blocking label hold."),
        ({"files_gap": TIMED_OUT}, "policy_gap: Some changed files could not be read"),
        ({"settings": "nonsense: 1"}, "policy_gap: [policy.load] The policy does not apply"),
        ({"protection": protection()}, "policy_gap: No rule on main requires a check or a review"),
        ({"protection": protection(rule(locked=True)), "merge_state": "blocked"}, "failing: The branch main is locked"),
        ({"checks": checks()}, "no_evidence: No check has reported"),
    ],
)
def test_each_thing_in_the_way_has_its_conclusion(fields, expected):
    assert_in_the_way(in_the_way(**fields), expected)


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"extras": {"queue": "MERGEABLE"}}, "It has passed the merge queue's checks."),
        ({"extras": {"queue": "QUEUED"}, "queue_commit": OTHER, "merge_state": "blocked"}, "which waits for this job"),
        ({"mentioned": [NOT_FOUND, TIMED_OUT]}, "A linked issue could not be read: time ran out."),
        ({"protection": protection(gap=DISABLED)}, "no rules can exist"),
        ({"protection": protection(rule(approvals=0), SIGNED)}, "GitHub's word that it can merge: required_signatures"),
    ],
)
def test_some_things_are_only_worth_a_warning(fields, warning):
    found = judged(**fields).gate
    assert (found.conclusion, [warning in text for text in found.warnings]) == ("passing", [True])


@pytest.mark.parametrize(
    ("again", "expected", "moved"),
    [
        (pull(head_sha=OTHER), "pending: The head moved from aaaaaaaaaaaa to cccccccccccc while", True),
        (pull(base_sha=OTHER), "pending: The base moved from bbbbbbbbbbbb to cccccccccccc while", True),
        (pull(base_ref="next"), "pending: The base moved from main to next while", True),
        (TIMED_OUT, "policy_gap: At the end of collection, the head could not be read", False),
    ],
)
def test_neither_end_may_move_during_collection(again, expected, moved):
    outcome = judged(again=again)
    assert_in_the_way(outcome.gate.blockers, expected)
    assert (outcome.moved, outcome.evidence[-1].id, outcome.evidence[-1].settled) == (moved, "pr:collection", False)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"mentioned": [issue(3), TIMED_OUT]}, []),
        ({"extras": {"closes": [issue(3)]}}, []),
        ({}, ["needs_review: [review.require_issue_link] The policy requires a linked issue"]),
        ({"mentioned": [NOT_FOUND, issue(3, is_pull=True)]}, ["needs_review: requires a linked issue"]),
        ({"mentioned": [TIMED_OUT]}, ["policy_gap: Links could not be read: time ran out."]),
        ({"extras": {"gap": TIMED_OUT}}, ["policy_gap: Links could not be read", "policy_gap: Threads"]),
    ],
)
def test_the_policy_can_require_a_link_to_an_issue_that_exists(fields, expected):
    assert_in_the_way(in_the_way(WANTS_LINK, **fields), *expected)


def test_closed_issues_are_listed_before_mentioned_ones():
    linked = judged(mentioned=[issue(3)], extras={"closes": [issue(4)]}).gate.linked_issues
    assert [(one.number, one.closes) for one in linked] == [(4, True), (3, False)]


@pytest.mark.parametrize(
    ("state", "fields", "expected"),
    [
        ("has_hooks", {}, []),
        ("blocked", {}, ["policy_gap: explains it. It may be: a blocking review on another pull request"]),
        ("blocked", {"protection": protection(rule(approvals=0), SIGNED)}, ["policy_gap: may be: required_signatures"]),
        ("blocked", {"protection": protection(rule(approvals=1))}, ["needs_review: 0 of 1"]),
        ("blocked", {"checks": checks()}, [UNEXPLAINED, "no_evidence: No check"]),
        ("blocked", {"files_gap": TIMED_OUT}, ["policy_gap: Some changed files", UNEXPLAINED]),
        ("blocked", {"checks": checks(job(), job("lint", "failure"))}, [UNEXPLAINED]),
        ("unstable", {}, [UNEXPLAINED]),
        ("unstable", {"checks": checks(job("a", "skipped"), status("b"))}, [UNEXPLAINED]),
        ("unstable", {"checks": checks(job(), job("lint", "failure"))}, []),
        ("unstable", {"checks": checks(job(), status("lint", "pending"))}, []),
        ("unstable", {"merge_checks": checks(job("lint", None))}, []),
        ("never_heard_of", {}, [UNEXPLAINED]),
    ],
)
def test_githubs_refusal_is_a_gap_unless_the_evidence_explains_it(state, fields, expected):
    outcome = judged("optionalChecks: [lint]", merge_state=state, **fields)
    assert_in_the_way(outcome.gate.blockers, *expected)
    assert "policy:github-rules" not in [item.id for item in outcome.evidence]


def test_rules_that_github_does_not_confirm_are_not_said_to_rest_on_its_word():
    found = judged(merge_state="blocked", protection=protection(rule(approvals=1), SIGNED))
    assert found.gate.warnings == ("Only GitHub can judge these: required_signatures.",)
    assert "policy:github-rules" not in [item.id for item in found.evidence]


@pytest.mark.parametrize(
    "asking",
    [
        {"own_job": OwnJob(run_id=1, job_id=2), "checks": checks(job(), job("depone/main", None, id=2))},
        {"own_status": True, "checks": checks(job(), status("depone/main", "failure"))},
    ],
)
@pytest.mark.parametrize("others", [[], [SIGNED]])
def test_github_may_be_blocked_by_the_very_verdict_that_is_being_made(asking, others):
    rules = protection(rule(checks=[needed("depone/main")]), *others)
    outcome = judged(merge_state="blocked", protection=rules, **asking)
    unsettled = [(item.id, item.state, item.required) for item in outcome.evidence if not item.settled]
    assert outcome.gate.conclusion == "passing"
    assert unsettled == [("policy:github-rules", "unverified", False) for _ in others]


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (protection(rule(checks=[needed("test")])), "by rulesets: 1 check and 0 approvals required."),
        (protection(classic=Demands(approvals=1)), "by a classic rule: 0 checks and 1 approval required."),
        (protection(SIGNED, classic=Demands(approvals=1)), "main is protected by a classic rule and rulesets:"),
        (protection(gap=DISABLED), "No rules can exist"),
    ],
)
def test_the_evidence_says_what_protects_the_branch(found, reason):
    evidence = {item.id: item for item in judged(protection=found, reviews=[review("alice")]).evidence}
    assert reason in evidence["policy:branch-protection"].reason


@pytest.mark.parametrize(
    ("conclusions", "state"),
    [
        (["pending", "failing"], "failed"),
        (["needs_review", "pending"], "pending"),
        (["policy_gap", "needs_review"], "pending"),
        (["no_evidence", "policy_gap"], "unverified"),
    ],
)
def test_the_worst_obstacle_decides_and_the_others_are_limitations(conclusions, state):
    milder, worse = conclusions
    blockers = MergeBlockers()
    for conclusion in (milder, worse, worse):
        blockers.add(conclusion, CI, f"It is {conclusion}.", f"Mend {conclusion}.")
    blockers.note(CI, "About CI.")
    blockers.note(REVIEW, "About reviews.")
    evidence = blockers.evidence(FACTORY, CI, "Fine.")
    assert (blockers.conclusion, evidence.state, evidence.reason) == (worse, state, f"It is {worse}.")
    assert (evidence.limitations, evidence.completeness) == ((f"It is {milder}.", "About CI."), "complete")
    assert evidence.recommended_next_actions == (f"Mend {worse}.", f"Mend {milder}.")


def test_what_could_not_be_read_makes_only_its_own_evidence_partial():
    outcome = judged(files_gap=TIMED_OUT, draft=True)
    assert [item.id for item in outcome.evidence if item.completeness == "partial"] == ["pr:changed-files"]
    assert outcome.gate.unverified_signals == ("changed_files",)
