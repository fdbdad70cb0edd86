"""The list to which each part of the gate adds what stands in the way."""

from dataclasses import dataclass, field
from typing import Any, get_args

from depone.core.evidence import Evidence, Source, State
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.policy.load import Effective
from depone.pulls.models.gate import Conclusion, Gate, Obstacle

METADATA, CI, REVIEW = "pr:metadata", "ci:aggregate", "review:aggregate"
PROTECTION, FILES, COLLECTION = "policy:branch-protection", "pr:changed-files", "pr:collection"
_KINDS = {
    METADATA: "pull_request_metadata",
    CI: "ci_status",
    REVIEW: "review_status",
    PROTECTION: "branch_protection",
    FILES: "changed_files",
    COLLECTION: "collection_status",
}
_ORDER = get_args(Conclusion)
_STATES: dict[Conclusion, State] = {"failing": "failed", "pending": "pending", "needs_review": "pending"}


@dataclass
class MergeBlockers:
    """`on_word` lists rules that are taken as met only because GitHub says that the pull request can merge."""

    obstacles: list[Obstacle] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    on_word: list[str] = field(default_factory=list)

    def add(self, conclusion: Conclusion, evidence: str, message: str, remedy: str) -> None:
        self.obstacles.append(Obstacle(conclusion=conclusion, evidence=evidence, message=message, remedy=remedy))

    def unread(self, evidence: str, signal: str, what: str, gap: Gap | None) -> None:
        if gap:
            message = f"{what} could not be read: {gap.detail}."
            self.obstacles.append(
                Obstacle(conclusion="policy_gap", evidence=evidence, message=message, remedy=gap.remedy, signal=signal)
            )

    def note(self, evidence: str, text: str) -> None:
        self.notes.append((evidence, text))

    def holds(self, evidence: str, conclusion: Conclusion | None = None) -> bool:
        return any(o.evidence == evidence and conclusion in (None, o.conclusion) for o in self.obstacles)

    @property
    def ordered(self) -> list[Obstacle]:
        return sorted(dict.fromkeys(self.obstacles), key=lambda obstacle: _ORDER.index(obstacle.conclusion))

    @property
    def conclusion(self) -> Conclusion:
        return next((obstacle.conclusion for obstacle in self.ordered), "passing")

    def broken_policy(self, effective: Effective) -> None:
        if effective.problems:
            message = f"[policy.load] The policy does not apply: {effective.problems[0]}"
            self.add("policy_gap", "policy:repository", message, "Make the base's policy readable and valid.")

    def gate(self, **facts: Any) -> Gate:
        return Gate(
            conclusion=self.conclusion,
            blockers=tuple(self.ordered[:200]),
            warnings=tuple(dict.fromkeys(text for _, text in self.notes[:200])),
            unverified_signals=tuple(dict.fromkeys(filter(None, (obstacle.signal for obstacle in self.ordered)))),
            **facts,
        )

    def evidence(self, factory: EvidenceFactory, id: str, fine: str, source: Source = "github_api") -> Evidence:
        """Verified, with the reason `fine`, unless something filed under `id` stands in the way."""
        own = [obstacle for obstacle in self.ordered if obstacle.evidence == id]
        first = [obstacle.message for obstacle in own if obstacle.conclusion == own[0].conclusion][:3]
        return factory.evidence(
            id,
            _STATES.get(own[0].conclusion, "unverified") if own else "verified",
            " ".join(first) or fine,
            kind=_KINDS.get(id),
            source=source,
            completeness="partial" if any(obstacle.signal for obstacle in own) else "complete",
            limitations=[
                *(obstacle.message for obstacle in own[len(first) : 30]),
                *(text for about, text in self.notes[:100] if about == id),
            ],
            actions=[obstacle.remedy for obstacle in own[:30]],
        )
