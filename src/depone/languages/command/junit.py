"""Reads a JUnit report: each test's result, failures of whole suites, and counts that do not add up."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from depone.core.runs import Case, Cause, Outcome

FAILED_STATUSES = ("failed", "fail", "failure", "error", "errored", "broken", "timeout", "timedout", "aborted")
_SUITES = ("testsuite", "testsuites")
_FAILURES = ("error", "failure")
_NOT_ASSERTION = re.compile(r"\s*(?:\w+\.)*(?!Assert)\w*(Error|Exception)\b")


def case_of(element: Element, file: str, name: str) -> Case:
    """Return the result in a <testcase>, under the file and name that the caller has found for it."""
    results = [child for child in element if child.tag in _FAILURES] or element.findall("skipped")
    if not results:
        return Case(file=file, name=name, outcome=_outcome_in_attribute(element), cause="assertion")

    result = results[0]
    message = result.get("message") or result.text or ""
    outcome: Outcome = "failed"
    if result.tag == "skipped":
        outcome = "xfailed" if "xfail" in result.get("type", "") else "skipped"
    cause: Cause = "assertion"
    if result.tag == "error" or _NOT_ASSERTION.match(message):
        cause = "exception"
    return Case(file=file, name=name, outcome=outcome, cause=cause, message=message)


def _outcome_in_attribute(element: Element) -> Outcome:
    status = status_of(element)
    if status in FAILED_STATUSES:
        return "failed"
    if status in ("notrun", "disabled", "skipped"):
        return "skipped"
    return "passed"


def status_of(element: Element) -> str:
    """Return the outcome that some writers give in an attribute."""
    words = [element.get(attribute, "").strip().lower() for attribute in ("status", "result")]
    failed = [word for word in words if word in FAILED_STATUSES]
    return failed[0] if failed else words[0]


def suite_failures(root: Element) -> Iterator[Case]:
    """Yield a failure for each suite that reports one of its own, or counts one that no case shows."""
    for suite in root.iter():
        if suite.tag not in _SUITES:
            continue
        name = suite.get("name") or "(report)"
        own = [child for child in suite if child.tag in _FAILURES]
        counted = _number(suite, "failures") + _number(suite, "errors")
        if own:
            message = own[0].get("message") or own[0].text or "the suite reports an error"
        elif (counted or status_of(suite) in FAILED_STATUSES) and not _shows_a_failure(suite):
            message = "the report counts a failure, and none of its cases shows one"
        else:
            continue
        yield Case(file=name, name="", outcome="failed", cause="setup", message=message)


def missing_cases(root: Element) -> str | None:
    """Return a sentence if a suite counts more tests than it lists."""
    for suite in root.iter():
        # pytest counts subtests, and an error in a teardown, without listing them.
        is_from_pytest = suite.get("name") == "pytest" and "hostname" in suite.attrib
        if suite.tag not in _SUITES or is_from_pytest:
            continue
        counted = _number(suite, "tests")
        listed = sum(1 for _ in suite.iter("testcase"))
        # Mocha's reporter counts pending tests, and leaves them out.
        unlisted_skips = max(_number(suite, "skipped"), _number(root, "skipped"), _number(suite, "disabled"))
        if counted > listed + unlisted_skips:
            return f"it counts {counted:,} tests and lists {listed:,}"
    return None


def _shows_a_failure(suite: Element) -> bool:
    for element in suite.iter():
        if element.tag in _FAILURES or (element.tag == "testcase" and status_of(element) in FAILED_STATUSES):
            return True
    return False


def _number(element: Element, attribute: str) -> int:
    text = element.get(attribute, "").strip()
    return int(text[:18]) if text.isdecimal() else 0
