"""Mocha, read through a reporter of Depone's own."""

from typing import Any

from depone.core.runs import Case, Cause
from depone.languages.javascript.framework import Framework
from depone.languages.job import Job, Report, last_words, load_failure, read_events
from depone.system.process import Finished


def _read(job: Job, finished: Finished) -> Report:
    rows = read_events(job.out / "events.jsonl")
    if not rows and finished.code:
        # Mocha loads every file before it starts, and gives up at the first that throws.
        return Report(finished, [load_failure(last_words(finished.output))])
    cases = [_case(job, row) for row in rows if "outcome" in row]
    return Report(finished, cases, complete=any("finished" in row for row in rows))


def _case(job: Job, row: dict[str, Any]) -> Case:
    file = job.relative(row["file"]) if row["file"] else ""
    if row["hook"]:
        # The tests behind a failed hook are not reported, and take the result of their file.
        return Case(file=file, name="", outcome="failed", cause="setup", message=row["message"])
    cause: Cause = "assertion" if row["assertion"] else "exception"
    return Case(file=file, name=" > ".join(row["titles"]), outcome=row["outcome"], cause=cause, message=row["message"])


MOCHA = Framework(_read, "mocha/bin/mocha.js")
