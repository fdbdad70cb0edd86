"""Tells the tracer what unittest is doing, and leaves out the tests whose results are known.

It runs in the project's interpreter.
"""

from __future__ import annotations

import unittest
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from depone_files import Usage
from depone_tracer import Tracer


class Tracing:
    """`key_of` returns a test's file and name."""

    def __init__(self, tracer: Tracer, key_of: Callable[[Any], list[str]]) -> None:
        self._tracer = tracer
        self._key_of = key_of
        self._left_out: list[list[str]] = []
        self._under_way = ExitStack()
        self._between_tests = Usage()
        self._last_file = ""

    def run(self, runner: Any, original_run: Callable[[Any, Any], Any], suite: Any) -> Any:
        """Run a suite without the tests that are known, and write its trace."""
        if hasattr(suite, "subsuites") or not isinstance(suite, unittest.TestSuite):
            # Django's parallel suite runs its tests in other processes.
            return original_run(runner, suite)
        self._prune(suite, self._tracer.tests_to_leave_out())
        make_result = runner._makeResult
        runner._makeResult = lambda: self._attach(make_result())
        with self._under_way:
            self._begin_a_pause()
            result = original_run(runner, suite)
        self._tracer.usage_of(self._last_file).absorb(self._between_tests)
        self._tracer.report(self._left_out)
        # A run without tests is a failure for unittest.
        result.testsRun += len(self._left_out)
        return result

    def _prune(self, suite: Any, known: set[tuple[str, str]]) -> None:
        """Take tests out of the suites where they stand, since a suite's own class may act when it is run."""
        kept = []
        for test in suite._tests:
            if isinstance(test, unittest.TestSuite):
                self._prune(test, known)
            elif tuple(self._key_of(test)) in known:
                self._left_out.append(self._key_of(test))
                continue
            kept.append(test)
        suite._tests = kept

    def _attach(self, result: Any) -> Any:
        start, stop = result.startTest, result.stopTest

        def start_test(test: Any) -> None:
            self._begin_a_test(test)
            start(test)

        def stop_test(test: Any) -> None:
            stop(test)
            self._begin_a_pause()

        result.startTest, result.stopTest = start_test, stop_test
        return result

    def _begin_a_pause(self) -> None:
        self._under_way.close()
        self._between_tests = Usage()
        self._under_way.enter_context(self._tracer.between_tests(self._between_tests))

    def _begin_a_test(self, test: Any) -> None:
        self._under_way.close()
        file, name = self._key_of(test)
        # Between two tests, one class or module is torn down and the next is set up.
        for neighbour in {file, self._last_file or file}:
            self._tracer.usage_of(neighbour).absorb(self._between_tests)
        self._last_file = file
        usage = self._tracer.usage_of(file, name)
        usage.writes |= self._between_tests.writes
        if hasattr(test, "_dt_test"):
            self._tracer.note_doctest(usage, test._dt_test)
        if getattr(getattr(test, getattr(test, "_testMethodName", ""), None), "is_hypothesis_test", False):
            usage.untraceable = "draws random numbers"
        self._under_way.enter_context(self._tracer.answering_for(usage))
