import json

import pytest

from fake_github.world import CHANGE
from support import policy, pr

NAMED = "review:\n  requiredReviewers: [{{id: review.calc, paths: [calc.py], reviewers: [{}]}}]"
RISK = "riskRules: [{id: risk.sums, paths: [calc.py], workTypes: [bugfix], level: high, domains: [money]}]\n"


def owned(hub, codeowners, change=CHANGE, place=".github/CODEOWNERS", **more):
    hub.classic["require_code_owner_reviews"] = True
    return hub.propose(change, {place: codeowners, **more.pop("base", {})}, **more)


@pytest.mark.parametrize(
    ("states", "conclusion"),
    [
        (["APPROVED", "COMMENTED"], "passing"),
        (["CHANGES_REQUESTED", "APPROVED"], "passing"),
        (["APPROVED", "CHANGES_REQUESTED", "COMMENTED"], "failing"),
        (["APPROVED", "DISMISSED"], "needs_review"),
        (["PENDING"], "needs_review"),
    ],
)
def test_a_reviewers_last_opinion_counts(hub, states, conclusion):
    hub.propose(approved=False)
    for state in states:
        hub.review("alice", state)
    assert pr().conclusion == conclusion


def test_two_approvals_by_one_person_are_one(hub):
    hub.classic["approvals"] = 2
    hub.review("alice")
    assert "1 of 2" in pr().said


@pytest.mark.parametrize(("who", "why"), [("dev", "their own"), ("visitor", "no write access"), (None, "0 of 1")])
def test_an_approval_that_does_not_count_says_why(hub, who, why):
    hub.propose(approved=False)
    hub.review(who)
    result = pr()
    assert result.conclusion == "needs_review"
    assert why in result.said


def test_an_owner_whose_write_access_is_unknown_is_a_gap(hub):
    owned(hub, "* @bob\n")
    hub.review("bob")
    hub.fail("/graphql", edit=lambda reply: json.loads(json.dumps(reply).replace('"bob"', '"someone"')))
    assert pr().conclusion == "passing"
    hub.fail("/permission", 403)
    assert pr().conclusion == "policy_gap"


def test_an_outsiders_change_request_does_not_block(hub):
    hub.review("visitor", "CHANGES_REQUESTED")
    assert pr().conclusion == "passing"


def test_a_rulesets_approval_is_missing_although_the_decision_is_null(hub):
    hub.classic, hub.rules = None, [{"type": "pull_request", "parameters": {"required_approving_review_count": 1}}]
    hub.propose(approved=False, decision=None)
    assert pr().conclusion == "needs_review"


@pytest.mark.parametrize(
    ("said", "conclusion"), [("REVIEW_REQUIRED", "needs_review"), ("CHANGES_REQUESTED", "failing")]
)
def test_githubs_own_decision_is_never_overruled(hub, said, conclusion):
    hub.pull.decision = said
    assert pr().conclusion == conclusion


def test_an_older_approval_counts_for_github_unless_stale_ones_are_dismissed(hub):
    hub.push({"README.md": "More\n"})
    assert pr().conclusion == "passing"
    hub.classic["dismiss_stale_reviews"] = True
    assert "dismisses stale approvals" in pr().said
    hub.pull.decision = "APPROVED"
    assert pr().conclusion == "passing"


def test_the_last_push_needs_someone_elses_approval(hub):
    hub.classic["require_last_push_approval"] = True
    hub.push({"README.md": "More\n"}, by="alice")
    hub.review("alice")
    assert pr().conclusion == "needs_review"
    hub.review("bob")
    assert pr().conclusion == "passing"
    hub.fail("/activity", 403)
    assert pr().conclusion == "policy_gap"


@pytest.mark.parametrize(("moved", "why"), [(False, "approved an older head"), (True, "before the last push")])
def test_a_named_reviewer_must_approve_the_present_head(hub, moved, why):
    hub.propose(base=policy(NAMED.format("'@Alice'")))
    assert pr().verdict == "ready"
    hub.push({"README.md": "More\n"})
    if moved:
        hub.pull.reviews[0]["commit"] = hub.pull.head
    result = pr()
    assert result.conclusion == "needs_review"
    assert why in result.gate.blockers[0].message


def test_every_named_reviewer_must_approve(hub):
    hub.propose(base=policy(NAMED.format("'@alice', '@bob'")))
    assert "@bob must approve" in pr().said


def test_a_member_approves_for_a_team_if_membership_can_be_read(hub):
    hub.propose(base=policy(NAMED.format("'@acme/core'")))
    hub.teams["acme/core"] = [*(f"member{n}" for n in range(150)), "Alice"]
    assert pr().conclusion == "passing"
    hub.teams["acme/core"] = ["bob"]
    assert pr().conclusion == "needs_review"
    hub.denied = {"members"}
    result = pr()
    assert result.conclusion == "policy_gap"
    assert "members=read" in result.said


@pytest.mark.parametrize(("who", "conclusion"), [("mybot[bot]", "passing"), ("mybot", "needs_review")])
def test_an_app_is_the_same_actor_in_graphql_and_no_namesake_is(hub, who, conclusion):
    hub.writers |= {who}
    hub.propose(base=policy(NAMED.format("'@mybot[bot]'")), approved=False)
    hub.review(who)
    assert pr().conclusion == conclusion
    assert not hub.asked("/permission")


@pytest.mark.parametrize("named_type", [None, "docs"])
def test_a_reviewer_rule_follows_a_risk_rule_that_lists_work_types(hub, named_type):
    rule = "review:\n  requiredReviewers: [{id: review.sums, riskRuleIds: [risk.sums], reviewers: ['@bob']}]"
    hub.propose(base=policy(RISK + rule))
    result = pr(work_type=named_type)
    assert (result.verdict, result.conclusion) == ("needs_evidence", "needs_review")
    hub.review("bob")
    assert pr(work_type=named_type).verdict == "ready"
    hub.propose(base=policy(RISK + rule), title="feat: exact halves")
    assert pr().verdict == "ready"


def test_a_high_risk_without_named_reviewers_needs_any_approval(hub):
    del hub.classic["approvals"]
    hub.propose(base=policy(RISK), approved=False)
    assert pr().conclusion == "needs_review"
    hub.review("bob")
    assert pr().verdict == "attention"


@pytest.mark.parametrize(
    ("codeowners", "path", "owners"),
    [
        ("docs/gen/build.py @a\ndocs/* @b\n", "docs/gen/build.py", ("@a",)),
        ("\ufeffdocs/ @w # two words\r\n", "docs/x.md", ("@w",)),
        ("* @all\npages/[org]/x.tsx @u\n", "pages/[org]/x.tsx", ("@all",)),
    ],
)
def test_who_owns_a_file(hub, codeowners, path, owners):
    owned(hub, codeowners, {path: "x\n"})
    result = pr()
    assert (result.conclusion, result.gate.ownership[0].owners) == ("needs_review", owners)
    assert ("scope.codeowners_invalid" in result.rules) == ("[" in codeowners)


@pytest.mark.parametrize("place", [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"])
def test_one_of_two_owners_suffices(hub, place):
    owned(hub, "* @bob @alice\n", place=place)
    result = pr()
    assert (result.verdict, result.gate.ownership[0].approved) == ("ready", True)


def test_owners_come_from_the_base_and_for_both_ends_of_a_rename(hub):
    change = {"vault/k.txt": None, "open/k.txt": "k\n", ".github/CODEOWNERS": "* @alice\n"}
    owned(hub, "vault/ @bob\n", change, base={"vault/k.txt": "k\n"}, renames={"open/k.txt": "vault/k.txt"})
    assert "@bob must approve vault/k.txt" in pr().said


def test_an_owning_team_that_is_hidden_rests_on_githubs_decision(hub):
    owned(hub, "* @acme/core\n")
    hub.denied = {"members"}
    assert pr().conclusion == "policy_gap"
    hub.pull.decision = "APPROVED"
    assert "GitHub's word that it can merge: approval by @acme/core" in pr().said


def test_the_policy_can_require_owners_for_protected_paths(hub):
    base = policy("protectedPaths: [calc.py]\nreview: {requireCodeOwnersForProtectedPaths: true}")
    hub.propose(base=base)
    assert pr().conclusion == "policy_gap"
    hub.propose(base={**base, "CODEOWNERS": "calc.py @bob\n"})
    assert pr().conclusion == "needs_review"
    hub.review("bob")
    assert pr().conclusion == "passing"


def test_an_owner_whom_nobody_asked_is_a_finding(hub):
    hub.propose(base={"CODEOWNERS": "calc.py @acme/core\n"})
    hub.teams["acme/core"] = ["bob"]
    assert "ownership.unasked" in pr().rules
    hub.pull.requested = ["acme/core"]
    assert pr().verdict == "ready"


def test_unresolved_threads_block_only_where_a_rule_says_so(hub):
    hub.pull.threads = [True] * 150 + [False]
    result = pr()
    assert (result.conclusion, result.gate.warnings) == ("passing", ("1 review thread unresolved.",))
    hub.classic["required_conversation_resolution"] = True
    assert pr().conclusion == "needs_review"


def unknown_access(hub, status=403):
    hub.fail("/graphql", edit=lambda reply: json.loads(json.dumps(reply).replace('"alice"', '"someone"')))
    hub.fail("/permission", status)


@pytest.mark.parametrize("last_push", [False, True])
@pytest.mark.parametrize(
    ("status", "decision", "conclusion"),
    [(403, None, "policy_gap"), (403, "APPROVED", "passing"), (500, "APPROVED", "policy_gap")],
)
def test_githubs_word_stands_in_only_for_access_that_the_token_may_not_see(
    hub, last_push, status, decision, conclusion
):
    hub.classic["require_last_push_approval"], hub.pull.decision = last_push, decision
    unknown_access(hub, status)
    assert pr().conclusion == conclusion


@pytest.mark.parametrize(
    "base",
    [
        policy(RISK),
        policy("protectedPaths: [calc.py]\nreview: {requireCodeOwnersForProtectedPaths: true}")
        | {"CODEOWNERS": "* @alice\n"},
    ],
    ids=["risk", "owner"],
)
def test_it_never_stands_in_for_the_policys_own_demands(hub, base):
    hub.propose(base=base, decision="APPROVED")
    assert pr().conclusion == "passing"
    unknown_access(hub)
    assert pr().conclusion == "policy_gap"


def test_an_objector_whose_access_is_unknown_is_a_gap(hub):
    hub.review("bob")
    hub.review("alice", "CHANGES_REQUESTED")
    unknown_access(hub)
    assert "alice requests changes" in pr().said


@pytest.mark.parametrize("status", [403, 404])
@pytest.mark.parametrize(
    "rule",
    [
        NAMED.format("'@alice'"),
        "protectedPaths: [calc.py]\nreview: {requireCodeOwnersForProtectedPaths: true}",
        "riskRules: [{id: risk.calc, paths: [calc.py], level: high, domains: [payments]}]",
    ],
)
def test_an_approval_of_the_present_head_needs_the_time_of_the_last_push(hub, rule, status):
    hub.propose(base={**policy(rule), "CODEOWNERS": "* @alice\n"})
    assert pr().conclusion == "passing"
    hub.fail("/activity", status)
    result = pr()
    assert (result.conclusion, result.gate.unverified_signals) == ("policy_gap", ("last_push",))


def test_an_owner_named_by_email_cannot_be_told(hub):
    owned(hub, "* alice@example.com\n")
    assert "whose an email address is" in pr().said
