"""`bun test`, read from the JUnit report that it is asked for through the environment."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from depone.core.runs import Case, Cause
from depone.languages.job import Job, Report, read_report
from depone.system.process import Finished

_FILE_THAT_THROWS = "(unhandled error)"


def observe(job: Job) -> dict[str, str]:
    """Return the variable that gives every `bun test` a reporter. Bun's other commands pass these options by."""
    options = f"--reporter=junit {shlex.quote(f'--reporter-outfile={_report_path(job)}')}"
    return {"BUN_OPTIONS": f"{options} {job.env.get('BUN_OPTIONS', '')}".strip()}


def observed(job: Job, finished: Finished) -> list[Report]:
    """Return the report of the command's last `bun test`, if it had one."""
    text = read_report(_report_path(job))
    if not text:
        return []
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return [Report(finished, complete=False)]
    cases: list[Case] = []
    for of_file in root:
        cases.extend(_cases(job.relative(of_file.get("name", "")), of_file, []))
    return [Report(finished, cases)]


def _report_path(job: Job) -> Path:
    return job.out / "bun.xml"


def _cases(file: str, group: ElementTree.Element, titles: list[str]) -> Iterator[Case]:
    for child in group:
        inner_titles = [*titles, child.get("name", "")]
        if child.tag == "testsuite":
            yield from _cases(file, child, inner_titles)
        elif child.tag == "testcase":
            yield _case(file, " > ".join(inner_titles), child)


def _case(file: str, name: str, test: ElementTree.Element) -> Case:
    failure = test.find("failure")
    if failure is None:
        is_skipped = test.find("skipped") is not None
        return Case(file=file, name=name, outcome="skipped" if is_skipped else "passed")
    message = failure.get("message", "")
    if name == _FILE_THAT_THROWS:
        return Case(file=file, name="", outcome="failed", cause="load", message=message)
    cause: Cause = "assertion" if failure.get("type") == "AssertionError" else "exception"
    return Case(file=file, name=name, outcome="failed", cause=cause, message=message)
