"""A task, as the ledger and its card hold it, and what the task commands report."""

from typing import Literal, get_args

from pydantic import Field

from depone.model.base import Value
from depone.model.briefing import Briefing
from depone.model.choices import Mode, Reported, Risk, WorkType
from depone.model.evidence import Assessment, Verdict

Profile = Literal["fast", "assist", "review", "guarded", "regulated"]
Stage = Literal["analysis", "plan", "slices", "execution", "verification", "acceptance", "accepted", "closed"]
Layer = Literal["organisation", "boundary", "path", "workspace", "task", "user", "default"]
MODES: tuple[Mode, ...] = get_args(Mode)
PROFILES: tuple[Profile, ...] = get_args(Profile)


class Question(Value):
    """Once it has an answer, it is a decision. `atTerminal` says that the answer was typed at one."""

    id: int
    text: str
    looked_at: tuple[str, ...]
    deviation: Reported | None = None
    answer: str | None = None
    answered_at: str | None = None
    at_terminal: bool = False


class Approval(Value):
    """It holds for exactly these documents, and for exactly this tree. One that came from a file is not `verified`."""

    by: str
    at: str
    documents: str
    tree: str
    verified: bool = True


class Verification(Value):
    tree: str
    reproduction: str
    at: str
    passed: bool
    verdict: Verdict
    content_digest: str
    evidence: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    needs_approval: bool = False
    verified: bool = True


class Slice(Value):
    title: str
    paths: tuple[str, ...]


class RecoveryPoint(Value):
    """The work tree's exact bytes before an undo, and what the undo was to make of them."""

    before: str
    after: str
    at: str


class Task(Value):
    """`start` is the tree as Git would record it, and `exact` has the same files byte for byte.

    `carried` lists the paths that differed from the default branch before the task began. `added` is what
    a person added to the scope, which every slice may edit.
    """

    stage_epoch: int = Field(ge=0)
    schema_version: Literal[1] = 1
    id: str = Field(pattern=r"^[\w-]{1,100}$")
    goal: str
    issue: int | None = None
    work_type: WorkType
    risk: Risk
    mode: Mode
    reasons: tuple[str, ...] = ()
    profile: Profile = "assist"
    profile_override: Profile | None = None
    stage: Stage
    root: str
    allow: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    started_at: str
    head: str | None = Field(default=None, pattern=r"^[0-9a-f]{40,64}$")
    start: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    exact: str
    ignored: str
    carried: tuple[str, ...] = ()
    slices: tuple[Slice, ...] = ()
    slice: int = Field(default=0, ge=0)
    checkpoints: dict[str, Literal["passed", "unverified"]] = {}
    questions: tuple[Question, ...] = ()
    approval: Approval | None = None
    verification: Verification | None = None
    failures: int = 0
    strays: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    handed_over: str | None = None
    recovery_points: tuple[RecoveryPoint, ...] = ()
    log: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.stage not in ("accepted", "closed")

    @property
    def is_planning(self) -> bool:
        return self.stage in ("analysis", "plan", "slices")

    @property
    def folder(self) -> str:
        """Empty for a task that has no documents."""
        return "" if self.mode == "light" else f"{self.root}/{self.id}"

    @property
    def waiting(self) -> list[Question]:
        return [question for question in self.questions if question.answer is None]

    def but(self, **changes: object) -> "Task":
        return self.model_copy(update=changes)


class Stray(Value):
    """A changed path that the task may not change."""

    path: str
    rule: str
    reason: str


class Remit(Value):
    """What a check learns of the open task."""

    task: str
    changed: int
    strays: tuple[Stray, ...]


class Overrides(Value):
    """The profiles that are set outside the repository's policy."""

    organisation: Profile | None = None
    task: Profile | None = None
    user: Profile | None = None


class UndoItem(Value):
    """Without `seen`, the guard did not see the agent change it, so the change may be the user's."""

    path: str
    action: Literal["restore", "delete", "recreate", "keep"]
    seen: bool


class Undo(Value):
    applied: bool
    items: tuple[UndoItem, ...]
    script: str | None = None
    output: str | None = None


class TaskReport(Briefing):
    """`ok` is false if the step was refused, and `blockers` says why. `evidence` is about the tree as it is now."""

    ok: bool = True
    message: str
    id: str | None = None
    mode: Mode | None = None
    stage: Stage | None = None
    risk: Risk | None = None
    stage_epoch: int | None = None
    evidence: Literal["missing", "stale", "unverified", "failed", "passed"] | None = None
    changed: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    task: Task | None = None
    check: Assessment | None = None
    undo: Undo | None = None


class TaskList(Value):
    """`resumable` are tasks whose files are here, and which the ledger does not know."""

    tasks: tuple[Task, ...]
    resumable: tuple[Task, ...]


class Grant(Value):
    """A person's exception to the guard. `uses` counts the actions that it let pass."""

    id: str
    kind: Literal["path", "command", "domain", "tool"]
    scope: str
    reason: str
    by: str
    at: str
    expires_at: str
    state: Literal["active", "expired", "revoked", "forbidden"] = "active"
    uses: int = 0


class Grants(Value):
    grants: tuple[Grant, ...]


class Claimant(Value):
    """What one layer says. `source` is where it says so."""

    layer: Layer
    source: str
    value: str


class Contest(Value):
    winner: Claimant
    beaten: tuple[Claimant, ...]


class Explanation(Value):
    """`write` is whether an agent may write the path, and `asked` is what its profile asks of a change to it."""

    path: str
    write: Contest
    profile: Contest
    asked: tuple[str, ...]
    notes: tuple[str, ...]


class Card(Value):
    """`path` is null for a light task, whose card is in the ledger. `digests` stamps each section."""

    schema_version: Literal[1] = 1
    id: str
    goal: str
    issue: int | None = None
    work_type: WorkType
    risk: Risk
    accepted_at: str
    tree: str
    modules: tuple[str, ...]
    paths: tuple[str, ...]
    digests: dict[str, str]
    path: str | None = None
    edited: tuple[str, ...] = ()
    sections: dict[str, str] = {}


class Cards(Value):
    cards: tuple[Card, ...]
    problems: tuple[str, ...] = ()
