"""`security:workflows`: what a change adds to the risk of GitHub Actions workflows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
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
_PRIVILEGED = {"pull_request_target", "workflow_run", "issue_comment", "issues", "discussion", "discussion_comment"}
_HEAD = re.compile(
    r"pull_request\.(head\.|merge_commit_sha)|github\.head_ref|workflow_run\.head_|refs/pull/|gh pr checkout"
)
_OUTSIDERS_TEXT = re.compile(
    r"github\.(head_ref|event\.[\w.*\[\]]{0,80}\.(title|body|message|page_name|head\.ref|head\.label|head_branch"
    r"|display_title|(author|committer)\.(name|email)))\b"
)
_TESTED_ONLY = re.compile(r"\b(contains|startsWith|endsWith)\([^()]*\)|[\w.]+\s*[!=]=\s*'[^']*'")
# The built-in rules decide these, and pinning is a matter of taste that should not stop a change.
_ADVISORY = {"dangerous-triggers", "excessive-permissions", "unpinned-uses", "unpinned-images"}


def judge(factory: EvidenceFactory, files: Sequence[ChangedFile], zizmor: Scan | None) -> Judgement:
    workflows = [file for file in files if file.role == "workflow" and file.status != "deleted"]
    if not workflows:
        return Judgement([factory.evidence(ID, "not_applicable", "No workflow is added or edited.", source="system")])
    findings, unread = [], []
    for file in workflows:
        if file.new is None:
            unread.append(f"{file.path}: {file.unread or 'it is not a UTF-8 text file'}.")
            continue
        try:
            own = _introduced(file)
        except yamltree.YamlError as error:
            unread.append(f"{file.path}:{error.line or 1}: {error}.")
            continue
        taken = {finding.line for finding in own if finding.blocks}
        findings += own + [f for f in _from_zizmor(file, zizmor.alerts if zizmor else ()) if f.line not in taken]
    notable = sum(finding.severity not in ("info", "low") for finding in findings)
    reason = f"{count(notable, 'new risk') if notable else 'No new risk'} in {count(len(workflows), 'workflow')}."
    return Judgement([factory.from_findings(ID, findings, reason, unread=unread)], findings)


def _introduced(file: ChangedFile) -> list[Finding]:
    try:
        old = audit(file.path, file.old) if file.old and file.old_role in (None, "workflow") else []
    except yamltree.YamlError:
        old = []
    known = Counter((finding.severity, finding.message) for finding in old)
    fresh = []
    added = {number for number, _ in file.added_lines()}
    for finding in sorted(audit(file.path, file.new or ""), key=lambda finding: finding.line in added):
        known[finding.severity, finding.message] -= 1
        if known[finding.severity, finding.message] < 0:
            fresh.append(finding)
    return fresh


def parse(text: str) -> yamltree.Tree:
    return yamltree.parse(
        text, depth=limits.WORKFLOW_DEPTH, values=limits.WORKFLOW_VALUES, aliases=limits.WORKFLOW_ALIASES
    )


def jobs_of(workflow: Any) -> dict[str, dict[str, Any]]:
    return {name: _mapping(job) for name, job in _mapping(_mapping(workflow).get("jobs")).items()}


def steps_of(job: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(_mapping, job["steps"])) if isinstance(job.get("steps"), list) else []


def audit(path: str, text: str) -> list[Finding]:
    tree = parse(text)
    workflow = _mapping(tree.data)
    on = workflow.get("on")
    triggers = {str(name) for name in on} if isinstance(on, dict | list) else {str(on)}
    jobs = jobs_of(workflow)
    found = [
        PERMISSIONS.finding(message, path, tree.line(at), severity=severity)
        for at, severity, message in _permissions(workflow, jobs, triggers)
    ]
    lines = text.split("\n")
    for name, job in jobs.items():
        for index, step in enumerate(steps_of(job)):
            for rule, severity, message, needle in _step(step, sorted(triggers & _PRIVILEGED)):
                start = tree.line(("jobs", name, "steps", index)) or 1
                line = next(
                    (n for n, held in enumerate(lines[start - 1 : start + 200], start) if needle in held), start
                )
                found.append(rule.finding(message, path, line, severity=severity))
    return found


def _permissions(
    workflow: dict[str, Any], jobs: dict[str, dict[str, Any]], triggers: set[str]
) -> Iterator[tuple[yamltree.Location, Severity, str]]:
    top = workflow.get("permissions")
    inheriting = [name for name, job in jobs.items() if "permissions" not in job]
    writes = sorted(scope for scope, level in _mapping(top).items() if level == "write")
    if top == "write-all":
        yield ("permissions",), "high", "The workflow's token has write-all."
    elif len(writes) >= 3 or (writes and len(inheriting) > 1):
        yield ("permissions",), "medium", f"Over-permissioned: every job's token can write {', '.join(writes)}."
    elif top is None and inheriting and triggers != {"workflow_call"}:
        yield ("jobs",), "low", "No permissions are declared, so the token gets the repository's default."
    for name, job in jobs.items():
        if job.get("permissions") == "write-all":
            yield ("jobs", name, "permissions"), "high", "A job's token has write-all."


def _step(step: dict[str, Any], privileged: list[str]) -> Iterator[tuple[Rule, Severity, str, str]]:
    inputs, uses, run = _mapping(step.get("with")), str(step.get("uses", "")).lower(), str(step.get("run") or "")
    fetched = f"{inputs.get('ref')} {inputs.get('repository')}" if uses.startswith("actions/checkout@") else ""
    fetched += " ".join(re.findall(r"\b(?:git (?:checkout|switch|merge|pull)|gh pr checkout)\b.*", run))
    if privileged and (head := _HEAD.search(fetched)):
        message = f"Under {privileged[0]}, a step checks out the pull request's code."
        yield UNTRUSTED_CHECKOUT, "critical" if privileged[0] != "issue_comment" else "medium", message, head[0]
    script = run + (str(inputs.get("script", "")) if uses.startswith("actions/github-script@") else "")
    for expression in re.findall(r"\$\{\{(.{0,500}?)\}\}", script, re.S):
        if text := _OUTSIDERS_TEXT.search(_TESTED_ONLY.sub("", expression)):
            yield INJECTION, "critical" if privileged else "high", f"A script expands {text[0]}.", text[0]
    if run and (
        trigger := next((name for name in privileged if name in ("pull_request_target", "workflow_run")), None)
    ):
        yield TRIGGER, "medium", f"A shell step runs under {trigger}, with the repository's secrets.", "run:"


def _from_zizmor(file: ChangedFile, alerts: Sequence[Alert]) -> Iterator[Finding]:
    own = [alert for alert in alerts if alert.path == file.path]
    known = Counter((alert.rule, alert.code) for alert in own if alert.at_base)
    added = {line for _, line in file.added_lines() if "zizmor:" in line}
    for alert in own:
        if alert.at_base:
            continue
        known[alert.rule, alert.code] -= 1
        honoured = any(not any(comment in line for line in added) for comment in alert.ignore_comments)
        if known[alert.rule, alert.code] < 0 and not honoured:
            severity: Severity = "low"
            if alert.severity == "high" and alert.rule not in _ADVISORY and alert.confidence != "low":
                severity = "high" if alert.confidence == "high" else "medium"
            yield ZIZMOR.finding(f"{alert.rule}: {alert.message}", file.path, alert.line, severity=severity)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
