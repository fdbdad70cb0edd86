"""Collects a packet of evidence about a pull request, an issue or a release."""

from typing import Literal

from pydantic import Field

from depone.core.choices import Standard
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.rule import EvidenceFactory
from depone.github import session
from depone.github.models import Place
from depone.packets.collect import release
from depone.packets.models.packet import Claim, Packet
from depone.packets.rules import issue as issues
from depone.packets.rules import release as releases
from depone.packets.rules.packet import claims_of, of_pull, packet
from depone.pulls.collect import pull
from depone.pulls.models.snapshots import Asked, Rollback
from depone.pulls.rules.pull import assess_pull


class EvidenceRequest(Place):
    kind: Literal["pr", "issue", "release"]
    target: str | None = Field(description="A number, an address, or for a release a ref.")
    pull: str | None = Field(default=None, description="For a release: the pull request that is to be released.")
    base: str | None = Field(default=None, description="For a release: the branch whose required checks apply.")
    rollback: Rollback | None = None
    standard: Standard = "basic"
    scan: bool = True
    claims: tuple[Claim, ...] = ()


async def evidence(request: EvidenceRequest) -> Packet:
    if request.kind == "pr":
        return await _pull_packet(request)
    if request.kind == "issue":
        return await _issue_packet(request)
    return await _release_packet(request)


async def _pull_packet(request: EvidenceRequest) -> Packet:
    """Assess a pull request, and return the assessment as a packet."""
    place, number = session.target(request.target or "", "pull", request)
    async with session.connect(place) as hosted:
        snapshot, effective = await pull.collect(hosted, number, Asked(standard=request.standard), scan=request.scan)
    assessment = assess_pull(snapshot, effective, now())
    factory = EvidenceFactory(assessment.subject, assessment.collected_at, None)
    return of_pull(assessment, claims_of(factory, request.claims))


async def _issue_packet(request: EvidenceRequest) -> Packet:
    """Read an issue, and return the packet of its state and text."""
    place, number = session.target(request.target or "", "issues", request)
    async with session.connect(place) as hosted:
        issue = await session.issue(hosted, number)
    factory = issues.evidence_factory_for(hosted.name, number, issue, now())
    judged = issues.judge(factory, issue)
    return packet(factory, judged.evidence, judged.findings, claims_of(factory, request.claims))


async def _release_packet(request: EvidenceRequest) -> Packet:
    """Assess the release of a ref or of a pull request. Raises DeponeError if the request names both."""
    if request.pull and request.target:
        raise DeponeError("A release is a ref or a pull request, and both are named.", "Leave one out.")
    place: Place = request
    number = None
    if request.pull:
        place, number = session.target(request.pull, "pull", request)
    async with session.connect(place) as hosted:
        if number:
            snapshot, effective = await release.of_pull(hosted, number, request.rollback)
        else:
            snapshot, effective = await release.of_ref(hosted, request.target, request.rollback, request.base)
    factory = releases.evidence_factory_for(snapshot, effective, now())
    return releases.assess_release(snapshot, effective, factory.at, claims_of(factory, request.claims))
