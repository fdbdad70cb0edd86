"""Inputs on which agentic-sdlc-mcp gives a wrong answer, each through the tool that it got wrong."""

import pytest

from fake_github.world import CHANGE, CODE
from served import call
from support import noise, policy

WRITE = "on: push\npermissions:\n" + "".join(
    f"  {scope}: write\n" for scope in ("contents", "issues", "packages", "actions", "checks", "pull-requests")
)
PWN = (
    "on: pull_request_target\npermissions: {contents: read}\njobs:\n  a:\n    steps:\n"
    "      - uses: actions/checkout@v4\n"
    "        with: {ref: '${{ github.event.pull_request.head.sha }}'}\n"
    "      - run: echo ${{ github.event.pull_request.title }}\n"
)
LABELER = (
    "on: [pull_request_target]\njobs:\n  label:\n    permissions: {contents: read, pull-requests: write}\n"
    "    steps:\n      - uses: actions/labeler@v5\n"
)


def review(hub, change, **fields):
    hub.propose(change, **fields)
    return call("review_pr_against_standard", pullNumber=7)


def categories(reply):
    return {finding["category"] for finding in reply["findings"]}


def test_gate_packet_release_and_handoff_agree_on_a_check_that_never_ran(hub):
    hub.classic["checks"]["b"] = None
    gate, release = call("quality_gate_status", pullNumber=7), call("release_readiness_check", pullNumber=7)
    packet = call("sdlc_evidence_packet", subject={"type": "pull_request", "pullNumber": 7})
    handoff = call("agent_handoff_packet", pullNumber=7, currentStatus="All green", completedActions=["Ran b"])
    assert (gate["conclusion"], gate["evidence"]["checks"]["missingRequiredContexts"]) == ("pending", ["b"])
    assert (release["isReady"], release["ciStatus"]) == (False, "pending")
    assert "ci:aggregate" in packet["summary"]["idsByState"]["pending"]
    assert "gate pending. The required check b" in handoff["currentStatus"]
    assert "All green" not in handoff["currentStatus"]
    unverified = handoff["evidencePacket"]["summary"]["idsByState"]["unverified"]
    assert {"caller:current-status", "caller:completed-action:1"} <= set(unverified)


def test_the_policys_blocking_labels_replace_the_defaults_and_a_caller_only_adds(hub):
    hub.propose(labels=["blocked"])
    assert call("quality_gate_status", pullNumber=7, blockingLabels=[])["conclusion"] == "failing"
    hub.propose(base=policy("labels: {releaseBlocking: []}"), labels=["blocked"])
    assert call("quality_gate_status", pullNumber=7)["appliedPolicyRules"][0]["id"] == "labels.release_blocking"
    assert call("quality_gate_status", pullNumber=7)["conclusion"] == "passing"
    assert call("quality_gate_status", pullNumber=7, blockingLabels=["BLOCKED"])["conclusion"] == "failing"


def test_a_reviewer_rule_on_a_typed_risk_applies_in_every_tool(hub):
    rules = (
        "riskRules: [{id: risk.sums, paths: [calc.py], workTypes: [bugfix], level: high, domains: [money]}]\n"
        "review: {requiredReviewers: [{id: review.sums, riskRuleIds: [risk.sums], reviewers: ['@bob']}]}"
    )
    assert {"RepositoryRiskRule", "RepositoryPolicyReviewPending"} <= categories(
        review(hub, CHANGE, base=policy(rules))
    )
    assert call("quality_gate_status", pullNumber=7)["blockers"][0].startswith("[review.sums]")
    assert "@bob" in call("plan_from_context", goal="Fix calc.py").text.replace("&#8203;", "")


@pytest.mark.parametrize(
    ("change", "fields", "work_type"),
    [
        ({"requirements.txt": "rich\n", "CMakeLists.txt": "project(calc)\n"}, {"title": "Update"}, "infra"),
        ({**CHANGE, "web/package.json": '{"dependencies": {"a": "1"}}'}, {"title": "Add charts"}, "feature"),
        (CHANGE, {"body": "Halves were wrong when odd.\n\nNo security impact"}, "bugfix"),
        (
            {"package-lock.json": "{}\n"},
            {"title": "Bump a", "body": "See https://docs.example/security-updates"},
            "infra",
        ),
    ],
)
def test_the_work_type_of_a_review(hub, change, fields, work_type):
    reply = review(hub, change, **fields)
    assert (reply["workType"], reply["conclusion"]) == (work_type, "pass")


def test_a_regression_test_is_seen_and_a_deleted_test_is_none(hub):
    assert review(hub, CHANGE)["testCoverageSignal"] == "adequate"
    reply = review(hub, {**CHANGE, "tests/test_calc.py": None})
    assert (reply["hasTests"], reply["testCoverageSignal"]) == (False, "missing")
    assert {"MissingRegressionTest", "TestsRemoved"} <= categories(reply)


@pytest.mark.parametrize(
    ("path", "line", "leaks"),
    [
        ("k.pem", f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{noise(64)}", True),
        ("a.go", f'apiKey := "{noise(32)}"', True),
        ("a.py", f'connect(password="{noise(24)}")', True),
        ("a.sh", f"export API_TOKEN={noise(32)}", True),
        ("a.py", f'URL = "postgres://app:{noise(20)}@db.internal.corp/app"', True),
        ("a.py", "max_tokens = prompt_len + 256", False),
        (".env.example", "API_TOKEN=your-token-here", False),
    ],
    ids=range(7),
)
def test_what_is_a_secret(hub, path, line, leaks):
    reply = review(hub, {**CHANGE, path: f"{line}\n"})
    assert (categories(reply), reply["conclusion"]) == (
        ({"SecretLikeAssignment"}, "needs_changes") if leaks else (set(), "pass")
    )


def test_whole_modules_of_the_standard_library_are_not_blocked(hub):
    import ftplib
    import getpass
    import secrets
    import token
    from pathlib import Path

    modules = {f"lib/{m.__name__}.py": Path(m.__file__).read_text() for m in (ftplib, getpass, secrets, token)}
    assert review(hub, {**CHANGE, **modules})["conclusion"] == "pass"


def test_an_unscanned_file_withholds_the_pass(hub):
    hub.fail("/contents/calc.py", 500)
    reply = review(hub, {**CHANGE, "calc.py": CODE + "x = 1\n"}, patchless={"calc.py"})
    assert (reply["conclusion"], categories(reply)) == ("needs_changes", {"SecretScanEvidenceIncomplete"})


def test_a_large_change_that_says_why_it_is_one_passes(hub):
    hub.propose({**CHANGE, "docs/a.md": "x\n" * 900}, body="The rename is atomic, as halves are used everywhere.")
    assert call("review_pr_against_standard", pullNumber=7, standard="strict")["conclusion"] == "pass"


def test_an_ordinary_title_is_shown(hub):
    hub.propose(title="Return 401 when the token is expired")
    assert hub.pull.title in call("create_pr_summary", pullNumber=7).text


def test_alerts_have_their_security_severity_and_unreadable_is_never_none(hub):
    hub.alerts["code-scanning"] = [{"rule": {"id": "a", "severity": "warning", "security_severity_level": "high"}}] * 60
    hub.alerts["secret-scanning"], hub.denied = None, {"vulnerability_alerts"}
    reply = call("security_triage")
    assert (reply["severityCounts"]["high"], reply["markdownOmittedAlertCount"]) == (60, 10)
    assert reply["sources"] == {"code_scanning": "read", "dependabot": "forbidden", "secret_scanning": "disabled"}
    reply = call("security_triage", includeCodeScanning=False)
    assert (reply["verdict"], len(reply["errors"])) == ("needs_evidence", 2)
    assert "no open" not in reply.text


@pytest.mark.parametrize(
    ("text", "conclusion", "worst"),
    [
        (PWN, "over_permissioned", ["critical"]),
        (WRITE, "over_permissioned", ["medium"]),
        (LABELER, "least_privilege", []),
        ("on: workflow_call\njobs:\n  a: {}\n", "least_privilege", []),
        ("on: [push\n", "needs_review", []),
    ],
    ids=range(5),
)
def test_the_audit_of_a_workflow(hub, text, conclusion, worst):
    hub.propose(base={".github/workflows/w.yml": text})
    reply = call("workflow_permissions_audit")
    assert (reply["conclusion"], [finding["severity"] for finding in reply["findings"][:1]]) == (conclusion, worst)


def test_the_protection_of_a_branch(hub):
    def conclusion():
        return call("branch_protection_status")["conclusion"]

    assert conclusion() == "protected"
    hub.fail("/protection$", 404)
    reply = call("branch_protection_status", branch="main")
    assert (reply["conclusion"], reply["requiredStatusCheckContexts"], reply["findings"]) == ("unknown", ["test"], [])
    assert call("branch_protection_status", branch="nowhere").failed
    hub.faults.clear()
    del hub.classic["approvals"]
    assert conclusion() == "partially_protected"
    hub.classic = None
    assert conclusion() == "unprotected"


def test_a_release_sees_a_changelog_a_bug_and_the_bases_policy(hub):
    hub.propose({**policy(""), "CHANGES.rst": "1\n"}, policy("release: {requireRollbackPlan: true}"))
    hub.issue(3, labels=["bug"])
    reply = call("release_readiness_check", pullNumber=7)
    assert (reply["isReady"], reply["hasChangelog"], reply["openBugCount"]) == (False, True, 1)
    assert reply["policy"]["requireRollbackPlan"]


def test_a_handoff_keeps_what_it_can_read_and_its_evidence_outlasts_many_claims(hub):
    many = {"completedActions": ["Did"] * 50, "nextSteps": ["Do"] * 50}
    reply = call("agent_handoff_packet", many, pullNumber=7, issueNumber=99, releaseRef="main")
    ids = [item["id"] for item in reply["evidencePacket"]["evidence"]]
    assert (len(ids), len(set(ids)), reply["issueRef"], reply["prRef"]["number"]) == (100, 100, None, 7)
    assert "Issue #99 could not be read" in reply["currentStatus"]
    assert reply["evidencePacket"]["omittedEvidence"][-1]["kind"] == "caller_assertion"
    assert call("agent_handoff_packet", currentStatus="Done")["evidencePacket"]["verdict"] == "needs_evidence"


@pytest.mark.parametrize("path", ["/check-runs", "/reviews", "/graphql", "/rules/branches"])
def test_a_review_is_no_pass_while_a_signal_is_unread(hub, path):
    assert call("review_pr_against_standard", pullNumber=7)["conclusion"] == "pass"
    hub.fail(path, status=403)
    reply = call("review_pr_against_standard", pullNumber=7)
    assert (reply["verdict"], reply["conclusion"]) == ("needs_evidence", "risky_but_acceptable")
    assert categories(reply) == {"EvidenceUnavailable"}
