"""The audits of a repository's protection, workflows and open alerts."""

import pytest

from depone.audits.rules.alerts import audit_alerts
from depone.audits.rules.protection import audit_protection
from depone.audits.rules.workflows import audit_workflows
from depone.core.change import Document
from depone.github.models import Checkout, Demands, Listing, Repo, SecurityAlert
from depone.pulls.rules import alerts
from pull_snapshots import DISABLED, FACTORY, FORBIDDEN, HEAD, NOW, TIMED_OUT, needed, protection, rule

NO_CHECK = "high: No check is required."
NO_APPROVAL = "high: No approval is required."
READ_ONLY = "on: push\npermissions: {contents: read}\njobs: {a: {}}\n"
UNDECLARED = "on: push\njobs: {a: {}}\n"
WRITE_ALL = "on: push\npermissions: write-all\njobs: {a: {}}\n"


def strong(**changes):
    usual = {"checks": [needed("test"), needed("test", 5)], "approvals": 1, "dismiss_stale": True}
    return Demands(**usual | changes)


def workflows(*texts):
    documents = {}
    for number, text in enumerate(texts):
        path = f"w{number}.yml"
        documents[path] = Document(path=path, text=text) if isinstance(text, str) else text
    repo = Repo(full_name="acme/calc", default_branch="main", visibility="public", url="u")
    return audit_workflows(Checkout(repo=repo, sha=HEAD, documents=documents), "main")


def open_alerts(*severities, source="dependabot", gap=None):
    items = [
        SecurityAlert(source=source, number=number, severity=severity, summary="Bad")
        for number, severity in enumerate(severities, 1)
    ]
    return {source: Listing[SecurityAlert](items=items, gap=gap)}


@pytest.mark.parametrize(
    ("found", "conclusion", "remarks"),
    [
        (protection(classic=strong(enforce_admins=True)), "protected", []),
        (protection(classic=strong(), gap=FORBIDDEN), "protected", []),
        (protection(classic=strong(dismiss_stale=False, last_push=True)), "protected", []),
        (protection(classic=strong(dismiss_stale=False), gap=FORBIDDEN), "protected", []),
        (protection(classic=strong(dismiss_stale=False)), "protected", ["low: An approval still counts after a later"]),
        (protection(classic=strong(enforce_admins=False)), "protected", ["low: Administrators bypass"]),
        (protection(classic=strong(deletions=True)), "protected", ["medium: The branch can be deleted."]),
        (protection(classic=strong(force_pushes=True)), "partially_protected", ["high: Force pushes are allowed."]),
        (protection(classic=strong(checks=())), "partially_protected", [NO_CHECK]),
        (protection(classic=strong(approvals=0)), "partially_protected", [NO_APPROVAL]),
        (protection(classic=Demands()), "partially_protected", [NO_CHECK, NO_APPROVAL]),
        (protection(rule("deletion", deletions=False)), "partially_protected", [NO_CHECK, NO_APPROVAL]),
        (protection(), "unprotected", [NO_CHECK, NO_APPROVAL]),
        (protection(gap=DISABLED), "unprotected", ["info: This private repository's plan", NO_CHECK, NO_APPROVAL]),
        (protection(classic=FORBIDDEN), "unknown", []),
    ],
)
def test_a_branch_is_protected_by_checks_an_approval_and_no_force_pushes(found, conclusion, remarks):
    result = audit_protection("acme/calc", "main", found)
    said = [f"{remark.severity}: {remark.description}" for remark in result.findings]
    assert result.conclusion == conclusion
    assert all(text.startswith(start) for text, start in zip(said, remarks, strict=True)), said


@pytest.mark.parametrize(
    ("hidden", "threads", "gaps"),
    [
        ({}, False, ()),
        ({"classic": FORBIDDEN}, None, ("branch_protection",)),
        ({"gap": FORBIDDEN}, None, ("branch_rules",)),
    ],
)
def test_a_setting_that_a_hidden_rule_may_turn_on_is_not_known(hidden, threads, gaps):
    found = protection(rule(checks=strong().checks, code_owners=True), **hidden)
    result = audit_protection("acme/calc", "main", found)
    assert (result.require_code_owner_reviews, result.required_conversation_resolution) == (True, threads)
    assert (result.required_status_check_contexts, result.verification_gaps) == (("test",), gaps)
    assert result.classic_protection_verified is ("classic" not in hidden)
    assert result.rulesets_verified is ("gap" not in hidden)
    assert len(result.errors) == len(gaps)


@pytest.mark.parametrize(
    ("text", "conclusion"),
    [
        (READ_ONLY, "least_privilege"),
        (UNDECLARED, "needs_review"),
        ("on: pull_request_target\npermissions: {}\njobs: {a: {steps: [run: make]}}\n", "needs_review"),
        ("on: push\npermissions: {contents: write}\njobs: {a: {}, b: {}}\n", "over_permissioned"),
        (WRITE_ALL, "over_permissioned"),
    ],
)
def test_broad_write_access_is_over_permissioned_and_a_milder_finding_needs_review(text, conclusion):
    result = workflows(text)
    assert (result.conclusion, result.workflows_scanned, result.errors) == (conclusion, ("w0.yml",), ())


@pytest.mark.parametrize(
    ("unread", "error"),
    [
        (TIMED_OUT, "w0.yml could not be read: time ran out."),
        (Document(path="w0.yml", unread="it is a link"), "w0.yml could not be read: it is a link."),
        ("on: push\njobs: a: b\n", "w0.yml:2 could not be read"),
    ],
)
def test_an_unread_workflow_needs_review(unread, error):
    result = workflows(unread, READ_ONLY)
    assert (result.conclusion, result.workflows_scanned) == ("needs_review", ("w1.yml",))
    assert [text.startswith(error) for text in result.errors] == [True]


def test_the_worst_findings_in_workflows_come_first_and_the_mildest_are_left_out():
    many = "on: pull_request_target\npermissions: {}\njobs: {a: {steps: [" + "run: make, " * 201 + "]}}\n"
    result = workflows(many, WRITE_ALL)
    assert result.findings[0].description == "w1.yml:2: The workflow's token has write-all."
    assert (len(result.findings), result.errors) == (200, ("The list leaves out 2 milder findings.",))


@pytest.mark.parametrize(
    ("found", "verdict", "outcome", "summary"),
    [
        (open_alerts(), "ready", "read", "Dependabot: no open alerts."),
        (open_alerts("low"), "ready", "read", "Dependabot: 1 open alert (1 low)."),
        (open_alerts("low", "medium", "low"), "attention", "read", "Dependabot: 3 open alerts (1 medium, 2 low)."),
        (open_alerts("high"), "blocked", "read", "Dependabot: 1 open alert (1 high)."),
        (open_alerts("critical", gap=TIMED_OUT), "blocked", "timed_out", "Dependabot: 1 open alert (1 critical)."),
        (open_alerts(gap=DISABLED), "attention", "disabled", "Dependabot is disabled."),
        (
            open_alerts("medium", gap=FORBIDDEN),
            "needs_evidence",
            "forbidden",
            "Dependabot alerts could not be read: the token may not.",
        ),
    ],
)
def test_no_alerts_a_disabled_source_and_a_forbidden_one_are_different_answers(found, verdict, outcome, summary):
    result = audit_alerts("acme/calc", found, NOW)
    assert (result.verdict, result.sources, result.summary) == (verdict, {"dependabot": outcome}, summary)
    assert (len(result.errors), result.markdown_omitted_alert_count) == (int(outcome != "read"), 0)


def test_asking_for_no_source_is_no_pass():
    result = audit_alerts("acme/calc", {}, NOW)
    assert (result.verdict, result.summary) == ("needs_evidence", "No source of alerts was asked for.")


def test_the_worst_200_alerts_of_each_source_are_listed_and_all_are_counted():
    found = open_alerts(*["low"] * 200, source="code_scanning") | open_alerts(*["low"] * 200, "high")
    result = audit_alerts("acme/calc", found, NOW)
    assert (result.alerts[0].id, result.alerts[0].severity, len(result.alerts)) == (201, "high", 400)
    assert (result.severity_counts.low, result.severity_counts.high) == (400, 1)
    assert (result.truncated_sources, result.markdown_omitted_alert_count) == (("dependabot",), 350)


@pytest.mark.parametrize(
    ("severities", "completeness", "truncated"), [([], "omitted", ()), (["low"], "partial", ("dependabot",))]
)
def test_a_source_is_truncated_only_if_a_part_of_it_was_read(severities, completeness, truncated):
    found = open_alerts(*severities, gap=FORBIDDEN)
    evidence = alerts.judge(FACTORY, found).evidence[1]
    assert (evidence.completeness, evidence.recommended_next_actions) == (completeness, ("Dependabot: Grant it.",))
    assert audit_alerts("acme/calc", found, NOW).truncated_sources == truncated


def test_each_source_has_its_evidence_and_each_alert_its_finding():
    judged = alerts.judge(FACTORY, open_alerts(source="secret_scanning") | open_alerts("high"))
    assert [(item.id, item.state, item.limitations) for item in judged.evidence] == [
        ("security:triage", "failed", ()),
        ("security:dependabot", "failed", ("Alerts are those of the default branch.",)),
        ("security:secret-scanning", "verified", ()),
    ]
    (finding,) = judged.findings
    assert (finding.rule, finding.severity, finding.message) == (
        "security.open_alert",
        "high",
        "Dependabot alert 1: Bad",
    )
