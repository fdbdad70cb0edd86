"""Grants, knowledge cards, and what the task commands report. `Task` itself is in `check.models.task`."""

from typing import Literal, get_args

from depone.check.models.task import Stage, Task
from depone.core.base import Value
from depone.core.briefing import Briefing
from depone.core.choices import Mode, Risk, WorkType
from depone.core.evidence import Assessment
from depone.policy.models import Layer, ProjectRule

# From the lightest to the strictest.
MODES: tuple[Mode, ...] = get_args(Mode)
UndoAction = Literal["restore", "delete", "recreate", "keep"]


class UndoItem(Value):
    """Without `seen`, the guard did not see the agent change it, so the change may be the user's.

    A folder's path ends in a slash. `reason` says why something is kept.
    """

    path: str
    action: UndoAction
    seen: bool
    reason: str | None = None


class Undo(Value):
    applied: bool
    items: tuple[UndoItem, ...]
    script: str | None = None
    output: str | None = None


class TaskReport(Briefing):
    """`ok` is false if the step was refused, and `blockers` says why. `evidence` is about the tree as it is now.

    `elsewhere` tells of the open tasks that are not here, and `warnings` of what went wrong beside the step.
    `projectRules` are the project's own for the task's paths, and `conflicts` says where those disagree.
    """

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
    elsewhere: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    project_rules: tuple[ProjectRule, ...] = ()
    conflicts: tuple[str, ...] = ()


# Stored: the ledger has an entry of the kind `passed` for each.
class PassedTree(Value):
    """A work tree that passed. `checked` and the task's `start` are as Git records them, and `exact` as on disk."""

    checked: str
    start: str
    exact: str
    layout: str


class TaskList(Value):
    """`resumable` are tasks whose files are here, and which the ledger does not know."""

    tasks: tuple[Task, ...]
    resumable: tuple[Task, ...]


# Stored: the ledger has an entry of the kind `grant` when one is made, and when it is revoked.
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
    """`write` is whether an agent may write the path, and `asked` is what its profile asks of a change to it.

    `projectRules` are the project's own, the nearest first. `conflicts` says where they disagree, or are overruled.
    """

    path: str
    write: Contest
    profile: Contest
    asked: tuple[str, ...]
    notes: tuple[str, ...]
    project_rules: tuple[ProjectRule, ...] = ()
    conflicts: tuple[str, ...] = ()


# Stored: this is the front matter of an accepted task's card, without `path`, `edited` and `sections`.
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


# Stored: the cache of cards holds this.
class Cards(Value):
    cards: tuple[Card, ...]
    problems: tuple[str, ...] = ()
