"""`security:workflows`: what a change adds to the risk of GitHub Actions workflows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.evidence import Finding, Severity
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count
from depone.policy import yamltree
from depone.scans.models import Alert, Scan

PERMISSIONS = Rule(
    "workflows.permissions",
    "medium",
    "default",
    "A token gets more than it needs: write-all (high), three or more write scopes for every job or write access "
    "shared by several jobs (medium), or no declared permissions (low).",
    "Declare `permissions: contents: read` at the top, and grant each write scope to the job that needs it.",
)
UNTRUSTED_CHECKOUT = Rule(
    "workflows.untrusted_checkout",
    "critical",
    "default",
    "A workflow that runs with the repository's secrets checks out a pull request's code.",
    "Use the `pull_request` trigger for anything that runs a contributor's code.",
)
INJECTION = Rule(
    "workflows.injection",
    "high",
    "default",
    "Text that an outsider controls is expanded into a script. It is critical under a privileged trigger.",
    'Pass the value through `env:`, and use it as "$NAME".',
)
TRIGGER = Rule(
    "workflows.privileged_trigger",
    "medium",
    "default",
    "A workflow that outsiders can start with the repository's secrets runs a shell step.",
    "Check that no step runs or trusts anything from the pull request.",
)
ZIZMOR = Rule(
    "workflows.zizmor",
    "medium",
    "default",
    "zizmor reports a problem that the base did not have. It is high when zizmor's severity and confidence both are.",
    "See the audit's page in zizmor's documentation.",
)
RULES = (PERMISSIONS, UNTRUSTED_CHECKOUT, INJECTION, TRIGGER, ZIZMOR)

ID = "security:workflows"
# Triggers that an outsider can pull, and that run with the repository's secrets.
_PRIVILEGED = {"pull_request_target", "workflow_run", "issue_comment", "issues", "discussion", "discussion_comment"}
_CHECKOUT_COMMAND = re.compile(r"\b(?:git (?:checkout|switch|merge|pull)|gh pr checkout)\b.*")
_EXPRESSION = re.compile(r"\$\{\{(.{0,500}?)\}\}", re.S)
# The ways to name a pull request's own code.
_HEAD = re.compile(
    r"pull_request\.(head\.|merge_commit_sha)|github\.head_ref|workflow_run\.head_|refs/pull/|gh pr checkout"
)
_OUTSIDERS_TEXT = re.compile(
    r"github\.(head_ref|event\.[\w.*\[\]]{0,80}\.(title|body|message|page_name|head\.ref|head\.label|head_branch"
    r"|display_title|(author|committer)\.(name|email)))\b"
)
# A value that is only compared gives true or false, and its text never reaches the script.
_TESTED_ONLY = re.compile(r"\b(contains|startsWith|endsWith)\([^()]*\)|[\w.]+\s*[!=]=\s*'[^']*'")
# The built-in rules decide these, and pinning is a matter of taste that should not stop a change.
_ADVISORY = {"dangerous-triggers", "excessive-permissions", "unpinned-uses", "unpinned-images"}
_LINES_SEARCHED_IN_STEP = 200


@dataclass(frozen=True)
class _StepRisk:
    """A risk in one step. `text` is looked for to find its line."""

    rule: Rule
    severity: Severity
    message: str
    text: str


def judge(factory: EvidenceFactory, files: Sequence[ChangedFile], zizmor: Scan | None) -> Judgement:
    """Judge the workflows that a change adds or edits. A risk that the base had too gives no finding."""
    workflows = [file for file in files if file.role == "workflow" and file.status != "deleted"]
    if not workflows:
        return Judgement([factory.evidence(ID, "not_applicable", "No workflow is added or edited.", source="system")])
    alerts = zizmor.alerts if zizmor else ()
    findings = []
    unread = []
    for file in workflows:
        if file.new is None:
            why = file.unread or "it is not a UTF-8 text file"
            unread.append(f"{file.path}: {why}.")
            continue
        try:
            built_in = _new_findings(file)
        except yamltree.YamlError as error:
            unread.append(f"{file.path}:{error.line or 1}: {error}.")
            continue
        findings.extend(built_in)
        blocked_lines = {finding.line for finding in built_in if finding.blocks}
        for finding in _new_zizmor_findings(file, alerts):
            if finding.line not in blocked_lines:
                findings.append(finding)

    notable = [finding for finding in findings if finding.severity not in ("info", "low")]
    risks = count(len(notable), "new risk") if notable else "No new risk"
    reason = f"{risks} in {count(len(workflows), 'workflow')}."
    return Judgement([factory.from_findings(ID, findings, reason, unread=unread)], findings)


def _new_findings(file: ChangedFile) -> list[Finding]:
    """Return the findings of a workflow beyond those of its old version. Raises YamlError if it cannot be read."""
    unmatched = Counter((finding.severity, finding.message) for finding in _old_findings(file))
    added_lines = {number for number, _ in file.added_lines()}
    # Findings on old lines use the old ones up first, so that what is left over points at an added line.
    findings = sorted(audit(file.path, file.new or ""), key=lambda finding: finding.line in added_lines)
    new = []
    for finding in findings:
        key = finding.severity, finding.message
        if unmatched[key] > 0:
            unmatched[key] -= 1
        else:
            new.append(finding)
    return new


def _old_findings(file: ChangedFile) -> list[Finding]:
    """Return the findings of a workflow's old version. It has none if it never ran, being elsewhere or broken."""
    if not file.old or file.old_role not in (None, "workflow"):
        return []
    try:
        return audit(file.path, file.old)
    except yamltree.YamlError:
        return []


def parse(text: str) -> yamltree.Tree:
    """Return a workflow's YAML. Raises YamlError if it is not valid, or is past a limit."""
    return yamltree.parse(
        text, depth=limits.WORKFLOW_DEPTH, values=limits.WORKFLOW_VALUES, aliases=limits.WORKFLOW_ALIASES
    )


def jobs_of(workflow: Any) -> dict[str, dict[str, Any]]:
    """Return a workflow's jobs by name. What has the wrong shape counts as empty."""
    jobs = _mapping(_mapping(workflow).get("jobs"))
    return {name: _mapping(job) for name, job in jobs.items()}


def steps_of(job: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a job's steps. What has the wrong shape counts as empty."""
    steps = job.get("steps")
    if not isinstance(steps, list):
        return []
    return [_mapping(step) for step in steps]


def audit(path: str, text: str) -> list[Finding]:
    """Return all that the built-in rules find in one workflow. Raises YamlError if it cannot be read."""
    tree = parse(text)
    workflow = _mapping(tree.data)
    triggers = _triggers_of(workflow)
    jobs = jobs_of(workflow)
    findings = []
    for location, severity, message in _permission_risks(workflow, jobs, triggers):
        findings.append(PERMISSIONS.finding(message, path, tree.line(location), severity=severity))
    privileged = sorted(triggers & _PRIVILEGED)
    lines = text.split("\n")
    for name, job in jobs.items():
        for index, step in enumerate(steps_of(job)):
            for risk in _step_risks(step, privileged):
                step_line = tree.line(("jobs", name, "steps", index)) or 1
                line = _line_with(risk.text, lines, step_line)
                findings.append(risk.rule.finding(risk.message, path, line, severity=risk.severity))
    return findings


def _triggers_of(workflow: dict[str, Any]) -> set[str]:
    """Return the events that start a workflow, which it may give as a mapping, a list or one word."""
    on = workflow.get("on")
    if isinstance(on, dict | list):
        return {str(name) for name in on}
    return {str(on)}


def _line_with(text: str, lines: list[str], start: int) -> int:
    """Return the first line from `start` on that holds a text, or `start` if none nearby does."""
    nearby = lines[start - 1 : start + _LINES_SEARCHED_IN_STEP]
    for number, line in enumerate(nearby, start):
        if text in line:
            return number
    return start


def _permission_risks(
    workflow: dict[str, Any], jobs: dict[str, dict[str, Any]], triggers: set[str]
) -> Iterator[tuple[yamltree.Location, Severity, str]]:
    """Yield a place, a severity and a message for each token that gets more than it needs."""
    shared = workflow.get("permissions")
    inheriting = [name for name, job in jobs.items() if "permissions" not in job]
    writes = sorted(scope for scope, level in _mapping(shared).items() if level == "write")
    # A workflow that is only called gets its permissions from its caller.
    is_only_called = triggers == {"workflow_call"}
    if shared == "write-all":
        yield ("permissions",), "high", "The workflow's token has write-all."
    elif len(writes) >= 3 or (writes and len(inheriting) > 1):
        yield ("permissions",), "medium", f"Over-permissioned: every job's token can write {', '.join(writes)}."
    elif shared is None and inheriting and not is_only_called:
        yield ("jobs",), "low", "No permissions are declared, so the token gets the repository's default."
    for name, job in jobs.items():
        if job.get("permissions") == "write-all":
            yield ("jobs", name, "permissions"), "high", "A job's token has write-all."


def _step_risks(step: dict[str, Any], privileged: list[str]) -> Iterator[_StepRisk]:
    """Yield the risks of one step. `privileged` holds the workflow's privileged triggers, sorted."""
    pull_triggers = [name for name in privileged if name in ("pull_request_target", "workflow_run")]
    head = _HEAD.search(_checked_out_by(step))
    if privileged and head:
        # Opening a pull request is enough to pull these, so a milder trigger beside them must not hide them.
        trigger = pull_triggers[0] if pull_triggers else privileged[0]
        # Workflows that comments start usually check first who wrote the comment.
        severity: Severity = "medium" if trigger == "issue_comment" else "critical"
        message = f"Under {trigger}, a step checks out the pull request's code."
        yield _StepRisk(UNTRUSTED_CHECKOUT, severity, message, head[0])

    for expression in _EXPRESSION.findall(_script_of(step)):
        expanded = _OUTSIDERS_TEXT.search(_TESTED_ONLY.sub("", expression))
        if expanded:
            severity = "critical" if privileged else "high"
            yield _StepRisk(INJECTION, severity, f"A script expands {expanded[0]}.", expanded[0])

    if pull_triggers and _shell_script_of(step):
        message = f"A shell step runs under {pull_triggers[0]}, with the repository's secrets."
        yield _StepRisk(TRIGGER, "medium", message, "run:")


def _checked_out_by(step: dict[str, Any]) -> str:
    """Return the words with which a step says what to check out: its action's inputs, and its commands."""
    commands = " ".join(_CHECKOUT_COMMAND.findall(_shell_script_of(step)))
    if not _uses(step, "actions/checkout"):
        return commands
    inputs = _mapping(step.get("with"))
    return f"{inputs.get('ref')} {inputs.get('repository')}{commands}"


def _script_of(step: dict[str, Any]) -> str:
    """Return the code that a step runs, in a shell or with github-script."""
    script = _shell_script_of(step)
    if _uses(step, "actions/github-script"):
        inputs = _mapping(step.get("with"))
        script += str(inputs.get("script", ""))
    return script


def _shell_script_of(step: dict[str, Any]) -> str:
    return str(step.get("run") or "")


def _uses(step: dict[str, Any], action: str) -> bool:
    return str(step.get("uses", "")).lower().startswith(f"{action}@")


def _new_zizmor_findings(file: ChangedFile, all_alerts: Sequence[Alert]) -> Iterator[Finding]:
    """Yield a finding for each of zizmor's alerts on a workflow beyond those on its old version."""
    alerts = [alert for alert in all_alerts if alert.path == file.path]
    unmatched = Counter((alert.rule, alert.code) for alert in alerts if alert.at_base)
    added_comments = {line for _, line in file.added_lines() if "zizmor:" in line}
    for alert in alerts:
        if alert.at_base:
            continue
        key = alert.rule, alert.code
        if unmatched[key] > 0:
            unmatched[key] -= 1
        elif not _is_ignored_by_base(alert, added_comments):
            yield ZIZMOR.finding(f"{alert.rule}: {alert.message}", file.path, alert.line, severity=_severity_of(alert))


def _is_ignored_by_base(alert: Alert, added_lines: set[str]) -> bool:
    """Return whether a comment that was there before ignores an alert. A change cannot excuse itself."""
    for comment in alert.ignore_comments:
        is_added = any(comment in line for line in added_lines)
        if not is_added:
            return True
    return False


def _severity_of(alert: Alert) -> Severity:
    """Return Depone's severity for one of zizmor's alerts."""
    if alert.rule in _ADVISORY or alert.severity != "high" or alert.confidence == "low":
        return "low"
    if alert.confidence == "high":
        return "high"
    return "medium"


def _mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    return {}
