"""Plans, and the issues that are made from them."""

from pydantic import Field, StrictBool

from depone.core.base import Value
from depone.core.briefing import Briefing, Governed
from depone.core.choices import WorkType
from depone.core.evidence import Confidence
from depone.github.models import Draft


class PlanOptions(Value):
    goal: str = Field(min_length=5)
    work_type: WorkType | None = Field(default=None, description="Inferred from the goal if left out.")
    constraints: tuple[str, ...] = ()
    acceptance_criteria: tuple[str, ...] = ()


class Phase(Value):
    phase: str
    summary: str
    tasks: tuple[str, ...]


class Plan(Governed):
    goal: str
    repo: str
    default_branch: str
    language: str | None
    work_type: WorkType
    confidence: Confidence
    reasoning: str
    needs_clarification: bool
    questions: tuple[str, ...]
    constraints: tuple[str, ...]
    acceptance_criteria: tuple[str, ...]
    phases: tuple[Phase, ...]
    suggested_issues: tuple[str, ...]
    issue_drafts: tuple[Draft, ...]
    risks: tuple[str, ...]
    warnings: tuple[str, ...]


class IssueSetOptions(Value):
    title_prefix: str | None = None
    issues: tuple[Draft, ...] = Field(min_length=1, max_length=50, description="A plan's issueDrafts fit as they are.")
    dry_run: StrictBool = Field(default=True, description="Set to false only after a person has approved the preview.")


class MadeIssue(Value):
    """`existing`: an earlier call made it."""

    number: int
    title: str
    url: str
    labels: tuple[str, ...]
    existing: bool
    dropped_labels: tuple[str, ...]
    dropped_assignees: tuple[str, ...]


class Failure(Value):
    input_index: int
    title: str
    reason: str


class Preview(Value):
    title: str
    labels: tuple[str, ...]
    body_summary: str
    existing_number: int | None


class IssueSet(Briefing):
    """`count` is the number of previews or, after a real run, of issues that now exist."""

    dry_run: bool
    count: int
    target_repo: str
    issues: tuple[MadeIssue, ...]
    failures: tuple[Failure, ...]
    preview_titles: tuple[str, ...]
    preview: tuple[Preview, ...]
    warnings: tuple[str, ...]
