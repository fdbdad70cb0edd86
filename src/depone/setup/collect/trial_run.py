"""Starts each suite for a bounded time in a scratch copy, to see that its tests are really found."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

from depone.core.credentials import redact
from depone.core.runs import BY_STATUS, Case, Grid, Run
from depone.core.text import count, listing
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.setup.models import Diagnosis
from depone.system.git.repository import Repository
from depone.testrun.collect import packages, passed_variables
from depone.testrun.collect.account import unreached, variables
from depone.testrun.collect.account.results import Results
from depone.testrun.collect.account.tree import Tree
from depone.testrun.collect.executor import Progress, SuiteExecutor, Trial
from depone.testrun.collect.scratch import Scratch

_MOST_NAMED = 3


def diagnose(
    repo: Repository, tree: str, policy: Policy, suites: Sequence[Suite], seconds: float, progress: Progress
) -> Iterator[Diagnosis]:
    """Yield what each suite found, and then what none of them runs. A suite whose tools are missing is left out."""
    runs: list[tuple[Suite, Grid]] = []
    with closing(Scratch(repo, repo.commit("HEAD"), policy.tests.junit or "")) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, (), fresh=True, progress=progress)
        for suite in suites:
            if any(packages.was_run_by(outer, grid, suite) for outer, grid in runs):
                continue
            progress(f"Trying the tests{_place(suite)}")
            run = executor.trial(suite, tree, Trial(seconds=seconds))
            grid = Grid(root=suite.root, runner=suite.runner, command=suite.command, new_new=(run,))
            if packages.only_hands_on(suite, grid):
                continue
            runs.append((suite, grid))
            if executor.can_run(suite):
                yield _of_run(suite, run, seconds)

    files = Tree(repo, tree)
    for package in unreached.never_run(files, Results(files, runs)):
        found = f"{count(package.test_file_count, 'file')} in {package.language}, such as {package.test_files[0]}"
        yield Diagnosis(name="tests not run", status="optional", found=f"{found}. {package.why}", remedy=package.remedy)
    for withheld in variables.lacking(files, [grid for _, grid in runs], (), passed_variables.withheld(policy)):
        tests = listing([*withheld.failed, *withheld.skipped, *withheld.cut_short], _MOST_NAMED)
        found = f"{withheld.variable} is named like a secret, so these do not get it: {tests}"
        remedy = "If the tests may see it, list it under tests.passEnv in .agentic-sdlc.yml, or in DEPONE_PASS_ENV."
        yield Diagnosis(name="variable", status="optional", found=redact(found), remedy=remedy)


def _place(suite: Suite) -> str:
    if not suite.root:
        return ""
    return f" in {suite.root}"


def _of_run(suite: Suite, run: Run, seconds: float) -> Diagnosis:
    """Return how many tests a run found. A test that fails is the project's affair, unless none passes."""
    is_cut_off = run.problem is not None and run.problem.kind == "timeout"
    # The test that was running when time ran out has not failed.
    cases = [case for case in run.cases if not (is_cut_off and case.cause == "crash")]
    if [case.key for case in cases] == [BY_STATUS]:
        found = f"`{suite.command}`{_place(suite)} passes, but gives only an exit status, so it counts as one test"
        remedy = "For the result of each test, have it print TAP, or name a JUnit report under tests.junit."
        return Diagnosis(name="tests", status="optional", found=redact(found), remedy=remedy)
    tally = Counter(case.outcome for case in cases if case.name)
    failures = [case for case in cases if case.outcome == "failed"]
    run_it = f"Run `{suite.command}`{_place(suite)} yourself, and mend what it reports."

    if run.problem and not is_cut_off:
        return _problem(suite, run.problem.detail, run.problem.remedy)
    if is_cut_off and not tally:
        longer = f"Give them longer: `depone doctor --budget {seconds * 10:.0f}`."
        return _problem(suite, f"no test gave a result within {seconds:g} s", longer)
    if not tally and not failures:
        return _problem(suite, "the command found no test", f"Add a test, or name the right command. {run_it}")
    not_started = [case for case in failures if not case.name or case.cause in ("load", "setup")]
    if not_started:
        return _problem(suite, f"{tally.total():,} found, but {_failure(not_started[0])}", run_it)
    if not tally["passed"]:
        why = _failure(failures[0]) if failures else "all are skipped"
        return _problem(suite, f"{tally.total():,} found, and none passes: {why}", run_it)

    found = f"{tally.total():,} found{_place(suite)}"
    if is_cut_off:
        found += f" in the first {seconds:g} s"
    found += f"; {tally['passed']:,} passed"
    if failures:
        found += f"; failed: {listing((case.id for case in failures), _MOST_NAMED)}"
    return Diagnosis(name="tests", status="ok", found=redact(found))


def _failure(case: Case) -> str:
    return f"{case.id} fails: {case.message}"


def _problem(suite: Suite, found: str, remedy: str) -> Diagnosis:
    if suite.root:
        found = f"{suite.root}: {found}"
    return Diagnosis(name="tests", status="problem", found=redact(found), remedy=redact(remedy))
