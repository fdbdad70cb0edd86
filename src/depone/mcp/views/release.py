"""A release's packet, as `release_readiness_check` returns it."""

from collections.abc import Sequence
from typing import Literal

from depone.core.briefing import governed
from depone.core.evidence import Evidence, Finding
from depone.mcp.models import ReleaseReadiness, RollbackClaim
from depone.packets.models.packet import Packet
from depone.pulls.models.snapshots import Rollback

_CiStatus = Literal["passing", "failing", "pending", "unknown"]

_CI_STATUSES: dict[str, _CiStatus] = {"verified": "passing", "failed": "failing", "pending": "pending"}
# These items only sum up others, so their reasons would be listed twice.
_SUMMING_IDS = ("release:readiness", "security:triage", "tests:pass")
_MOST_FINDINGS = 20


def of(packet: Packet, rollback: Rollback | None) -> ReleaseReadiness:
    """Return a release's packet in this shape. `rollback` is the plan that the caller named."""
    facts = packet.release
    assert facts
    evidence_by_id = {item.id: item for item in packet.evidence}
    ci = evidence_by_id["ci:aggregate"]
    unsettled = [item for item in packet.evidence if not item.settled and item.id not in _SUMMING_IDS]
    rollback_claim = None
    if rollback:
        rollback_claim = RollbackClaim(reference=rollback.reference, tested=rollback.tested)
    return ReleaseReadiness(
        repo=packet.subject.repo,
        head_ref=packet.subject.ref or "",
        head_sha=packet.subject.sha or "",
        is_ready=packet.verdict in ("ready", "attention"),
        verdict=packet.verdict,
        ci_status=_ci_status(ci),
        ci_evidence_incomplete=ci.completeness != "complete",
        head_sha_resolved=packet.subject.sha is not None,
        ci_summary=ci.reason,
        open_bug_count=facts.open_bugs,
        bug_evidence_incomplete=evidence_by_id["release:blockers"].completeness != "complete",
        blocking_issues=_obstacles(unsettled, packet.findings),
        warnings=_warnings(unsettled, packet.findings),
        next_actions=packet.recommended_next_actions,
        has_changelog=facts.changelog is not None,
        rollback_plan_evidence=rollback_claim,
        policy=facts.policy.summary,
        **governed(packet.policy_digest or "", packet.policy_sources, facts.policy),
    )


def _ci_status(ci: Evidence) -> _CiStatus:
    if ci.freshness != "fresh":
        return "unknown"
    return _CI_STATUSES.get(ci.state, "unknown")


def _obstacles(unsettled: Sequence[Evidence], findings: Sequence[Finding]) -> tuple[str, ...]:
    """Return a sentence on each thing that stands in the way of the release."""
    # An item that is only stale or partial has a reason that tells of no obstacle.
    unmet = [item for item in unsettled if item.state not in ("verified", "not_applicable")]
    reasons = [item.reason for item in unmet if item.required]
    messages = [finding.message for finding in findings if finding.blocks]
    return tuple(dict.fromkeys(reasons + messages[:_MOST_FINDINGS]))


def _warnings(unsettled: Sequence[Evidence], findings: Sequence[Finding]) -> tuple[str, ...]:
    """Return a sentence on each thing that a person should look at."""
    reasons = [item.reason for item in unsettled if not item.required]
    messages = [finding.message for finding in findings if finding.severity == "medium"]
    return tuple(reasons + messages[:_MOST_FINDINGS])
