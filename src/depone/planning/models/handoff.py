"""What one agent leaves for a reviewer, or for the next agent."""

from typing import Annotated

from pydantic import Field

from depone.core.base import Sparse, Value
from depone.core.briefing import Briefing, Governed, PolicySummary
from depone.core.choices import WorkType
from depone.core.evidence import Evidence, Verdict
from depone.packets.models.packet import Packet

Line = Annotated[str, Field(min_length=1, max_length=1000)]


class SummaryOptions(Value):
    pull_number: int = Field(gt=0)


class PullSummary(Briefing):
    pull_number: int
    title: str
    author: str
    is_draft: bool
    base_ref: str
    head_ref: str
    commits: int
    total_additions: int
    total_deletions: int
    total_files: int
    work_type: WorkType
    verdict: Verdict
    changes: tuple[str, ...]
    has_tests: bool
    docs_only: bool
    files_truncated: bool
    verification: tuple[str, ...]
    risks: tuple[str, ...]
    labels: tuple[str, ...]
    evidence: Evidence


class Choice(Sparse):
    summary: Line
    rationale: str | None = Field(default=None, min_length=1, max_length=2000)


class HandoffOptions(Value):
    issue_number: int | None = Field(default=None, gt=0)
    pull_number: int | None = Field(default=None, gt=0)
    release_ref: str | None = Field(default=None, min_length=1, max_length=500)
    current_status: str | None = Field(default=None, min_length=1, max_length=5000)
    goal: str | None = Field(default=None, min_length=1, max_length=2000)
    non_goals: tuple[Line, ...] = Field(default=(), max_length=20)
    completed_actions: tuple[Line, ...] = Field(default=(), max_length=50)
    decisions: tuple[Choice, ...] = Field(default=(), max_length=30)
    next_steps: tuple[Line, ...] = Field(default=(), max_length=50)


class IssueRef(Value):
    number: int
    title: str
    state: str
    url: str


class PullRef(IssueRef):
    branch: str
    head_sha: str


class Handoff(Governed):
    """`currentStatus` and `recommendedNextActions` come from evidence. `callerStatus`, the goal, non-goals, completed
    actions and decisions are the caller's word, and so is `nextSteps` if the caller gave any."""

    repo: str
    default_branch: str
    current_status: str
    caller_status: str | None
    goal: str | None
    non_goals: tuple[str, ...]
    completed_actions: tuple[str, ...]
    decisions: tuple[Choice, ...]
    next_steps: tuple[str, ...]
    recommended_next_actions: tuple[str, ...]
    handoff_prompt: str
    issue_ref: IssueRef | None
    pr_ref: PullRef | None
    release_ref: str | None
    policy_summary: PolicySummary
    evidence_warnings: tuple[str, ...]
    evidence_packet: Packet
