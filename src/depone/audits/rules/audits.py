"""A branch's protection, a repository's workflows and its open alerts, each judged on its own."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from depone.audits.models.audits import OpenAlert, ProtectionStatus, Remark, SeverityCounts, Triage, WorkflowAudit
from depone.core import limits
from depone.core.change import Document
from depone.core.evidence import Severity, Subject, rank, verdict_of
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.core.untrusted import guarded
from depone.github.models import AlertSource, Checkout, Listing, Protection, SecurityAlert
from depone.policy import yamltree
from depone.pulls.models.gate import BranchProtection
from depone.pulls.rules import alerts, protection
from depone.pulls.rules.merge_blockers import MergeBlockers
from depone.scans.rules import workflows


def of_protection(repo: str, branch: str, found: Protection) -> ProtectionStatus:
    merge_blockers = MergeBlockers()
    guard = protection.judge(merge_blockers, found, None)
    demands, known = guard.demands, not merge_blockers.obstacles
    findings = list(_weaknesses(guard, known))
    conclusion: Literal["protected", "partially_protected", "unprotected", "unknown"] = "partially_protected"
    if demands.checks and demands.approvals and not demands.force_pushes:
        conclusion = "protected"
    elif not known:
        conclusion = "unknown"
    elif guard.state != "protected" and not guard.classic and not guard.rule_types:
        conclusion = "unprotected"
    signals = tuple(filter(None, (obstacle.signal for obstacle in merge_blockers.ordered)))
    result = ProtectionStatus(
        repo=repo,
        branch=branch,
        conclusion=conclusion,
        classic_protection_enabled=bool(guard.classic),
        required_approving_review_count=demands.approvals,
        require_code_owner_reviews=demands.code_owners if known else demands.code_owners or None,
        required_status_check_contexts=tuple(dict.fromkeys(check.name for check in demands.checks)),
        enforce_admins=demands.enforce_admins,
        allow_force_pushes=demands.force_pushes,
        allow_deletions=demands.deletions,
        required_conversation_resolution=demands.threads if known else demands.threads or None,
        ruleset_rule_types=guard.rule_types,
        classic_protection_verified="branch_protection" not in signals,
        rulesets_verified="branch_rules" not in signals,
        verification_gaps=signals,
        findings=tuple(findings),
        errors=tuple(f"{obstacle.message} {obstacle.remedy}" for obstacle in merge_blockers.ordered),
    )
    return guarded(result)


def _weaknesses(guard: BranchProtection, known: bool) -> Iterator[Remark]:
    """What is absent is a weakness only if everything could be read."""
    demands = guard.demands
    rows: tuple[tuple[object, Severity, str, str], ...] = (
        (guard.state == "unavailable", "info", "This private repository's plan offers no rules.", "Upgrade the plan."),
        (known and not demands.checks, "high", "No check is required.", "Require the job that runs the tests."),
        (known and not demands.approvals, "high", "No approval is required.", "Require at least one."),
        (demands.force_pushes, "high", "Force pushes are allowed.", "Block them."),
        (demands.deletions, "medium", "The branch can be deleted.", "Block deletion."),
        (demands.enforce_admins is False, "low", "Administrators bypass the classic rule.", "Apply it to them too."),
        (
            known and demands.approvals and not (demands.dismiss_stale or demands.last_push),
            "low",
            "An approval still counts after a later push.",
            "Dismiss stale approvals, or require approval of the last push.",
        ),
    )
    for applies, severity, description, suggestion in rows:
        if applies:
            yield Remark(
                severity=severity, category="Branch Protection", description=description, suggestion=suggestion
            )


def of_workflows(checkout: Checkout, ref: str) -> WorkflowAudit:
    errors, scanned, findings = checkout.warnings, [], []
    for path, document in checkout.documents.items():
        if isinstance(document, Document) and not document.unread:
            try:
                findings += workflows.audit(path, document.text)
                scanned.append(path)
            except yamltree.YamlError as error:
                errors.append(f"{path}:{error.line or 1} could not be read: {error}.")
    conclusion: Literal["least_privilege", "needs_review", "over_permissioned"] = "least_privilege"
    if any(f.blocks or (f.rule == workflows.PERMISSIONS.id and f.severity == "medium") for f in findings):
        conclusion = "over_permissioned"
    elif findings or errors:
        conclusion = "needs_review"
    remarks = [
        Remark(
            severity=finding.severity,
            category="Workflow Permissions",
            description=f"{finding.path}:{finding.line or 1}: {finding.message}",
            suggestion=finding.remedy,
        )
        for finding in sorted(findings, key=lambda finding: -rank(finding.severity))
    ]
    most = limits.FINDINGS_PER_RULE
    result = WorkflowAudit(
        repo=checkout.repo.full_name,
        ref=ref,
        conclusion=conclusion,
        workflows_scanned=tuple(scanned),
        findings=tuple(remarks[:most]),
        errors=(*errors, *[f"{len(remarks) - most:,} milder findings are left out."] * (len(remarks) > most)),
    )
    return guarded(result)


def of_alerts(repo: str, found: Mapping[AlertSource, Listing[SecurityAlert]], at: str) -> Triage:
    judged = alerts.judge(EvidenceFactory(Subject(type="repository", repo=repo), at, None, repo), found)
    most = limits.FINDINGS_PER_RULE
    worst = [sorted(listed.items, key=lambda alert: -rank(alert.severity))[:most] for listed in found.values()]
    shown = sorted((alert for group in worst for alert in group), key=lambda alert: -rank(alert.severity))
    gaps: dict[AlertSource, Gap] = {source: listed.gap for source, listed in found.items() if listed.gap}
    result = Triage(
        repo=repo,
        verdict=verdict_of(judged.evidence[1:], judged.findings),
        summary=" ".join(item.reason for item in judged.evidence[1:]) or "No source of alerts was asked for.",
        sources={source: gaps[source].kind if source in gaps else "read" for source in found},
        alerts=tuple(
            OpenAlert(id=a.number, source=a.source, severity=a.severity, summary=a.summary, url=a.url) for a in shown
        ),
        severity_counts=SeverityCounts(**Counter(str(a.severity) for listed in found.values() for a in listed.items)),
        errors=tuple(f"{alerts.NAMES[source]}: {gap.detail}. {gap.remedy}" for source, gap in gaps.items()),
        truncated_sources=tuple(
            s for s, listed in found.items() if len(listed.items) > most or (listed.gap and listed.items)
        ),
        markdown_omitted_alert_count=max(0, len(shown) - limits.SHOWN_ALERTS),
    )
    return guarded(result)
