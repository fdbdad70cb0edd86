"""The checkpoints: what stands between a task and its next stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from depone.check.models.task import Approval, Stage, Stray, Task
from depone.policy.layers import DEMANDS
from depone.tasks.rules import ceremony, documents

_CHECKPOINTS = {
    "CP0": "the analysis is complete",
    "CP1": "the plan is complete",
    "CP2": "a bug's root cause is located",
    "CP3": "the slices agree with the scope",
    "CP4": "edits may begin",
    "CP5": "the result is accepted",
}
_STANDARD_CHECKPOINTS = ("CP1", "CP4", "CP5")
# The checkpoints that a task passes when it leaves a stage.
_ON_LEAVING = {"analysis": ("CP0", "CP2"), "plan": ("CP1",), "slices": ("CP3",)}
_CONTROLLED_STAGES: tuple[Stage, ...] = (
    "analysis",
    "plan",
    "slices",
    "execution",
    "verification",
    "acceptance",
    "accepted",
)
# A light task begins at the second of these.
_OTHER_STAGES: tuple[Stage, ...] = ("plan", "execution", "accepted")
_APPROVE = "A person has to read {} and run `depone task approve` in a terminal."

EvidenceState = Literal["missing", "stale", "unverified", "failed", "passed"]
_WHY_UNPROVEN = {
    "missing": "No check has run on this change.",
    "stale": "Files have changed since the last check.",
    "unverified": "The last check is known only from the task's files.",
    "failed": "The last check did not pass.",
}


@dataclass(frozen=True)
class Facts:
    """The work tree now.

    `tree` and `changed` leave the task's documents out, and `texts` has those by name. `lengths` has the lines that
    each file named in the root cause had at the start.
    """

    tree: str
    changed: tuple[str, ...]
    strays: tuple[Stray, ...]
    texts: Mapping[str, str]
    lengths: Mapping[str, int]


def checkpoints_of(task: Task) -> dict[str, str]:
    """Return the checkpoints of a task that has documents, each with its meaning."""
    if task.mode == "controlled":
        return _CHECKPOINTS
    return {name: _CHECKPOINTS[name] for name in _STANDARD_CHECKPOINTS}


def next_stage(task: Task) -> Stage:
    stages = _CONTROLLED_STAGES if task.mode == "controlled" else _OTHER_STAGES
    return stages[stages.index(task.stage) + 1]


def has_further_slice(task: Task) -> bool:
    """Return whether a task is at work on a slice that is not its last."""
    return task.stage == "execution" and task.slice + 1 < len(task.slices)


def checkpoints_after_stage(task: Task) -> list[str]:
    """Return, in order, all checkpoints that lie behind a task once it leaves its stage."""
    names = set(task.checkpoints)
    names.update(_ON_LEAVING.get(task.stage, ()))
    if next_stage(task) == "execution":
        names.add("CP4")
    return sorted(names)


def to_advance(task: Task, facts: Facts) -> list[str]:
    """Return what keeps a task from its next stage."""
    blockers = questions(task)
    # Earlier checkpoints are judged again, so that a blocker stops everything downstream.
    for name in checkpoints_after_stage(task):
        blockers += [f"{name}: {problem}" for problem in _problems_at(name, task, facts)]
    blockers += [stray.reason for stray in facts.strays[:20]]
    return blockers


def to_accept(task: Task, facts: Facts) -> list[str]:
    """Return what keeps a task from being accepted."""
    blockers = to_advance(task, facts)
    if task.mode == "controlled" and has_further_slice(task):
        blockers.append("Some slices are not done. Run `depone task advance`.")
    if task.is_planning:
        blockers.append(f"The task is still at its {task.stage} stage.")
        return blockers
    blockers += unproven(task, facts)
    if _needs_result_approval(task):
        approval = _verified_approval(task)
        if approval is None or approval.tree != facts.tree:
            blockers.append(_APPROVE.format("the finished change"))
    return blockers


def unproven(task: Task, facts: Facts) -> list[str]:
    """Return why no check shows that the change works. The list is empty if one does."""
    if not facts.changed:
        return ["Nothing has changed since the task began."]
    state = evidence(task, facts)
    if state == "passed":
        return []
    return [f"{_WHY_UNPROVEN[state]} Run `depone task verify`."]


def evidence(task: Task, facts: Facts) -> EvidenceState:
    """Return what the task's last check says about the work tree as it is now."""
    last = task.verification
    if last is None:
        return "missing"
    if not last.verified:
        return "unverified"
    if last.tree != facts.tree or last.reproduction != documents.reproduction(facts.texts):
        return "stale"
    if last.passed:
        return "passed"
    return "failed"


def questions(task: Task) -> list[str]:
    """Return a blocker for each question that has no answer."""
    blockers = []
    for question in task.waiting:
        blockers.append(f"Question {question.id} waits for a person's `depone task answer`: {question.text}")
    return blockers


def hold(task: Task) -> str:
    """Return why the guard refuses every product edit now, or an empty string."""
    if task.waiting:
        return f"Question {task.waiting[0].id} waits for a person's answer. Put it to the user, and stop."
    if task.is_planning:
        return (
            f"It is at its {task.stage} stage. Fill in the documents in {task.folder}/, then run `depone task advance`."
        )
    if ceremony.needs_plan_approval(task) and _verified_approval(task) is None:
        return _APPROVE.format("the plan")
    return ""


def _needs_result_approval(task: Task) -> bool:
    if DEMANDS[task.profile].result_approval:
        return True
    return task.verification is not None and task.verification.needs_approval


def _verified_approval(task: Task) -> Approval | None:
    """Return the task's approval, unless it is known only from the task's files."""
    if task.approval is None or not task.approval.verified:
        return None
    return task.approval


def _problems_at(checkpoint: str, task: Task, facts: Facts) -> list[str]:
    """Return why a task does not pass one checkpoint."""
    if checkpoint == "CP0":
        return documents.gaps(task, facts.texts, "analysis.md")
    if checkpoint == "CP1":
        return documents.gaps(task, facts.texts, "plan.md")
    if checkpoint == "CP2" and task.work_type == "bugfix":
        return _root_cause_problems(task, facts)
    if checkpoint == "CP3":
        return _slice_problems(task, facts)
    if checkpoint == "CP4" and ceremony.needs_plan_approval(task):
        approval = _verified_approval(task)
        if approval is None or approval.documents != documents.stamp(facts.texts):
            return [_APPROVE.format(f"the documents in {task.folder}/, as they are now,")]
    return []


def _root_cause_problems(task: Task, facts: Facts) -> list[str]:
    """Return the empty sections of root-cause.md, or else what is wrong with its location and its reproduction."""
    problems = documents.gaps(task, facts.texts, "root-cause.md")
    if problems:
        return problems
    locations = documents.locations(facts.texts)
    if not locations:
        problems.append("The root cause's Location needs a `file:line`.")
    for path, line in locations:
        if not 0 < line <= facts.lengths.get(path, 0):
            problems.append(f"The root cause names {path}:{line}, which did not exist when the task began.")
    if not documents.reproduction(facts.texts):
        problems.append("The root cause's Reproduction needs a command, in a code block.")
    return problems


def _slice_problems(task: Task, facts: Facts) -> list[str]:
    listed, problems = documents.slices(task, facts.texts)
    if problems:
        return problems
    if task.slices and task.slices != listed:
        return ["slices.md has changed since work began. Restore it."]
    return []
