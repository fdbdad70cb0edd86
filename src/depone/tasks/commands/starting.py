"""Begins a task, or takes one up from its files."""

import contextlib
import os
import posixpath
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from depone.check.collect import intent
from depone.check.models.task import Task
from depone.check.rules import task_scope
from depone.core import limits
from depone.core.choices import Mode, Risk, WorkType
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.guard.paths import inside
from depone.guard.standing import STATE_FILES, epoch_in
from depone.policy.models import Profile
from depone.policy.schema import Policy
from depone.scans.rules.worktype import foresee
from depone.system.git import trees, worktree
from depone.system.git.base import find_base
from depone.system.git.exact import Saved
from depone.system.git.repository import Repository
from depone.tasks.collect import record, undo_state
from depone.tasks.collect.standing import Settings, workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import typed
from depone.tasks.rules import ceremony
from depone.testrun.collect import packages


def start(
    repo: Repository,
    goal: str,
    allow: Sequence[str] = (),
    forbid: Sequence[str] = (),
    *,
    issue: int | None = None,
    work_type: WorkType | None = None,
    risk: Risk | None = None,
    mode: Mode | None = None,
    profile: Profile | None = None,
    must_pass: Sequence[str] = (),
) -> Task:
    """Start a task on the work tree as it is. Raises DeponeError if one is open, or the policy cannot be read.

    `risk`, `mode` and `profile` are the least that the task gets.
    """
    before = record.latest(repo)
    goal = typed.line(goal, "The goal")
    if before and before.is_open:
        raise _still_open(before)
    settings = Settings.usable(repo.root)
    policy = settings.workspace.policy
    allowed = typed.patterns(repo, allow, "--allow")
    forbidden = typed.patterns(repo, forbid, "--forbid")
    task = draft(repo, policy, goal, allowed, forbidden, work_type)
    test_names = intent.typed_names(must_pass)
    intent.require_known(repo, task.start, task.head, policy, test_names)
    task = task.but(
        must_pass=test_names,
        issue=issue,
        risk=risk or "low",
        mode=mode or "light",
        profile_override=profile,
        stage=ceremony.FIRST_STAGE[mode or "light"],
    )
    task = ceremony.weigh(task, policy, settings.overrides.model_copy(update={"task": profile}))
    task = record.save(repo, before, task, f"started as a {task.mode} task")
    # What the guard saw the agent write belongs to the task before.
    Path(workspace_of(repo).seen_file).unlink(missing_ok=True)
    return task


def draft(
    repo: Repository,
    policy: Policy,
    goal: str,
    allow: tuple[str, ...],
    forbid: tuple[str, ...],
    work_type: WorkType | None = None,
) -> Task:
    """Return a light task on the work tree as it is, not yet weighed or stored."""
    head = repo.commit("HEAD")
    tree = worktree.snapshot(repo)
    scope = allow or tuple(policy.tasks.allow)
    saved = _keep_start(repo, tree, undo_state.save_start(repo, tree))
    classification, _ = foresee([goal], "", scope, policy, work_type)
    return Task(
        stage_epoch=0,
        id=_new_id(repo, goal, policy.tasks.root),
        goal=goal,
        work_type=classification.work_type,
        risk="low",
        mode="light",
        profile="fast",
        stage=ceremony.FIRST_STAGE["light"],
        root=policy.tasks.root,
        allow=scope,
        forbid=forbid,
        commands=_project_commands(repo, tree, policy),
        started_at=now(),
        head=head,
        carried=_paths_changed_before(repo, head, tree, policy.tasks.root),
        start=saved["start"],
        exact=saved["exact"],
        ignored=saved["ignored"],
        layout=saved["layout"],
    )


def resume(repo: Repository, name: str | None) -> Task:
    """Take up an open task from its files. `name` is its id, or the start of that.

    Raises DeponeError unless exactly one can be taken up, and its files agree.
    """
    before = record.latest(repo)
    candidates = [task for task in in_files(repo, strict=True) if task.is_open and task.id.startswith(name or "")]
    if before and before.is_open:
        # Only a later state of the same task, from another clone, can replace the open one.
        candidates = [task for task in candidates if task.id == before.id and task.stage_epoch > before.stage_epoch]
        if not candidates:
            if name and not before.id.startswith(name):
                raise _still_open(before)
            return before
    task = _only_one(candidates)
    _require_sound_files(repo, task)

    if before and before.id == task.id and before.start == task.start:
        start_fields = before.model_dump(include={"start", "exact", "ignored", "layout"})
    else:
        start_fields = _rebuild_start(repo, task)
    task = _as_unverified(task.but(**start_fields))
    settings = TaskChange.in_work_tree(repo, task).settings
    task = task.but(commands=_project_commands(repo, task.start, settings.workspace.policy))
    task = ceremony.weigh(task, settings.workspace.policy, settings.overrides)
    return record.save(repo, before, task, "resumed from its files")


def in_files(repo: Repository, *, strict: bool = False) -> list[Task]:
    """Return the tasks whose files are in the work tree, and can be read.

    With `strict`, a file that cannot be read raises its DeponeError, unless another holds an open task.
    """
    root = Settings.of(repo.root, repo, None).workspace.policy.tasks.root
    tasks = []
    problems = []
    for file in sorted((repo.root / root).glob("*/task.md")):
        try:
            tasks.append(record.in_file(repo, file))
        except DeponeError as error:
            problems.append(error)
    if strict and problems and not any(task.is_open for task in tasks):
        raise problems[0]
    return tasks


def _still_open(task: Task) -> DeponeError:
    remedy = "Finish it with `depone task accept`, or have a person run `depone task close`."
    return DeponeError(f"The task {task.id} is still open here.", remedy)


def _only_one(candidates: list[Task]) -> Task:
    remedy = "Name one; `depone task list` shows them."
    if not candidates:
        raise DeponeError("No open task has its files here.", remedy)
    if len(candidates) > 1:
        ids = ", ".join(task.id for task in candidates)
        raise DeponeError(f"Several tasks can be resumed: {ids}.", remedy)
    return candidates[0]


def _require_sound_files(repo: Repository, task: Task) -> None:
    """Raise DeponeError if a task's files name a path outside the repository, or are from different epochs."""
    patterns = [*task.allow, *task.forbid]
    for part in task.slices:
        patterns += part.paths
    for pattern in patterns:
        typed.patterns(repo, [pattern], f"In {task.folder}/task.md, a path")
    epochs = {epoch_in(str(repo.root / task.folder / file)) for file in STATE_FILES}
    if len(epochs) > 1:
        raise DeponeError(
            f"The files of {task.id} disagree about its stage_epoch, so it cannot be rebuilt from them.",
            "Run `depone task recover` where it was worked on, or check out a commit where they agree.",
        )


def _as_unverified(task: Task) -> Task:
    """Return a task whose approval, check and checkpoints have to be shown again. Anybody can write its files."""
    if task.approval:
        task = task.but(approval=task.approval.model_copy(update={"verified": False}))
    if task.verification:
        task = task.but(verification=task.verification.model_copy(update={"verified": False}))
    questions = tuple(question.model_copy(update={"at_terminal": False}) for question in task.questions)
    return task.but(questions=questions, checkpoints=dict.fromkeys(task.checkpoints, "unverified"))


def _keep_start(repo: Repository, tree: str, exact: Saved) -> dict[str, str]:
    """Keep the start from Git's clean-up, and return the task's fields for it."""
    ignored_paths = "\0".join(worktree.ignored(repo))
    # A name that is not UTF-8 is kept with escapes.
    ignored = trees.store(repo, ignored_paths.encode("utf-8", "backslashreplace").decode())
    layout = exact.layout.store(repo)
    trees.keep(repo, tree, exact.tree, ignored, layout)
    return {"start": tree, "exact": exact.tree, "ignored": ignored, "layout": layout}


def _rebuild_start(repo: Repository, task: Task) -> dict[str, str]:
    """Make a start for a task whose own stayed in another clone, and return the task's fields for it.

    The commit below the start stands in, with the work that the user had done before the task.
    """
    commit = None
    if task.head:
        commit = repo.commit(task.head)
    if not commit:
        commit = find_base(repo, None, repo.commit("HEAD")).commit
    tree_below = repo.tree(commit)
    rules = Settings.of(repo.root, repo, task.but(start=tree_below)).standing()
    # A file that was changed before the task, and that the task may not change, can only hold the user's work.
    users_paths = {stray.path for stray in task_scope.strays(task.carried, rules)}
    present = worktree.snapshot(repo)
    deltas = trees.compare(repo, tree_below, present, renames=False)
    task_deltas = [delta for delta in deltas if delta.path not in users_paths]
    saved_present = undo_state.save_start(repo, present)
    exact = Saved(trees.revert(repo, saved_present.tree, task_deltas), saved_present.layout)
    # The folders that the task has made since are not the start's.
    folders = {posixpath.dirname(os.fsdecode(entry.path)) for entry in repo.entries(exact.tree)}
    for delta in task_deltas:
        folder = posixpath.dirname(delta.path)
        if not any(inside(kept, folder) for kept in folders):
            exact.layout.folders.pop(folder, None)
    return _keep_start(repo, trees.revert(repo, present, task_deltas), exact)


def _new_id(repo: Repository, goal: str, root: str) -> str:
    """Return an id that no task has, from the goal's first words and the date."""
    words = re.findall(r"[^\W_]+", goal.lower())
    stem = "-".join(words[:5])[:40].rstrip("-") or "task"
    taken = {task.id for task in record.everything(repo)}
    day = f"{date.today():%Y%m%d}"
    name = f"{stem}-{day}"
    number = 1
    while name in taken or (repo.root / root / name).exists():
        number += 1
        name = f"{stem}-{number}-{day}"
    return name


def _project_commands(repo: Repository, tree: str, policy: Policy) -> tuple[str, ...]:
    """Return a tree's test commands, and then the policy's commands, as the task's card shows them."""
    suites = [pair.for_new_tests for pair in packages.pairs(repo, tree, tree, policy, policy) if pair.new]
    commands = []
    for suite in suites[:50]:
        if suite.root:
            commands.append(f"{suite.command} (in {suite.root})")
        else:
            commands.append(suite.command)
    commands += policy.commands.model_dump(exclude_none=True).values()
    return tuple(redact(command) for command in commands)


def _paths_changed_before(repo: Repository, head: str | None, tree: str, root: str) -> tuple[str, ...]:
    """Return the paths in which a task's start differs from the default branch, or from HEAD if there is none."""
    base = repo.tree(head)
    with contextlib.suppress(DeponeError):
        base = find_base(repo, None, head).tree
    paths = [delta.path for delta in trees.compare(repo, base, tree, renames=False)]
    product_paths = [path for path in paths if not task_scope.is_document(path, root)]
    return tuple(product_paths[: limits.TASK_PATTERNS])
