"""`node --test`, read through a reporter of Depone's own."""

import os
import re
from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.guard.paths import Glob, inside
from depone.languages.javascript.arguments import options_and_filters
from depone.languages.javascript.framework import PROBES, Framework, selected_files
from depone.languages.job import Job, Report, read_events

_FOUND_BY_DEFAULT = re.compile(r"((^|/)test/.*|(^|/)test(-[^/]*)?|[._-]test)\.[cm]?[jt]s$")


def _run(job: Job) -> Report:
    options, filters = options_and_filters(job.args())
    if job.selection is not None:
        patterns = [os.path.normpath(word) for word in filters]
        filters = [f"./{path}" for path in selected_files(job) if _is_in_suite(path, patterns)]
        if not filters:
            return Report.nothing()
    events = job.out / "events.jsonl"
    reporter = (PROBES / "depone_reporter.mjs").as_uri()
    reporting = [f"--test-reporter={reporter}", f"--test-reporter-destination={events}"]
    finished = job.start([job.program, "--test", *options, *reporting, *filters], {})
    rows = read_events(events)
    cases = [_case(job, row) for row in rows if "file" in row]
    complete = any("finished" in row for row in rows)
    return Report(finished, [case for case in cases if case is not None], complete=complete)


def _is_in_suite(path: str, patterns: list[str]) -> bool:
    """Return whether the project's own command would run this file."""
    if patterns in ([], ["."]) and _FOUND_BY_DEFAULT.search(path):
        return True
    return any(inside(path, pattern) or Glob(pattern).matches(path) for pattern in patterns)


def _case(job: Job, row: dict[str, Any]) -> Case | None:
    """Return the result in one row of the report. A group that only sums up its tests has none."""
    file = job.relative(row["file"].removeprefix("file://"))
    is_whole_file = bool(row["titles"]) and job.relative(row["titles"][0]) == file
    if is_whole_file and row["failed"]:
        return Case(file=file, name="", outcome="failed", cause="load", message="it failed to load")
    if is_whole_file:  # It declared no test.
        return Case(file=file, name="", outcome="skipped", cause="load")
    if row["failure"] == "subtestsFailed":
        return None
    if row["group"] and not (row["failed"] or row["skipped"]):
        return None
    cause: Cause = "exception"
    if row["assertion"]:
        cause = "assertion"
    return Case(file=file, name=" > ".join(row["titles"]), outcome=_outcome(row), cause=cause, message=row["message"])


def _outcome(row: dict[str, Any]) -> Outcome:
    is_excused = row["skipped"] or row["todo"]
    if is_excused and row["failed"]:
        return "xfailed"
    if is_excused:
        return "skipped"
    if row["failed"]:
        return "failed"
    return "passed"


NODE_TEST = Framework(_run)
