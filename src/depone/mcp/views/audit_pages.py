"""The pages of a repository's audits."""

from collections.abc import Iterable

from depone.audits.models.audits import ProtectionStatus, Remark, Triage, WorkflowAudit
from depone.core import limits
from depone.core.text import count, listing
from depone.report.page import Page


def protection(result: ProtectionStatus) -> Page:
    """Return the page of a branch's rules. What could not be read is called unknown, and never absent."""
    if not result.classic_protection_verified:
        classic = "unknown"
    elif result.classic_protection_enabled:
        classic = "yes"
    else:
        classic = "no"
    rulesets = listing(result.ruleset_rule_types)
    if not rulesets:
        rulesets = "none" if result.rulesets_verified else "unknown"
    rules = [
        f"Classic rule: {classic}",
        f"Rulesets: {rulesets}",
        f"Required checks: {listing(result.required_status_check_contexts) or 'none seen'}",
        f"Required approvals: {result.required_approving_review_count or 'none seen'}",
    ]
    sections = {"Rules": rules, "Findings": _remark_rows(result.findings), "Not read": result.errors}
    return Page(f"{result.repo} {result.branch}: {result.conclusion}", [], sections)


def workflows(result: WorkflowAudit) -> Page:
    lead = [f"{result.repo} at {result.ref}: {count(len(result.workflows_scanned), 'workflow')} read."]
    sections = {"Findings": _remark_rows(result.findings), "Not read": result.errors}
    return Page(f"Workflows: {result.conclusion}", lead, sections)


def triage(result: Triage) -> Page:
    """Return the page of the worst security alerts, which says how many more there are."""
    shown = result.alerts[: limits.SHOWN_ALERTS]
    rows = [f"{alert.severity} {alert.source} {alert.id}: {alert.summary}" for alert in shown]
    if result.markdown_omitted_alert_count:
        rows.append(f"{count(result.markdown_omitted_alert_count, 'milder alert')} left out.")
    sections = {"Not read": result.errors, "Alerts": rows}
    return Page(f"Security alerts of {result.repo}: {result.verdict}", [result.summary], sections)


def _remark_rows(remarks: Iterable[Remark]) -> list[str]:
    return [f"{remark.severity}: {remark.description}\n{remark.suggestion}" for remark in remarks]
