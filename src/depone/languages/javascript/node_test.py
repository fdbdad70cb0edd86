"""`node --test` and `tsx --test`, read through a reporter of Depone's own."""

from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.languages.javascript.framework import Framework
from depone.languages.job import Job, Report, read_events
from depone.system.process import Finished


def _read(job: Job, finished: Finished) -> Report:
    rows = read_events(job.out / "events.jsonl")
    cases = [_case(job, row) for row in rows if "file" in row]
    complete = any("finished" in row for row in rows)
    return Report(finished, [case for case in cases if case is not None], complete=complete)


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


NODE_TEST = Framework(_read, words=("--test",))
