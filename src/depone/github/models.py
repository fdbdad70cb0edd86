"""What GitHub said, reduced to what the rules need. A part that could not be read is a `Gap`."""

# Most of these are stored inside snapshots, so only optional fields may be added to them.

from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import Field

from depone.core import limits
from depone.core.base import Sparse, Value
from depone.core.change import Document
from depone.core.evidence import Severity
from depone.core.gap import Gap

T = TypeVar("T")
ACTIONS_APP = 15368  # The id of the GitHub Actions app on github.com.
ACTIONS_SLUG = "github-actions"
_MOST_WARNINGS = 10
AlertSource = Literal["code_scanning", "dependabot", "secret_scanning"]


class Listing(Value, Generic[T]):
    """With a `gap`, `items` holds only what was read before it."""

    items: tuple[T, ...] = ()
    gap: Gap | None = None


class Repo(Value):
    full_name: str
    description: str | None = None
    default_branch: str
    visibility: str
    language: str | None = None
    stars: int = 0
    open_issues: int = 0
    topics: tuple[str, ...] = ()
    pushed_at: str | None = None
    url: str


class Pull(Value):
    number: int
    title: str
    body: str
    url: str
    author: str
    state: Literal["open", "closed", "merged"]
    draft: bool
    mergeable: bool | None
    merge_state: str
    merge_commit: str | None = None
    head_sha: str
    head_ref: str
    head_repo: str | None = None
    base_sha: str
    base_ref: str
    labels: tuple[str, ...] = ()
    requested: tuple[str, ...] = ()
    commits: int
    additions: int
    deletions: int
    changed_files: int


class Milestone(Value):
    number: int
    title: str
    state: str
    url: str
    due_on: str | None = None


class Issue(Value):
    repo: str
    number: int
    title: str
    body: str = ""
    url: str
    state: str
    author: str = ""
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: Milestone | None = None
    created_at: str = ""
    is_pull: bool = False


class Listed(Value):
    """A pull request as a list shows it."""

    number: int
    title: str
    author: str
    draft: bool
    url: str
    created_at: str
    merged_at: str | None


class Comment(Value):
    author: str
    association: str
    body: str
    created_at: str
    url: str | None


class CheckRun(Value):
    """For Actions, `id` is the job's id too. `report` is the text that the check published."""

    id: int
    name: str
    status: str
    conclusion: str | None
    app_id: int | None
    suite_id: int | None
    head_sha: str
    url: str | None = None
    report: str = ""
    app_slug: str | None = None


class CommitStatus(Value):
    context: str
    state: str
    app_id: int | None = None
    url: str | None = None


class CheckSuite(Value):
    """A workflow run, or a bare suite, which has no `run_id`, `workflow` or `event`.

    `branch` is the one that it ran for, in `head_repo`. `pulls` are all the open pull requests of that branch.
    """

    id: int
    name: str
    status: str | None
    conclusion: str | None
    app_id: int | None
    head_sha: str
    run_id: int | None = None
    workflow: str | None = None
    event: str | None = None
    url: str | None = None
    branch: str | None = None
    head_repo: str | None = None
    pulls: tuple[int, ...] = ()


class Checks(Value):
    """Everything reported on one commit. `logs` holds redacted excerpts, by job id."""

    sha: str
    runs: Listing[CheckRun]
    statuses: Listing[CommitStatus]
    workflows: Listing[CheckSuite]
    suites: Listing[CheckSuite] = Listing[CheckSuite]()
    logs: dict[str, str | Gap] = {}

    @property
    def actions_app(self) -> int | None:
        """Return the id of the Actions app, for which each Enterprise Server has a number of its own."""
        for run in self.runs.items:
            if run.app_slug == ACTIONS_SLUG:
                return run.app_id
        return ACTIONS_APP


class Review(Value):
    id: int
    user: str | None
    state: str
    commit: str | None
    submitted_at: str | None = None


class Push(Value):
    sha: str
    actor: str | None
    at: str


class NeededCheck(Value):
    name: str
    app_id: int | None = None


class Demands(Value):
    """What one classic rule, or all of a branch's rulesets, ask for. `others` are rules that GitHub alone can judge."""

    checks: tuple[NeededCheck, ...] = ()
    strict: bool = False
    approvals: int | None = None
    code_owners: bool = False
    dismiss_stale: bool = False
    last_push: bool = False
    threads: bool = False
    locked: bool = False
    others: tuple[str, ...] = ()
    merge_methods: tuple[str, ...] | None = None
    enforce_admins: bool | None = None
    force_pushes: bool | None = None
    deletions: bool | None = None


class Branch(Value):
    """What anyone who can read the code sees of a branch's protection."""

    protected: bool
    classic: bool | None
    checks: tuple[NeededCheck, ...] = ()


class Tip(Value):
    """A branch as it is now: its last commit, that commit's tree, and what it shows of its protection."""

    sha: str
    tree: str | None
    branch: Branch


class BranchRule(Value):
    type: str
    demands: Demands


class Protection(Value):
    """`classic` is None where there is no classic rule. `branch` is read only when `classic` is hidden."""

    classic: Demands | Gap | None
    rules: Listing[BranchRule]
    branch: Branch | Gap | None = None


class Thread(Value):
    resolved: bool


class Extras(Value):
    """What only GraphQL tells. `classic` is the part of the classic rule that needs no admin rights."""

    decision: str | None = None
    threads: Listing[Thread] = Listing[Thread]()
    closes: tuple[Issue, ...] = ()
    writers: dict[str, bool] = {}
    queue: str | None = None
    classic: Demands | Gap | None = None
    checked_merge_commit: str | None = None
    gap: Gap | None = None


class SecurityAlert(Value):
    source: AlertSource
    number: int
    severity: Severity
    summary: str
    url: str | None = None


class TreeEntry(Value):
    path: str
    mode: str
    sha: str


class OwnJob(Value):
    """The Actions job that is asking, which cannot wait for itself."""

    run_id: int
    job_id: int


class Checkout(Value):
    """The default branch at one commit: every path, and the texts that were asked for."""

    repo: Repo
    sha: str | None
    paths: tuple[str, ...] = ()
    paths_gap: Gap | None = None
    documents: dict[str, Document | Gap] = {}

    def text(self, path: str) -> str:
        """Return a file's text, or "" if it was not read."""
        document = self.documents.get(path)
        if isinstance(document, Document):
            return document.text
        return ""

    @property
    def warnings(self) -> list[str]:
        """Return a sentence for each thing that could not be read."""
        warnings = []
        for path, document in self.documents.items():
            reason = document.detail if isinstance(document, Gap) else document.unread
            if reason:
                warnings.append(f"{path} could not be read: {reason}.")

        left_out = len(warnings) - _MOST_WARNINGS
        if left_out > 0:
            warnings = warnings[:_MOST_WARNINGS]
            warnings.append(f"{left_out:,} more files could not be read.")
        if self.paths_gap:
            warnings.insert(0, f"Not every file could be listed: {self.paths_gap.detail}.")
        return warnings


Relation = Literal["blocked_by", "blocking", "sub_issue", "cross_reference"]


Level = Literal["low", "medium", "high"]


class Draft(Sparse):
    """Only the title, body, labels and assignees are sent to GitHub."""

    title: str = Field(min_length=1)
    body: str
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] | None = None
    phase: str | None = None
    acceptance_criteria: tuple[str, ...] = ()
    risk_level: Level | None = None
    goal: str | None = None


class Place(Value):
    """Which repository on GitHub a request is about."""

    path: Path = Field(default=Path(), description="A folder whose Git remote names the repository.")
    repo: str | None = Field(default=None, description="OWNER/NAME.")
    timeout: float = Field(default=limits.GITHUB_SECONDS, gt=0, le=3600, description="Seconds for all requests.")
