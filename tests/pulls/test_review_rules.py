"""Whose review counts, and which approvals the branch, CODEOWNERS and the policy wait for."""

import pytest

from depone.core.change import Document
from depone.github.models import Demands, Push
from depone.pulls.rules import reviews
from depone.pulls.rules.merge_blockers import MergeBlockers
from pull_snapshots import (
    FACTORY,
    FORBIDDEN,
    HEAD,
    OTHER,
    PUSHED_AT,
    TIMED_OUT,
    assert_in_the_way,
    file,
    listed,
    policy,
    review,
    snapshot,
)

ALICE = review("Alice")
BOB = review("Bob")
ALICE_ON_OLD_HEAD = review("Alice", commit=OTHER)
APPROVED = {"decision": "APPROVED"}
PROTECTED = {"protectedPaths": ["calc.py"], "review": {"requireCodeOwnersForProtectedPaths": True}}
BY_POLICY = "[review.require_codeowners_for_protected_paths]"


def judged(*given, demands=None, settings=None, owners=None, **fields):
    if owners:
        fields["codeowners"] = Document(path="CODEOWNERS", text=owners)
    blockers = MergeBlockers()
    taken = snapshot(reviews=given, **fields)
    outcome = reviews.judge(blockers, taken, Demands(**demands or {}), policy(**settings or {}), {"feature"})
    return blockers, outcome


def in_the_way(*given, **options):
    return judged(*given, **options)[0].obstacles


def risky(level="high", reviewers=None, **more):
    """A policy with a risk rule on calc.py, and a reviewer rule for each list of `reviewers`."""
    risk = {"id": "risk.calc", "paths": ["calc.py"], "level": level, "domains": ["money"], **more}
    rules = [
        {"id": f"review.r{number}", "riskRuleIds": ["risk.calc"], "reviewers": names}
        for number, names in enumerate(reviewers or [], 1)
    ]
    return {"riskRules": [risk], "review": {"requiredReviewers": rules}}


@pytest.mark.parametrize(
    ("given", "state"),
    [
        ([review("alice", "CHANGES_REQUESTED", day=12, id=1), review("Alice", id=2)], "changes_requested"),
        ([review("alice", id=2), review("alice", "CHANGES_REQUESTED", id=1)], "approved"),
        ([ALICE, review("alice", "COMMENTED", day=12), review(None, "CHANGES_REQUESTED")], "approved"),
        ([ALICE, review("alice", "DISMISSED", day=12)], "dismissed"),
    ],
)
def test_each_reviewers_last_opinion_stands(given, state):
    assert [reviewer.standing.state for reviewer in judged(*given)[1].states.reviewers] == [state]


@pytest.mark.parametrize(
    ("given", "options", "counts", "why"),
    [
        (ALICE, {}, True, None),
        (review("Alice", day=10), {}, True, None),
        (ALICE, {"demands": {"dismiss_stale": True}}, True, None),
        (review("Alice", "CHANGES_REQUESTED", commit=OTHER), {"demands": {"dismiss_stale": True}}, True, None),
        (review("Alice", "DISMISSED"), {}, False, "the review was dismissed"),
        (review("DEV"), {}, False, "authors cannot review their own pull request"),
        (review("visitor"), {}, False, "the reviewer has no write access"),
        (ALICE, {"extras": {"writers": {"alice": False}}}, False, "the reviewer has no write access"),
        (review("stranger"), {}, False, "write access could not be confirmed"),
        (review("Alice", day=9), {}, True, "approved before the last push, which made aaaaaaaa the head"),
        (ALICE_ON_OLD_HEAD, {}, True, "approved an older head, cccccccc, and the head is now aaaaaaaa"),
        (review("Alice", commit=None), {}, True, "approved an older head, since removed, and the head is now aaaaaaaa"),
    ],
)
def test_a_review_says_why_it_falls_short(given, options, counts, why):
    blockers, outcome = judged(given, **options)
    standing = outcome.states.reviewers[0].standing
    assert (standing.reviewer, standing.counts, standing.why) == (given.user, counts, why)
    assert [text for _, text in blockers.notes] == ([f"{given.user}: {why}."] if why else [])


@pytest.mark.parametrize(
    ("given", "reason"),
    [([BOB, ALICE, review("visitor")], "2 approvals: Alice, Bob."), ([review("dev")], "No rule waits for a review.")],
)
def test_the_evidence_names_the_approvals_that_count(given, reason):
    blockers, outcome = judged(*given)
    evidence = outcome.evidence(blockers, FACTORY)
    assert (evidence.id, evidence.state, evidence.reason) == ("review:aggregate", "verified", reason)


@pytest.mark.parametrize(
    ("given", "fields", "person"),
    [
        ([ALICE_ON_OLD_HEAD, BOB], {}, "Bob"),
        ([review("dev"), review("visitor"), review("alice", "CHANGES_REQUESTED")], {}, None),
        ([review("helper[bot]")], {"writers": {"helper[bot]": True}}, None),
        ([ALICE], {"last_push": TIMED_OUT}, None),
        ([ALICE], {"reviews_gap": TIMED_OUT}, None),
    ],
)
def test_only_a_writer_who_surely_approved_the_present_head_speaks_as_a_person(given, fields, person):
    assert judged(*given, **fields)[1].states.person_who_approved_head() == person


@pytest.mark.parametrize(
    ("objector", "fields", "expected"),
    [
        ("Bob", {}, ["failing: Changes are requested by Bob."]),
        ("visitor", {}, []),
        ("visitor", {"extras": {"decision": "CHANGES_REQUESTED"}}, ["failing: Changes are requested by a reviewer."]),
        ("stranger", {}, ["policy_gap: stranger requests changes, and their write access could not be read"]),
        ("Bob", {"reviews_gap": TIMED_OUT}, ["policy_gap: Reviews could not", "failing: requested by Bob"]),
    ],
)
def test_a_writers_change_request_fails_the_gate_whoever_else_approves(objector, fields, expected):
    assert_in_the_way(in_the_way(ALICE, review(objector, "CHANGES_REQUESTED"), **fields), *expected)


@pytest.mark.parametrize(
    ("given", "fields", "expected"),
    [
        ([ALICE, BOB], {}, []),
        ([ALICE_ON_OLD_HEAD, BOB], {}, []),
        ([ALICE], {}, ["needs_review: 1 of 2 required approvals."]),
        ([ALICE], {"extras": {"decision": "REVIEW_REQUIRED"}}, ["needs_review: 1 of 2"]),
        ([ALICE, review("visitor")], {}, ["needs_review: approvals (visitor: the reviewer has no write access)."]),
        ([review("stranger")], {}, ["needs_review: 0 of 2"]),
        ([ALICE, review("stranger")], {}, ["policy_gap: An approver's write access could not be read"]),
        ([ALICE, BOB], {"extras": {"decision": "REVIEW_REQUIRED"}}, ["needs_review: GitHub says that a review"]),
        ([], {"reviews_gap": TIMED_OUT}, ["policy_gap: Reviews could not be read"]),
    ],
)
def test_the_branch_waits_for_its_number_of_approvals(given, fields, expected):
    assert_in_the_way(in_the_way(*given, demands={"approvals": 2}, **fields), *expected)


@pytest.mark.parametrize(("extras", "expected"), [({}, ["needs_review: dismisses stale approvals"]), (APPROVED, [])])
def test_a_stale_approval_is_dismissed_unless_github_keeps_it(extras, expected):
    found = in_the_way(ALICE_ON_OLD_HEAD, demands={"approvals": 1, "dismiss_stale": True}, extras=extras)
    assert_in_the_way(found, *expected)


@pytest.mark.parametrize(
    ("gap", "extras", "is_left"), [(FORBIDDEN, APPROVED, True), (FORBIDDEN, {}, False), (TIMED_OUT, APPROVED, False)]
)
def test_githubs_approval_stands_in_only_for_what_the_token_may_not_see(gap, extras, is_left):
    blockers, _ = judged(ALICE, demands={"approvals": 1}, writers={"alice": gap}, extras=extras)
    assert blockers.left_to_github == (["the approvers' write access"] if is_left else [])
    assert blockers.conclusion == ("passing" if is_left else "policy_gap")


@pytest.mark.parametrize(
    ("given", "fields", "expected"),
    [
        ([ALICE], {}, []),
        ([ALICE, review("stranger")], {}, []),
        ([ALICE], {"last_push": Push(sha=HEAD, actor=None, at=PUSHED_AT)}, []),
        ([ALICE], {"last_push": Push(sha=HEAD, actor="ALICE", at=PUSHED_AT)}, ["needs_review: The last push needs"]),
        ([review("Alice", day=9)], {}, ["needs_review: The last push needs"]),
        ([review("visitor")], {}, ["needs_review: The last push needs"]),
        ([review("stranger")], {}, ["policy_gap: An approver's write access"]),
        ([ALICE], {"last_push": TIMED_OUT}, ["policy_gap: Who pushed last could not be read"]),
    ],
)
def test_the_last_push_needs_a_later_approval_from_someone_else(given, fields, expected):
    assert_in_the_way(in_the_way(*given, demands={"last_push": True}, **fields), *expected)


@pytest.mark.parametrize(
    ("extras", "expected"),
    [
        ({"threads": listed({"resolved": True})}, []),
        ({"threads": listed({"resolved": True}, {"resolved": False})}, ["needs_review: 1 review thread unresolved."]),
        ({"threads": listed(gap=TIMED_OUT)}, ["policy_gap: Review threads could not be read"]),
        ({"gap": TIMED_OUT}, ["policy_gap: Threads, linked issues and the review decision"]),
    ],
)
def test_the_branch_can_wait_for_threads_to_be_resolved(extras, expected):
    assert_in_the_way(in_the_way(demands={"threads": True}, extras=extras), *expected)


def test_an_open_thread_is_only_noted_where_no_rule_asks():
    blockers, _ = judged(extras={"threads": listed({"resolved": False})})
    assert (blockers.obstacles, blockers.notes) == ([], [("review:aggregate", "1 review thread unresolved.")])


@pytest.mark.parametrize(
    ("owners", "given", "fields", "expected"),
    [
        ("* @bob @ALICE", [ALICE], {}, []),
        ("* @alice", [ALICE_ON_OLD_HEAD], {"last_push": TIMED_OUT}, []),
        ("* @acme/core", [ALICE], {"teams": {"acme/core": ("alice",)}}, []),
        ("* @acme/core @alice", [ALICE], {}, []),
        ("docs/ @alice", [], {}, []),
        ("* @bob @carol", [ALICE], {}, ["needs_review: @bob or @carol must approve calc.py."]),
        ("* @bob", [review("visitor")], {}, ["needs_review: @bob must approve calc.py."]),
        ("* @dev", [review("dev")], {}, ["needs_review: calc.py (dev: authors cannot review their own"]),
        ("* @acme/core", [], {}, ["needs_review: @acme/core must approve"]),
        ("* @acme/core", [ALICE], {"teams": {"acme/core": ()}}, ["needs_review: @acme/core must approve"]),
        ("* @acme/core", [ALICE], {}, ["policy_gap: the snapshot does not hold it"]),
        ("* @acme/core", [ALICE], {"teams": {"acme/core": FORBIDDEN}}, ["policy_gap: speaks for @acme/core"]),
        ("* @acme/core", [ALICE], {"teams": {"acme/core": FORBIDDEN}, "extras": APPROVED}, []),
        ("* alice@example.com", [ALICE], {}, ["policy_gap: whose an email address is"]),
        ("* @alice", [ALICE], {"writers": {"alice": TIMED_OUT}}, ["policy_gap: time ran out"]),
        (None, [ALICE], {"codeowners": TIMED_OUT}, ["policy_gap: CODEOWNERS could not be read"]),
    ],
)
def test_any_one_owner_of_a_path_must_approve_where_the_branch_asks(owners, given, fields, expected):
    found = in_the_way(*given, owners=owners, demands={"code_owners": True}, **fields)
    assert_in_the_way(found, *expected)
    assert not any(obstacle.rule for obstacle in found)


def test_both_ends_of_a_rename_need_their_owners():
    moved = file("new.py", old_path="old.py", status="renamed")
    found = in_the_way(ALICE, owners="new.py @alice\nold.py @bob", demands={"code_owners": True}, files=[moved])
    assert_in_the_way(found, "needs_review: @bob must approve old.py.")


@pytest.mark.parametrize(
    ("owner", "given", "fields", "approved", "requested"),
    [
        ("@alice", [ALICE], {}, True, True),
        ("@alice", [BOB], {}, False, False),
        ("@alice", [review("alice", "DISMISSED")], {}, False, True),
        ("@ALICE", [], {"requested": ["Alice"]}, False, True),
        ("@dev", [], {}, False, True),
        ("@acme/core", [ALICE], {}, None, False),
    ],
)
def test_owners_whom_no_rule_requires_are_listed_and_block_nothing(owner, given, fields, approved, requested):
    blockers, outcome = judged(*given, owners=f"* {owner}", settings={"protectedPaths": ["calc.py"]}, **fields)
    (group,) = outcome.ownership
    assert (group.owners, group.paths, group.required) == ((owner,), ("calc.py",), False)
    assert (group.approved, group.requested, blockers.obstacles) == (approved, requested, [])


@pytest.mark.parametrize(
    ("owners", "given", "fields", "expected"),
    [
        ("* @alice", [ALICE], {}, []),
        ("* @alice", [], {}, [f"needs_review: {BY_POLICY} @alice must approve calc.py."]),
        ("* @alice", [ALICE_ON_OLD_HEAD], {}, ["needs_review: calc.py (Alice: approved an older head"]),
        ("* @alice", [ALICE], {"last_push": TIMED_OUT}, ["policy_gap: An approval must follow the last push"]),
        ("* @a/b", [ALICE], {"teams": {"a/b": FORBIDDEN}, "extras": APPROVED}, [f"policy_gap: {BY_POLICY} Whether"]),
        ("docs/ @alice", [ALICE], {}, ["policy_gap: No code owner exists who could approve calc.py."]),
        (None, [ALICE], {"codeowners": TIMED_OUT}, ["policy_gap: CODEOWNERS could not be read"]),
    ],
)
def test_a_protected_path_needs_an_owners_approval_of_the_present_head(owners, given, fields, expected):
    files = [file("calc.py"), file("other.py")]
    assert_in_the_way(in_the_way(*given, owners=owners, settings=PROTECTED, files=files, **fields), *expected)


@pytest.mark.parametrize(
    ("reviewers", "given", "fields", "expected"),
    [
        ([["@alice", "@bob"]], [ALICE, BOB], {}, []),
        ([["@visitor"]], [review("visitor")], {}, []),
        ([["@acme/core"]], [ALICE], {"teams": {"acme/core": ("alice", "bob")}}, []),
        ([["@alice", "@bob"]], [ALICE], {}, ["needs_review: [review.r1] @bob must approve the present head."]),
        ([["@alice"], ["@bob"]], [ALICE], {}, ["needs_review: [review.r2] @bob must approve"]),
        ([["@alice"]], [ALICE_ON_OLD_HEAD], {}, ["needs_review: present head (Alice: approved an older head"]),
        ([["@dev"]], [review("dev")], {}, ["needs_review: @dev must approve"]),
        ([["@alice"]], [], {"last_push": TIMED_OUT}, ["needs_review: @alice must approve"]),
        ([["@alice"]], [ALICE], {"last_push": TIMED_OUT}, ["policy_gap: An approval must follow the last push"]),
        ([["@a/b"]], [ALICE], {"teams": {"a/b": FORBIDDEN}, "extras": APPROVED}, ["policy_gap: Who belongs to @a/b"]),
    ],
)
def test_a_risk_is_reviewed_once_all_its_reviewers_approve_the_present_head(reviewers, given, fields, expected):
    blockers, outcome = judged(*given, settings=risky(reviewers=reviewers), **fields)
    assert_in_the_way(blockers.obstacles, *expected)
    assert outcome.reviewed_risks == (set() if expected else {"risk.calc"})


@pytest.mark.parametrize(("path", "expected"), [("calc.py", ["needs_review: @bob must approve"]), ("docs/**", [])])
def test_a_reviewer_rule_can_select_by_path(path, expected):
    settings = risky("low")
    settings["review"]["requiredReviewers"] = [{"id": "review.paths", "paths": [path], "reviewers": ["@bob"]}]
    assert_in_the_way(in_the_way(settings=settings), *expected)


@pytest.mark.parametrize(
    ("settings", "given", "fields", "expected"),
    [
        (risky("medium"), [], {}, []),
        (risky(workTypes=["docs"]), [], {}, []),
        (risky(), [ALICE], {}, []),
        (risky(), [], {}, ["needs_review: [risk.calc] A change of high risk needs an approval"]),
        (risky("critical"), [ALICE_ON_OLD_HEAD, review("visitor")], {}, ["needs_review: critical risk"]),
        (risky(), [review("abe"), review("zoe")], {"writers": {"abe": False}}, ["policy_gap: write access"]),
        (risky(), [ALICE], {"last_push": TIMED_OUT}, ["policy_gap: An approval must follow the last push"]),
    ],
)
def test_a_high_risk_without_reviewers_needs_any_writers_approval(settings, given, fields, expected):
    blockers, outcome = judged(*given, settings=settings, **fields)
    assert_in_the_way(blockers.obstacles, *expected)
    assert outcome.reviewed_risks == set()
