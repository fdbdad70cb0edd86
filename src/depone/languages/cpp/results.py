"""Reads CTest's JUnit report. Where one of its tests is a whole GoogleTest or Unity program, that is taken apart."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from depone.core.runs import Case, Cause, Outcome
from depone.languages.cpp.sources import Sources
from depone.languages.job import last_words, without_colours

_GOOGLE_NAME = re.compile(r"(?:(?P<prefix>\w+)/)?(?P<suite>\w+)(?P<type>/\w+)?\.(?P<test>\w+)(?P<row>/\S+)?")
_GOOGLE_LINE = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ([\w/]+\.[\w/]+)")
_UNITY_LINE = re.compile(r"^.+?:\d+:(\w+):(PASS|FAIL|IGNORE)\b:? ?(.*)", re.M)
_OUTCOMES: dict[str, Outcome] = {
    "OK": "passed",
    "PASS": "passed",
    "FAILED": "failed",
    "FAIL": "failed",
    "SKIPPED": "skipped",
    "DISABLED": "skipped",
    "IGNORE": "skipped",
}


class _Inner(NamedTuple):
    """A test inside a program. `row` tells one instance of a test with parameters from the others."""

    function: str
    row: str
    outcome: Outcome
    cause: Cause
    message: str


def cases_of(element: Element, sources: Sources) -> list[Case]:
    """Return the results of one of CTest's tests."""
    name = element.get("name", "")
    output = without_colours(element.findtext("system-out", ""))
    outcome = _outcome_of(element)
    if outcome == "passed" and name in sources.must_fail:
        outcome = "xfailed"
    cases = []
    for inner in [*_google_tests(output), *_unity_tests(output)]:
        file = sources.file_of_function(inner.function, name) or sources.file_of_program(name)
        title = inner.function + inner.row
        cases.append(Case(file=file, name=title, outcome=inner.outcome, cause=inner.cause, message=inner.message))

    has_failure = any(case.outcome == "failed" for case in cases)
    if cases and has_failure == (outcome == "failed"):
        return cases
    whole = _whole_test(name, outcome, output, sources)
    if outcome == "failed":
        # The program failed after its tests had passed, as it does for a leak.
        return [*cases, whole]
    # CTest has the last word, and it may expect the program to fail.
    return [_as_expected(case) for case in cases] or [whole]


def _outcome_of(element: Element) -> Outcome:
    status = element.get("status")
    if status == "run":
        return "passed"
    skipped = element.find("skipped")
    # A test whose program is missing is "not run" too, and that is a failure.
    was_skipped = skipped is not None and skipped.get("message", "").startswith("SKIP_")
    if status == "disabled" or was_skipped:
        return "skipped"
    return "failed"


def _as_expected(case: Case) -> Case:
    if case.outcome != "failed":
        return case
    return case.model_copy(update={"outcome": "xfailed"})


def _whole_test(name: str, outcome: Outcome, output: str, sources: Sources) -> Case:
    """Return CTest's own result. It may list the single tests of a program, and then those keep their files."""
    function, row = _google_name(name)
    file = sources.file_of_function(function, name)
    if file and function != "main":
        name = function + row
    else:
        file = sources.file_of_program(name)
    return Case(file=file, name=name, outcome=outcome, cause="assertion", message=last_words(output))


def _google_name(reported: str) -> tuple[str, str]:
    """Return the function behind a name such as `Prefix/Suite.Test/0`, and its row. Any other name stays as it is."""
    parts = _GOOGLE_NAME.fullmatch(reported.replace("DISABLED_", ""))
    if parts is None:
        return reported, ""
    function = f"{parts['suite']}::{parts['test']}"
    row = "".join(filter(None, parts.group("prefix", "type", "row"))).lstrip("/")
    if not row:
        return function, ""
    return function, f"[{row}]"


def _google_tests(output: str) -> Iterator[_Inner]:
    running = ""
    printed_from = 0
    for line in _GOOGLE_LINE.finditer(output):
        word, name = line.groups()
        if word == "RUN":
            running = name
            printed_from = line.end()
        elif word == "DISABLED":
            yield _Inner(*_google_name(name), "skipped", "assertion", "")
        elif name == running:
            # The summary at the end names each failed test once more, when none is running.
            message = output[printed_from : line.start()]
            cause: Cause = "exception" if "thrown in" in message else "assertion"
            yield _Inner(*_google_name(name), _OUTCOMES[word], cause, message)
            running = ""
    if running:
        yield _Inner(*_google_name(running), "failed", "exception", "the program ended during this test")


def _unity_tests(output: str) -> Iterator[_Inner]:
    for function, word, message in _UNITY_LINE.findall(output):
        yield _Inner(function, "", _OUTCOMES[word], "assertion", message)
