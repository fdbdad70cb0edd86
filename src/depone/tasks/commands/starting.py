"""Begins a task."""

import contextlib
import os
import posixpath
import re
import uuid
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
from depone.policy.models import Profile
from depone.policy.schema import Policy
from depone.scans.rules.worktype import foresee
from depone.system.git import trees, worktree
from depone.system.git.base import find_base
from depone.system.git.exact import Saved
from depone.system.git.repository import Repository
from depone.tasks.collect import record, stashes, undo_state, upstream
from depone.tasks.collect.position import Position
from depone.tasks.collect.standing import Settings, workspace_of
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.commands import typed
from depone.tasks.rules import bugs, ceremony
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
    adopt: bool = False,
) -> Task:
    """Start a task on the work tree as it is. Raises DeponeError if one is open, or the policy cannot be read.

    `risk`, `mode` and `profile` are the least that the task gets. With `adopt`, it begins where the branch did.
    """
    before = record.latest(repo)
    goal = typed.line(goal, "The goal")
    if before and before.is_open:
        _require_left_behind(repo, before)
    settings = Settings.usable(repo.root)
    policy = settings.policy
    allowed = typed.patterns(repo, allow, "--allow")
    forbidden = typed.patterns(repo, forbid, "--forbid")
    task = draft(repo, policy, goal, allowed, forbidden, work_type)
    if adopt:
        task = _adopting(repo, task)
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


def still_open(task: Task) -> DeponeError:
    remedy = "`depone task status` says how to finish it. Or have a person run `depone task close`."
    return DeponeError(f"The task {task.id} is still open here.", remedy)


def _require_left_behind(repo: Repository, task: Task) -> None:
    """Raise DeponeError unless an open task has only followed to this branch, and has done nothing on it."""
    known = record.stored(repo, task.id)
    has_followed = known is not None and known.branch in ("", Position(repo).default) and known.branch != task.branch
    if not has_followed or TaskChange.in_work_tree(repo, task).facts.changed:
        raise still_open(task)


def _adopting(repo: Repository, task: Task) -> Task:
    """Return a task whose work is all that the branch has changed already."""
    base = find_base(repo, None, task.head).commit
    task = task.but(head=base, carried=(), own_commits=upstream.unmerged_commits(Position(repo), base))
    return with_rebuilt_start(repo, task)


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
    task = Task(
        stage_epoch=0,
        id=_new_id(repo, goal, policy.tasks.root),
        goal=goal,
        work_type=work_type or bugs.expected_type(goal, classification.work_type),
        type_from="flag" if work_type else "goal",
        risk="low",
        mode="light",
        profile="fast",
        stage=ceremony.FIRST_STAGE["light"],
        root=policy.tasks.root,
        allow=scope,
        forbid=forbid,
        commands=project_commands(repo, tree, policy),
        started_at=now(),
        head=head,
        carried=paths_changed_before(repo, head, tree, policy.tasks.root),
        start=saved["start"],
        exact=saved["exact"],
        ignored=saved["ignored"],
        layout=saved["layout"],
        stashes=stashes.listed(repo),
    )
    return task.but(**Position(repo).binding())


def _keep_start(repo: Repository, tree: str, exact: Saved) -> dict[str, str]:
    """Keep the start from Git's clean-up, and return the task's fields for it."""
    ignored_paths = "\0".join(worktree.ignored(repo))
    # A name that is not UTF-8 is kept with escapes.
    ignored = trees.store(repo, ignored_paths.encode("utf-8", "backslashreplace").decode())
    layout = exact.layout.store(repo)
    trees.keep(repo, tree, exact.tree, ignored, layout)
    return {"start": tree, "exact": exact.tree, "ignored": ignored, "layout": layout}


def with_rebuilt_start(repo: Repository, task: Task) -> Task:
    """Return a task with a start that was never saved here, as one from another clone.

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
    return task.but(head=commit, **_keep_start(repo, trees.revert(repo, present, task_deltas), exact))


def _new_id(repo: Repository, goal: str, root: str) -> str:
    """Return an id that no task has, from the goal's first words and the date."""
    words = re.findall(r"[^\W_]+", goal.lower())
    stem = "-".join(words[:5])[:40].rstrip("-") or "task"
    if repo.remote_url():
        # Another clone may begin a task with the same words today, and their folders must not meet in a merge.
        stem += f"-{uuid.uuid4().hex[:4]}"
    taken = {task.id for task in record.everything(repo)}
    day = f"{date.today():%Y%m%d}"
    name = f"{stem}-{day}"
    number = 1
    while name in taken or (repo.root / root / name).exists():
        number += 1
        name = f"{stem}-{number}-{day}"
    return name


def project_commands(repo: Repository, tree: str, policy: Policy) -> tuple[str, ...]:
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


def paths_changed_before(repo: Repository, head: str | None, tree: str, root: str) -> tuple[str, ...]:
    """Return the paths in which a task's start differs from the default branch, or from HEAD if there is none."""
    base = repo.tree(head)
    with contextlib.suppress(DeponeError):
        base = find_base(repo, None, head).tree
    paths = [delta.path for delta in trees.compare(repo, base, tree, renames=False)]
    product_paths = [path for path in paths if not task_scope.is_document(path, root)]
    return tuple(product_paths[: limits.TASK_PATTERNS])
