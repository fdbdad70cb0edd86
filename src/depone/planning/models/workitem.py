"""The brief for one issue, and what is collected for it."""

from typing import Literal

from pydantic import Field, StrictBool

from depone.core.base import Sparse, Value
from depone.core.briefing import Briefing
from depone.core.change import Document
from depone.core.choices import Risk, WorkType
from depone.core.evidence import Confidence
from depone.core.gap import Gap
from depone.github.models import Checkout, Comment, Issue, Listed, Listing, Milestone, Relation
from depone.languages.models import Command
from depone.policy.models import ProjectRule


class BriefOptions(Value):
    issue_number: int = Field(gt=0)
    include_related_files: StrictBool = False
    include_recent_prs: StrictBool = Field(default=False, alias="includeRecentPRs")
    include_dependencies: StrictBool = False
    work_type: WorkType | None = None
    risk_level: Risk | None = Field(default=None, description="A floor: it can only raise the risk.")


class Merged(Value):
    pull: Listed
    paths: Listing[str]


class WorkSnapshot(Value):
    issue: Issue
    comments: Listing[Comment]
    checkout: Checkout
    codeowners: Document | Gap | None
    history: Listing[Merged]
    relations: dict[Relation, Listing[Issue]]


class RelatedFile(Value):
    """`verified`: it is on the default branch."""

    path: str
    reason: str
    confidence: Confidence
    verified: bool
    owners: tuple[str, ...]


class RecentPull(Value):
    number: int
    title: str
    url: str
    merged_at: str | None
    matched_files: tuple[str, ...]


class Dependency(Value):
    relation: Relation
    repository: str
    number: int
    title: str
    state: str
    url: str
    verified: Literal[True] = True


class RiskProfile(Value):
    """How much care the work needs. It is no finding of a vulnerability."""

    level: Risk
    domains: tuple[str, ...]
    blast_radius: Literal["local", "repository", "cross-system", "cross-tenant", "unknown"]
    confidence: Confidence
    reasons: tuple[str, ...]


class SourceEvidence(Sparse):
    kind: Literal["issue", "policy", "repository"]
    ref: str
    verified: bool
    digest: str | None = None
    blob_sha: str | None = None


class Acceptance(Sparse):
    """The issue's own criteria carry the id that `depone trace` gives them."""

    text: str
    source: Literal["issue", "derived"]
    id: str | None = None


class Decision(Value):
    kind: Literal["decision", "action"]
    author: str
    association: Literal["OWNER", "MEMBER", "COLLABORATOR"]
    created_at: str
    url: str | None
    excerpt: str


class Verification(Value):
    """`script` is where the repository declares it."""

    command: str
    script: str
    verified: Literal[True] = True


class WorkBrief(Briefing):
    issue_number: int
    title: str
    state: str
    url: str
    description: str
    labels: tuple[str, ...]
    assignees: tuple[str, ...]
    milestone: Milestone | None
    work_type: WorkType
    work_type_confidence: Confidence
    risk_profile: RiskProfile
    source_evidence: tuple[SourceEvidence, ...]
    acceptance_criteria: tuple[Acceptance, ...]
    needs_clarification: tuple[str, ...]
    defensive_requirements: tuple[str, ...]
    negative_scenarios: tuple[str, ...]
    verification_commands: tuple[Verification, ...]
    suggested_commands: tuple[Command, ...]
    manual_checks: tuple[str, ...]
    rollback_plan: tuple[str, ...]
    observability_plan: tuple[str, ...]
    related_file_hints: tuple[str, ...]
    related_files: tuple[RelatedFile, ...]
    related_files_incomplete: bool
    recent_prs: tuple[RecentPull, ...] = Field(alias="recentPRs")
    recent_prs_incomplete: bool = Field(alias="recentPRsIncomplete")
    dependencies: tuple[Dependency, ...]
    blockers: tuple[Dependency, ...]
    parallelizable_work: tuple[Dependency, ...]
    dependency_evidence_incomplete: bool
    comment_evidence: tuple[Decision, ...]
    comments_truncated: bool
    evidence_warnings: tuple[str, ...]
    handoff_prompt: str
    project_rules: tuple[ProjectRule, ...] = ()
    project_rule_conflicts: tuple[str, ...] = ()
