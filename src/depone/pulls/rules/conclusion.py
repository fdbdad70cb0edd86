"""What the findings of a pull request's review add up to, in agentic-sdlc-mcp's terms."""

from collections.abc import Iterable
from typing import Literal

from depone.core.evidence import Severity, rank
from depone.pulls.models.gate import PullAssessment

ReviewConclusion = Literal["pass", "needs_changes", "risky_but_acceptable"]
ReleaseRisk = Literal["low", "moderate", "high", "critical"]


def worst_of(severities: Iterable[Severity]) -> Severity:
    """Return the highest of some severities, or the lowest there is."""
    return max(severities, key=rank, default="info")


def review_conclusion(worst: Severity) -> ReviewConclusion:
    """Return the conclusion that a review's most severe finding calls for."""
    if rank(worst) >= rank("high"):
        return "needs_changes"
    if worst == "medium":
        return "risky_but_acceptable"
    return "pass"


def release_risk(result: PullAssessment, worst: Severity) -> ReleaseRisk:
    """Return the risk of releasing a change, from its most severe finding and from what it touches."""
    if worst == "critical":
        return "critical"
    kind = result.classification
    is_sensitive = kind.risk in ("high", "critical") or kind.work_type == "release" or result.lockfile_changed
    if worst == "high" or is_sensitive:
        return "high"
    if worst == "medium":
        return "moderate"
    return "low"
