"""Many repositories at once: a change set, and an organisation's fleet."""

from typing import Literal

from depone.core.base import Value
from depone.core.evidence import Verdict
from depone.pulls.models.gate import PullAssessment


class Member(Value):
    """`assessment` is this pull request's own, bound to its head and its base's policy."""

    id: str
    repo: str
    number: int
    state: Literal["open", "closed", "merged", "unknown"]
    verdict: Verdict
    sha: str | None
    policy_digest: str
    needs: tuple[str, ...]
    owner: str
    assessment: PullAssessment | None


class Blocker(Value):
    member: str
    owner: str
    verdict: Verdict
    message: str


class ChangeSet(Value):
    """`rollbackOrder` holds what is merged; `fullRollbackOrder`, everything."""

    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict
    summary: str
    rollout: Literal["not_started", "partial", "out_of_order", "complete"]
    merge_order: tuple[str, ...]
    rollback_order: tuple[str, ...]
    full_rollback_order: tuple[str, ...]
    blockers: tuple[Blocker, ...]
    members: tuple[Member, ...]


class PullVerdict(Value):
    """What `depone pr` gives for a pull request. `reason` is the first thing that keeps it from being ready."""

    number: int
    title: str
    sha: str | None
    verdict: Verdict
    reason: str


# Stored in the journal from which an interrupted audit goes on. Add optional fields only.
class Audited(Value):
    """A null count could not be read."""

    repo: str
    verdict: Verdict
    protection: str = "unknown"
    workflows: str = "unknown"
    open_pulls: int | None = None
    stale_pulls: tuple[int, ...] = ()
    remarks: tuple[str, ...] = ()
    pulls: tuple[PullVerdict, ...] = ()
    unjudged_pulls: int = 0


class Fleet(Value):
    """With repositories `left`, the same command goes on from there."""

    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict
    summary: str
    organisation: str
    left: int
    repositories: tuple[Audited, ...]
