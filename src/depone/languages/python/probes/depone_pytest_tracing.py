"""Tells the tracer what pytest is doing, and leaves out the tests whose results are known.

It runs in the project's interpreter.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest.assertion import rewrite
from depone_files import Usage
from depone_tracer import Tracer, follow_imports


def mark_rewritten_modules(tracer: Tracer) -> None:
    """pytest compiles test files and plugins itself, to rewrite their assertions."""
    usual = rewrite._rewrite_test

    def rewrite_and_mark(file: Any, config: Any) -> tuple[Any, Any]:
        if not sys.dont_write_bytecode:
            # pytest would keep the marks in a file that a process without them may load.
            return usual(file, config)

        def rewrite_assertions(module: ast.Module, source: bytes) -> None:
            rewrite.rewrite_asserts(module, source, str(file), config)

        kind = f"pytest {config.getini('enable_assertion_pass_hook')}"
        code = tracer.marked_code(kind, file, rewrite_assertions)
        if code is None:
            return usual(file, config)
        return None, code

    setattr(rewrite, "_rewrite_test", rewrite_and_mark)  # noqa: B010
    follow_imports(tracer, rewrite.AssertionRewritingHook)


class Tracing:
    """A plugin. `key_of` returns the file and the name of the test with some node id."""

    def __init__(self, tracer: Tracer, key_of: Callable[[str], list[str]]) -> None:
        self._tracer = tracer
        self._key_of = key_of
        self._of_fixtures: dict[Any, Usage] = {}
        self._left_out: list[list[str]] = []

    def leave_out_known_tests(self, items: list[Any]) -> None:
        known = self._tracer.tests_to_leave_out()
        kept = []
        for item in items:
            key = self._key_of(item.nodeid)
            if tuple(key) in known:
                self._left_out.append(key)
            else:
                kept.append(item)
        items[:] = kept

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        usage = self._tracer.usage_of(*self._key_of(item.nodeid))
        if hasattr(item, "dtest"):
            self._tracer.note_doctest(usage, item.dtest)
        elif not isinstance(item, pytest.Function):
            usage.untraceable = "is run by a plugin"
        elif getattr(item.function, "is_hypothesis_test", False):
            usage.untraceable = "draws random numbers"
        with self._tracer.answering_for(usage):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        with self._tracer.working_for(self._of_fixtures.setdefault(fixturedef, Usage())):
            yield
        if fixturedef.cached_result:
            self._tracer.watch_value(fixturedef.argname, fixturedef.cached_result[0])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: Any) -> None:
        """What a shared fixture has used counts for every test that gets it, and not only for the first."""
        usage = self._tracer.usage_of(*self._key_of(item.nodeid))
        fixtures = getattr(getattr(item, "_request", None), "_fixture_defs", None)
        if fixtures is None:
            usage.untraceable = "is run by a plugin"
            return
        for fixture in fixtures.values():
            if fixture in self._of_fixtures:
                usage.absorb(self._of_fixtures[fixture])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        self._tracer.report(self._left_out)
        if self._left_out and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = 0
