"""One traced run of a project's suite, without the rest of a check."""

from contextlib import closing

from depone.policy.schema import Policy
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.testrun.collect import packages
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

DEFAULTS = Policy.model_validate({"schemaVersion": 1})


def traced_run(project):
    repo = Repository.find(project.root)
    tree = worktree.snapshot(repo)
    [pair] = packages.pairs(repo, tree, tree, DEFAULTS, DEFAULTS)
    with closing(Scratch(repo, repo.commit("HEAD"))) as scratch:
        executor = SuiteExecutor(repo, scratch, DEFAULTS, (), False, lambda _: None)
        return executor.run(pair.new, tree, None, "", main=True, is_traced=True)


def failures(run):
    assert run.problem is None
    return {case.name.partition("[")[0] for case in run.cases if case.outcome == "failed"}
