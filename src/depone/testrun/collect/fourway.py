"""The four-way run of one suite: which cells to run, in which order, and when to stop."""

import os
import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from depone.core.runs import Case, Grid, Run, Selection
from depone.languages.edits import Edits
from depone.languages.job import Toolchain
from depone.languages.suites import Suite
from depone.system import stopping
from depone.testrun.collect import conditions, selection
from depone.testrun.collect.crossing import Trees
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.likeliest import Likeliest
from depone.testrun.collect.recorder import Recorder
from depone.testrun.rules import by_status, excuses, old_tests
from depone.testrun.rules.cells import Cell, Crossing
from depone.testrun.rules.old_tests import OldTestOutcome

CellName = Literal["new_new", "old_new", "new_old", "old_old", "control"]
_LABELS: dict[CellName, str] = {
    "new_new": "the new tests on the new code",
    "old_new": "the new tests on the old code",
    "new_old": "the old tests on the new code",
    "old_old": "the old tests on the old code",
    "control": "those tests on the new code, as a control",
}
_REPEATS = 2
# Beside a quicker suite, a second scratch folder costs more than it saves.
WORTH_A_SECOND_CORE_SECONDS = 5.0
_MOST_HELPERS_SEARCHED = 10


@dataclass(frozen=True)
class Pair:
    """One package's suite in the base and in the change. The base decides the runner."""

    old: Suite | None
    new: Suite | None

    @property
    def replaced(self) -> bool:
        """Whether the change's test command no longer calls the base's runner."""
        if not (self.old and self.new and self.old.calls) or self.old.runner == "script":
            return False
        same_runner = self.old.runner == self.new.runner or self.old.language == "python"
        return not same_runner or (self.old.declared and not self.new.declared)

    @property
    def has_another_command(self) -> bool:
        """Whether the change runs its tests with another command than the base."""
        return bool(self.old and self.new and self.old.command != self.new.command)

    @property
    def for_new_tests(self) -> Suite:
        """The suite with which the change's tests are run."""
        if self.old and self.new and self.replaced:
            return replace(self.new, calls=self.old.calls, script="", inner=())
        suite = self.new or self.old
        assert suite
        return suite


class FourWay:
    """Fills one suite's grid, and runs no cell that could not change the verdict."""

    def __init__(self, executor: SuiteExecutor, trees: Trees, edits: Edits, pair: Pair, recorder: Recorder) -> None:
        self._executor = executor
        self._trees = trees
        self._edits = edits
        self._pair = pair

        suite = pair.for_new_tests
        self._watch = recorder.watch_for(suite)
        self._likeliest = Likeliest(executor, suite)
        self._main_began: float | None = None
        self._main_seconds = 0.0
        found = conditions.of_suite(executor.supplier, suite, trees, edits.change.files)
        tools = executor.toolchain(suite, trees.new_new)
        if isinstance(tools, Toolchain):
            suite = suite.calling(tools.calls)
        is_first = pair.old is None or not pair.old.calls
        self._old_suite = None if is_first else pair.old
        self._old_tests: Selection = {}
        self._needs_whole_runs = False
        self.grid = Grid(
            root=suite.root,
            runner=suite.runner,
            command=suite.command,
            replaced=pair.replaced,
            first=is_first,
            dropped=pair.new is None,
            conditions=found,
            was_found=not (suite.may_install or suite.junit),
        )

    def run(self) -> Grid:
        """Run what is needed, and return the grid."""
        main = self._run_main()
        if main.problem and main.problem.kind != "crash":
            return self.grid
        self._explain_failures(self._without_outages(main))
        if main.problem:
            return self.grid

        suite = self._pair.for_new_tests
        new_tests, self._old_tests = selection.edited_tests(self._edits, suite, main.cases, self._unused_helpers())
        if self._stops_for_an_outage(main):
            return self.grid
        if self._pair.has_another_command:
            # The command may leave out any test, wherever it is written down.
            self._old_tests = None
        with self._running_old_tests_on_new_code():
            self._run_new_tests_on_old_code(main, new_tests)
        self._try_untouched_tests_on_old_code()
        self._control()
        if self._may_hide_a_failure():
            self._run("old_old", self._old_tests)
            self._widen_for_tests_that_need_their_suite()
        return self.grid

    def confirm(self, blocking: Sequence[OldTestOutcome]) -> None:
        """Repeat both sides of the old tests that would block, so that chance alone blocks nothing."""
        if not blocking or self._crossing.old_tests.problem:
            return
        if self._needs_whole_runs:
            self._run("old_old", None)
        elif self._old_tests is None:
            self._run("old_old", _files_of([outcome.old for outcome in blocking]))
        elif any(outcome.was_red for outcome in blocking):
            # A test that fails alone may pass with the rest of its suite, and then it never was red.
            if not any(run.whole for run in self.grid.old_old):
                self._run("old_old", None)
        else:
            self._run("old_old", self._old_tests)
        self._run("new_old", self._old_tests)

    def _unused_helpers(self) -> set[str]:
        """Return the new Python files among the tests that nothing names, such as a sample for a type checker."""
        unused = set()
        for file in self._edits.support[:_MOST_HELPERS_SEARCHED]:
            name = posixpath.basename(file.path)
            if file.status != "added" or not name.endswith(".py") or name.startswith("__"):
                continue
            naming_it = self._executor.repo.mentioning(self._trees.new_new, [name.removesuffix(".py")])
            if set(naming_it) <= {file.path}:
                unused.add(file.path)
        return unused

    @property
    def _crossing(self) -> Crossing:
        return Crossing(self.grid, self._edits)

    def _run_main(self) -> Run:
        """Run the new tests on the new code, with the recorder unless its probes are what makes them fail."""
        suite = self._pair.for_new_tests
        tree = self._trees.new_new
        label = _LABELS["new_new"]
        recorded = self._executor.run(
            suite, tree, None, label, main=True, watch=self._watch, is_traced=True, before=self._begin_the_main_run
        )
        if self._main_began is not None:
            self._main_seconds = time.monotonic() - self._main_began
            self._likeliest.remember(recorded, self._main_seconds)
        self._add("new_new", recorded)
        has_probes = self._watch is not None or self._executor.can_trace(suite)
        if not has_probes or not self._probes_may_be_at_fault(recorded):
            return recorded

        main = self._executor.run(suite, tree, None, f"{label}, unrecorded", main=True)
        if _fares_better(main, recorded):
            self._executor.give_up_tracing(suite, tree)
        if not recorded.problem and all(case.cause != "load" for case in _failures_in(recorded)):
            main = main.model_copy(update={"recording": recorded.recording})
        self.grid = self.grid.model_copy(update={"new_new": (main,)})
        return main

    def _begin_the_main_run(self) -> None:
        self._likeliest.run_first(self._trees.new_new, self._edits)
        self._main_began = time.monotonic()

    @contextmanager
    def _running_old_tests_on_new_code(self) -> Iterator[None]:
        """Run that cell beside a block if the two cannot collide, and else after it."""
        if self._trees.new_old == self._trees.new_new and self._pair.new == self._old_suite:
            yield
            return
        beside = None
        is_worth_it = self._main_seconds >= WORTH_A_SECOND_CORE_SECONDS and (os.cpu_count() or 1) > 1
        if is_worth_it and self._old_suite and self._old_tests != {}:
            beside = self._executor.beside(self._old_suite, (self._trees.new_old, self._trees.old_new))
        if beside is None:
            yield
            self._run("new_old", self._old_tests)
            return
        with stopping.beside(lambda: self._result(beside, "new_old", self._old_tests)) as result:
            yield
            self._add("new_old", result())

    def _probes_may_be_at_fault(self, recorded: Run) -> bool:
        """Return whether what fails with the probes keeps failing with them, and passes without them."""
        if recorded.problem:
            return recorded.problem.kind in ("crash", "no_report")
        refused = Cell([recorded]).refusals
        failures = [case for case in _failures_in(recorded) if case.key not in refused]
        if not failures:
            return False
        wanted = selection.of_cases(failures)
        if wanted is None:
            # The suite failed as a whole, so any repeat would cost as much as a new run.
            return True

        repeats = Cell([self._run("new_new", wanted) for _ in range(_REPEATS)])
        cured = [case for case in failures if set(repeats.outcomes(case.key)) == {"passed"}]
        if not cured:
            return False
        suite = self._pair.for_new_tests
        label = "the failed tests with the recorder"
        tree = self._trees.new_new
        again = self._executor.run(suite, tree, selection.of_cases(cured), label, watch=self._watch, is_traced=True)
        return bool(_failures_in(again))

    def _run(self, cell: CellName, wanted: Selection) -> Run:
        """Run some tests of a cell, and add that run to the grid."""
        if wanted == {} or self._suite_of(cell) is None:
            return Run(tree=self._tree_of(cell), whole=False)
        run = self._result(self._executor, cell, wanted)
        self._add(cell, run)
        return run

    def _tree_of(self, cell: CellName) -> str:
        tree: str = self._trees.new_new if cell == "control" else getattr(self._trees, cell)
        return tree

    def _suite_of(self, cell: CellName) -> Suite | None:
        return self._old_suite if cell.endswith("_old") else self._pair.for_new_tests

    def _result(self, executor: SuiteExecutor, cell: CellName, wanted: Selection) -> Run:
        suite = self._suite_of(cell)
        assert suite
        if self._crossing.names_no_files:
            wanted = None
        run = executor.run(
            suite,
            self._tree_of(cell),
            wanted,
            _LABELS[cell],
            failures_are_expected=self._expects_failures(cell),
            is_crossed=cell in ("old_new", "new_old"),
            # A repeat is there to confirm a result, so it runs every test that it names.
            is_traced=wanted is None and not any(run.whole for run in getattr(self.grid, cell)),
        )
        if by_status.is_all_there_is(self.grid):
            run = by_status.as_its_test(run)
        return run

    def _expects_failures(self, cell: CellName) -> bool:
        """Return whether a failure in a cell is good news. While the main run fails too, its cause may lie outside."""
        return cell == "old_new" and not _failures_in(self.grid.new_new[0])

    def _add(self, cell: CellName, run: Run) -> None:
        self.grid = self.grid.model_copy(update={cell: (*getattr(self.grid, cell), run)})

    def _without_outages(self, main: Run) -> list[Case]:
        """Return the failures that are worth repeating. One run of the base tells whether a service is really down."""
        failures = _failures_in(main)
        refused = [case for case in failures if case.key in self._crossing.now.refusals]
        if not refused:
            return failures
        self._run("old_old", selection.of_cases(refused))
        crossing = self._crossing
        return [case for case in failures if case not in refused or not excuses.outside_cause(crossing, case)]

    def _stops_for_an_outage(self, main: Run) -> bool:
        """Note that a service is down, if no further run could block the change. Return whether that is so."""
        outage = excuses.outage(self._crossing)
        could_hide_a_failure = self._old_tests != {} and any(case.outcome == "passed" for case in main.cases)
        if outage is None or could_hide_a_failure:
            return False
        stopped = main.model_copy(update={"problem": outage})
        self.grid = self.grid.model_copy(update={"new_new": (stopped, *self.grid.new_new[1:])})
        return True

    def _explain_failures(self, failures: list[Case]) -> None:
        """Repeat the failures on the new code, and ask the base about those that stay."""
        if not failures:
            return
        wanted = selection.of_cases(failures)
        while len(self.grid.new_new) <= _REPEATS and self._lasting(failures) == failures:
            self._run("new_new", wanted)

        if wanted is not None and self._lasting(failures) != failures:
            # A test that passes alone is flaky, or is broken by another test. Only the whole suite tells.
            wanted = None
            for _ in range(_REPEATS):
                if len(self.grid.new_new) <= 1 + _REPEATS or self._lasting(failures):
                    self._run("new_new", None)

        lasting = self._lasting(failures)
        if not lasting:
            return
        self._likeliest.tell(lasting)
        self._run("old_old", wanted)
        if all(case.cause == "load" for case in lasting):
            # A typing error keeps every file from loading, and one more run of them all would tell nothing new.
            return
        base = self._crossing.base
        if any("passed" in base.outcomes(case.key) for case in lasting):
            self._run("old_old", wanted)

    def _lasting(self, failures: list[Case]) -> list[Case]:
        now = self._crossing.now
        return [case for case in failures if not now.recovered(case.key)]

    def _run_new_tests_on_old_code(self, main: Run, new_tests: Selection) -> None:
        if self._trees.old_new == self._trees.new_new:
            self._add("old_new", main)
        elif new_tests is None or (not new_tests and self._only_untouched_tests_can_show_it()):
            self._run("old_new", None)
        elif self._edits.product or new_tests:
            # A test that does not run now may have been stopped by the changed code.
            not_run = [case for case in main.cases if case.outcome not in ("passed", "failed")]
            self._run("old_new", selection.of_cases(not_run, new_tests))

    def _only_untouched_tests_can_show_it(self) -> bool:
        """Return whether the change edits no test, so that the whole suite is wanted on the old code in any case."""
        return not self._edits.files and bool(self._edits.acts and self._crossing.passing)

    def _try_untouched_tests_on_old_code(self) -> None:
        """When no edited test fails on the old code, an untouched one still may."""
        crossing = self._crossing
        if not self._edits.acts or not crossing.passing or any(run.whole for run in self.grid.old_new):
            return
        if crossing.failing_before or crossing.loading_before:
            return
        if self._edits.files:
            self._run("old_new", selection.near_the_change(self._edits, crossing.passing))
        else:
            self._run("old_new", None)

    def _control(self) -> None:
        """A failure on the old code counts only if chance or running alone does not explain it."""
        crossing = self._crossing
        unconfirmed = []
        for case in crossing.failing_before:
            # An edited test whose old version has a result on the new code is confirmed by that.
            if crossing.old_tests.own(case.key) is None or not self._edits.edited(case.key):
                unconfirmed.append(case)
        if not unconfirmed:
            return

        if not any(self._edits.edited(case.key) for case in crossing.failing_before):
            self._run("old_new", {case.file: None for case in unconfirmed})
            return
        # JavaScript runners run each file alone in any case.
        if self.grid.old_new[-1].whole or self._pair.for_new_tests.language == "javascript":
            return
        first = self._run("control", selection.of_cases(unconfirmed[:1]))
        if any(case.outcome == "failed" for case in first.cases):
            self._run("control", selection.of_cases(unconfirmed[1:]))

    def _widen_for_tests_that_need_their_suite(self) -> None:
        """Replace the runs of chosen tests by whole ones, if an old test passes only beside the rest of its suite.

        Such a test fails in every run of a few files, on either code, so those runs say nothing about the change.
        """
        if self._old_tests is None:
            return
        red = [outcome.old for outcome in old_tests.outcomes(self._crossing) if outcome.was_red]
        if not red:
            return
        whole = self._run("old_old", None)
        green = [case for case in red if Cell([whole]).outcomes(case.key) == ["passed"]]
        if not green:
            return
        # A flaky test has behaved like that by chance, and will hardly go on doing so.
        alone = Cell([self._run("old_old", self._old_tests) for _ in range(_REPEATS)])
        if any("passed" in alone.outcomes(case.key) for case in green):
            return

        self.grid = self.grid.model_copy(update={"old_old": (whole,), "new_old": (), "control": ()})
        self._old_tests = None
        self._needs_whole_runs = True
        self._run("new_old", None)
        if not any(run.whole for run in self.grid.old_new):
            self.grid = self.grid.model_copy(update={"old_new": ()})
            self._run("old_new", None)

    def _may_hide_a_failure(self) -> bool:
        """Return whether an old test fails on the new code, while the change's own run does not show that."""
        crossing = self._crossing
        for case in crossing.old_tests.cases:
            if case.outcome != "failed":
                continue
            now = crossing.now.own(case.key)
            if not case.name or now is None or now.outcome != "failed":
                return True
        return any(outcome.may_block for outcome in old_tests.outcomes(crossing))


def _failures_in(run: Run) -> list[Case]:
    return [case for case in run.cases if case.outcome == "failed"]


def _fares_better(run: Run, other: Run) -> bool:
    """Return whether a run is whole, and lacks a problem or a failure that another has."""
    if run.problem:
        return False
    failures = {case.key for case in _failures_in(run)}
    return bool(other.problem) or any(case.key not in failures for case in _failures_in(other))


def _files_of(cases: list[Case]) -> Selection:
    if not all(case.file for case in cases):
        return None
    return {case.file: None for case in cases}
