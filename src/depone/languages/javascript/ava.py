"""AVA, read from the messages of its workers."""

from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.languages.javascript.framework import Framework
from depone.languages.job import Job, Report, last_words, load_failure, read_events
from depone.system.process import Finished

_FAILURES_OF_A_FILE: dict[str, Cause] = {
    "hook-failed": "setup",
    "uncaught-exception": "load",
    "unhandled-rejection": "crash",
    "internal-error": "load",
}


def _read(job: Job, finished: Finished) -> Report:
    rows = read_events(job.out / "events.jsonl")
    if not rows and finished.code:
        return Report(finished, [load_failure(last_words(finished.output))])

    cases = []
    waiting: dict[tuple[str, str], None] = {}
    for row in rows:
        file = job.relative(row["file"].removeprefix("file://"))
        if row["type"] in _FAILURES_OF_A_FILE:
            cause = _FAILURES_OF_A_FILE[row["type"]]
            cases.append(Case(file=file, name="", outcome="failed", cause=cause, message=row["message"]))
        elif row["type"] == "selected-test" and (row.get("skip") or row.get("todo")):
            cases.append(Case(file=file, name=row["title"], outcome="skipped"))
        elif row["type"] == "selected-test":
            waiting[file, row["title"]] = None
        elif row["type"] in ("test-passed", "test-failed"):
            waiting.pop((file, row["title"]), None)
            cases.append(_result(file, row))

    failed_files = {case.file for case in cases if not case.name}
    for file, title in waiting:
        if file not in failed_files:
            cases.append(Case(file=file, name=title, outcome="failed", cause="crash", message="it did not finish"))
    return Report(finished, cases, complete=finished.code is not None)


def _result(file: str, row: dict[str, Any]) -> Case:
    outcome: Outcome = "failed"
    if row["type"] == "test-passed":
        outcome = "xfailed" if row.get("knownFailing") else "passed"
    cause: Cause = "assertion" if row["assertion"] else "exception"
    return Case(file=file, name=row["title"], outcome=outcome, cause=cause, message=row["message"])


AVA = Framework(_read, "ava/entrypoints/cli.mjs")
