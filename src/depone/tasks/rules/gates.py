"""The checkpoints: what stands between a task and its next stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from depone.check.models.task import Stage, Stray, Task
from depone.policy.layers import DEMANDS
from depone.tasks.rules import ceremony, documents

CHECKPOINTS = {
    "CP0": "the analysis is complete",
    "CP1": "the plan is complete",
    "CP2": "a bug's root cause is located",
    "CP3": "the slices agree with the scope",
    "CP4": "edits may begin",
    "CP5": "the result is accepted",
}
_LEAVING = {"analysis": ("CP0", "CP2"), "plan": ("CP1",), "slices": ("CP3",)}
_APPROVE = "A person has to read {} and run `depone task approve` in a terminal."
State = Literal["missing", "stale", "unverified", "failed", "passed"]


@dataclass(frozen=True)
class Facts:
    """The work tree now. `lengths` has the lines that each file named in the root cause had at the start."""

    tree: str
    changed: tuple[str, ...]
    strays: tuple[Stray, ...]
    texts: Mapping[str, str]
    lengths: Mapping[str, int]


def following(task: Task) -> Stage:
    order: tuple[Stage, ...] = ("analysis", "plan", "slices", "execution", "verification", "acceptance", "accepted")
    order = order if task.mode == "controlled" else ("plan", "execution", "accepted")
    return order[order.index(task.stage) + 1]


def passed_by(task: Task) -> list[str]:
    """The checkpoints that lie behind a task once it leaves its stage."""
    return [*_LEAVING.get(task.stage, ()), *["CP4"] * (following(task) == "execution")]


def to_advance(task: Task, facts: Facts) -> list[str]:
    """Earlier checkpoints are judged again, so that a blocker stops everything downstream."""
    reached = {*task.checkpoints, *passed_by(task)}
    return [
        *questions(task),
        *(f"{name}: {problem}" for name in sorted(reached) for problem in _checkpoint(name, task, facts)),
        *(stray.reason for stray in facts.strays[:20]),
    ]


def to_accept(task: Task, facts: Facts) -> list[str]:
    blockers = to_advance(task, facts)
    if task.mode == "controlled" and task.stage == "execution" and task.slice + 1 < len(task.slices):
        blockers.append("Some slices are not done. Run `depone task advance`.")
    if task.is_planning:
        return [*blockers, f"The task is still at its {task.stage} stage."]
    blockers += unproven(task, facts)
    wanted = DEMANDS[task.profile].result_approval or (task.verification and task.verification.needs_approval)
    if wanted and not (task.approval and task.approval.verified and task.approval.tree == facts.tree):
        blockers.append(_APPROVE.format("the finished change"))
    return blockers


def unproven(task: Task, facts: Facts) -> list[str]:
    if not facts.changed:
        return ["Nothing has changed since the task began."]
    words = {
        "missing": "No check has run on this change.",
        "stale": "Files have changed since the last check.",
        "unverified": "The last check is known only from the task's files.",
        "failed": "The last check did not pass.",
    }
    state = evidence(task, facts)
    return [] if state == "passed" else [f"{words[state]} Run `depone task verify`."]


def evidence(task: Task, facts: Facts) -> State:
    last = task.verification
    if last is None or not last.verified:
        return "unverified" if last else "missing"
    if (last.tree, last.reproduction) != (facts.tree, documents.reproduction(facts.texts)):
        return "stale"
    return "passed" if last.passed else "failed"


def questions(task: Task) -> list[str]:
    return [f"Question {one.id} waits for a person's `depone task answer`: {one.text}" for one in task.waiting]


def hold(task: Task) -> str:
    """Why the guard refuses every product edit now, if it does."""
    if task.waiting:
        return f"Question {task.waiting[0].id} waits for a person's answer. Put it to the user, and stop."
    if task.is_planning:
        return (
            f"It is at its {task.stage} stage. Fill in the documents in {task.folder}/, then run `depone task advance`."
        )
    if ceremony.needs_plan_approval(task) and not (task.approval and task.approval.verified):
        return _APPROVE.format("the plan")
    return ""


def _checkpoint(name: str, task: Task, facts: Facts) -> list[str]:
    texts = facts.texts
    if name in ("CP0", "CP1"):
        return documents.gaps(task, texts, "analysis.md" if name == "CP0" else "plan.md")
    if name == "CP2" and task.work_type == "bugfix":
        return documents.gaps(task, texts, "root-cause.md") or _root_cause(facts)
    if name == "CP3":
        found, problems = documents.slices(task, texts)
        return problems or ["slices.md has changed since work began. Restore it."] * (task.slices not in ((), found))
    if name == "CP4" and ceremony.needs_plan_approval(task):
        approval = task.approval
        holds = approval and approval.verified and approval.documents == documents.stamp(texts)
        return [] if holds else [_APPROVE.format(f"the documents in {task.folder}/, as they are now,")]
    return []


def _root_cause(facts: Facts) -> list[str]:
    places = documents.locations(facts.texts)
    return [
        *["The root cause's Location needs a `file:line`."] * (not places),
        *(
            f"The root cause names {path}:{line}, which did not exist when the task began."
            for path, line in places
            if not 0 < line <= facts.lengths.get(path, 0)
        ),
        *["The root cause's Reproduction needs a command, in a code block."]
        * (not documents.reproduction(facts.texts)),
    ]
