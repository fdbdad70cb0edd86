"""Makes a run of unittest write the same lines of JSON as the pytest plugin, in the project's interpreter."""

from __future__ import annotations

import json
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from typing import Any

import depone_watch

JOB: dict[str, Any] = {}


def emit(**event: Any) -> None:
    with open(JOB["report"], "a", encoding="utf-8") as report:
        report.write(json.dumps(event) + "\n")


def file_of(module: str) -> str:
    """Return a module's path from the repository's root, even if it failed to load. With no file, return nothing."""
    below_its_root = module.replace(".", os.sep) + ".py"
    guesses = [getattr(sys.modules.get(module), "__file__", None)]
    guesses += [os.path.join(entry, below_its_root) for entry in sys.path]
    for path in guesses:
        if path and os.path.exists(path):
            return os.path.relpath(str(path), str(JOB["copy"])).replace(os.sep, "/")
    return ""


def key_of(test: Any) -> list[str]:
    kind = type(test)
    if kind.__module__ == "unittest.loader":  # Stands for a module that failed to load, or skipped itself.
        return [file_of(test._testMethodName), ""]
    if hasattr(test, "_dt_test"):
        return [file_of(test._dt_test.globs.get("__name__", "")), test.id()]
    if not isinstance(test, unittest.TestCase):  # "setUpClass (module.Class)" or "setUpModule (module)"
        name = test.id().partition("(")[2].rstrip(")")
        return [file_of(name) or file_of(name.rpartition(".")[0]), ""]
    return [file_of(kind.__module__), f"{kind.__qualname__}::{test._testMethodName}"]


def record(test: Any, outcome: str, error: Any = None) -> None:
    if type(test).__name__ == "_SubTest":
        # It is reported under the test that holds it.
        test = test.test_case
    key = key_of(test)
    if not error:
        emit(key=key, outcome=outcome, cause=None, message="")
        return
    kind, raised, _ = error
    if key[1]:
        emit(key=key, outcome=outcome, cause=cause_of(kind), message=f"{kind.__name__}: {raised}"[:2000])
        return
    # The error of a module that failed to load holds a whole traceback.
    last_line = str(raised).strip().rpartition("\n")[2]
    emit(key=key, outcome=outcome, cause="load", message=last_line[:2000])


def cause_of(kind: type) -> str:
    if issubclass(kind, ImportError):
        return "load"
    if issubclass(kind, AssertionError):
        return "assertion"
    return "exception"


class Reporter:
    """Has the methods of a `TestResult`, and is told all that the runner's own result is told."""

    _with_a_passed_subtest: Any = None

    def startTest(self, test: Any) -> None:
        emit(started=key_of(test))
        depone_watch.now(json.dumps(key_of(test)))

    def stopTest(self, test: Any) -> None:
        depone_watch.now("")

    def addSuccess(self, test: Any) -> None:
        record(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        record(test, "failed", err)

    addError = addFailure

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        # A test may have thousands of subtests, and one line for those that pass says it all.
        if err or test is not self._with_a_passed_subtest:
            record(test, "failed" if err else "passed", err)
        if not err:
            self._with_a_passed_subtest = test

    def addSkip(self, test: Any, reason: str) -> None:
        record(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        record(test, "xfailed")

    def addUnexpectedSuccess(self, test: Any) -> None:
        emit(key=key_of(test), outcome="failed", cause="xpass", message="unexpected success")


def attach_reporter(result: Any) -> Any:
    reporter = Reporter()
    for name in vars(Reporter):
        if not name.startswith("_"):
            setattr(result, name, both(getattr(reporter, name), getattr(result, name)))
    return result


def both(first: Callable[..., None], second: Callable[..., None]) -> Callable[..., None]:
    def call_both(*arguments: Any, **named: Any) -> None:
        first(*arguments, **named)
        second(*arguments, **named)

    return call_both


def flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def is_selected(file: str, name: str) -> bool:
    names = JOB["selection"].get(file, [])
    return names is None or name.rpartition("::")[2] in names or (bool(names) and not name)


def run(job: dict[str, Any], runner: Any, original_run: Callable[[Any, Any], Any], suite: Any) -> Any:
    """Run a suite with the project's own runner and result class, and report each test."""
    JOB.update(job)
    runner.failfast = os.environ.get("DEPONE_MAXFAIL") == "1"
    # Django's parallel suite has set up its databases for all its parts by now.
    if JOB["selection"] is not None and not hasattr(suite, "subsuites"):
        suite = unittest.TestSuite(case for case in flatten(suite) if is_selected(*key_of(case)))
    if "DEPONE_MUTANTS" in os.environ:
        import depone_forking

        depone_forking.serve_unittest({tuple(key_of(case)): case for case in flatten(suite)})
        suite = unittest.TestSuite()
    make_result = runner._makeResult
    runner._makeResult = lambda: attach_reporter(make_result())
    if depone_watch.TRACERS:
        import depone_unittest_tracing

        result = depone_unittest_tracing.Tracing(depone_watch.TRACERS[0], key_of).run(runner, original_run, suite)
    else:
        result = original_run(runner, suite)

    emit(finished=not result.shouldStop)
    with open(JOB["status"], "w", encoding="utf-8") as status:
        status.write("0" if result.wasSuccessful() else "1")
    if JOB["keeps_going"]:
        for failures in (result.failures, result.errors, result.unexpectedSuccesses):
            failures.clear()
    return result
