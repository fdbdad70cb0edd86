"""Reports on a task: where it stands, what is in its way, and what comes next."""

from collections.abc import Sequence

from depone.guard.standing import STATE_FILES, epoch_in
from depone.policy import disagreements, project_rules
from depone.tasks.collect import cards, stashes
from depone.tasks.collect import project_rules as rule_files
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.models.task import TaskReport
from depone.tasks.rules import gates, guidance

_OUT_OF_STEP = "The task's files disagree with the ledger."
_WHAT_A_MODE_ADDS = {"standard": "a written plan", "controlled": "an analysis, a plan and slices"}


def report(change: TaskChange, message: str, blockers: Sequence[str] | None = None) -> TaskReport:
    """Return a report on a task, with what is in its way and what comes next. With `blockers`, a step was refused."""
    task = change.task
    result = TaskReport(
        ok=blockers is None,
        message=message,
        **task.model_dump(include={"id", "mode", "stage", "risk", "stage_epoch"}),
        changed=task.changed,
        task=task,
    )
    if not task.is_open:
        return result.model_copy(update={"next_steps": tuple(guidance.after_the_end(task, cards.file_of(task)))})

    weighed = change.weighed(task)
    first = interruption(change)
    if first:
        in_the_way = [first]
        next_steps = [first.removeprefix(_OUT_OF_STEP).strip()]
    elif weighed.mode != task.mode and not task.waiting:
        needs = f"The change needs a {weighed.mode} task, with {_WHAT_A_MODE_ADDS[weighed.mode]}."
        in_the_way = [f"{needs} {weighed.reasons[-1]}"]
        next_steps = ["Run `depone task advance`, which sets the documents out."]
    else:
        in_the_way = _in_the_way(change, was_refused=blockers is not None)
        next_steps = guidance.while_open(task, change.facts)
    update = {
        "changed": change.facts.changed,
        "evidence": gates.evidence(task, change.facts),
        "next_steps": tuple(next_steps),
        "blockers": tuple(blockers or in_the_way),
        "mode": weighed.mode,
        "risk": weighed.risk,
    }
    return result.model_copy(update=update)


def briefing(change: TaskChange, message: str) -> TaskReport:
    """Return a report with the project's own rules for the task's paths, for whoever is about to work on it."""
    result = report(change, message)
    if not change.task.is_open:
        return result
    found = rule_files.for_task(change.repo, change.task, change.start, change.facts.changed)
    update = {
        "project_rules": tuple(project_rules.bounded(rule) for rule in found.rules),
        "conflicts": tuple(disagreements.among(found.rules)),
        "warnings": found.problems,
    }
    return result.model_copy(update=update)


def interruption(change: TaskChange) -> str:
    """Return what has to be put right before any step, with its remedy, or an empty string."""
    if change.unfinished:
        return change.unfinished
    if not change.out_of_step:
        return ""
    stashed = in_stash(change)
    if stashed:
        return f"{_OUT_OF_STEP} {stashed}"
    task = change.task
    epochs = {epoch_in(str(change.repo.root / task.folder / name)) or 0 for name in STATE_FILES}
    if len(epochs) == 1 and epochs.pop() > task.stage_epoch:
        return f"{_OUT_OF_STEP} They come from later work in another clone, so run `depone task resume`."
    return f"{_OUT_OF_STEP} Run `depone task recover`."


def in_stash(change: TaskChange) -> str:
    """Return how to get the task's files back if they are stashed. To write them anew would keep Git from that."""
    number = stashes.holding(change.repo, change.task) if change.out_of_step else None
    if number is None:
        return ""
    return f"They are in Git's stash, so run `git stash pop {number}`."


def _in_the_way(change: TaskChange, *, was_refused: bool) -> list[str]:
    """Return what would refuse an open task's next step."""
    task = change.task
    facts = change.facts
    if task.is_planning or gates.has_further_slice(task):
        return gates.to_advance(task, facts)
    if not facts.changed and not was_refused:
        return gates.before_the_last_check(task, facts)  # That nothing has changed yet is no news.
    return gates.to_accept(task, facts)
