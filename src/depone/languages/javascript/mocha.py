"""Mocha, read through a reporter of Depone's own."""

import re
from typing import Any

from depone.core.runs import Case, Cause
from depone.languages.javascript.framework import PROBES, Framework, installed_entry
from depone.languages.job import Job, Report, last_words, load_failure, read_events

# Options that would keep Mocha waiting, stop it early, or take the report away.
_DROPPED = re.compile(r"-[wb]|--(watch|bail|reporter(-options?)?)(=.*)?|-[RO]")
_DROPPED_WITH_VALUE = ("-R", "-O", "--reporter", "--reporter-option", "--reporter-options")


def _run(job: Job) -> Report:
    """Run the whole suite. Mocha adds the files of its settings to those that it is given, so none can be chosen."""
    arguments = job.args()
    kept = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if not _DROPPED.fullmatch(word) and previous not in _DROPPED_WITH_VALUE:
            kept.append(word)

    events = job.out / "events.jsonl"
    own_options = ["--reporter", str(PROBES / "depone_mocha.cjs"), "--no-bail", "--no-watch"]
    command = [job.program, *job.call.before, installed_entry(MOCHA.entry, job), *kept, *own_options]
    finished = job.start(command, {"DEPONE_EVENTS": str(events)})
    rows = read_events(events)
    if not rows and "Exception during run" in finished.output:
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


MOCHA = Framework(_run, "mocha/bin/mocha.js")
