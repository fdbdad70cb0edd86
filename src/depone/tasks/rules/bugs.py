"""Whether a task mends a bug, which its diff decides, and what it then owes."""

import re
from collections.abc import Mapping

from depone.check.models.task import Task
from depone.core.choices import WorkType
from depone.policy.schema import Policy
from depone.scans.rules.worktype import foresee
from depone.tasks.rules import documents

CAUSE_OPTION = '--cause "FILE:LINE WHY"'
# What is often said to be fixed, although it is no fault in what the program does.
_TIDYING = re.compile(
    r"\b(lint\w*|ruff|flake8|pylint|eslint|clippy|mypy|prettier|gofmt|formatting|whitespace|indentation|spelling"
    r"|(code )?style|unused \w+|type (hints|annotations)|(compiler|deprecation) warnings?)\b|格式化|代码风格|拼写",
    re.I,
)
# A goal that begins like this asks for other behaviour, and does not say that the old was wrong.
_NEW_WISH = re.compile(
    r"\W*((change|rename|reword|switch|raise|lower|increase|decrease|update|upgrade|replace|remove|drop|extend)\b"
    r"|改为|改成|调整|更新|替换|移除|重命名)",
    re.I,
)
_A_FAULT = re.compile(r"\b(bugs?|crash\w*|regression|wrong|broken)\b|崩溃|报错", re.I)


def expected_type(goal: str, guess: WorkType) -> WorkType:
    """Return the kind of work that a goal suggests. `guess` is the classifier's, to which every fix is a bug's."""
    if guess == "bugfix" and _TIDYING.search(goal) and not _A_FAULT.search(goal):
        return "refactor"
    return guess


def after_check(task: Task, policy: Policy) -> Task:
    """Return a task that is a bug fix if its check saw old code give a wrong answer, unless it is said to be more."""
    last = task.verification
    if last is None or not last.corrects_old_code or task.work_type == "bugfix" or task.type_from == "flag":
        return task
    if task.reflog_mark is None:
        return task  # An earlier version began this task, and it keeps the terms that it had then.
    if _NEW_WISH.match(task.goal) and not _A_FAULT.search(task.goal):
        return task
    said, _ = foresee([task.goal], "", [], policy, None)
    if said.work_type in ("feature", "security") and said.confidence != "low":
        return task
    return task.but(work_type="bugfix", type_from="diff")


def owes_evidence(task: Task) -> bool:
    """Return whether a task has to show a root cause and a reproduction."""
    if task.work_type != "bugfix":
        return False
    last = task.verification
    # Whatever the goal says, a change that leaves the running code alone has mended no bug in it.
    return last is None or last.changes_code or bool(last.failing_before)


def lacks_reproduction(task: Task) -> bool:
    """Return whether the last check passed, and yet nothing in it failed on the old code."""
    last = task.verification
    if last is None or not last.passed or not owes_evidence(task):
        return False
    return not (last.reproduction or last.failing_before)


def problems_of_cause(cause: str, lengths: Mapping[str, int]) -> list[str]:
    """Return what is wrong with a root cause. `lengths` has the lines of each file that it names."""
    locations = documents.locations_in(cause)
    if not locations:
        return ["The root cause needs a `file:line`."]
    problems = []
    # A sentence may also hold a time, or a host and its port, so one real place is enough.
    if not any(0 < line <= lengths.get(path, 0) for path, line in locations):
        path, line = locations[0]
        problems.append(f"The root cause names {path}:{line}, which did not exist when the task began.")
    if not documents.says_more_than_a_place(cause):
        problems.append("The root cause names a place, and does not say what was wrong there.")
    return problems
