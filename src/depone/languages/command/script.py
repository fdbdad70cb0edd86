"""Runs a project's own test command whole, and gets each test's result from the runners that it starts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from depone.core import limits
from depone.core.runs import BY_STATUS, Case, Problem
from depone.languages.command import tap
from depone.languages.job import Job, Report, Runner, Toolchain, last_words, load_failure, write_script
from depone.languages.python.observer import CHECKERS
from depone.languages.recipes import Call
from depone.languages.runners import all_runners, runner_for
from depone.languages.suites import Suite

# Programs that only judge the code, and that are started from PATH. Node's are known to its own observer.
_CHECKERS = (*CHECKERS, "golangci-lint", "staticcheck", "golint", "shellcheck", "rubocop", "phpstan", "phpcs")

ToolchainOf = Callable[[Suite], Toolchain | Problem]


def run(job: Job, bare_calls: Sequence[Call], toolchain_of: ToolchainOf) -> list[Report]:
    """Return a report for each runner that the command started, and one for its own exit status.

    If it starts none, its checkers are skipped in a second try. After that, `bare_calls` are made without it.
    A command that passes, and of which nothing finer can be learnt, counts as one test.
    """
    whole, *of_runners = _run_once(job, toolchain_of)
    code = whole.finished.code
    if of_runners and code == 0 and not job.skips_checkers:
        return [*_with_the_status(whole, of_runners), *runner_for(job.suite).run_elsewhere(job)]
    if of_runners or code is None:
        return _with_the_status(whole, of_runners)

    if code != 0 and not job.skips_checkers:
        # A failed linter should not keep us from learning what the tests say.
        _, *of_runners = _run_once(_next_try(replace(job, skips_checkers=True), "unchecked"), toolchain_of)
    if not of_runners:
        of_runners = _run_bare(job, bare_calls)

    if code == 0 and of_runners:
        return of_runners
    if code == 0:
        file, name = BY_STATUS
        return [Report(whole.finished, [Case(file=file, name=name, outcome="passed")])]
    if not any(report.cases for report in of_runners):
        # The code did not compile, or the command broke off before its tests.
        return [Report(whole.finished, [load_failure(last_words(whole.finished.output))])]
    return [*of_runners, whole]


def _run_once(job: Job, toolchain_of: ToolchainOf) -> list[Report]:
    """Return a report without cases for the command itself, and then those of its runners."""
    observers = _observers(job, toolchain_of)
    variables: dict[str, str] = {}
    for runner, its_job in observers:
        variables |= runner.observe(replace(its_job, env=job.env | variables))
    if job.skips_checkers:
        for name in _CHECKERS:
            write_script(job.shims / name, "exit 0")
    variables["PATH"] = job.path_with_shims(variables)

    finished = job.start(runner_for(job.suite).script_for(job), variables, keep=limits.REPORT_BYTES)
    reports = [Report(finished, is_of_whole_command=True)]
    for runner, its_job in observers:
        reports.extend(runner.observed(its_job, finished))
    if len(reports) == 1:
        # A known runner may print TAP as well, so that is read only where none has reported.
        reports.extend(filter(None, [tap.read(finished)]))
    return reports


def _observers(job: Job, toolchain_of: ToolchainOf) -> list[tuple[Runner, Job]]:
    """Return the runner of each language that has a suite here, with a job for it. With no such suite, return all."""
    jobs: dict[Runner, Job] = {}
    programs: dict[Runner, dict[str, str]] = defaultdict(dict)
    for suite in (job.suite, *job.suite.inner):
        tools = toolchain_of(suite)
        if isinstance(tools, Problem):
            # The command may well work where the suite's bare calls lack their runner.
            tools = toolchain_of(suite.calling((job.call,)))
        if suite.language != "command" and isinstance(tools, Toolchain):
            its_suite = replace(suite, may_install=job.suite.may_install)
            jobs.setdefault(runner_for(suite), replace(job, suite=its_suite, program=tools.program))
            programs[runner_for(suite)].setdefault(suite.root, tools.program)
    if not jobs:
        return [(runner, job) for runner in all_runners()]
    return [(runner, replace(its_job, program_by_root=programs[runner])) for runner, its_job in jobs.items()]


def _run_bare(job: Job, calls: Sequence[Call]) -> list[Report]:
    reports = []
    for index, call in enumerate(calls):
        if call.runner != "script":
            bare = replace(_next_try(job, f"bare-{index}"), call=call, env=job.env | dict(call.env))
            reports.append(runner_for(job.suite).run(bare))
    # A runner that could not even start adds nothing to what the command has said.
    return [report for report in reports if report.cases or report.complete]


def _next_try(job: Job, name: str) -> Job:
    out = job.out / name
    out.mkdir()
    return replace(job, out=out)


def _with_the_status(whole: Report, of_runners: list[Report]) -> list[Report]:
    """Return the runners' reports, with the command's own status where no runner explains it."""
    code = whole.finished.code
    if code == 0:
        # The command may ignore a runner's status. Failed tests still count, and the rules ask why it is green.
        return [replace(report, finished=whole.finished) for report in of_runners]
    if code is not None and any(map(_explains_a_failure, of_runners)):
        return of_runners
    return [*of_runners, whole]


def _explains_a_failure(report: Report) -> bool:
    has_failed = report.problem or not report.complete or any(case.outcome == "failed" for case in report.cases)
    return bool(has_failed) and report.finished.code != 0
