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
    """Whole suites run, as in `check`, so the two share their cached runs. A spec has a suite of its `own`."""
    repo, subject, policy = found.repo, found.snapshot.subject, found.policy.policy
    tree = subject.tree or ""
    pairs = packages.pairs(repo, repo.tree(subject.base_sha), tree, policy, policy_in(repo, tree).policy)
    files = [name.partition("::")[0].removeprefix("./") if "::" in name else None for name in names]
    suites = [own] if own else [pair.for_new_tests for pair in pairs if pair.new]
    with closing(Scratch(repo, subject.base_sha, policy.tests.junit or "")) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, found.snapshot.change.files, fresh, progress)
        return [
            executor.run(suite, tree, None, "the tests", main=True)
            for suite in suites
            if any(file is None or inside(file, suite.root) for file in files)
        ]
