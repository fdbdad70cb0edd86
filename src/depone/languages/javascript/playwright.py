"""Playwright Test, read from its JSON report."""

import os
from collections.abc import Iterator
from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.languages.javascript.framework import Framework
from depone.languages.javascript.package import read_package
from depone.languages.job import Job, Report, read_report, without_colours
from depone.system.process import Finished


def _read(job: Job, finished: Finished) -> Report:
    report = read_package(read_report(job.out / "report.json"))
    if "suites" not in report:
        return Report(finished, complete=False)
    cases: list[Case] = []
    for of_file in report["suites"]:
        file = job.relative(os.path.join(report["config"]["rootDir"], of_file["file"]))
        cases.extend(_cases(file, of_file, []))
    for error in report.get("errors", ()):
        # One file that does not load stops them all.
        cases.append(Case(file="", name="", outcome="failed", cause="load", message=error.get("message", "")))
    return Report(finished, cases)


def _cases(file: str, group: dict[str, Any], titles: list[str]) -> Iterator[Case]:
    """Yield the results below a group. A test has one for each browser, under the same name."""
    for spec in group.get("specs", ()):
        name = " > ".join([*titles, spec["title"]])
        for test in spec["tests"]:
            message = _message(test)
            cause: Cause = "assertion" if "expect(" in message else "exception"
            yield Case(file=file, name=name, outcome=_outcome(test), cause=cause, message=message)
    for inner in group.get("suites", ()):
        yield from _cases(file, inner, [*titles, inner["title"]])


def _outcome(test: dict[str, Any]) -> Outcome:
    if test["status"] == "skipped":
        return "skipped"
    if test["status"] == "unexpected":
        return "failed"
    if test["expectedStatus"] == "failed":
        return "xfailed"
    return "passed"


def _message(test: dict[str, Any]) -> str:
    for attempt in test["results"]:
        if attempt.get("error"):
            return without_colours(attempt["error"].get("message", ""))
    return ""


PLAYWRIGHT = Framework(_read, "@playwright/test/cli.js", ("test",))
