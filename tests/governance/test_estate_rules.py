"""How a change set and a fleet are judged."""

from datetime import UTC, datetime

import pytest

from depone.audits.models.audits import ProtectionStatus, Remark, WorkflowAudit
from depone.core.errors import DeponeError
from depone.github.models import Listing
from depone.governance.models.estate import Audited
from depone.governance.rules import changeset, fleet
from depone.policy.changeset import Change
from repository_models import CUT_SHORT, FORBIDDEN, HEAD, evidence, finding, listed, pull_assessment

NOW = datetime(2026, 3, 31, 12, tzinfo=UTC)
OPEN = pull_assessment()
MERGED = pull_assessment(state="merged")
CLOSED = pull_assessment(state="closed")
UNREAD = "It could not be read."
FAILED = evidence("ci", "failed")
PENDING = evidence("review", "pending")
OPTIONAL = evidence("lint", "failed", required=False)


def change(id, **fields):
    return Change(id=id, pull=f"acme/{id}#7", **fields)


def judged(changes, *results):
    ids = [item.id for item in changes]
    return changeset.judge(changes, {id: (f"acme/{id}", 7) for id in ids}, dict(zip(ids, results, strict=True)))


def blockers(result):
    return [(blocker.member, blocker.verdict, blocker.message) for blocker in result.blockers]


def test_a_change_comes_after_those_that_it_needs_and_those_that_provide_for_it():
    changes = [
        change("app", needs=["web"]),
        change("web", needs=["api"], requires={"orders": ">=2"}, provides={"pages": "1"}),
        change("api", provides={"orders": "2.1"}, requires={"orders": ">=2", "rows": ">=1"}),
        change("db", provides={"rows": "1"}),
    ]
    expected = [("db", []), ("api", ["db"]), ("web", ["api"]), ("app", ["web"])]
    assert list(changeset.ordered(changes).items()) == expected


@pytest.mark.parametrize(
    ("needs", "message"), [("ghost", "No change has the id 'ghost'"), ("web", "has a cycle: web → api → web")]
)
def test_a_set_that_has_no_order_is_refused(needs, message):
    with pytest.raises(DeponeError, match=message):
        changeset.ordered([change("web", needs=["api"]), change("api", needs=[needs])])


@pytest.mark.parametrize(
    ("api", "web", "verdict", "rollout", "rollback"),
    [
        (OPEN, OPEN, "ready", "not_started", ()),
        (MERGED, OPEN, "ready", "partial", ("api",)),
        (MERGED, MERGED, "ready", "complete", ("web", "api")),
        (OPEN, MERGED, "blocked", "out_of_order", ("web",)),
        (CLOSED, MERGED, "blocked", "out_of_order", ("web",)),
        (UNREAD, MERGED, "needs_evidence", "partial", ("web",)),
        (UNREAD, CLOSED, "blocked", "not_started", ()),
        (OPEN, pull_assessment(OPTIONAL), "attention", "not_started", ()),
        (pull_assessment(FAILED, state="merged"), OPEN, "ready", "partial", ("api",)),
    ],
)
def test_the_rollout_goes_by_merges_and_the_verdict_by_what_is_left(api, web, verdict, rollout, rollback):
    result = judged([change("web", needs=["api"]), change("api")], web, api)
    assert (result.verdict, result.rollout, result.rollback_order) == (verdict, rollout, rollback)
    assert (result.merge_order, result.full_rollback_order) == (("api", "web"), ("web", "api"))


def test_a_change_that_was_merged_too_early_is_told_what_to_do():
    result = judged([change("api"), change("web", needs=["api"])], OPEN, MERGED)
    assert blockers(result) == [
        ("web", "blocked", "It was merged before api, which it needs. Roll it back, or merge api.")
    ]
    assert result.summary == "1 of 2 merged; blockers: 1."


@pytest.mark.parametrize(
    ("result", "verdict", "message"),
    [
        (UNREAD, "needs_evidence", UNREAD),
        (CLOSED, "blocked", "It was closed without a merge."),
        (pull_assessment(FAILED, finding("high"), blockers=["CI fails."]), "blocked", "CI fails."),
        (pull_assessment(FAILED, finding("medium"), finding("high")), "blocked", "tests.silenced is high."),
        (pull_assessment(OPTIONAL, PENDING), "needs_evidence", "review is pending."),
        (pull_assessment(PENDING, state=None), "needs_evidence", "review is pending."),
    ],
)
def test_a_member_is_held_up_by_its_first_reason(result, verdict, message):
    assert blockers(judged([change("api")], result)) == [("api", verdict, message)]


@pytest.mark.parametrize(
    ("provides", "expected"),
    [
        ({"orders": "2.1.0"}, []),
        ({"orders": "2.2rc1"}, []),
        ({"orders": "3.0"}, [("web", "blocked", "It requires orders >=2.1,<3, and api provides 3.0.")]),
        ({}, [("web", "needs_evidence", "It requires orders >=2.1,<3, which no change of the set provides.")]),
    ],
)
def test_a_required_version_must_be_provided(provides, expected):
    changes = [change("api", provides=provides), change("web", requires={"orders": ">=2.1,<3"})]
    assert blockers(judged(changes, OPEN, OPEN)) == expected


@pytest.mark.parametrize(
    ("owner", "result", "expected"),
    [
        (None, OPEN, ("@ann", "open", HEAD)),
        ("@acme/api", OPEN, ("@acme/api", "open", HEAD)),
        (None, UNREAD, ("nobody", "unknown", None)),
        ("@acme/api", UNREAD, ("@acme/api", "unknown", None)),
    ],
)
def test_a_member_belongs_to_its_named_owner_or_else_its_author(owner, result, expected):
    [member] = judged([change("api", owner=owner)], result).members
    assert (member.owner, member.state, member.sha) == expected


def audit(model, conclusion, findings=(), errors=()):
    remarks = [Remark(severity="high", category="access", description=text, suggestion="") for text in findings]
    return model.model_construct(conclusion=conclusion, findings=remarks, errors=errors)


def repository(protection="protected", workflows="least_privilege", errors=(), **pulls):
    audits = audit(ProtectionStatus, protection), audit(WorkflowAudit, workflows, errors=errors)
    return fleet.judge_repository("acme/shop", *audits, Listing(**pulls), NOW)


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({}, "ready"),
        ({"protection": "unprotected", "gap": FORBIDDEN}, "blocked"),
        ({"workflows": "over_permissioned"}, "blocked"),
        ({"protection": "unknown"}, "needs_evidence"),
        ({"workflows": "needs_review", "errors": ["ci.yml is unread."]}, "needs_evidence"),
        ({"gap": FORBIDDEN}, "needs_evidence"),
        ({"protection": "partially_protected"}, "attention"),
        ({"workflows": "needs_review"}, "attention"),
        ({"items": [listed(1, "2026-01-01T00:00:00Z")]}, "attention"),
    ],
)
def test_a_repository_goes_by_its_protection_workflows_and_stale_pull_requests(facts, verdict):
    assert repository(**facts).verdict == verdict


def test_a_pull_request_is_stale_after_30_days_unless_it_is_a_draft():
    pulls = [listed(1, "2026-03-01T11:59:59Z"), listed(2, "2026-03-01T12:00:01Z"), listed(3, "2025-01-01", draft=True)]
    result = repository(items=pulls)
    assert (result.stale_pulls, result.open_pulls) == ((1,), 3)
    assert repository(items=pulls, gap=CUT_SHORT).open_pulls is None


def test_a_repository_lists_the_findings_of_both_audits_before_their_errors():
    protection = audit(ProtectionStatus, "unknown", ["No review."], ["Rules are hidden."])
    workflows = audit(WorkflowAudit, "needs_review", ["Not pinned."], ["ci.yml is unread."])
    result = fleet.judge_repository("acme/shop", protection, workflows, Listing(), NOW)
    assert result.remarks == ("No review.", "Not pinned.", "Rules are hidden.", "ci.yml is unread.")


WEIGHTIEST_LAST = [finding("low"), OPTIONAL, finding("medium"), PENDING, finding("high"), FAILED]


@pytest.mark.parametrize(
    ("count", "verdict", "reason"),
    [
        (1, "ready", "The summary."),
        (2, "attention", "lint is failed."),
        (3, "attention", "tests.silenced is medium."),
        (4, "needs_evidence", "review is pending."),
        (5, "blocked", "tests.silenced is high."),
        (6, "blocked", "ci is failed."),
    ],
)
def test_a_pull_request_of_a_fleet_shows_its_weightiest_reason(count, verdict, reason):
    result = fleet.pull_verdict(listed(7), pull_assessment(*WEIGHTIEST_LAST[:count]))
    assert (result.verdict, result.reason) == (verdict, reason)


@pytest.mark.parametrize(
    ("verdicts", "left", "gap", "verdict", "ending"),
    [
        (["ready"], 0, None, "ready", "Repositories audited: 1, of which 1 are ready."),
        (["ready", "attention"], 0, None, "attention", "2, of which 1 are ready."),
        ([], 0, None, "needs_evidence", "0, of which 0 are ready."),
        (["ready"], 2, None, "needs_evidence", "2 are left. Time is up. The same command goes on from here."),
        (["ready"], 0, CUT_SHORT, "needs_evidence", "The list is not whole: there are too many."),
        (["blocked"], 2, None, "blocked", "goes on from here."),
    ],
)
def test_a_fleet_is_as_bad_as_its_worst_repository_and_never_ready_in_part(verdicts, left, gap, verdict, ending):
    audited = [Audited(repo="acme/shop", verdict=each) for each in verdicts]
    result = fleet.sum_up("acme", audited, left, "Time is up.", gap)
    assert result.verdict == verdict
    assert result.summary.endswith(ending)
