"""The four-way run of one suite: which cells to run, in which order, and when to stop."""

from dataclasses import dataclass, replace
from typing import Literal

from depone.core.runs import Case, Grid, Run, Selection
from depone.languages.edits import Edits
from depone.languages.job import Toolchain
from depone.languages.suites import Suite
from depone.testrun.collect import selection
from depone.testrun.collect.crossing import Trees
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.fates import fates

CellName = Literal["new_new", "old_new", "new_old", "old_old", "control"]
_LABELS: dict[CellName, str] = {
    "new_new": "the new tests on the new code",
    "old_new": "the new tests on the old code",
    "new_old": "the old tests on the new code",
    "old_old": "the old tests on the old code",
    "control": "those tests on the new code, as a control",
}
_REPEATS = 2


@dataclass(frozen=True)
class Pair:
    """One package's suite in the base and in the change. The base decides the runner and the build steps."""

    old: Suite | None
    new: Suite | None

    @property
    def replaced(self) -> bool:
        if not (self.old and self.new and self.old.calls):
            return False
        same_runner = self.old.runner == self.new.runner or self.old.language == "python"
        return not same_runner or (self.old.declared and not self.new.declared)

    @property
    def for_new_tests(self) -> Suite:
        if self.old and self.new and self.old.calls:
            built = {package.root: package for package in (*self.new.built, *self.old.built)}
            calls = (self.old if self.replaced else self.new).calls
            return replace(self.new, calls=calls, build=self.old.build, built=tuple(built.values()))
        suite = self.new or self.old
        assert suite
        return suite


class FourWay:
    def __init__(self, executor: SuiteExecutor, trees: Trees, edits: Edits, pair: Pair) -> None:
        self._executor, self._trees, self._edits, self._pair = executor, trees, edits, pair
        suite = pair.for_new_tests
        tools = executor.toolchain(suite)
        if isinstance(tools, Toolchain):
            suite = suite.calling(tools.calls)
        first = pair.old is None or not pair.old.calls
        self._old = None if first else pair.old
        self.grid = Grid(
            root=suite.root,
            runner=suite.runner,
            command=suite.command,
            replaced=pair.replaced,
            first=first,
            dropped=pair.new is None,
        )

    def run(self) -> Grid:
        main = self._run("new_new", None, main=True)
        if main.problem and main.problem.kind != "crash":
            return self.grid
        self._explain_failures([case for case in main.cases if case.outcome == "failed"])
        if main.problem:
            return self.grid
        new_tests, old_tests = selection.edited_tests(self._edits, self._pair.for_new_tests, main.cases)
        if self._trees.old_new == self._trees.new_new:
            self.grid = self.grid.model_copy(update={"old_new": (main,)})
        elif self._edits.product or new_tests != {}:
            quiet = [case for case in main.cases if case.outcome not in ("passed", "failed")]
            self._run("old_new", None if new_tests is None else selection.of_cases(quiet, new_tests))
        if self._old and (self._trees.new_old != self._trees.new_new or self._pair.new != self._old):
            self._run("new_old", old_tests)
        self._look_further()
        self._control()
        self._explain_old_failures(old_tests)
        return self.grid

    @property
    def _crossing(self) -> Crossing:
        return Crossing(self.grid, self._edits)

    def _run(self, cell: CellName, wanted: Selection, *, main: bool = False) -> Run:
        tree = self._trees.new_new if cell == "control" else getattr(self._trees, cell)
        suite = self._old if cell.endswith("_old") else self._pair.for_new_tests
        if wanted == {} or suite is None:
            return Run(tree=tree, whole=False)
        run = self._executor.run(suite, tree, wanted, _LABELS[cell], main=main)
        self.grid = self.grid.model_copy(update={cell: (*getattr(self.grid, cell), run)})
        return run

    def _explain_failures(self, failures: list[Case]) -> None:
        """Repeats failures on the new code, and asks the base about those that stay."""
        wanted = selection.of_cases(failures)
        for _ in range(_REPEATS):
            if failures and not any(self._crossing.now.recovered(case.key) for case in failures):
                self._run("new_new", wanted)
        if wanted is not None and any(self._crossing.now.recovered(case.key) for case in failures):
            wanted = (
                None  # A test that passes alone is flaky, or is broken by another test; only the whole suite tells.
            )
            for _ in range(_REPEATS):
                if len(self.grid.new_new) <= 1 + _REPEATS or self._lasting(failures):
                    self._run("new_new", None)
        self._ask_the_base(self._lasting(failures), wanted)

    def _lasting(self, failures: list[Case]) -> list[Case]:
        now = self._crossing.now
        return [case for case in failures if not now.recovered(case.key)]

    def _ask_the_base(self, failures: list[Case], wanted: Selection) -> None:
        if failures:
            self._run("old_old", wanted)
            base = self._crossing.base
            if any("passed" in base.outcomes(case.key) for case in failures):
                self._run("old_old", wanted)

    def _look_further(self) -> None:
        """When no edited test fails on the old code, an untouched one still may.

        All are tried if no test was edited, or if a block depends on it; otherwise those near the change.
        """
        crossing = self._crossing
        if not self._edits.acts or crossing.shows_behaviour or any(run.whole for run in self.grid.old_new):
            return
        in_doubt = any(case.cause == "assertion" for case in crossing.old_tests.cases)
        if crossing.passing and (in_doubt or not (crossing.failing_before or crossing.loading_before)):
            near = selection.near_the_change(self._edits, crossing.passing)
            self._run("old_new", None if in_doubt or not self._edits.files else near)

    def _control(self) -> None:
        """A failure on the old code counts only if chance or running alone does not explain it."""
        crossing = self._crossing
        found = [
            case
            for case in crossing.failing_before
            if crossing.old_tests.own(case.key) is None or not self._edits.edited(case.key)
        ]
        if not found:
            return
        if not any(self._edits.edited(case.key) for case in crossing.failing_before):
            self._run("old_new", {case.file: None for case in found})
        elif not self.grid.old_new[-1].whole and self._pair.for_new_tests.language != "javascript":  # Files run alone.
            if any(case.outcome == "failed" for case in self._run("control", selection.of_cases(found[:1])).cases):
                self._run("control", selection.of_cases(found[1:]))

    def _explain_old_failures(self, wanted: Selection) -> None:
        """An honest update needs no more runs. Anything that could block is first checked against the base."""
        crossing = self._crossing
        unlisted = any(not case.name and case.outcome == "failed" for case in crossing.old_tests.cases)
        if unlisted or any(
            fate.kind in ("silenced", "weakened", "deleted") and fate.old.outcome == "failed"
            for fate in fates(crossing, False)
        ):
            self._run("old_old", wanted)
            suspects = [fate.old for fate in fates(self._crossing, False) if fate.kind in ("silenced", "weakened")]
            if suspects and not crossing.old_tests.problem:
                self._run("new_old", wanted)
                self._run("old_old", wanted if wanted is not None else self._narrowed(suspects))

    def _narrowed(self, cases: list[Case]) -> Selection:
        return {case.file: None for case in cases} if all(case.file for case in cases) else None
