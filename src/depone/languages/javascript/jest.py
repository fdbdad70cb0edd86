"""Jest, and Vitest, which writes the same JSON report."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.languages.javascript.arguments import options_and_filters
from depone.languages.javascript.framework import Framework, installed_entry, selected_files
from depone.languages.job import Job, Report, read_report, without_colours
from depone.languages.settings import read_package

_ASSERTION = re.compile(r"Assertion ?Error|expect\(|Snapshot|assert\.|^Error: (expected|promise resolved)", re.I)


def _run_jest(job: Job) -> Report:
    start = [installed_entry(JEST.entry, job)]
    own_options = ["--json", "--ci", "--watchman=false", "--bail=0"]
    return _run(job, start, own_options, filter_for=lambda path: re.escape(path) + "$")


def _run_vitest(job: Job) -> Report:
    start = [installed_entry(VITEST.entry, job), "run"]
    return _run(job, start, ["--reporter=json", "--allowOnly"], filter_for=str)


def _run(job: Job, start: list[str], own_options: list[str], filter_for: Callable[[str], str]) -> Report:
    """Run either framework. `filter_for` returns the argument that chooses one test file."""
    options, filters = options_and_filters(job.args())
    # The project's own filters cannot be narrowed, only kept.
    if job.selection is not None and not filters:
        filters = [filter_for(path) for path in selected_files(job)]
        if not filters:
            return Report.nothing()
    path = job.out / "report.json"
    command = [job.program, *job.call.before, *start, *filters, *options, *own_options]
    finished = job.start([*command, "--passWithNoTests", f"--outputFile={path}"], {})
    results = read_package(read_report(path)).get("testResults")
    if results is None:
        return Report(finished, complete=False)
    cases: list[Case] = []
    for result in results:
        cases += _cases(job.relative(result["name"]), result)
    return Report(finished, cases)


def _cases(file: str, result: dict[str, Any]) -> Iterator[Case]:
    """Yield the results of one test file, and a failure of the file itself if no test explains it."""
    tests = result.get("assertionResults") or []
    if result.get("status") == "failed" and all(test["status"] != "failed" for test in tests):
        message = (result.get("message") or "").replace("● Test suite failed to run", "")
        cause: Cause = "load"
        if tests:
            cause = "setup"
        yield Case(file=file, name="", outcome="failed", cause=cause, message=message)
    for test in tests:
        yield _case(file, test)


def _case(file: str, test: dict[str, Any]) -> Case:
    failures = "\n".join(test.get("failureMessages") or ())
    message = failures.partition("\n    at ")[0]
    outcome: Outcome = "skipped"
    if test["status"] in ("passed", "failed"):
        outcome = test["status"]
    cause: Cause = "exception"
    if _ASSERTION.search(without_colours(message[:300])):
        cause = "assertion"
    groups = [title for title in test["ancestorTitles"] if title]
    return Case(file=file, name=" > ".join([*groups, test["title"]]), outcome=outcome, cause=cause, message=message)


JEST = Framework(_run_jest, "jest/bin/jest.js")
VITEST = Framework(_run_vitest, "vitest/vitest.mjs")
