"""The list to which each part of the gate adds what stands in the way."""

from dataclasses import dataclass, field
from typing import Any, get_args

from depone.core.evidence import Completeness, Evidence, Source, State
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.policy.load import Effective
from depone.pulls.models.gate import Conclusion, Gate, Obstacle

# The ids of the gate's evidence.
METADATA = "pr:metadata"
CI = "ci:aggregate"
REVIEW = "review:aggregate"
PROTECTION = "policy:branch-protection"
FILES = "pr:changed-files"
COLLECTION = "pr:collection"

_KINDS = {
    METADATA: "pull_request_metadata",
    CI: "ci_status",
    REVIEW: "review_status",
    PROTECTION: "branch_protection",
    FILES: "changed_files",
    COLLECTION: "collection_status",
}
_WORST_FIRST = get_args(Conclusion)
# Any other conclusion leaves its evidence unverified.
_STATES: dict[Conclusion, State] = {"failing": "failed", "pending": "pending", "needs_review": "pending"}

_MOST_IN_GATE = 200
_MOST_IN_REASON = 3
_MOST_OBSTACLES_IN_EVIDENCE = 30
_MOST_NOTES_FOR_EVIDENCE = 100


@dataclass
class MergeBlockers:
    """Obstacles and notes, each filed under the id of the evidence that it belongs to."""

    obstacles: list[Obstacle] = field(default_factory=list)
    # Pairs of an evidence id and a text.
    notes: list[tuple[str, str]] = field(default_factory=list)
    # Rules that are taken as met only because GitHub says that the pull request can merge.
    left_to_github: list[str] = field(default_factory=list)

    def add(self, conclusion: Conclusion, evidence: str, message: str, remedy: str) -> None:
        self.obstacles.append(Obstacle(conclusion=conclusion, evidence=evidence, message=message, remedy=remedy))

    def unread(self, evidence: str, signal: str, what: str, gap: Gap | None) -> None:
        """If there is a `gap`, add an obstacle saying that `what` could not be read. `signal` is its name in JSON."""
        if gap is None:
            return
        message = f"{what} could not be read: {gap.detail}."
        self.obstacles.append(
            Obstacle(conclusion="policy_gap", evidence=evidence, message=message, remedy=gap.remedy, signal=signal)
        )

    def note(self, evidence: str, text: str) -> None:
        """Add a remark that blocks nothing."""
        self.notes.append((evidence, text))

    def broken_policy(self, effective: Effective) -> None:
        """Add an obstacle if the policy could not be loaded."""
        if effective.problems:
            message = f"[policy.load] The policy does not apply: {effective.problems[0]}"
            self.add("policy_gap", "policy:repository", message, "Make the base's policy readable and valid.")

    def holds(self, evidence: str, conclusion: Conclusion | None = None) -> bool:
        """Return whether an obstacle is filed under `evidence`, with that `conclusion` if one is given."""
        conclusions = [obstacle.conclusion for obstacle in self.obstacles if obstacle.evidence == evidence]
        if conclusion is None:
            return bool(conclusions)
        return conclusion in conclusions

    @property
    def ordered(self) -> list[Obstacle]:
        """Return the distinct obstacles, the worst first."""
        distinct = dict.fromkeys(self.obstacles)
        return sorted(distinct, key=lambda obstacle: _WORST_FIRST.index(obstacle.conclusion))

    @property
    def conclusion(self) -> Conclusion:
        if not self.obstacles:
            return "passing"
        return self.ordered[0].conclusion

    def gate(self, **facts: Any) -> Gate:
        """Return the gate that these obstacles make. `facts` are its other fields."""
        obstacles = self.ordered
        warnings = [text for _, text in self.notes[:_MOST_IN_GATE]]
        signals = [obstacle.signal for obstacle in obstacles if obstacle.signal]
        return Gate(
            conclusion=self.conclusion,
            blockers=tuple(obstacles[:_MOST_IN_GATE]),
            warnings=tuple(dict.fromkeys(warnings)),
            unverified_signals=tuple(dict.fromkeys(signals)),
            **facts,
        )

    def evidence(self, factory: EvidenceFactory, id: str, fine: str, source: Source = "github_api") -> Evidence:
        """Return the evidence `id`: verified, with the reason `fine`, unless an obstacle is filed under it."""
        obstacles = [obstacle for obstacle in self.ordered if obstacle.evidence == id]
        state: State = "verified"
        reasons = []
        if obstacles:
            worst = obstacles[0].conclusion
            state = _STATES.get(worst, "unverified")
            reasons = [obstacle.message for obstacle in obstacles if obstacle.conclusion == worst][:_MOST_IN_REASON]

        # The obstacles that the reason does not name become limitations, and so do the notes.
        shown = obstacles[:_MOST_OBSTACLES_IN_EVIDENCE]
        limitations = [obstacle.message for obstacle in shown[len(reasons) :]]
        limitations += [text for about, text in self.notes[:_MOST_NOTES_FOR_EVIDENCE] if about == id]
        completeness: Completeness = "complete"
        if any(obstacle.signal for obstacle in obstacles):
            completeness = "partial"

        return factory.evidence(
            id,
            state,
            " ".join(reasons) or fine,
            kind=_KINDS.get(id),
            source=source,
            completeness=completeness,
            limitations=limitations,
            actions=[obstacle.remedy for obstacle in shown],
        )
