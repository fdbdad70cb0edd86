"""A task, as the ledger and its card hold it, and how a change stands against its scope."""

from typing import Literal

from pydantic import Field

from depone.core.base import Value
from depone.core.choices import Mode, Reported, Risk, WorkType
from depone.core.evidence import Verdict
from depone.policy.models import CardRule, Profile

Stage = Literal["analysis", "plan", "slices", "execution", "verification", "acceptance", "accepted", "closed"]


class Question(Value):
    """Once it has an answer, it is a decision. `atTerminal` says that the answer was typed at one.

    `allow` is what a yes adds to the scope.
    """

    id: int
    text: str
    looked_at: tuple[str, ...]
    deviation: Reported | None = None
    answer: str | None = None
    answered_at: str | None = None
    at_terminal: bool = False
    allow: tuple[str, ...] = ()


class Approval(Value):
    """It holds for exactly these documents, and for exactly this tree. One that came from a file is not `verified`."""

    by: str
    at: str
    documents: str
    tree: str
    verified: bool = True
    step: str | None = None


class Verification(Value):
    """`failingBefore` has the tests that fail without the change. With `correctsOldCode`, one of them fails there on a
    wrong answer, and not on something that is missing. `changesCode` is false if no source acts differently.
    """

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
    failing_before: tuple[str, ...] = ()
    corrects_old_code: bool = False
    changes_code: bool = True


class Slice(Value):
    title: str
    paths: tuple[str, ...]


class RecoveryPoint(Value):
    """The work tree's exact bytes before an undo, and what the undo was to make of them."""

    before: str
    after: str
    at: str
    layout: str | None = None


class Task(Value):
    """`start` is the tree as Git would record it, and `exact` has the same files byte for byte.
    `layout` is a blob with their permissions, the folders and the ignore rules.

    `carried` lists the paths that differed from the default branch before the task began. `added` is what
    a person added to the scope, which every slice may edit. `mustPass` names the tests that the task is to mend, and
    `intended` has the author's claims that tests were corrected on purpose.

    `cause` and `reproduction` are a bug's, where no document holds them. `typeFrom` says what told the kind of work.

    A task belongs to its `branch`, which is empty on a detached HEAD and null for one that belongs to a work tree.
    `reflogMark` is the place in the reflog of `workTree` at which it was bound. If it was moved there, `joinedAt` is
    that branch's commit then, and `ownCommits` are those that it had made. `stashes` are the user's from before it.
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
    must_pass: tuple[str, ...] = ()
    intended: tuple[str, ...] = ()
    started_at: str
    head: str | None = Field(default=None, pattern=r"^[0-9a-f]{40,64}$")
    start: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    exact: str
    ignored: str
    layout: str | None = Field(default=None, pattern=r"^[0-9a-f]{40,64}$")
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
    cause: str | None = None
    reproduction: str | None = None
    type_from: Literal["goal", "flag", "diff"] = "goal"
    confirm_stages: bool = False
    cards: CardRule = "auto"
    branch: str | None = None
    work_tree: str = ""
    reflog_mark: str | None = Field(default=None, pattern=r"^\d+\+\d+$")
    joined_at: str | None = None
    own_commits: tuple[str, ...] = ()
    stashes: tuple[str, ...] = ()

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
    def step(self) -> str:
        """Its stage and its slice, as an approval stores them."""
        return f"{self.stage} {self.slice}"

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
    remedy: str | None = None


class TaskNotes(Value):
    """What a local check learns of the tasks around it.

    `risk` is that of the task whose change it is. `elsewhere` has what to do about each open task that is not here.
    """

    risk: Risk | None = None
    risk_reasons: tuple[str, ...] = ()
    elsewhere: dict[str, str] = {}


class TaskScope(Value):
    """What a check learns of the open task."""

    task: str
    changed: int
    strays: tuple[Stray, ...]
