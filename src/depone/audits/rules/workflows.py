"""Audits all the workflows of a repository at one commit."""

from depone.audits.models.audits import Remark, WorkflowAudit, WorkflowConclusion
from depone.core import limits
from depone.core.change import Document
from depone.core.evidence import Finding, rank
from depone.core.text import count
from depone.core.untrusted import guarded
from depone.github.models import Checkout
from depone.policy import yamltree
from depone.scans.rules import workflows


def audit_workflows(checkout: Checkout, ref: str) -> WorkflowAudit:
    """Return the findings in the workflows that `checkout` holds, the most severe first."""
    errors = checkout.warnings
    scanned = []
    findings: list[Finding] = []
    for path, document in checkout.documents.items():
        if not isinstance(document, Document) or document.unread:
            continue  # The checkout's warnings name it.
        try:
            findings += workflows.audit(path, document.text)
        except yamltree.YamlError as error:
            errors.append(f"{path}:{error.line or 1} could not be read: {error}.")
        else:
            scanned.append(path)
    conclusion = _conclusion(findings, errors)

    findings.sort(key=lambda finding: rank(finding.severity), reverse=True)
    shown = findings[: limits.FINDINGS_PER_RULE]
    left_out = len(findings) - len(shown)
    if left_out:
        errors.append(f"The list leaves out {count(left_out, 'milder finding')}.")

    result = WorkflowAudit(
        repo=checkout.repo.full_name,
        ref=ref,
        conclusion=conclusion,
        workflows_scanned=tuple(scanned),
        findings=tuple(_remark(finding) for finding in shown),
        errors=tuple(errors),
    )
    return guarded(result)


def _conclusion(findings: list[Finding], errors: list[str]) -> WorkflowConclusion:
    for finding in findings:
        grants_too_much = finding.rule == workflows.PERMISSIONS.id and finding.severity == "medium"
        if finding.blocks or grants_too_much:
            return "over_permissioned"
    if findings or errors:
        return "needs_review"
    return "least_privilege"


def _remark(finding: Finding) -> Remark:
    return Remark(
        severity=finding.severity,
        category="Workflow Permissions",
        description=f"{finding.path}:{finding.line or 1}: {finding.message}",
        suggestion=finding.remedy,
    )
