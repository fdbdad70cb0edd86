"""What the tests of the language plug-ins share."""

from contextlib import closing

from depone.policy.schema import Policy
from depone.system.git.repository import Repository
from depone.testrun.collect import discovery
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

MAKE = "test:\n\t%s\n"


def run_once(project):
    """Return one run of the committed project's only suite. It costs a fraction of a whole check."""
    repo = Repository.find(project.root)
    tree = repo.tree("HEAD")
    [suite] = discovery.discover(repo, tree)
    with closing(Scratch(repo, None)) as scratch:
        executor = SuiteExecutor(repo, scratch, Policy.model_validate({"schemaVersion": 1}), (), True, print)
        return executor.run(suite, tree, None, "the tests", main=True)


def results(project):
    """Return each test's outcome in one run, or the cause where it failed."""
    run = run_once(project)
    assert run.problem is None, run.problem
    return {case.id: case.cause or case.outcome for case in run.cases}


def blocked_for(result):
    """Return the rule and the tests of each finding that blocks."""
    assert result.verdict == "blocked", result
    return {finding.rule: finding.tests for finding in result.assessment.findings if finding.blocks}
