"""Runs `python -m unittest` and writes the same lines of JSON as the pytest plugin, in the project's interpreter."""

from __future__ import annotations

import json
import os
import sys
import unittest
from collections.abc import Iterator
from typing import Any

import depone_watch

with open(os.environ["DEPONE_JOB"], encoding="utf-8") as _file:
    JOB = json.load(_file)


def emit(**event: Any) -> None:
    with open(JOB["report"], "a", encoding="utf-8") as report:
        report.write(json.dumps(event) + "\n")


def file_of(module: str) -> str:
    tail = module.replace(".", os.sep) + ".py"
    guesses = [getattr(sys.modules.get(module), "__file__", None), *(os.path.join(entry, tail) for entry in sys.path)]
    found = next((path for path in guesses if path and os.path.exists(path)), None)
    return os.path.relpath(found, JOB["copy"]).replace(os.sep, "/") if found else ""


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
    key, cause, message = key_of(getattr(test, "test_case", test)), None, ""
    if error:
        loading = not key[1] or issubclass(error[0], ImportError)
        cause = "load" if loading else "assertion" if issubclass(error[0], AssertionError) else "exception"
        message = f"{error[0].__name__}: {error[1]}" if key[1] else str(error[1]).strip().rpartition("\n")[2]
    emit(key=key, outcome=outcome, cause=cause, message=message[:2000])


class Result(unittest.TextTestResult):
    def startTest(self, test: Any) -> None:
        super().startTest(test)
        emit(started=key_of(test))
        depone_watch.now(json.dumps(key_of(test)))

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        depone_watch.now("")

    def addSuccess(self, test: Any) -> None:
        record(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        record(test, "failed", err)

    addError = addFailure

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        record(test, "failed" if err else "passed", err)

    def addSkip(self, test: Any, reason: str) -> None:
        record(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        record(test, "xfailed")

    def addUnexpectedSuccess(self, test: Any) -> None:
        emit(key=key_of(test), outcome="failed", cause="xpass", message="unexpected success")


def flatten(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def is_selected(file: str, name: str) -> bool:
    names = JOB["selection"].get(file, [])
    return names is None or name.rpartition("::")[2] in names or (bool(names) and not name)


class Runner(unittest.TextTestRunner):
    resultclass: Any = Result

    def run(self, test: Any) -> Any:
        self.failfast = os.environ.get("DEPONE_MAXFAIL") == "1"
        if JOB["selection"] is not None:
            test = unittest.TestSuite(case for case in flatten(test) if is_selected(*key_of(case)))
        result = super().run(test)
        emit(finished=not result.shouldStop)
        return result


if __name__ == "__main__":
    unittest.main(module=None, testRunner=Runner)
