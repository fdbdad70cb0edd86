"""A pytest plugin that hands the collected tests to `depone_forking`, in place of running them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator, Sequence
from typing import Any

import depone_forking
import depone_pytest
import pytest

# The reports of the phases of the test that is running.
REPORTS: list[Any] = []


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    """The tests have to be in this process, and not in xdist's workers. Python's own tracebacks are the quickest."""
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    config.option.tbstyle = "native"
    yield


def pytest_runtest_logreport(report: Any) -> None:
    REPORTS.append(report)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool:
    items = {tuple(depone_pytest.split(item.nodeid)): item for item in session.items}
    # The forks' results are no report of this run.
    depone_pytest.JOB["report"] = os.devnull

    def run_tests(tests: Sequence[Any], tell: Any, goes_on: bool) -> None:
        following = [*(items[key] for key in tests[1:]), None]
        for key, next_item in zip(tests, following):
            outcome = run_one(items[key], next_item)
            tell(key, outcome)
            if outcome in ("failed", "hit_limit") and not goes_on:
                break
        # A shared fixture may hold a server or a database. pytest has no public call for ending them early.
        with contextlib.suppress(Exception):
            session._setupstate.teardown_exact(None)

    depone_forking.Server(items, run_tests).serve()
    return True


def run_one(item: Any, following: Any) -> str:
    """Run a test with its fixtures, and return its outcome."""
    REPORTS.clear()
    item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    for report in REPORTS:
        if report.failed:
            return str(depone_forking.outcome_of_failure(getattr(report, "depone_message", "")))
    if any(report.when == "call" and report.passed for report in REPORTS):
        return "passed"
    return "skipped"
