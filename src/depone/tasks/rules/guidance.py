"""What to do next. Each step works in the state for which it is given, once the steps before it are done."""

import shlex

from depone.check.models.task import Task
from depone.check.rules import task_scope
from depone.core import limits
from depone.core.text import listing
from depone.tasks.rules import bugs, gates
from depone.tasks.rules.gates import Facts

_MOST_STRAYS = 5
_APPROVE = "Have a person run `depone task approve` in a terminal."


def while_open(task: Task, facts: Facts) -> list[str]:
    """Return the work that an open task's stage still needs, and then the command that leaves the stage."""
    if task.waiting:
        return [_answering(task)]
    steps = [stray.remedy for stray in facts.strays[:_MOST_STRAYS] if stray.remedy]
    if task.is_planning:
        return steps + _while_planning(task, facts)

    unfinished = gates.unfinished_documents(task, facts)
    if unfinished:
        steps.append(f"Put right {listing(unfinished)}.")
    if gates.awaits_approval_to_work(task, facts):
        return [*steps, _APPROVE]
    state = gates.evidence(task, facts)
    if not facts.changed:
        steps.append(_making(task))
    elif state == "failed" and not facts.strays:
        steps.append("Mend what the check reported. `depone check` shows it again.")
        if task.failures == limits.FAILURES_IN_A_ROW - 1:
            steps.append("If `task verify` or `task accept` fails once more, the task goes back to an analysis.")
    elif state == "passed" and bugs.lacks_reproduction(task):
        steps.append("Add a test that fails without the fix.")

    if gates.awaits_approval_to_leave(task, facts):
        if state != "passed":
            return [*steps, "Run `depone task verify`."]
        steps.append(_APPROVE)
    return [*steps, _leaving(task, facts)]


def after_the_end(task: Task, card: str | None) -> list[str]:
    """Return what follows a task that has ended. `card` is the file that acceptance wrote, if any."""
    if task.stage != "accepted":
        return [f'Run `depone task start "GOAL"` for new work, or reopen this with `depone task resume {task.id}`.']
    commit = "Commit the change."
    if task.folder and card:
        commit = f"Commit the change with {task.folder}/, which now holds its {task_scope.CARD}."
    elif task.folder or card:
        commit = f"Commit the change with {card or task.folder}."
    return [commit, "Open a pull request, and run `depone pr NUMBER`."]


def whereabouts(task: Task, branches: set[str]) -> str:
    """Return where an open task is that is not here, and how to get to it. `branches` are those that exist."""
    resume = f"`depone task resume {task.id}`"
    if task.branch in branches:
        return f"The task {task.id} waits on the branch {task.branch}. Switch to that, or bring it here with {resume}."
    lost = f"its branch {task.branch} is gone" if task.branch else "it has no branch"
    close = f"`depone task close {task.id}`"
    return f"The task {task.id} is open, and {lost}. Bring it here with {resume}, or have a person run {close}."


def remedy_for_swept_up_files(task: Task) -> str:
    """Return what to do if a task's files were committed on another branch, as `git add -A` does."""
    command = f"`git rm -r --cached {shlex.quote(task.folder)}`"
    return f"If its files were committed here by mistake, run {command}, and commit that."


def remedy_for_stray(path: str, pattern: str | None) -> str:
    """Return what to do about a path outside the scope. `pattern` is what a person could allow, if anything."""
    # A leading dash would be read as an option.
    typed = f"./{path}" if path.startswith("-") else path
    undo = f"Take it back with `depone task undo {shlex.quote(typed)} --yes`"
    if pattern is None:
        return f"{undo}."
    return f"{undo}, or have a person run `depone task approve --allow={shlex.quote(pattern)}`."


def _answering(task: Task) -> str:
    question = task.waiting[0]
    if question.allow:
        return f"Have a person run `depone task answer yes` to add {listing(question.allow)} to the scope, or say no."
    return f'Put question {question.id} to a person, who runs `depone task answer "TEXT"`.'


def _while_planning(task: Task, facts: Facts) -> list[str]:
    steps = []
    unfinished = gates.unfinished_documents(task, facts)
    if unfinished:
        steps.append(f"Fill in {listing(unfinished)}.")
    if gates.awaits_approval_to_advance(task, facts):
        steps.append(_APPROVE)
    return [*steps, "Run `depone task advance`."]


def _making(task: Task) -> str:
    what = "Make the change inside the scope"
    if task.work_type == "bugfix":
        what += ", with a test that fails without it"
    return f"{what}. On the way, `depone task verify` checks it."


def _leaving(task: Task, facts: Facts) -> str:
    if gates.has_further_slice(task):
        return "Run `depone task advance`."
    if gates.problems_of_short_cause(task, facts):
        return f"Run `depone task accept {bugs.CAUSE_OPTION}`, with the place in the old code and what was wrong there."
    if not facts.changed and task.work_type == "feature" and task.type_from == "goal":
        # Until there is a diff, any goal may turn out to be a bug's.
        return f"Run `depone task accept`. If the change mends a bug, add {bugs.CAUSE_OPTION}."
    return "Run `depone task accept`."
