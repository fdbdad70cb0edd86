"""Evidence packets, the difference between two, and traced acceptance criteria."""

from typing import Literal

from pydantic import Field

from depone.core.base import Sparse, Value
from depone.core.briefing import PolicyStanding
from depone.core.evidence import Evidence, Finding, PolicySource, State, Subject, Verdict
from depone.pulls.models.gate import Gate


class Claim(Value):
    """Something that the caller says. It is recorded, and never verified."""

    kind: str = Field(min_length=1, max_length=100)
    text: str = Field(min_length=1, max_length=2000)


class PacketSummary(Value):
    ids_by_state: dict[State, tuple[str, ...]]
    stale_ids: tuple[str, ...]
    partial_ids: tuple[str, ...]
    omitted_ids: tuple[str, ...]


class Budget(Value):
    max_evidence_items: int
    max_github_requests: int
    max_source_text_characters: int
    max_files_per_source: int
    max_items_per_source: int
    max_rendered_markdown_characters: int
    collection_timeout_ms: int


class Omission(Value):
    kind: str
    count: int
    reason: str


class Readiness(Value):
    blocking_issues: tuple[int, ...]
    open_bugs: int
    changelog: str | None
    policy: PolicyStanding


# Stored by users, with every model that it holds. Add optional fields only.
class Packet(Sparse):
    """Evidence about one subject, to keep or to hand on. After `expiresAt` it must be collected again."""

    schema_version: Literal["1.0"] = "1.0"
    generator_version: str
    verdict: Verdict
    subject: Subject
    gate: Gate | None = None
    release: Readiness | None = None
    evidence: tuple[Evidence, ...]
    findings: tuple[Finding, ...]
    summary: PacketSummary
    recommended_next_actions: tuple[str, ...]
    limitations: tuple[str, ...]
    budget: Budget
    omitted_evidence: tuple[Omission, ...]
    policy_digest: str | None = None
    policy_sources: tuple[PolicySource, ...]
    collected_at: str
    expires_at: str
    content_digest: str


class ItemChange(Value):
    """`before` and `after` give state, freshness and completeness; one is null if the item is new or gone."""

    id: str
    before: str | None
    after: str | None
    reason: str


class PacketDiff(Value):
    """With `verifyAgain`, nothing that the old packet verified says anything about the subject now."""

    subject: str
    verify_again: bool
    reasons: tuple[str, ...]
    old_verdict: str | None
    new_verdict: str | None
    changes: tuple[ItemChange, ...]
    unchanged: int
    new_findings: tuple[str, ...]
    gone_findings: tuple[str, ...]


class Link(Value):
    """Something that a criterion points at, and what was seen of it."""

    kind: Literal["test", "check"]
    name: str
    outcome: Literal["passed", "failed", "not_seen", "not_trusted"]
    detail: str


class Criterion(Value):
    """`ticked` is the author's tick box, which proves nothing."""

    id: str
    text: str
    line: int
    ticked: bool
    status: Literal["satisfied", "failed", "linked", "unlinked"]
    linked: bool
    satisfied: bool
    links: tuple[Link, ...]


class Trace(Value):
    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict
    summary: str
    source: str
    tree: str | None
    criteria: tuple[Criterion, ...]
    limitations: tuple[str, ...]
    recommended_next_actions: tuple[str, ...]
