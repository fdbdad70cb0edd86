"""Which risks of a GitHub Actions workflow are found, where, and which of them are new."""

import pytest

from depone.scans.models import Alert, Scan
from depone.scans.rules import workflows
from described_changes import FACTORY, changed

CI = ".github/workflows/ci.yml"
TITLE = "${{ github.event.issue.title }}"
INJECTED = f"run: echo {TITLE}"
CHECKOUT = "uses: actions/checkout@v4\n        with:\n          ref: ${{ github.event.pull_request.head.sha }}"


def workflow(*steps, on="push"):
    """A workflow whose first step is on line 6."""
    head = f"on: {on}\npermissions: {{}}\njobs:\n  build:\n    steps:\n"
    return head + "".join(f"      - {step}\n" for step in steps)


def briefly(findings):
    return [(finding.rule.removeprefix("workflows."), finding.severity, finding.line) for finding in findings]


def audited(text):
    return briefly(workflows.audit(CI, text))


def judged(*files, alerts=None):
    scan = None if alerts is None else Scan(scanner="zizmor", state="done", alerts=alerts)
    judgement = workflows.judge(FACTORY, files, scan)
    [evidence] = judgement.evidence
    return evidence, briefly(judgement.findings)


def alert(**fields):
    usual = {"rule": "cache-poisoning", "path": CI, "line": 6, "severity": "high", "confidence": "high"}
    return Alert(**usual | fields)


@pytest.mark.parametrize(
    ("permissions", "jobs", "found"),
    [
        ("write-all", "a: {}", [("high", 2)]),
        ("{contents: write, issues: write, pages: write}", "a: {}", [("medium", 2)]),
        ("{contents: write, issues: write, pages: read}", "a: {}", []),
        ("{contents: write}", "a: {}, b: {}", [("medium", 2)]),
        ("{contents: write}", "a: {}, b: {permissions: {}}", []),
        ("{contents: read}", "a: {}, b: {}", []),
        ("read-all", "a: {permissions: write-all}", [("high", 3)]),
        ("", "a: {}", [("low", 3)]),
        ("", "a: {permissions: read-all}", []),
    ],
)
def test_a_token_that_gets_more_than_it_needs_is_reported(permissions, jobs, found):
    text = f"on: push\npermissions: {permissions}\njobs: {{{jobs}}}\n"
    assert audited(text) == [("permissions", severity, line) for severity, line in found]


def test_a_workflow_that_is_only_called_need_not_declare_permissions():
    assert audited("on: workflow_call\njobs: {a: {}}\n") == []
    assert audited("on: [workflow_call, push]\njobs: {a: {}}\n") == [("permissions", "low", 2)]


@pytest.mark.parametrize(
    ("on", "severity"),
    [
        ("pull_request_target", "critical"),
        ("[push, workflow_run]", "critical"),
        ("{pull_request_target: {types: [opened]}}", "critical"),
        ("issue_comment", "medium"),
        ("[issue_comment, pull_request_target]", "critical"),
        ("[issue_comment, workflow_run]", "critical"),
    ],
)
def test_checking_out_a_pull_request_with_the_secrets_is_reported_at_its_ref(on, severity):
    assert audited(workflow(CHECKOUT, on=on)) == [("untrusted_checkout", severity, 8)]


def test_a_command_can_check_a_pull_request_out_too():
    assert audited(workflow("run: gh pr checkout 7", on="issue_comment")) == [("untrusted_checkout", "medium", 6)]


@pytest.mark.parametrize(
    ("on", "step"),
    [
        ("pull_request", CHECKOUT),
        ("pull_request_target", "uses: actions/checkout@v4"),
        ("pull_request_target", CHECKOUT.replace("actions/checkout", "acme/labeller")),
        ("issue_comment", "run: echo ${{ github.event.pull_request.head.sha }}"),
        ("push", f'run: echo "$TITLE"\n        env:\n          TITLE: {TITLE}'),
        ("push", "run: echo ${{ contains(github.event.issue.title, 'bug') }}"),
        ("push", "run: echo ${{ github.head_ref == 'main' }}"),
        ("push", "run: echo ${{ github.event.issue.number }}"),
        ("push", f"uses: acme/post@v1\n        with:\n          script: {TITLE}"),
    ],
)
def test_a_safe_lookalike_is_left_alone(on, step):
    assert audited(workflow(step, on=on)) == []


@pytest.mark.parametrize(
    ("on", "step", "severity", "line"),
    [
        ("push", INJECTED, "high", 6),
        ("issues", INJECTED, "critical", 6),
        ("push", f"run: |\n          make\n          echo {TITLE}", "high", 8),
        ("push", f"uses: Actions/GitHub-Script@v7\n        with:\n          script: log({TITLE})", "high", 8),
        ("push", 'run: "echo ${{ github.event.issue.t\\x69tle }}"', "high", 6),
    ],
)
def test_an_outsiders_text_in_a_script_is_an_injection(on, step, severity, line):
    [finding] = workflows.audit(CI, workflow(step, on=on))
    assert briefly([finding]) == [("injection", severity, line)]
    assert finding.message == "A script expands github.event.issue.title."


def test_each_shell_step_under_a_pull_requests_privileged_trigger_asks_for_a_look():
    text = workflow("run: make", "name: Test\n        run: make test", on="[issues, workflow_run]")
    findings = workflows.audit(CI, text)
    assert briefly(findings) == [("privileged_trigger", "medium", 6), ("privileged_trigger", "medium", 8)]
    assert "under workflow_run" in findings[0].message


@pytest.mark.parametrize("jobs", ["[a]", "{a: 1}", "{a: {steps: run}}", "{a: {steps: [1]}}"])
def test_a_workflow_of_the_wrong_shape_has_no_risks(jobs):
    assert audited(f"on: pull_request_target\npermissions: {{}}\njobs: {jobs}\n") == []


def test_a_change_that_leaves_no_edited_workflow_is_not_audited():
    evidence, findings = judged(changed("shop.py"), changed(CI, workflow(INJECTED), None))
    assert (evidence.state, findings) == ("not_applicable", [])


def test_a_risk_that_the_base_had_is_not_reported():
    evidence, findings = judged(changed(CI, workflow(INJECTED), workflow("run: make", INJECTED)))
    assert (evidence.state, evidence.reason, findings) == ("verified", "No new risk in 1 workflow.", [])


def test_one_more_of_an_old_risk_is_reported_at_the_added_line():
    old = [INJECTED, f"{INJECTED} again"]
    evidence, findings = judged(changed(CI, workflow(*old), workflow(f"{INJECTED} first", *old)))
    assert (evidence.state, evidence.reason) == ("failed", "1 new risk in 1 workflow.")
    assert findings == [("injection", "high", 6)]


def test_an_old_risk_that_a_new_trigger_makes_worse_is_new():
    _, findings = judged(changed(CI, workflow(INJECTED), workflow(INJECTED, on="issues")))
    assert findings == [("injection", "critical", 6)]


@pytest.mark.parametrize(
    ("before", "old_path", "is_new"),
    [
        (workflow(INJECTED), "examples/ci.yml", True),
        (workflow(INJECTED) + "[", None, True),
        (workflow(INJECTED), ".github/workflows/old.yml", False),
    ],
)
def test_only_an_old_version_that_ran_excuses_a_risk(before, old_path, is_new):
    _, findings = judged(changed(CI, before, workflow(INJECTED), old_path))
    assert findings == ([("injection", "high", 6)] if is_new else [])


@pytest.mark.parametrize(
    ("file", "says"),
    [
        (changed(CI, None, "on: push\njobs: a: b\n"), f"{CI}:2: "),
        (changed(CI, new=None), f"{CI}: it is not a UTF-8 text file."),
        (changed(CI, new=None, unread="it is too large"), f"{CI}: it is too large."),
    ],
)
def test_a_workflow_that_cannot_be_read_is_missing_evidence_and_hides_no_other(file, says):
    evidence, _ = judged(file)
    assert (evidence.state, evidence.required) == ("unverified", True)
    assert says in evidence.reason
    evidence, _ = judged(file, changed(".github/workflows/other.yml", None, workflow(INJECTED)))
    assert evidence.state == "failed"


SAFE = changed(CI, None, workflow("run: make"))


@pytest.mark.parametrize(
    ("fields", "severity", "state"),
    [
        ({}, "high", "failed"),
        ({"confidence": "medium"}, "medium", "pending"),
        ({"confidence": "low"}, "low", "verified"),
        ({"severity": "medium"}, "low", "verified"),
        ({"rule": "unpinned-uses"}, "low", "verified"),
    ],
)
def test_zizmor_blocks_only_if_its_severity_and_confidence_are_high(fields, severity, state):
    evidence, findings = judged(SAFE, alerts=[alert(**fields)])
    assert (findings, evidence.state) == ([("zizmor", severity, 6)], state)


def test_each_alert_of_the_base_excuses_one_like_it_in_the_same_file():
    of_base = [alert(at_base=True), alert(at_base=True)]
    now = [alert(line=1), alert(line=2), alert(line=3), alert(line=4, code="other"), alert(path="other.yml")]
    _, findings = judged(SAFE, alerts=of_base + now)
    assert findings == [("zizmor", "high", 3), ("zizmor", "high", 4)]


def test_zizmor_does_not_repeat_a_line_that_is_already_blocked():
    _, findings = judged(changed(CI, None, workflow(INJECTED, "run: make")), alerts=[alert(), alert(line=7)])
    assert findings == [("injection", "high", 6), ("zizmor", "high", 7)]


def test_a_comment_that_ignores_an_alert_counts_only_if_the_base_has_it():
    comment = "# zizmor: ignore[cache-poisoning]"
    alerts = [alert(ignore_comments=(comment,))]
    excused = workflow(f"run: make {comment}")
    assert judged(changed(CI, workflow("run: make"), excused), alerts=alerts)[1] == [("zizmor", "high", 6)]
    assert judged(changed(CI, excused, excused + "name: CI\n"), alerts=alerts)[1] == []
