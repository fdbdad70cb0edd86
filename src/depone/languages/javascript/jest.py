"""Jest, and Vitest, which writes the same JSON report."""

import re
from collections.abc import Iterator
from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.languages.javascript.framework import Framework
from depone.languages.javascript.package import read_package
from depone.languages.job import Job, Report, read_report, without_colours
from depone.system.process import Finished

_ASSERTION = re.compile(r"Assertion ?Error|expect\(|Snapshot|assert\.|^Error: (expected|promise resolved)", re.I)


def _read(job: Job, finished: Finished) -> Report:
    results = read_package(read_report(job.out / "report.json")).get("testResults")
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


JEST = Framework(_read, "jest/bin/jest.js")
VITEST = Framework(_read, "vitest/vitest.mjs")
