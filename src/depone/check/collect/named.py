"""Runs the suites that hold some named tests, on the work tree as it is."""

from collections.abc import Collection
from contextlib import closing

from depone.check.collect.snapshot import Collected
from depone.config.collect.in_force import policy_in
from depone.core.runs import Run
from depone.guard.paths import inside
from depone.languages.suites import Suite
from depone.testrun.collect import packages
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.scratch import Scratch


def run(
    found: Collected, names: Collection[str], fresh: bool, progress: Progress, own: Suite | None = None
) -> list[Run]:
    """Return a run of each suite that may hold a named test. A spec has a suite of its `own`.

    Whole suites run, as in `check`, so that the two share their cached runs.
    """
    repo = found.repo
    subject = found.snapshot.subject
    policy = found.policy.policy
    tree = subject.tree or ""
    pairs = packages.pairs(repo, repo.tree(subject.base_sha), tree, policy, policy_in(repo, tree).policy)
    suites = [pair.for_new_tests for pair in pairs if pair.new]
    if own:
        suites = [own]

    runs = []
    with closing(Scratch(repo, subject.base_sha, policy.tests.junit or "")) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, found.snapshot.change.files, fresh, progress)
        for suite in suites:
            if any(_may_hold(suite, name) for name in names):
                runs.append(executor.run(suite, tree, None, "the tests", main=True))
    return runs


def _may_hold(suite: Suite, name: str) -> bool:
    """Return whether a named test may belong to a suite. A name without a file may belong to any."""
    file, separator, _ = name.partition("::")
    return not separator or inside(file.removeprefix("./"), suite.root)
