"""The findings of a pull request's review, in agentic-sdlc-mcp's terms."""

from typing import cast

from depone.core.choices import WorkType
from depone.core.evidence import Evidence, Finding, Origin, Severity, rank
from depone.mcp.models import Dimension, ReviewFinding
from depone.pulls.models.gate import Obstacle, PullAssessment

# A rule's family is the start of its id. One that is not listed here has the name of its dimension.
_DIMENSIONS = {"tests": "evidence", "ci": "evidence", "workflows": "policy", "change": "scope"}
# agentic-sdlc-mcp's names for Depone's rules.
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


def review_findings(result: PullAssessment, *, with_ownership: bool) -> list[ReviewFinding]:
    """Return an assessment's findings, and one for each thing that it lacks or the policy objects to, worst first."""
    findings = []
    for finding in result.findings:
        if finding.rule == "scope.code_owners":
            continue
        if finding.rule == "ownership.unasked" and not with_ownership:
            continue
        findings.append(_of_finding(finding, result.classification.work_type))
    for item in result.evidence:
        if item.id in _LACKING and item.required and item.state in ("unverified", "pending"):
            findings.append(_of_lacking_evidence(item))
    # An obstacle that comes from lacking evidence has its finding already.
    for obstacle in result.gate.blockers:
        if obstacle.rule and obstacle.evidence != "policy:repository":
            findings.append(_of_policy_obstacle(obstacle))
        elif obstacle.signal and obstacle.evidence not in _LACKING:
            findings.append(_of_unread_signal(obstacle))
    return sorted(findings, key=lambda finding: rank(finding.severity), reverse=True)


def _of_finding(finding: Finding, work_type: WorkType) -> ReviewFinding:
    paths = (finding.path,) if finding.path else ()
    return ReviewFinding(
        rule=finding.rule,
        severity=finding.severity,
        category=_category(finding.rule, work_type),
        dimension=_dimension(finding),
        description=finding.message,
        suggestion=finding.remedy,
        paths=paths,
        line=finding.line,
        reason=_ORIGINS[finding.origin],
    )


def _family(rule: str) -> str:
    return rule.partition(".")[0]


def _category(rule: str, work_type: WorkType) -> str:
    """Return agentic-sdlc-mcp's name for a rule, or else one in its style, such as `TestsSilenced`."""
    if _family(rule) == "workflows":
        return "Workflow Permissions"
    if rule == "evidence.no_verification" and work_type == "docs":
        return "MissingDocsVerification"
    if rule in _CATEGORIES:
        return _CATEGORIES[rule]
    return rule.title().replace(".", "").replace("_", "")


def _dimension(finding: Finding) -> Dimension:
    if finding.origin == "policy":
        return "policy"
    family = _family(finding.rule)
    return cast(Dimension, _DIMENSIONS.get(family, family))


def _of_lacking_evidence(item: Evidence) -> ReviewFinding:
    """Return the finding that withholds the pass while required evidence is missing or pending."""
    category, dimension = _LACKING[item.id]
    if dimension == "security" and item.state == "pending":
        category = "MatureSecretScannerPending"
    return ReviewFinding(
        rule=item.id,
        severity="high",
        category=category,
        dimension=dimension,
        description=item.reason,
        suggestion=" ".join(item.recommended_next_actions) or "Ask again.",
        paths=(),
        reason="Required evidence is missing.",
    )


def _of_policy_obstacle(obstacle: Obstacle) -> ReviewFinding:
    """Return the finding for a rule of the policy that is not met. It is milder if that may be a matter of time."""
    severity: Severity = "high"
    category = "RepositoryPolicy"
    if obstacle.conclusion in ("pending", "needs_review"):
        severity = "medium"
        if obstacle.evidence == "review:aggregate":
            category = "RepositoryPolicyReviewPending"
    return ReviewFinding(
        rule=obstacle.rule,
        severity=severity,
        category=category,
        dimension="policy",
        description=obstacle.message,
        suggestion=obstacle.remedy,
        paths=(),
        reason=_ORIGINS["policy"],
    )


def _of_unread_signal(obstacle: Obstacle) -> ReviewFinding:
    return ReviewFinding(
        rule=obstacle.evidence,
        severity="medium",
        category="EvidenceUnavailable",
        dimension="evidence",
        description=obstacle.message,
        suggestion=obstacle.remedy,
        paths=(),
        reason="Part of the merge gate could not be read.",
    )
