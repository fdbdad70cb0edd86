"""Runs the tests that are likeliest to fail before a slow suite, so that a failure is known at once."""

import hashlib
import time

from depone.core.base import Value
from depone.core.runs import Case, Run, Selection
from depone.core.text import listing
from depone.languages.edits import Edits
from depone.languages.runners import runner_for
from depone.languages.suites import Suite
from depone.system.cache import Cache
from depone.testrun.collect import selection
from depone.testrun.collect.executor import SuiteExecutor

# Before a quicker suite, one more start of its runner would cost more than the early news is worth.
SLOW_SECONDS = 10.0
_MOST_TESTS = 20
# The most that the early run may take, as a share of the suite's time.
_LARGEST_SHARE = 0.25
_LABEL = "the likeliest failures"


class _LastRun(Value):
    seconds: float
    early_seconds: float
    failures: tuple[Case, ...]


class Likeliest:
    """Remembers how long a suite last took, and what failed. No verdict rests on any of this."""

    def __init__(self, executor: SuiteExecutor, suite: Suite) -> None:
        self._executor = executor
        self._suite = suite
        self._store = Cache(executor.repo.state_dir / "last-runs")
        self._key = hashlib.sha256(ascii((suite.root, suite.language)).encode()).hexdigest()
        self._has_told = False
        self._early_seconds = 0.0

    def remember(self, run: Run, seconds: float) -> None:
        """Keep what the suite's main run showed."""
        failures = tuple(_failures_in(run)[:_MOST_TESTS])
        self._store.put(self._key, _LastRun(seconds=seconds, early_seconds=self._early_seconds, failures=failures))

    def run_first(self, tree: str, edits: Edits) -> None:
        """If the suite is slow, run the tests that failed last time, or else the edited ones, and tell of failures."""
        last = self._store.get(self._key, _LastRun)
        if last is None or not runner_for(self._suite).can_select():
            return
        self._early_seconds = last.early_seconds
        # The project's own command may have slow steps of its own, or a runner that cannot keep to a few tests.
        if last.seconds < SLOW_SECONDS or last.early_seconds > _LARGEST_SHARE * last.seconds:
            return
        wanted = selection.of_cases(last.failures) or self._edited_tests(edits)
        if not wanted:
            return
        began = time.monotonic()
        failures = _failures_in(self._executor.run(self._suite, tree, wanted, _LABEL))
        self._early_seconds = time.monotonic() - began
        if not failures:
            return
        again = self._executor.run(self._suite, tree, selection.of_cases(failures), f"{_LABEL} again")
        failed_before = {case.key for case in failures}
        self.tell([case for case in _failures_in(again) if case.key in failed_before])

    def _edited_tests(self, edits: Edits) -> Selection:
        edited, _ = selection.edited_tests(edits, self._suite, ())
        # A whole file may hold most of the suite.
        return {file: names for file, names in (edited or {}).items() if names}

    def tell(self, failures: list[Case]) -> None:
        """Say once that some tests have failed more than once. Whose fault that is, only the verdict says."""
        if failures and not self._has_told:
            self._has_told = True
            self._executor.progress(f"Failed twice: {listing(case.id for case in failures)}: {failures[0].message}")


def _failures_in(run: Run) -> list[Case]:
    return [case for case in run.cases if case.outcome == "failed" and case.name]
