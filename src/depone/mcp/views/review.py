"""A pull request's findings, as `review_pr_against_standard` returns them."""

from collections.abc import Iterator
from typing import cast

from depone.core.briefing import governed
from depone.core.evidence import Finding, Origin, rank
from depone.mcp.models import Dimension, ReviewFinding, ScannerCheck, ScannerEvidence, StandardReview
from depone.mcp.views.gate import unasked
from depone.pulls.models.gate import PullAssessment
from depone.pulls.rules import conclusion

_DIMENSIONS = {"tests": "evidence", "ci": "evidence", "workflows": "policy", "change": "scope"}
_CATEGORIES = {
    "intent.missing": "MissingIntent",
    "intent.no_reproduction": "MissingReproduction",
    "scope.many_commits": "Hygiene",
    "scope.large": "LargeChangeScope",
    "scope.generated": "GeneratedArtifactChanged",
    "scope.protected_path": "ProtectedPath",
    "scope.risk_rule": "RepositoryRiskRule",
    "evidence.no_tests": "MissingTests",
    "evidence.no_regression_test": "MissingRegressionTest",
    "evidence.no_verification": "MissingOperationalVerification",
    "ownership.unasked": "Ownership",
    "fallback.missing": "MissingFallback",
    "policy.release_version": "ReleaseVersionMismatch",
    "policy.changed": "RepositoryPolicyChange",
    "security.secret": "SecretLikeAssignment",
    "security.possible_secret": "SecretLikeAssignment",
    "security.no_analysis": "MissingThreatAnalysis",
    "security.env_file": "EnvironmentFileChanged",
    "security.lockfile": "LockfileChanged",
    "security.scanner_failed": "MatureSecretScannerFailed",
}
# This shape has no "could not tell", so evidence that the review lacks becomes a finding that withholds the pass.
_LACKING: dict[str, tuple[str, Dimension]] = {
    "security:secrets": ("SecretScanEvidenceIncomplete", "security"),
    "security:secret-scanner": ("MissingMatureSecretScannerEvidence", "security"),
    "security:workflows": ("WorkflowPolicyEvidenceUnavailable", "policy"),
    "policy:repository": ("RepositoryPolicyEvidenceUnavailable", "policy"),
    "pr:collection": ("EvidenceUnavailable", "evidence"),
}
_ORIGINS: dict[Origin, str] = {
    "platform": "GitHub's own rule or signal.",
    "default": "Depone's default rule.",
    "policy": "The base's policy.",
    "heuristic": "A heuristic, which never blocks.",
}


def of(result: PullAssessment, *, with_ownership: bool) -> StandardReview:
    pull, kind = result.pull, result.classification
    own = (
        f
        for f in result.findings
        if f.rule != "scope.code_owners" and (with_ownership or f.rule != "ownership.unasked")
    )
    findings = sorted([*(_finding(f, result) for f in own), *_from_evidence(result)], key=lambda f: -rank(f.severity))
    worst = conclusion.worst_of(finding.severity for finding in findings)
    return StandardReview(
        pull_number=result.subject.number or 0,
        title=pull.title if pull else "",
        head_sha=result.subject.sha,
        standard=result.standard,
        conclusion=conclusion.review_conclusion(worst),
        verdict=result.verdict,
        findings=tuple(findings),
        has_tests=result.tests.coverage == "adequate",
        total_changed_lines=pull.additions + pull.deletions if pull else 0,
        codeowners_found=result.codeowners_found,
        work_type=kind.work_type,
        work_type_confidence=kind.confidence,
        work_type_reasoning=" ".join(kind.reasons),
        release_risk=conclusion.release_risk(result, worst),
        test_coverage_signal=result.tests.coverage,
        ownership_routing_gaps=unasked(result.gate) if with_ownership else (),
        errors=tuple(obstacle.message for obstacle in result.gate.blockers if obstacle.signal),
        secret_scanner_evidence=_scanners(result),
        **governed(result.policy_digest, result.policy_sources, result.policy),
    )


def _finding(finding: Finding, result: PullAssessment) -> ReviewFinding:
    family = finding.rule.partition(".")[0]
    category = _CATEGORIES.get(finding.rule) or finding.rule.title().replace(".", "").replace("_", "")
    if family == "workflows":
        category = "Workflow Permissions"
    elif finding.rule == "evidence.no_verification" and result.classification.work_type == "docs":
        category = "MissingDocsVerification"
    return ReviewFinding(
        rule=finding.rule,
        severity=finding.severity,
        category=category,
        dimension=cast(Dimension, "policy" if finding.origin == "policy" else _DIMENSIONS.get(family, family)),
        description=finding.message,
        suggestion=finding.remedy,
        paths=(finding.path,) if finding.path else (),
        line=finding.line,
        reason=_ORIGINS[finding.origin],
    )


def _from_evidence(result: PullAssessment) -> Iterator[ReviewFinding]:
    for item in result.evidence:
        if item.id in _LACKING and item.required and item.state in ("unverified", "pending"):
            category, dimension = _LACKING[item.id]
            yield ReviewFinding(
                rule=item.id,
                severity="high",
                category="MatureSecretScannerPending"
                if dimension == "security" and item.state == "pending"
                else category,
                dimension=dimension,
                description=item.reason,
                suggestion=" ".join(item.recommended_next_actions) or "Ask again.",
                paths=(),
                reason="Required evidence is missing.",
            )
    for obstacle in result.gate.blockers:
        if obstacle.rule and obstacle.evidence != "policy:repository":
            waits = obstacle.conclusion in ("pending", "needs_review")
            yield ReviewFinding(
                rule=obstacle.rule,
                severity="medium" if waits else "high",
                category="RepositoryPolicy" + "ReviewPending" * (waits and obstacle.evidence == "review:aggregate"),
                dimension="policy",
                description=obstacle.message,
                suggestion=obstacle.remedy,
                paths=(),
                reason=_ORIGINS["policy"],
            )
        elif obstacle.signal and obstacle.evidence not in _LACKING:
            yield ReviewFinding(
                rule=obstacle.evidence,
                severity="medium",
                category="EvidenceUnavailable",
                dimension="evidence",
                description=obstacle.message,
                suggestion=obstacle.remedy,
                paths=(),
                reason="Part of the merge gate could not be read.",
            )


def _scanners(result: PullAssessment) -> ScannerEvidence | None:
    if result.gate.secret_scanners is None:
        return None
    item = next(item for item in result.evidence if item.id == "security:secret-scanner")
    signals = tuple(
        ScannerCheck(
            **signal.check.model_dump(include={"name", "source", "app_id", "state", "url"}),
            provider=signal.provider,
            trusted=signal.doubt is None,
            provenance_verified=signal.doubt is None,
        )
        for signal in result.gate.secret_scanners
    )
    return ScannerEvidence.model_validate(
        {
            "status": {"verified": "passing", "failed": "failing"}.get(item.state, item.state),
            "verified": item.settled,
            "degraded": item.state == "unverified",
            "providers": tuple(dict.fromkeys(signal.provider for signal in signals)),
            "signals": signals,
            "reason": item.reason,
        }
    )
