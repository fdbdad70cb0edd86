"""Runs the base's version of some named tests on the new code."""

from collections.abc import Sequence

from depone.core.errors import DeponeError
from depone.core.runs import EXIT_STATUS, Case, Grid, Run, Selection
from depone.guard.paths import inside
from depone.languages.edits import function_of, outline
from depone.languages.roles import unit_of
from depone.languages.suites import Suite
from depone.testrun.collect.crossing import Trees
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.fourway import Pair
from depone.testrun.models import MustPass
from depone.testrun.rules import names
from depone.testrun.rules.must_pass import has_passed


class NamedTests:
    """Finds the base's tests by the names that a person typed. It starts no run twice."""

    def __init__(self, executor: SuiteExecutor, trees: Trees, pairs: Sequence[Pair], grids: Sequence[Grid]) -> None:
        self._executor = executor
        self._trees = trees
        self._suites = [pair.old for pair in pairs if pair.old and pair.old.calls]
        self._runs: dict[tuple[Suite, str, str | None], Run] = {}
        for pair in pairs:
            self._reuse_runs_of(pair, grids)

    def require_known(self, name: str) -> None:
        """Raise DeponeError, with the nearest names, unless the base has such a test or cannot list its tests."""
        file = self._file_named_by(name)
        if file and self._find(name, self._trees.old_old, file):
            return
        if self._find(name, self._trees.old_old):
            return
        runs = self._whole_runs(self._trees.old_old)
        if any(run.problem for run in runs):
            return
        raise _unknown_name(name, [case.id for run in runs for case in self._listed(run)])

    def failing_before(self, name: str) -> list[str]:
        """Return the ids of the tests that a name stands for, and that fail on the base."""
        return [case.id for case in self._find(name, self._trees.old_old) if case.name and case.outcome == "failed"]

    def outcome(self, name: str) -> MustPass:
        """Return what the base's version of a named test does on the new code."""
        tree = self._trees.new_old
        file = self._file_named_by(name)
        results = self._find(name, tree, file) if file else []
        if not results or not all(has_passed(case) for case in results):
            # A test may need the others to have run first, so only the whole suite can condemn it.
            results = self._find(name, tree)
        if results:
            return MustPass(name=name, results=tuple(results), not_run=self._lost_cases(name, results, file))

        for run in self._whole_runs(tree) + self._whole_runs(self._trees.old_old):
            if run.problem:
                return MustPass(name=name, problem=run.problem.detail, remedy=run.problem.remedy)
        self.require_known(name)
        return MustPass(name=name, not_run=(name,))

    def _lost_cases(self, name: str, results: Sequence[Case], file: str | None) -> tuple[str, ...]:
        """Return the tests that the name covers on the base and that the new code keeps from being collected."""
        if any(names.is_exactly(name, case.key) for case in results):
            return ()
        functions = {(case.file, function_of(case.key)) for case in results}
        reported = {case.key for case in results}
        lost = []
        for case in self._find(name, self._trees.old_old, file):
            # Parameters can come from the code under test, so only a case that was red has to keep its name.
            has_siblings = (case.file, function_of(case.key)) in functions
            if case.key in reported or case.cause == "load" or (has_siblings and case.outcome != "failed"):
                continue
            lost.append(case.id)
        return tuple(lost)

    def _find(self, name: str, tree: str, file: str | None = None) -> list[Case]:
        """Return the results, on one tree, of the tests that a name stands for. With `file`, only that one runs."""
        cases = []
        for suite in self._suites:
            if file is None or inside(file, suite.root):
                cases.extend(self._listed(self._run(suite, tree, file), self._file_named_by(name)))

        exact = [case for case in cases if names.is_exactly(name, case.key)]
        if exact:
            return exact
        home = self._file_named_by(name)
        held = {(case.file, function_of(case.key)) for case in self._written_in(home)}
        found = []
        for case in cases:
            path = home if (case.file, function_of(case.key)) in held else None
            if names.names_test(name, case.key, path) or names.names_folder_of(name, case.key):
                found.append(case)
        return found

    def _listed(self, run: Run, named_file: str | None = None) -> list[Case]:
        """Return a run's tests. Where a file did not load, each test that is written in it takes the file's result."""
        cases = [case for case in run.cases if case.name]
        reported = {case.file for case in cases}
        for container in run.cases:
            if container.name or container.file in reported or container.file == EXIT_STATUS:
                continue
            files = self._files_reported_as(container.file) if container.file else [named_file]
            written = [test for file in files for test in self._written_in(file)]
            for test in written:
                cases.append(container.model_copy(update={"file": test.file, "name": test.name}))
            if container.file and not written:
                cases.append(container)
        return cases

    def _files_reported_as(self, unit: str) -> list[str | None]:
        entries = self._executor.repo.entries(self._trees.old_old, unit)
        paths = [entry.path.decode(errors="replace") for entry in entries]
        return [path for path in paths if unit_of(path) == unit]

    def _written_in(self, file: str | None) -> list[Case]:
        """Return the tests that the base's text of a file defines."""
        document = self._executor.repo.document(self._trees.old_old, file) if file else None
        if document is None:
            return []
        tests = [test for test in outline(document.path, document.text).definitions if test.is_test]
        return [Case(file=unit_of(document.path), name=test.name, outcome="skipped") for test in tests]

    def _file_named_by(self, name: str) -> str | None:
        """Return the base's file with which a name begins, if it begins with one."""
        path = names.tidy(name).partition("::")[0]
        if not path or path.startswith("/") or ".." in path.split("/"):
            return None
        if self._executor.repo.document(self._trees.old_old, path) is None:
            return None
        return path

    def _whole_runs(self, tree: str) -> list[Run]:
        return [self._run(suite, tree, None) for suite in self._suites]

    def _run(self, suite: Suite, tree: str, file: str | None) -> Run:
        if (suite, tree, None) in self._runs:
            return self._runs[suite, tree, None]
        if (suite, tree, file) not in self._runs:
            selection: Selection = {unit_of(file): None} if file else None
            self._runs[suite, tree, file] = self._executor.run(suite, tree, selection, "the tests that must pass")
        return self._runs[suite, tree, file]

    def _reuse_runs_of(self, pair: Pair, grids: Sequence[Grid]) -> None:
        """Keep the whole runs of the base's tests that the four-way run has made already."""
        if pair.old is None:
            return
        for grid in grids:
            if (grid.root, grid.runner) != (pair.old.root, pair.old.runner):
                continue
            runs = [*grid.new_old, *grid.old_old]
            if pair.old == pair.new:
                runs.extend(grid.new_new)
            for run in runs:
                if run.whole:
                    self._runs.setdefault((pair.old, run.tree, None), run)


def _unknown_name(name: str, known_ids: Sequence[str]) -> DeponeError:
    cause = f"--must-pass names '{name}', and the base has no such test."
    if not known_ids:
        return DeponeError(cause, "The base has no tests that Depone can run. Leave --must-pass out.")
    nearest = ", ".join(names.nearest(name, known_ids))
    return DeponeError(f"{cause} The nearest are: {nearest}.", "Name a test that was there before the change.")
