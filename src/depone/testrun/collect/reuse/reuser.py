"""Runs a whole suite without the tests whose results are known, and keeps what is known afterwards."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from depone.core.errors import DeponeError
from depone.core.runs import EXIT_STATUS, Case, Key, ReusedTests, Run, Selection
from depone.core.traces import SHARED, Trace, Usage
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.testrun.collect import selection
from depone.testrun.collect.reuse.attempt import Attempt
from depone.testrun.collect.reuse.differences import difference_of
from depone.testrun.collect.reuse.store import Notes, Shelf
from depone.testrun.rules import reuse

Execute = Callable[[Selection, Attempt | None], Run]
_NEAREST_TREES_TRIED = 3


@dataclass(frozen=True)
class _Plan:
    """An earlier trace, with the usages that may act in another way on this tree, and the tests that need not run."""

    trace: Trace = field(default_factory=Trace)
    disturbed: set[Key] = field(default_factory=set)
    reusable: set[Key] = field(default_factory=set)
    unsteady: frozenset[Key] = frozenset()
    # The tree of the trace, and the files that differ from it.
    tree: str = ""
    edited: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Reuser:
    """`watched` are the numbers of the functions that the recorder watches, whose tests have to run for it.

    `is_main` says that these are the change's own tests on its own code.
    """

    repo: Repository
    language: str
    shelf: Shelf
    tree: str
    watched: set[int]
    is_main: bool
    execute: Execute
    execute_elsewhere: Callable[[str, Selection], Run]
    progress: Callable[[str], None]

    def run(self) -> tuple[Run, Trace | None]:
        """Return a run with a result for every test, and what they all depend on if that could be learnt."""
        notes = self.shelf.notes()
        if notes.is_given_up:
            return self.execute(None, None), None
        plan = self._plan(notes)
        run, trace, reused = self._attempt(plan, plan.reusable)
        in_doubt = self._in_doubt(plan, run, trace, reused)
        if in_doubt and in_doubt != reused:
            plan = replace(plan, disturbed=plan.disturbed | in_doubt)
            run, trace, reused = self._attempt(plan, reused - in_doubt)
            in_doubt = self._in_doubt(plan, run, trace, reused)
        if in_doubt:
            run, trace, reused = self._attempt(plan, set())

        if self.is_main:
            self._note_unsteady_tests(notes, plan, run)
        if trace is not None and not run.problem and not _fails_as_a_whole(run):
            self._keep(trace)
        if not reused:
            return run, trace
        origins = Counter(usage.ran_on for usage in plan.trace.usages if usage.key in reused)
        ran = sum(1 for case in run.cases if case.name) - len(reused)
        counts = ReusedTests(ran=ran, reused=len(reused), trees=tuple(tree for tree, _ in origins.most_common()))
        return run.model_copy(update={"reused_tests": counts}), trace

    def _keep(self, trace: Trace) -> None:
        obstacle = next((usage.untraceable for usage in trace.usages if usage.key == SHARED), "")
        if not obstacle:
            self.shelf.keep_trace(self.tree, trace)
        elif self.is_main:
            self.progress(f"No result can be reused, since the suite {obstacle} outside its tests")
            give_up(self.shelf)

    def _plan(self, notes: Notes) -> _Plan:
        """Return the plan that the nearest trace allows."""
        candidates = []
        for earlier in self.shelf.trees():
            try:
                candidates.append((earlier, trees.compare(self.repo, earlier, self.tree, renames=False)))
            except DeponeError:
                continue  # Git has pruned that tree.
        candidates.sort(key=lambda candidate: len(candidate[1]))
        for earlier, deltas in candidates[:_NEAREST_TREES_TRIED]:
            trace = self.shelf.trace(earlier)
            try:
                difference = trace and difference_of(self.repo, deltas, trace, self.language)
            except DeponeError:
                continue  # Or one of its files.
            if trace and difference:
                suite = reuse.TracedSuite(trace)
                changed = reuse.affected(trace, difference)
                running = {*reuse.entering(trace, self.watched), *notes.unsteady}
                reusable = suite.reusable(changed, running)
                disturbed = suite.disturbed(changed)
                return _Plan(trace, disturbed, reusable, frozenset(notes.unsteady), earlier, difference.edited)
        return _Plan()

    def _attempt(self, plan: _Plan, reusable: set[Key]) -> tuple[Run, Trace | None, set[Key]]:
        """Run without some tests. Return the run, the trace of all its tests, and those that were left out."""
        attempt = Attempt(self.language, self.shelf.code_prefix())
        if reusable:
            attempt.known = reuse.kept_for(plan.trace, reusable)
        run = self.execute(None, attempt)
        if attempt.trace is None:
            return run, None, attempt.reused

        outcomes = {case.key: case.outcome for case in run.cases}
        usages = []
        for usage in attempt.trace.usages:
            if not usage.name:
                usages.append(usage)
            elif usage.key in outcomes:
                usages.append(usage.model_copy(update={"outcome": outcomes[usage.key], "ran_on": self.tree}))
        if attempt.trace.is_by_file:
            usages += self._tests_of_files(run, {usage.file for usage in usages})
        trace = attempt.trace.model_copy(update={"usages": tuple(usages)})
        if attempt.reused:
            # The later of two outcomes counts, and a test that was left out keeps the tree on which it ran.
            trace = reuse.joined([trace, reuse.kept_for(plan.trace, attempt.reused)])
        return run, trace, attempt.reused

    def _tests_of_files(self, run: Run, files: set[str]) -> list[Usage]:
        """Return a usage for each test of some traced files. It holds only the result."""
        tests = [case for case in run.cases if case.name and case.file in files]
        failed = {case.file for case in run.cases if case.outcome == "failed"}
        usages = []
        for case in tests:
            # A file can fail though all its tests pass.
            outcome = None if case.file in failed and case.outcome != "failed" else case.outcome
            usages.append(Usage(file=case.file, name=case.name, outcome=outcome, ran_on=self.tree))
        return usages

    def _in_doubt(self, plan: _Plan, run: Run, trace: Trace | None, reused: set[Key]) -> set[Key]:
        """Return the tests that were left out and should not have been."""
        if not reused or (run.problem and run.problem.kind == "timeout"):
            return set()
        if run.problem or _fails_as_a_whole(run):
            # A floor for coverage needs every test. The main run is repeated whole and untraced for such a failure.
            return set() if self.is_main else reused
        if trace is None or self._may_miss_a_test_left_out(plan, run, reused):
            return reused
        return reuse.put_in_doubt(plan.trace, trace, plan.disturbed, reused)

    def _may_miss_a_test_left_out(self, plan: _Plan, run: Run, reused: set[Key]) -> bool:
        """Return whether a new failure may come from the lack of something that an earlier test leaves unseen."""
        before = {usage.key: usage.outcome for usage in plan.trace.usages}
        failures = {key for key in _failures_in(run) - plan.unsteady if before.get(key) != "failed"}
        if any(key in before and key not in plan.disturbed for key in failures):
            return True
        files = {file for file, _ in failures} & {file for file, _ in reused}
        if not files or self._used_to_pass_alone(plan, failures):
            return False
        with_their_files = self.execute(dict.fromkeys(sorted(files)), None)
        return not {key for key in failures if key[0] in files} <= _failures_in(with_their_files)

    def _used_to_pass_alone(self, plan: _Plan, tests: set[Key]) -> bool:
        """Return whether some tests, as they are now written, need no other test on the tree that was traced."""
        if any(file in plan.edited for file, _ in tests):
            return False
        cases = [Case(file=file, name=name, outcome="failed") for file, name in tests]
        alone = self.execute_elsewhere(plan.tree, selection.of_cases(cases))
        return tests <= {case.key for case in alone.cases if case.outcome == "passed"}

    def _note_unsteady_tests(self, notes: Notes, plan: _Plan, run: Run) -> None:
        """A test that failed, and then passed though nothing of its own had changed, is flaky and runs every time."""
        unchanged = {usage.key for usage in plan.trace.usages} - plan.disturbed
        unsteady = _failures_in(run) | unchanged.intersection(notes.unsteady)
        self.shelf.keep_notes(Notes(unsteady=tuple(sorted(unsteady))))


def note_failures(shelf: Shelf, run: Run) -> None:
    """See to it that no test which failed in an untraced run is taken for passed."""
    if _failures_in(run) and shelf.trees():
        notes = shelf.notes()
        unsteady = tuple(sorted({*notes.unsteady, *_failures_in(run)}))
        shelf.keep_notes(notes.model_copy(update={"unsteady": unsteady}))


def give_up(shelf: Shelf) -> None:
    """Stop tracing a suite for a while."""
    shelf.keep_notes(shelf.notes().model_copy(update={"given_up_at": time.time()}))


def _failures_in(run: Run) -> set[Key]:
    return {case.key for case in run.cases if case.outcome == "failed" and case.name}


def _fails_as_a_whole(run: Run) -> bool:
    return any(case.outcome == "failed" and case.file in ("", EXIT_STATUS) for case in run.cases)
