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
    """What a caller says is kept, and stays unverified."""
    item = factory.evidence(id, "unverified", text, kind="caller_assertion", source="caller_assertion", required=False)
    return item.model_copy(update={"freshness": "unknown", "provenance": Provenance()})


def claims_of(factory: EvidenceFactory, claims: Sequence[Claim]) -> list[Evidence]:
    slugs = ("-".join(re.findall(r"[^\W_]+", claim.kind.lower()))[:50] or "claim" for claim in claims)
    numbered = enumerate(zip(slugs, claims, strict=True), 1)
    return [claimed(factory, f"caller:{number}:{slug}", claim.text) for number, (slug, claim) in numbered]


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
    """Claims have no say in the verdict, and they are the first to be left out."""
    everything = [*evidence, *claims]
    items, shown, actions = arranged(everything[: limits.PACKET_ITEMS], findings, ())
    omitted = [
        Omission(kind=item.kind, count=1, reason=item.reason) for item in items if item.completeness == "omitted"
    ]
    if over := len(everything) - len(items):
        omitted.append(Omission(kind="caller_assertion", count=over, reason=f"A packet holds {len(items)} items."))
    summary = PacketSummary(
        ids_by_state={state: tuple(item.id for item in items if item.state == state) for state in get_args(State)},
        stale_ids=tuple(item.id for item in items if item.freshness == "stale"),
        partial_ids=tuple(item.id for item in items if item.completeness == "partial"),
        omitted_ids=tuple(item.id for item in items if item.completeness == "omitted"),
    )
    draft = Packet(
        generator_version=__version__,
        verdict=verdict_of(evidence, findings),
        subject=factory.subject,
        gate=gate,
        release=release,
        evidence=items,
        findings=shown,
        summary=summary,
        recommended_next_actions=actions or ("Publish it yourself, if you agree.",) * bool(release),
        limitations=tuple(dict.fromkeys(note for item in items for note in item.limitations)),
        budget=Budget(
            max_evidence_items=limits.PACKET_ITEMS,
            max_github_requests=limits.GITHUB_REQUESTS,
            max_source_text_characters=limits.SOURCE_CHARACTERS,
            max_files_per_source=limits.PULL_FILES,
            max_items_per_source=limits.LISTED_ITEMS,
            max_rendered_markdown_characters=limits.MARKDOWN_CHARACTERS,
            collection_timeout_ms=limits.GITHUB_SECONDS * 1000,
        ),
        omitted_evidence=tuple(omitted),
        policy_digest=factory.policy_digest,
        policy_sources=sources,
        collected_at=factory.at,
        expires_at=stamp(datetime.fromisoformat(factory.at) + timedelta(hours=limits.PACKET_HOURS)),
        content_digest="",
    )
    return digested(draft)
