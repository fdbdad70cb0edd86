"""Reads the four-way grid. The collector asks the same questions to decide what is left to run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from depone.core.runs import EXIT_STATUS, Case, Grid, Key, Problem, Run
from depone.languages.edits import Edits, function_of
from depone.languages.outline import EXPECTED_FAILURE


class Cell:
    """Every result of every test, over one cell's runs."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self._history: dict[Key, list[Case]] = defaultdict(list)
        for run in runs:
            for case in run.cases:
                self._history[case.key].append(case)
        self.cases = [results[0] for results in self._history.values()]

    @property
    def problem(self) -> Problem | None:
        return self.runs[0].problem if self.runs else None

    def own(self, key: Key) -> Case | None:
        return self._history[key][0] if key in self._history else None

    def get(self, key: Key) -> Case | None:
        """A test's first result. One that has none takes that of its file or suite."""
        return self.own(key) or self.own((key[0], "")) or self.own(("", ""))

    def outcomes(self, key: Key) -> list[str]:
        """A test's results in order. A file or suite that stops reporting a failure has passed."""
        if key[1]:
            return [case.outcome for case in self._history.get(key, ())]
        return [outcome for run in self.runs if (outcome := _of_container(run, key))]

    def recovered(self, key: Key) -> bool:
        """Whether a failure went away when repeated. A repeat of the whole suite outweighs one of the test alone."""
        return "passed" in (self._whole_repeats or self._repeats).outcomes(key)

    @cached_property
    def _repeats(self) -> "Cell":
        return Cell(self.runs[1:])

    @cached_property
    def _whole_repeats(self) -> "Cell | None":
        whole = [run for run in self.runs[1:] if run.whole]
        return Cell(whole) if whole else None


def _of_container(run: Run, key: Key) -> str | None:
    own = next((case.outcome for case in run.cases if case.key == key), None)
    ran = any(case.name and key[0] in ("", EXIT_STATUS, case.file) for case in run.cases)
    return own or ("passed" if ran and not run.problem else None)


class Crossing:
    """One suite's grid, seen together with the edits to its tests."""

    def __init__(self, grid: Grid, edits: Edits) -> None:
        self.grid, self.edits = grid, edits
        self.now = Cell(grid.new_new)
        self.before = Cell(grid.old_new)
        self.old_tests = Cell(grid.new_old)
        self.base = Cell(grid.old_old)
        self.control = Cell(grid.control)
        self.main = grid.new_new[0].cases if grid.new_new else ()

    @cached_property
    def by_function(self) -> dict[Key, list[Case]]:
        found = defaultdict(list)
        for case in self.main:
            found[case.file, function_of(case.key)].append(case)
        return dict(found)

    def expects_failure(self, key: Key) -> bool:
        """Some runners report a test that must fail as passed, so the marker is read from its text."""
        old, new = self.edits.old.find(key), self.edits.new.find(key)
        if new is None or key[0].endswith(".py") or (old is None and key[0].endswith(".rs")):
            return False
        return new.definition.marks(EXPECTED_FAILURE) > (old.definition.marks(EXPECTED_FAILURE) if old else 0)

    @cached_property
    def passing(self) -> list[Case]:
        return [case for case in self.main if case.outcome == "passed" and not self.expects_failure(case.key)]

    @cached_property
    def failing_before(self) -> list[Case]:
        """Tests that pass with the change, and that ran without it and failed every time."""
        results = (self.before.own(case.key) for case in self.passing)
        return [
            result
            for result in results
            if result
            and result.cause != "xpass"
            and set(self.before.outcomes(result.key)) == {"failed"}
            and "failed" not in self.control.outcomes(result.key)
        ]

    @cached_property
    def loading_before(self) -> list[Case]:
        """Tests that pass with the change, and whose file cannot be imported or compiled without it."""
        untouched = not (self.edits.settings or self.edits.support)
        found = []
        for case in self.passing:
            result = self.before.get(case.key)
            if result and not result.name and result.cause == "load":
                if self.edits.edited(case.key) or (untouched and case.file not in self.edits.units):
                    found.append(result.model_copy(update={"file": case.file, "name": case.name}))
        return found

    @cached_property
    def shows_behaviour(self) -> list[Case]:
        return [case for case in self.failing_before if case.cause != "load"]

    def old_results(self) -> Iterator[Case]:
        """What each old test does on the new code. Where a file would not load, the base says which tests it had."""
        yield from (case for case in self.old_tests.cases if case.name)
        for case in self.base.cases:
            result = self.old_tests.get(case.key)
            if case.name and result and not result.name and result.outcome == "failed":
                yield result.model_copy(update={"file": case.file, "name": case.name})

    def place(self, key: Key) -> tuple[str | None, int | None]:
        located = self.edits.new.find(key)
        if located:
            return located.path, located.definition.line
        located = self.edits.old.find(key)
        return (located.path if located else None if key[0] in ("", ".", EXIT_STATUS) else key[0]), None

    def label(self, text: str) -> str:
        return f"{self.grid.root}: {text}" if self.grid.root else text
