"""The checkpoints: what stands between a task and its next stage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from depone.check.models.task import Approval, Stage, Stray, Task
from depone.policy.layers import DEMANDS
from depone.tasks.rules import bugs, ceremony, documents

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
_DOCUMENTS = {"CP0": "analysis.md", "CP1": "plan.md", "CP2": "root-cause.md", "CP3": "slices.md"}
_APPROVE_COMMAND = "`depone task approve`"
_APPROVE = f"A person has to read {{}} and run {_APPROVE_COMMAND} in a terminal."
_NOTHING_CHANGED = "Nothing has changed since the task began, apart from what came from other branches."
_NO_REPRODUCTION = (
    "Nothing shows the bug: no test fails without the change. Add one, or name a command that fails without it, with "
    '`depone task accept --reproduce "COMMAND"`. If it is no bug, say so with `depone task accept --type refactor`.'
)
_MENDS_A_BUG = (
    "A test fails on the old code, so this mends a bug, and has to name its root cause. If it is new behaviour, say "
    "so with `depone task accept --type feature`."
)

EvidenceState = Literal["missing", "stale", "unverified", "failed", "passed"]
WHY_UNPROVEN = {
    "missing": "No check has run on this change.",
    "stale": "Files have changed since the last check.",
    "unverified": "The last check is known only from the task's files.",
    "failed": "The last check did not pass, so mend what it reported.",
}


@dataclass(frozen=True)
class Facts:
    """The work tree now.

    `tree` and `changed` leave the task's documents out, and `texts` has those by name. `lengths` has the lines that
    each file named in the root cause had at the start. While Git is in the middle of something, `unfinished` says
    what to do about that, and nothing counts as a stray.
    """

    tree: str
    changed: tuple[str, ...]
    strays: tuple[Stray, ...]
    texts: Mapping[str, str]
    lengths: Mapping[str, int]
    unfinished: str = ""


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


def checkpoints_at_acceptance(task: Task) -> list[str]:
    """Return all checkpoints that an accepted task has behind it. A light one has only the last two."""
    return sorted({*task.checkpoints, "CP4", "CP5"})


def to_advance(task: Task, facts: Facts) -> list[str]:
    """Return what keeps a task from its next stage."""
    blockers = at_any_step(task, facts)
    asks_already = any(_APPROVE_COMMAND in blocker for blocker in blockers)
    if task.confirm_stages and not _is_confirmed(task, facts) and not asks_already:
        blockers.append(_APPROVE.format("what this stage has made"))
    return blockers


def at_any_step(task: Task, facts: Facts) -> list[str]:
    """Return the open questions, what the checkpoints so far object to, and the paths outside the scope."""
    blockers = questions(task)
    # Earlier checkpoints are judged again, so that a blocker stops everything downstream.
    for name in checkpoints_after_stage(task):
        blockers += [f"{name}: {problem}" for problem in _problems_at(name, task, facts)]
    blockers += [stray.reason for stray in facts.strays[:20]]
    return blockers


def before_the_last_check(task: Task, facts: Facts) -> list[str]:
    """Return what keeps a task from being accepted, whatever a check would say."""
    blockers = at_any_step(task, facts)
    if task.mode == "controlled" and has_further_slice(task):
        blockers.append("Some slices are not done.")
    if task.is_planning:
        blockers.append(f"The task is still at its {task.stage} stage.")
    return blockers


def to_accept(task: Task, facts: Facts) -> list[str]:
    """Return what keeps a task from being accepted."""
    blockers = before_the_last_check(task, facts)
    if task.is_planning or task.waiting:
        return blockers
    blockers += unproven(task, facts)
    if evidence(task, facts) == "passed" and bugs.lacks_reproduction(task):
        blockers.append(_NO_REPRODUCTION)
    if facts.changed:
        blockers += problems_of_short_cause(task, facts)
    if awaits_approval_to_leave(task, facts) and facts.changed:
        blockers.append(_APPROVE.format("the finished change"))
    return blockers


def problems_of_short_cause(task: Task, facts: Facts) -> list[str]:
    """Return what is wrong with a bug's root cause, where no document holds that."""
    if not bugs.owes_evidence(task) or "root-cause.md" in documents.names(task):
        return []
    if task.cause:
        return bugs.problems_of_cause(task.cause, facts.lengths)
    if task.type_from == "diff":
        return [_MENDS_A_BUG]
    return ["A bug fix has to name its root cause."]


def unfinished_documents(task: Task, facts: Facts) -> list[str]:
    """Return the documents that keep a task from leaving its stage."""
    paths = []
    for checkpoint in checkpoints_after_stage(task):
        if checkpoint in _DOCUMENTS and _problems_at(checkpoint, task, facts):
            paths.append(f"{task.folder}/{_DOCUMENTS[checkpoint]}")
    return paths


def awaits_approval_to_advance(task: Task, facts: Facts) -> bool:
    """Return whether a task that is still planning needs a person's word to go on."""
    if task.confirm_stages and not _is_confirmed(task, facts):
        return True
    return next_stage(task) == "execution" and awaits_approval_to_work(task, facts)


def awaits_approval_to_work(task: Task, facts: Facts) -> bool:
    """Return whether a person has yet to approve the documents as they are now."""
    if not ceremony.needs_plan_approval(task):
        return False
    approval = _verified_approval(task)
    return approval is None or approval.documents != documents.stamp(facts.texts)


def awaits_approval_to_leave(task: Task, facts: Facts) -> bool:
    """Return whether a person has yet to approve the present slice, or the finished change."""
    if task.confirm_stages:
        return not _is_confirmed(task, facts)
    if has_further_slice(task) or not _needs_result_approval(task):
        return False
    approval = _verified_approval(task)
    return approval is None or approval.tree != facts.tree


def _is_confirmed(task: Task, facts: Facts) -> bool:
    """Return whether a person has approved the present stage, with the documents and the tree as they are."""
    approval = _verified_approval(task)
    if approval is None:
        return False
    return (approval.step, approval.documents, approval.tree) == (task.step, documents.stamp(facts.texts), facts.tree)


def unproven(task: Task, facts: Facts) -> list[str]:
    """Return why no check shows that the change works. The list is empty if one does."""
    if facts.unfinished:
        return [facts.unfinished]
    if not facts.changed:
        return [_NOTHING_CHANGED]
    state = evidence(task, facts)
    if state == "passed":
        return []
    if task.is_planning or task.waiting:  # No check can run yet.
        return [WHY_UNPROVEN[state]]
    return [f"{WHY_UNPROVEN[state]} Run `depone task verify`."]


def reproduction(task: Task, facts: Facts) -> str:
    """Return the command that is said to reproduce a task's bug, or an empty string."""
    return task.reproduction or documents.reproduction(facts.texts)


def evidence(task: Task, facts: Facts) -> EvidenceState:
    """Return what the task's last check says about the work tree as it is now."""
    last = task.verification
    if last is None:
        return "missing"
    if not last.verified:
        return "unverified"
    if last.tree != facts.tree or last.reproduction != reproduction(task, facts):
        return "stale"
    if last.passed:
        return "passed"
    return "failed"


def questions(task: Task) -> list[str]:
    """Return a blocker for each question that has no answer."""
    blockers = []
    for question in task.waiting:
        blockers.append(f"Question {question.id} waits for a person's answer: {question.text}")
    return blockers


def hold(task: Task) -> str:
    """Return why the guard refuses every product edit now, or an empty string."""
    if task.waiting:
        return f"Question {task.waiting[0].id} waits for a person's answer. Put it to the user, and stop."
    if task.is_planning:
        return f"It is at its {task.stage} stage. `depone task status` says what that still needs."
    if ceremony.needs_plan_approval(task) and _verified_approval(task) is None:
        return _APPROVE.format("the plan" if task.folder else "the goal and the scope")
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
    if checkpoint == "CP2" and "root-cause.md" in documents.names(task):
        return _root_cause_problems(task, facts)
    if checkpoint == "CP3":
        return _slice_problems(task, facts)
    if checkpoint == "CP4" and awaits_approval_to_work(task, facts):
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
    if documents.section(facts.texts, "root-cause.md", "Reproduction") and not reproduction(task, facts):
        problems.append("The root cause's Reproduction needs a command, in a code block.")
    return problems


def _slice_problems(task: Task, facts: Facts) -> list[str]:
    listed, problems = documents.slices(task, facts.texts)
    if problems:
        return problems
    if task.slices and task.slices != listed:
        begun = "; ".join(f"'{part.title}' with {', '.join(part.paths)}" for part in task.slices)
        return [f"slices.md has changed since work began. Restore it to: {begun}."]
    return []
