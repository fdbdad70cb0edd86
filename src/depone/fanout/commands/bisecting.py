"""Finds the commit at which some code began to differ from its oracle."""

from collections.abc import Callable, Sequence
from contextlib import closing

from depone.core.runs import Problem
from depone.fanout.commands import freezing
from depone.policy.schema import Policy
from depone.policy.spec import Written
from depone.specs.collect import comparing, oracles
from depone.specs.models import Difference, Oracle, OracleReport
from depone.system.git import worktree
from depone.system.git.base import resolve
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch


def bisect(
    repo: Repository, written: Written, policy: Policy, good: str | None, progress: Callable[[str], None]
) -> OracleReport:
    """Find a difference from the oracle, and the first commit on which the code answers as it does now.

    Raises DeponeError if the spec has no intact oracle.
    """
    tree = worktree.snapshot(repo)
    head = repo.commit("HEAD")
    frozen = oracles.frozen_in(repo, tree).get(written.spec.id)
    if frozen is None:
        raise freezing.no_oracle(written.spec.id)
    oracle = freezing.intact(frozen)
    commits = _commits_to_search(repo, oracle, good)

    with closing(Scratch(repo, head)) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, (), False, progress)
        progress("Looking for a difference")
        comparison = oracles.consult(repo, executor, frozen, written, tree, None).comparison
        if comparison is None or comparison.difference is None:
            reason = "The code does not differ from its oracle."
            if comparison and comparison.problem:
                reason = comparison.problem.detail
            return OracleReport(ok=False, message=f"There is nothing to bisect. {reason}")
        difference = comparison.difference
        commit = _first_that_differs(executor, commits, oracle, difference, progress)

    if commit is None:
        return OracleReport(message="Behaviour parted in your uncommitted edits.", difference=difference)
    subject = repo.ask("log", "-1", "--format=%h %s", commit, "--")
    return OracleReport(message=f"Behaviour parted at {subject}", difference=difference, commit=commit)


def _commits_to_search(repo: Repository, oracle: Oracle, good: str | None) -> list[str]:
    """Return the commits along first parents, oldest first, after `good` or else after the oracle's base."""
    start: str | None
    if good:
        start = resolve(repo, good, "--good")
    else:
        start = repo.commit(oracle.generations[-1].base_sha)
    revisions = f"{start}..HEAD" if start else "HEAD"
    return repo.ask("rev-list", "--first-parent", "--reverse", revisions, "--").split()


def _first_that_differs(
    executor: SuiteExecutor,
    commits: Sequence[str],
    oracle: Oracle,
    difference: Difference,
    progress: Callable[[str], None],
) -> str | None:
    """Return, by binary search, the first commit that shows a difference, or None if none does."""
    low = 0
    high = len(commits)
    while low < high:
        middle = (low + high) // 2
        progress(f"Trying {commits[middle][:8]}")
        tree = executor.repo.tree(commits[middle])
        answers = comparing.answers(executor, tree, oracle.imports, [(difference.when, difference.given)])
        # A commit on which the code cannot be loaded counts as one before the difference.
        if isinstance(answers, Problem) or answers[0] != difference.code:
            low = middle + 1
        else:
            high = middle
    if low == len(commits):
        return None
    return commits[low]
