"""A release's packet, as `release_readiness_check` returns it."""

from typing import Literal

from depone.core.briefing import governed
from depone.mcp.models import ReleaseReadiness, RollbackClaim
from depone.packets.models.packet import Packet
from depone.pulls.models.snapshots import Rollback

_CI: dict[str, Literal["passing", "failing", "pending"]] = {
    "verified": "passing",
    "failed": "failing",
    "pending": "pending",
}
_SUMS = ("release:readiness", "security:triage", "tests:pass")


def of(packet: Packet, rollback: Rollback | None) -> ReleaseReadiness:
    facts, by_id = packet.release, {item.id: item for item in packet.evidence}
    assert facts
    ci = by_id["ci:aggregate"]
    open_ = [item for item in packet.evidence if not item.settled and item.id not in _SUMS]
    reasons = [item.reason for item in open_ if item.required and item.state not in ("verified", "not_applicable")]
    return ReleaseReadiness(
        repo=packet.subject.repo,
        head_ref=packet.subject.ref or "",
        head_sha=packet.subject.sha or "",
        is_ready=packet.verdict in ("ready", "attention"),
        verdict=packet.verdict,
        ci_status=_CI.get(ci.state, "unknown") if ci.freshness == "fresh" else "unknown",
        ci_evidence_incomplete=ci.completeness != "complete",
        head_sha_resolved=packet.subject.sha is not None,
        ci_summary=ci.reason,
        open_bug_count=facts.open_bugs,
        bug_evidence_incomplete=by_id["release:blockers"].completeness != "complete",
        blocking_issues=tuple(dict.fromkeys([*reasons, *[f.message for f in packet.findings if f.blocks][:20]])),
        warnings=(
            *(item.reason for item in open_ if not item.required),
            *[finding.message for finding in packet.findings if finding.severity == "medium"][:20],
        ),
        next_actions=packet.recommended_next_actions,
        has_changelog=facts.changelog is not None,
        rollback_plan_evidence=RollbackClaim(**dict(rollback)) if rollback else None,
        policy=facts.policy.summary,
        **governed(packet.policy_digest or "", packet.policy_sources, facts.policy),
    )
