"""Wraps evidence about one subject as a packet."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import get_args

from depone import __version__
from depone.core import limits
from depone.core.clock import stamp
from depone.core.conclude import arranged, digested
from depone.core.evidence import Evidence, Finding, PolicySource, Provenance, State, verdict_of
from depone.core.rule import EvidenceFactory
from depone.packets.models.packet import Budget, Claim, Omission, Packet, PacketSummary, Readiness
from depone.pulls.models.gate import Gate, PullAssessment


def of_pull(result: PullAssessment, claims: Sequence[Evidence] = ()) -> Packet:
    factory = EvidenceFactory(result.subject, result.collected_at, result.policy_digest)
    return packet(factory, result.evidence, result.findings, claims, sources=result.policy_sources, gate=result.gate)


def claimed(factory: EvidenceFactory, id: str, text: str) -> Evidence:
    """Return an item that records what a caller says. It is unverified, and has no provenance."""
    item = factory.evidence(id, "unverified", text, kind="caller_assertion", source="caller_assertion", required=False)
    return item.model_copy(update={"freshness": "unknown", "provenance": Provenance()})


def claims_of(factory: EvidenceFactory, claims: Sequence[Claim]) -> list[Evidence]:
    """Return an unverified item for each claim, with an id such as `caller:1:manual-test`."""
    items = []
    for number, claim in enumerate(claims, 1):
        words = re.findall(r"[^\W_]+", claim.kind.lower())
        slug = "-".join(words)[:50] or "claim"
        items.append(claimed(factory, f"caller:{number}:{slug}", claim.text))
    return items


def packet(
    factory: EvidenceFactory,
    evidence: Sequence[Evidence],
    findings: Sequence[Finding],
    claims: Sequence[Evidence] = (),
    *,
    sources: tuple[PolicySource, ...] = (),
    gate: Gate | None = None,
    release: Readiness | None = None,
) -> Packet:
    """Return the finished packet, with its verdict and digest.

    Claims have no say in the verdict, and they are the first to be left out of a full packet.
    """
    everything = [*evidence, *claims]
    items, shown_findings, actions = arranged(everything[: limits.PACKET_ITEMS], findings, ())
    if release and not actions:
        actions = ("Publish it yourself, if you agree.",)
    limitations: list[str] = []
    for item in items:
        limitations.extend(item.limitations)
    expiry = datetime.fromisoformat(factory.at) + timedelta(hours=limits.PACKET_HOURS)
    draft = Packet(
        generator_version=__version__,
        verdict=verdict_of(evidence, findings),
        subject=factory.subject,
        gate=gate,
        release=release,
        evidence=items,
        findings=shown_findings,
        summary=_summary(items),
        recommended_next_actions=actions,
        limitations=tuple(dict.fromkeys(limitations)),
        budget=_budget(),
        omitted_evidence=_omissions(items, left_out=len(everything) - len(items)),
        policy_digest=factory.policy_digest,
        policy_sources=sources,
        collected_at=factory.at,
        expires_at=stamp(expiry),
        content_digest="",
    )
    return digested(draft)


def _summary(items: Sequence[Evidence]) -> PacketSummary:
    """Return the items' ids, grouped by state and by what they lack."""
    ids_by_state = {}
    for state in get_args(State):
        ids_by_state[state] = tuple(item.id for item in items if item.state == state)
    return PacketSummary(
        ids_by_state=ids_by_state,
        stale_ids=tuple(item.id for item in items if item.freshness == "stale"),
        partial_ids=tuple(item.id for item in items if item.completeness == "partial"),
        omitted_ids=tuple(item.id for item in items if item.completeness == "omitted"),
    )


def _omissions(items: Sequence[Evidence], left_out: int) -> tuple[Omission, ...]:
    """Return what was not collected, followed by the `left_out` claims for which the packet had no room."""
    omissions = []
    for item in items:
        if item.completeness == "omitted":
            omissions.append(Omission(kind=item.kind, count=1, reason=item.reason))
    if left_out:
        reason = f"A packet holds {len(items)} items."
        omissions.append(Omission(kind="caller_assertion", count=left_out, reason=reason))
    return tuple(omissions)


def _budget() -> Budget:
    """Return the limits under which a packet is collected."""
    return Budget(
        max_evidence_items=limits.PACKET_ITEMS,
        max_github_requests=limits.GITHUB_REQUESTS,
        max_source_text_characters=limits.SOURCE_CHARACTERS,
        max_files_per_source=limits.PULL_FILES,
        max_items_per_source=limits.LISTED_ITEMS,
        max_rendered_markdown_characters=limits.MARKDOWN_CHARACTERS,
        collection_timeout_ms=limits.GITHUB_SECONDS * 1000,
    )
