"""Begins a task, or takes one up from its files."""

import contextlib
import itertools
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
from depone.core.untrusted import plain
from depone.guard.paths import inside, normalise
from depone.guard.standing import STATE_FILES, epoch_in
from depone.policy.models import Profile
from depone.policy.schema import Policy
from depone.scans.rules.worktype import foresee
from depone.system.git import trees, worktree
from depone.system.git.base import find_base
from depone.system.git.exact import Saved
from depone.system.git.repository import Repository
from depone.tasks.collect import ground, record
from depone.tasks.collect.looking import Look
from depone.tasks.collect.standing import Settings, workspace_of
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
    before, goal = record.latest(repo), worded(goal, "The goal")
    _refuse_if_open(before)
    settings = Settings.usable(repo.root)
    policy = settings.workspace.policy
    task = draft(repo, policy, goal, patterns(repo, allow, "--allow"), patterns(repo, forbid, "--forbid"), work_type)
    named = intent.typed_names(must_pass)
    intent.require_known(repo, task.start, task.head, policy, named)
    task = task.but(
        must_pass=named,
        issue=issue,
        risk=risk or "low",
        mode=mode or "light",
        profile_override=profile,
        stage=ceremony.FIRST_STAGE[mode or "light"],
    )
    task = ceremony.weigh(task, policy, settings.overrides.model_copy(update={"task": profile}))
    task = record.save(repo, before, task, f"started as a {task.mode} task")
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
    """A light task on the tree as it is, not yet weighed or stored."""
    head, tree, scope = repo.commit("HEAD"), worktree.snapshot(repo), allow or tuple(policy.tasks.allow)
    saved = _saved(repo, tree, ground.save_start(repo, tree))
    return Task(
        stage_epoch=0,
        id=_name(repo, goal, policy.tasks.root),
        goal=goal,
        work_type=foresee([goal], "", scope, policy, work_type)[0].work_type,
        risk="low",
        mode="light",
        profile="fast",
        stage=ceremony.FIRST_STAGE["light"],
        root=policy.tasks.root,
        allow=scope,
        forbid=forbid,
        commands=_commands(repo, tree, policy),
        started_at=now(),
        head=head,
        carried=_carried(repo, head, tree, policy.tasks.root),
        start=saved["start"],
        exact=saved["exact"],
        ignored=saved["ignored"],
        layout=saved["layout"],
    )


def resume(repo: Repository, name: str | None) -> Task:
    """The files are anybody's word, so what they say was approved or checked has to be shown again."""
    before = record.latest(repo)
    found = [task for task in in_files(repo, strict=True) if task.is_open and (not name or task.id.startswith(name))]
    if before and before.is_open:
        found = [task for task in found if task.id == before.id and task.stage_epoch > before.stage_epoch]
        if not found:
            _refuse_if_open(before if name and not before.id.startswith(name) else None)
            return before
    if len(found) != 1:
        listed = ", ".join(task.id for task in found)
        cause = f"Several tasks can be resumed: {listed}." if found else "No open task has its files here."
        raise DeponeError(cause, "Name one; `depone task list` shows them.")
    task = found[0]
    for pattern in (*task.allow, *task.forbid, *(path for one in task.slices for path in one.paths)):
        patterns(repo, [pattern], f"In {task.folder}/task.md, a path")
    if len({epoch_in(str(repo.root / task.folder / file)) for file in STATE_FILES}) > 1:
        raise DeponeError(
            f"The files of {task.id} disagree about its stage_epoch, so it cannot be rebuilt from them.",
            "Run `depone task recover` where it was worked on, or check out a commit where they agree.",
        )
    doubted = {"verified": False}
    same = before and before.id == task.id and before.start == task.start
    saved = (
        before.model_dump(include={"start", "exact", "ignored", "layout"}) if before and same else _rebuilt(repo, task)
    )
    task = task.but(
        **saved,
        approval=task.approval and task.approval.model_copy(update=doubted),
        verification=task.verification and task.verification.model_copy(update=doubted),
        questions=tuple(one.model_copy(update={"at_terminal": False}) for one in task.questions),
        checkpoints=dict.fromkeys(task.checkpoints, "unverified"),
    )
    look = Look.at(repo, task)
    task = task.but(commands=_commands(repo, task.start, look.settings.workspace.policy))
    task = ceremony.weigh(task, look.settings.workspace.policy, look.settings.overrides)
    return record.save(repo, before, task, "resumed from its files")


def in_files(repo: Repository, *, strict: bool = False) -> list[Task]:
    root, found = Settings.of(repo.root, repo, None).workspace.policy.tasks.root, []
    problems = []
    for file in sorted((repo.root / root).glob("*/task.md")):
        try:
            found.append(record.in_file(repo, file))
        except DeponeError as error:
            problems.append(error)
    if strict and problems and not any(task.is_open for task in found):
        raise problems[0]
    return found


def worded(text: str, what: str) -> str:
    line = " ".join(plain(text[: 2 * limits.TASK_TEXT]).split())
    if not line or len(text) > limits.TASK_TEXT:
        raise DeponeError(
            f"{what} is empty, or longer than {limits.TASK_TEXT:,} characters.", "Say it in a few sentences."
        )
    return line


def patterns(repo: Repository, typed: Sequence[str], flag: str) -> tuple[str, ...]:
    """Globs are read from the repository's root, wherever they are typed."""
    found = []
    if len(typed) > limits.TASK_PATTERNS:
        raise DeponeError(f"{flag} has more than {limits.TASK_PATTERNS} patterns.", "Put a glob in quotes.")
    for pattern in typed:
        try:
            pattern = pattern.strip().removeprefix(f"{repo.root}/")
            found.append("**" if pattern in (".", "./") else normalise(pattern))
        except ValueError as error:
            raise DeponeError(f"{flag} '{pattern[:200]}' {error}.", "Write it from the root, as in 'src/**'.") from None
    return tuple(dict.fromkeys(found))


def _refuse_if_open(task: Task | None) -> None:
    if task and task.is_open:
        remedy = "Finish it with `depone task accept`, or have a person run `depone task close`."
        raise DeponeError(f"The task {task.id} is still open here.", remedy)


def _saved(repo: Repository, tree: str, exact: Saved) -> dict[str, str]:
    """Keep the start from Git's clean-up, and return the task's fields for it."""
    ignored = trees.store(repo, "\0".join(worktree.ignored(repo)).encode("utf-8", "backslashreplace").decode())
    layout = exact.layout.store(repo)
    trees.keep(repo, tree, exact.tree, ignored, layout)
    return {"start": tree, "exact": exact.tree, "ignored": ignored, "layout": layout}


def _rebuilt(repo: Repository, task: Task) -> dict[str, str]:
    """The snapshot stayed in the first clone. The commit below it stands in, with the user's earlier work."""
    commit = (task.head and repo.commit(task.head)) or find_base(repo, None, repo.commit("HEAD")).commit
    below = repo.tree(commit)
    standing = Settings.of(repo.root, repo, task.but(start=below)).standing()
    theirs = {stray.path for stray in task_scope.strays(task.carried, standing)}
    present = worktree.snapshot(repo)
    deltas = [delta for delta in trees.compare(repo, below, present, renames=False) if delta.path not in theirs]
    now_exact = ground.save_start(repo, present)
    exact = Saved(trees.revert(repo, now_exact.tree, deltas), now_exact.layout)
    # The folders that the task has made since are not the start's.
    folders = {posixpath.dirname(os.fsdecode(entry.path)) for entry in repo.entries(exact.tree)}
    for delta in deltas:
        folder = posixpath.dirname(delta.path)
        if not any(inside(kept, folder) for kept in folders):
            exact.layout.folders.pop(folder, None)
    return _saved(repo, trees.revert(repo, present, deltas), exact)


def _name(repo: Repository, goal: str, root: str) -> str:
    words = "-".join(re.findall(r"[^\W_]+", goal.lower())[:5])[:40].rstrip("-") or "task"
    taken, day = {task.id for task in record.everything(repo)}, f"{date.today():%Y%m%d}"
    names = (f"{words}{f'-{number}' * (number > 1)}-{day}" for number in itertools.count(1))
    return next(name for name in names if name not in taken and not (repo.root / root / name).exists())


def _commands(repo: Repository, tree: str, policy: Policy) -> tuple[str, ...]:
    suites = [pair.for_new_tests for pair in packages.pairs(repo, tree, tree, policy, policy) if pair.new]
    commands = [suite.command + f" (in {suite.root})" * bool(suite.root) for suite in suites[:50]]
    return tuple(map(redact, [*commands, *policy.commands.model_dump(exclude_none=True).values()]))


def _carried(repo: Repository, head: str | None, tree: str, root: str) -> tuple[str, ...]:
    base = repo.tree(head)
    with contextlib.suppress(DeponeError):
        base = find_base(repo, None, head).tree
    paths = [delta.path for delta in trees.compare(repo, base, tree, renames=False)]
    return tuple(path for path in paths if not task_scope.is_document(path, root))[: limits.TASK_PATTERNS]
