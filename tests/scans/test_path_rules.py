"""Protected paths, risk rules, code owners, and edits of the policy."""

import pytest

from depone.core.change import Document
from depone.policy import floor
from depone.policy.models import Floor
from depone.scans.rules import governance, scope
from described_changes import FACTORY, POLICY, changed, in_force, policy_file

VALID = "schemaVersion: 1\n"
BROKEN = VALID + "unknown: 1\n"


def of_paths(files, policy=None, codeowners=None, reviewed=None):
    judgement = scope.judge(FACTORY, files, in_force(policy).policy, codeowners, ["feature"], reviewed)
    return judgement.evidence[0], judgement.findings


def of_policy(effective, *files):
    judgement = governance.judge(FACTORY, effective, files)
    return judgement.evidence[0], judgement.findings


def risk_rule(level):
    return f"riskRules: [{{id: risk.till, paths: ['till/**'], level: {level}, domains: [tax, cash]}}]\n"


def places(findings):
    return [(finding.rule, finding.path, finding.line) for finding in findings]


def test_protected_paths_are_grouped_by_their_pattern_and_ask_for_a_look():
    files = [changed("shop.py"), changed("a.py", old_path="core/a.py"), changed("core/b.py"), changed("db/c.sql")]
    evidence, findings = of_paths(files, "protectedPaths: ['core/**', 'db/**']")
    assert [(finding.path, finding.message) for finding in findings] == [
        ("core/a.py", "Protected by 'core/**': core/a.py, core/b.py"),
        ("db/c.sql", "Protected by 'db/**': db/c.sql"),
    ]
    assert (evidence.state, evidence.reason) == ("pending", "2 rules about paths asked for review.")


@pytest.mark.parametrize(
    ("level", "reviewed", "severity", "state"),
    [
        ("critical", None, "critical", "failed"),
        ("high", [], "medium", "pending"),
        ("high", ["risk.other"], "medium", "pending"),
        ("high", ["risk.till"], "info", "verified"),
        ("low", [], "low", "verified"),
    ],
)
def test_a_risk_rule_blocks_locally_and_leaves_a_pull_request_to_its_review(level, reviewed, severity, state):
    evidence, [finding] = of_paths([changed("till/a.py")], risk_rule(level), reviewed=reviewed)
    assert (finding.rule, finding.severity, evidence.state) == ("scope.risk_rule", severity, state)
    assert finding.message == f"[risk.till] {level} risk (tax, cash): till/a.py"


def test_a_risk_rule_names_only_its_own_reviewers():
    reviewers = (
        "review:\n  requiredReviewers:\n  - {id: review.till, riskRuleIds: [risk.till], reviewers: ['@ann']}\n"
        "  - {id: review.docs, paths: ['docs/**'], reviewers: ['@bob']}"
    )
    _, [finding] = of_paths([changed("till/a.py"), changed("till/b.py")], risk_rule("high") + reviewers)
    assert finding.path == "till/a.py"
    assert finding.message.endswith(". Reviewers: @ann")


def test_code_owners_and_skipped_lines_only_inform():
    codeowners = Document(path="CODEOWNERS", text="*.py @ann @bob\n!*.md @cy\n")
    evidence, findings = of_paths([changed("a.md"), changed("a.py"), changed("b.py")], codeowners=codeowners)
    assert places(findings) == [("scope.codeowners_invalid", "CODEOWNERS", 2), ("scope.code_owners", "a.py", None)]
    assert findings[1].message == "Owned by @ann or @bob: a.py, b.py"
    assert (evidence.state, evidence.reason) == ("verified", "No protected or risky path.")


def test_owners_that_cannot_be_read_are_missing_evidence():
    evidence, _ = of_paths([changed("a.py")], codeowners=Document(path="CODEOWNERS", unread="it is a link"))
    assert (evidence.state, evidence.limitations) == ("unverified", ("CODEOWNERS: it is a link.",))


def test_only_an_edit_of_a_codeowners_that_github_reads_asks_for_a_look():
    _, findings = of_paths([changed(".github/CODEOWNERS"), changed("examples/CODEOWNERS")])
    assert places(findings) == [("scope.codeowners_changed", ".github/CODEOWNERS", None)]


@pytest.mark.parametrize(
    ("effective", "state", "reason"),
    [
        (in_force(), "not_applicable", "The base has no policy; the defaults apply."),
        (in_force(""), "verified", f"Judged under the base's {POLICY}."),
        (in_force("", organisation=""), "verified", "Judged under the base's policy, on the organisation's (org.yml)."),
        (
            floor.under(in_force(""), [Floor(source="host", document=policy_file("", "/etc/a.yml"), managed=True)]),
            "verified",
            "Judged under the base's policy, on the organisation's.",
        ),
    ],
)
def test_the_evidence_says_under_which_policy_a_change_was_judged(effective, state, reason):
    evidence, findings = of_policy(effective, changed("shop.py"))
    assert (evidence.state, evidence.reason, findings) == (state, reason, [])


@pytest.mark.parametrize(
    ("file", "verb", "line"),
    [
        (changed(POLICY, None, VALID), "adds", 1),
        (changed(POLICY, VALID, VALID + "profile: fast\n"), "edits or removes", 2),
        (changed(POLICY, VALID, None), "edits or removes", None),
        (changed("old.yml", BROKEN, BROKEN, old_path=POLICY), "edits or removes", None),
    ],
)
def test_an_edit_that_leaves_no_broken_policy_only_asks_for_a_look(file, verb, line):
    evidence, findings = of_policy(in_force(""), changed("shop.py"), file)
    assert (evidence.state, places(findings)) == ("verified", [("policy.changed", POLICY, line)])
    assert findings[0].message.startswith(f"The change {verb} the policy")


def test_a_policy_that_is_broken_before_or_after_the_change_is_missing_evidence():
    evidence, findings = of_policy(in_force("unknown: 1"))
    assert (evidence.state, places(findings)) == ("unverified", [("policy.invalid", POLICY, 2)])
    assert evidence.reason.startswith("The base's policy does not apply")
    evidence, findings = of_policy(in_force(""), changed(POLICY, VALID, BROKEN))
    assert (evidence.state, places(findings)[1:]) == ("unverified", [("policy.invalid", POLICY, 2)])
    assert evidence.reason.startswith("The change's policy does not apply")


def test_a_line_that_the_organisation_overrules_is_noted():
    _, [finding] = of_policy(in_force("profile: fast", organisation="profile: review"))
    assert (finding.rule, finding.severity, finding.path) == ("policy.overruled", "low", POLICY)
