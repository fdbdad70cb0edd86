"""A pull request's findings, as `review_pr_against_standard` returns them."""

from depone.core.briefing import governed
from depone.mcp import rules
from depone.mcp.models import OwnerGap, ScannerCheck, ScannerEvidence, StandardReview
from depone.mcp.views.gate import read_errors, unasked_owners
from depone.pulls.models.gate import PullAssessment, ScannerSignal
from depone.pulls.rules import conclusion

# The other states have the same name in this shape.
_SCANNER_STATUSES = {"verified": "passing", "failed": "failing"}


def of(result: PullAssessment, *, with_ownership: bool) -> StandardReview:
    """Return an assessment in this shape. Without ownership, it does not say which owners were not asked."""
    findings = rules.review_findings(result, with_ownership=with_ownership)
    worst = conclusion.worst_of(finding.severity for finding in findings)
    title = ""
    changed_lines = 0
    if result.pull:
        title = result.pull.title
        changed_lines = result.pull.additions + result.pull.deletions
    owner_gaps: tuple[OwnerGap, ...] = ()
    if with_ownership:
        owner_gaps = unasked_owners(result.gate)
    return StandardReview(
        pull_number=result.subject.number or 0,
        title=title,
        head_sha=result.subject.sha,
        standard=result.standard,
        conclusion=conclusion.review_conclusion(worst),
        verdict=result.verdict,
        findings=tuple(findings),
        has_tests=result.tests.coverage == "adequate",
        total_changed_lines=changed_lines,
        codeowners_found=result.codeowners_found,
        work_type=result.classification.work_type,
        work_type_confidence=result.classification.confidence,
        work_type_reasoning=" ".join(result.classification.reasons),
        release_risk=conclusion.release_risk(result, worst),
        test_coverage_signal=result.tests.coverage,
        ownership_routing_gaps=owner_gaps,
        errors=read_errors(result.gate),
        secret_scanner_evidence=_scanner_evidence(result),
        **governed(result.policy_digest, result.policy_sources, result.policy),
    )


def _scanner_evidence(result: PullAssessment) -> ScannerEvidence | None:
    """Return what the secret scanners among the checks say, or None if the standard does not ask for one."""
    if result.gate.secret_scanners is None:
        return None
    evidence_by_id = {item.id: item for item in result.evidence}
    item = evidence_by_id["security:secret-scanner"]
    checks = tuple(_scanner_check(signal) for signal in result.gate.secret_scanners)
    return ScannerEvidence.model_validate(
        {
            "status": _SCANNER_STATUSES.get(item.state, item.state),
            "verified": item.settled,
            "degraded": item.state == "unverified",
            "providers": tuple(dict.fromkeys(check.provider for check in checks)),
            "signals": checks,
            "reason": item.reason,
        }
    )


def _scanner_check(signal: ScannerSignal) -> ScannerCheck:
    trusted = signal.doubt is None
    return ScannerCheck(
        **signal.check.model_dump(include={"name", "source", "app_id", "state", "url"}),
        provider=signal.provider,
        trusted=trusted,
        provenance_verified=trusted,
    )
