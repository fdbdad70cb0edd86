"""Checks a task's change against its start, with the commands that the start had."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from depone.check.collect import intent
from depone.check.collect.snapshot import Collected, collect, with_must_pass, with_proofs
from depone.check.models.task import Verification
from depone.check.rules.assess import assess
from depone.config.collect.in_force import with_latest_waivers
from depone.core import limits
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.runs import CommandResult
from depone.history.collect import recording
from depone.policy import layers
from depone.system.git import trees
from depone.system.git.base import default_branch
from depone.system.git.repository import Entry, Repository, shown
from depone.tasks.collect import check_context, passes
from depone.tasks.collect.task_change import TaskChange
from depone.tasks.rules import gates, verification
from depone.testrun.collect.crossing import cross
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.scratch import Scratch
from depone.testrun.rules.project_commands import GIVEN_REPRODUCTION

# The prefix of a commit message that tells the check what kind of work it is.
_MESSAGE_PREFIXES = {"bugfix": "fix: ", "refactor": "refactor: "}


def check(change: TaskChange, progress: Progress, warn: Callable[[str], None]) -> tuple[Assessment, Verification]:
    """Check a task's change and record it in the history. Return the result, and what the task keeps of that."""
    repo = change.repo
    task = change.task
    facts = change.facts
    head = change.baseline.commit
    found = _collect(change, head, progress)

    prefix = _MESSAGE_PREFIXES.get(task.work_type, "")
    subject_fields = {"ref": task.id, "sha": None, "base_ref": "the task's start"}
    change_fields = {
        "messages": (prefix + task.goal,),
        "branch": None,
        "edited_submodules": tuple(trees.edited_submodules(repo)),
    }
    command = gates.reproduction(task, facts)
    reproduction = None
    if command and not gates.has_further_slice(task):  # The bug has to be mended only by the last slice.
        reproduction = _reproduce(change, command, head, progress)
    snapshot = found.snapshot.model_copy(
        update={
            "subject": found.snapshot.subject.model_copy(update=subject_fields),
            "change": found.snapshot.change.model_copy(update=change_fields),
            "remit": change.scope,
            "overrides": change.settings.overrides,
            "reproduction": reproduction,
            "tasks": check_context.notes_on(task),
        }
    )
    result = assess(snapshot, found.policy, now())
    recording.keep(repo.state_dir, result, snapshot, found.policy, None, warn)
    kept = verification.of(result, snapshot, found.edits, facts.tree, command)
    if kept.passed:
        passes.remember(change)
    return result, kept


def _collect(change: TaskChange, head: str | None, progress: Progress) -> Collected:
    """Run the tests and scanners on the change. `head` is the commit that the task's start rests on."""
    repo = change.repo
    task = change.task
    if head and repo.tree(head) == change.start:
        base = head
    else:
        base = repo.loose_commit(change.start, head)  # The user's uncommitted work is a part of the base.
    tip = repo.loose_commit(change.facts.tree, base)
    intended = [*_claims_in(repo, change.baseline.own_commits), *task.intended]
    budget = limits.MUTANT_SECONDS if layers.DEMANDS[task.profile].deep else None
    found = collect(
        repo.root,
        base=base,
        head=tip,
        run=True,
        fresh=False,
        scan=True,
        progress=progress,
        budget=budget,
        intended=intended,
        is_binding=True,
    )
    found = with_proofs(found, task.risk, progress)
    with suppress(DeponeError):  # A repository need not have a default branch.
        policy = with_latest_waivers(repo, found.policy, default_branch(repo), repo.commit("HEAD"))
        found = replace(found, policy=policy)
    return with_must_pass(found, task.must_pass, False, progress)


def _claims_in(repo: Repository, commits: Sequence[str]) -> tuple[str, ...]:
    """Return the claims in the messages of some commits. Those of a colleague's commits excuse nothing here."""
    if not commits:
        return ()
    options = ("--no-walk=unsorted", "--encoding=UTF-8", "--format=%B", "--stdin")
    return intent.claims_in(shown(repo.run("log", *options, stdin="\n".join(commits).encode())))


def _reproduce(change: TaskChange, command: str, head: str | None, progress: Progress) -> CommandResult:
    """Run a bug's reproduction on the old code and on the new, and return the new result with `passed_before`."""
    repo = change.repo
    old_tree = change.start
    new_tree = change.facts.tree
    deltas = trees.compare(repo, old_tree, new_tree, renames=False)
    # The old code gets the new tests, and any new file that the command names: a missing script is no reproduction.
    old_code_with_new_tests = cross(repo, old_tree, new_tree, deltas, change.files).old_new
    tree_before = trees.mix(repo, old_code_with_new_tests, (), _new_files_named_in(command, deltas))
    with closing(Scratch(repo, head)) as scratch:
        executor = SuiteExecutor(repo, scratch, change.settings.workspace.policy, change.files, False, progress)
        name = GIVEN_REPRODUCTION if change.task.reproduction else "reproduction"
        before = executor.command(name, command, tree_before)
        after = executor.command(name, command, new_tree)
        return after.model_copy(update={"passed_before": before.passed})


def _new_files_named_in(command: str, deltas: list[trees.Delta]) -> list[Entry]:
    """Return the new files that a command names, by their paths or as Python modules."""
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
    entries = []
    for delta in deltas:
        if delta.old or not delta.new:
            continue
        module = delta.path.removesuffix(".py").replace("/", ".")
        if delta.path in words or module in words:
            entries.append(delta.new)
    return entries
