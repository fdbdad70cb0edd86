"""Reads the four-way grid. The collector asks the same questions to decide what is left to run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from depone.core.runs import COMMAND_OUTPUT, EXIT_STATUS, Case, Grid, Key, Problem, Run
from depone.languages.edits import Edits, function_of
from depone.languages.outline import EXPECTED_FAILURE
from depone.languages.registry import language_of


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
        """Why the cell's first run is not whole."""
        if not self.runs:
            return None
        return self.runs[0].problem

    @cached_property
    def refusals(self) -> dict[Key, str]:
        """The service that refused each test's connection, for the tests that failed so."""
        return {(one.file, one.name): one.service for run in self.runs for one in run.refusals}

    def own(self, key: Key) -> Case | None:
        """Return a test's first result."""
        if key not in self._history:
            return None
        return self._history[key][0]

    def get(self, key: Key) -> Case | None:
        """Return a test's first result. One that has none takes that of its file or suite."""
        return self.own(key) or self.own((key[0], "")) or self.own(("", ""))

    def outcomes(self, key: Key) -> list[str]:
        """Return a test's results in order. A file or suite that stops reporting a failure has passed."""
        if key[1]:
            return [case.outcome for case in self._history.get(key, ())]
        of_each_run = [_outcome_of_container(run, key) for run in self.runs]
        return [outcome for outcome in of_each_run if outcome]

    def recovered(self, key: Key) -> bool:
        """Return whether a failure went away when it was repeated."""
        return "passed" in self._repeats.outcomes(key)

    @cached_property
    def _repeats(self) -> "Cell":
        # A repeat of the whole suite outweighs one of the test alone, since another test may be what breaks it.
        repeats = self.runs[1:]
        whole = [run for run in repeats if run.whole]
        return Cell(whole or repeats)


def _outcome_of_container(run: Run, key: Key) -> str | None:
    for case in run.cases:
        if case.key == key:
            return case.outcome
    has_run = any(case.name and key[0] in ("", EXIT_STATUS, case.file) for case in run.cases)
    if has_run and not run.problem:
        return "passed"
    return None


class Crossing:
    """One suite's grid, seen together with the edits to its tests. `main` has the results of the change's own run."""

    def __init__(self, grid: Grid, edits: Edits) -> None:
        self.grid = grid
        self.edits = edits
        self.now = Cell(grid.new_new)
        self.before = Cell(grid.old_new)
        self.old_tests = Cell(grid.new_old)
        self.base = Cell(grid.old_old)
        self.control = Cell(grid.control)
        self.main = grid.new_new[0].cases if grid.new_new else ()
        self.recording = grid.new_new[0].recording if grid.new_new else None

    @property
    def names_no_files(self) -> bool:
        """Whether the results come from the command's own output or status, so that no test can be found or chosen."""
        return any(case.file == COMMAND_OUTPUT for case in self.main)

    @cached_property
    def by_function(self) -> dict[Key, list[Case]]:
        """The results of the change's own run, with the parameters and subtests of one function together."""
        found = defaultdict(list)
        for case in self.main:
            found[case.file, function_of(case.key)].append(case)
        return dict(found)

    def expects_failure(self, key: Key) -> bool:
        """Return whether the change marks a test as one that must fail. Some runners report such a test as passed."""
        old = self.edits.old.find(key)
        new = self.edits.new.find(key)
        if new is None or key[0].endswith(".py"):
            return False
        if old is None:
            # In Rust, `should_panic` is how a new test asserts a panic.
            return not key[0].endswith(".rs") and new.definition.marks(EXPECTED_FAILURE) > 0
        return new.definition.marks(EXPECTED_FAILURE) > old.definition.marks(EXPECTED_FAILURE)

    @cached_property
    def passing(self) -> list[Case]:
        """The tests that pass with the change."""
        return [case for case in self.main if case.outcome == "passed" and not self.expects_failure(case.key)]

    @cached_property
    def failing_before(self) -> list[Case]:
        """The old code's results for the tests that pass with the change, and failed every time without it."""
        found = []
        for case in self.passing:
            result = self.before.own(case.key)
            if result is None or result.cause == "xpass":
                continue
            always_failed = set(self.before.outcomes(case.key)) == {"failed"}
            if always_failed and "failed" not in self.control.outcomes(case.key):
                found.append(result)
        return found

    @cached_property
    def loading_before(self) -> list[Case]:
        """The tests that pass with the change, and whose file cannot be imported or compiled without it."""
        shared_files_are_untouched = not (self.edits.settings or self.edits.support)
        found = []
        for case in self.passing:
            result = self.before.get(case.key)
            if result is None and self._tests_something_new(case):
                found.append(case.model_copy(update={"outcome": "failed", "cause": "load"}))
            if result is None or result.name or result.cause != "load":
                continue
            is_untouched = shared_files_are_untouched and case.file not in self.edits.units
            if is_untouched or self.edits.edited(case.key):
                found.append(_as_result_of(case.key, result))
        return found

    def _tests_something_new(self, case: Case) -> bool:
        """Return whether a test lies inside a function or module that the old code lacks, and so cannot run there."""
        for edit in self.edits.units.get(case.file, ()):
            if edit.file.crosses_inside and not edit.file.same_program and language_of(case.file):
                test = self.edits.new.find(case.key)
                is_new = test is not None and test.definition.shape not in self._old_shapes
                return is_new and function_of(case.key) in edit.new_without_a_subject
        return False

    @cached_property
    def _old_shapes(self) -> set[str]:
        return {located.definition.shape for located in self.edits.old.named.values()}

    @cached_property
    def shows_behaviour(self) -> list[Case]:
        """Those of `failing_before` that ran on the old code."""
        return [case for case in self.failing_before if case.cause != "load"]

    @cached_property
    def witnesses(self) -> list[Case]:
        """The new and edited tests that may show a new behaviour, since they do not pass on the old code."""
        found = []
        for case in (*self.failing_before, *self.loading_before):
            may_be_edited = case.file in self.edits.units or bool(self.edits.support) or self.edits.edited(case.key)
            on_base = self.base.own(case.key)
            was_red = on_base is not None and on_base.outcome == "failed"
            if may_be_edited and not was_red:
                found.append(case)
        return found

    @cached_property
    def old_parents(self) -> set[Key]:
        """The Go tests that had subtests in the old version."""
        parents: set[Key] = set()
        for case in self.old_tests.cases:
            parts = case.name.split("/")
            parents.update((case.file, "/".join(parts[:end])) for end in range(1, len(parts)))
        return parents

    def old_results(self) -> Iterator[Case]:
        """Yield what each old test does on the new code. Each test of a file that does not load takes that failure."""
        yield from (case for case in self.old_tests.cases if case.name)

        followed = set()
        for case in self.base.cases:
            result = self.old_tests.get(case.key)
            if case.name and result and not result.name and result.outcome == "failed":
                followed.add(result.key)
                yield _as_result_of(case.key, result)

        for container in self.old_tests.cases:
            if container.name or container.outcome != "failed" or container.file == EXIT_STATUS:
                continue
            on_base = self.base.get(container.key)
            if container.key not in followed and on_base and on_base.outcome == "failed":
                yield from self._tests_that_never_loaded(container)

    def _tests_that_never_loaded(self, container: Case) -> list[Case]:
        """List the tests of a file that loads on neither side, from its text. Or else the file stands for them."""
        found = []
        for edit in self.edits.units.get(container.file, ()):
            for test in edit.old.definitions:
                key = (container.file, test.name)
                # A runner may leave a test out for its own reasons, or report it under names that it makes up.
                is_reported = key in self.by_function
                is_touched = self.edits.edited(key) or bool(self.edits.settings)
                has_placeholder = "$" in test.name or "%" in test.name
                if test.is_test and (is_reported or (is_touched and not has_placeholder)):
                    found.append(_as_result_of(key, container))
        return found or [container]

    def place(self, key: Key) -> tuple[str | None, int | None]:
        """Return the file and line of a test, as far as they are known."""
        new = self.edits.new.find(key)
        if new:
            return new.path, new.definition.line
        old = self.edits.old.find(key)
        if old:
            return old.path, None
        return reported_path(key), None

    def label(self, text: str) -> str:
        """Return a message with the suite's folder in front, unless that is the root."""
        if not self.grid.root:
            return text
        return f"{self.grid.root}: {text}"


def reported_path(key: Key) -> str | None:
    """Return the file or folder under which a test is reported, or None if the report names none."""
    if key[0] in ("", ".", EXIT_STATUS, COMMAND_OUTPUT):
        return None
    return key[0]


def _as_result_of(key: Key, container: Case) -> Case:
    return container.model_copy(update={"file": key[0], "name": key[1]})
