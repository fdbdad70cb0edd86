"""Runs mutants against the tests that reach them, each in a fresh copy and a fresh process."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Literal, NamedTuple, Protocol

from depone.core import limits
from depone.core.runs import Problem, Run, Selection
from depone.core.text import count
from depone.deep.collect.edits import Edit, behaviour
from depone.deep.collect.executor import Slot, SuiteRun
from depone.deep.models import Depth, Mutant
from depone.languages.suites import Suite
from depone.system import pool
from depone.testrun.collect.executor import Progress

Outcome = Literal[
    "green",
    "red",
    "hit_limit",  # The run used up its own time or memory.
    "out_of_budget",  # The campaign's time ended first.
    "void",  # The run shows nothing, since no test ran.
]


class _Result(NamedTuple):
    outcome: Outcome
    killers: tuple[str, ...] = ()


class Reach(Protocol):
    """Which tests run each line of one file."""

    def runs(self, line: int) -> bool:
        """Return whether any test runs the line."""

    def selection(self, line: int) -> Selection:
        """Return the tests to try on a mutant of the line, or None for the whole suite."""


class Campaign:
    """The run of all mutants of one suite.

    A kill counts only if the same tests pass on unmutated code, in a run called the control. A survivor is tried on
    the whole suite, as time allows. With `only`, those tests stand for the suite, and each that kills a mutant is
    noted.
    """

    def __init__(
        self,
        suite: Suite,
        tree: str,
        sources: Mapping[str, str],
        reach: Mapping[str, Reach],
        suite_seconds: float,
        deadline: float,
        progress: Progress,
        only: Selection = None,
    ) -> None:
        self._suite = suite
        self._tree = tree
        self._sources = sources
        self._reach = reach
        self._seconds_per_run = 3 * suite_seconds + limits.MUTANT_GRACE_SECONDS
        self._deadline = deadline
        self._progress = progress
        self._only = only
        self._setup_problem: Problem | None = None
        # Each selection of tests has one control, which all threads share. The key is the selection as JSON.
        self._controls: dict[str, Future[Outcome]] = {}
        self._controls_lock = threading.Lock()

    def run(self, slots: Sequence[Slot], edits: Sequence[Edit]) -> Depth:
        """Return the fate of each mutant that compiles, or a gap if the control fails."""
        reached = [edit for edit in edits if self._reach[edit.mutant.path].runs(edit.mutant.line)]
        # Each line's first mutant runs before any line's second, so that a short budget is spread evenly.
        reached.sort(key=lambda edit: edit.rank)
        notes = []
        if reached:
            self._progress("Running the unmutated code, as a control")
            usable = self._usable_slots(slots, self._selection(reached[0]))
            if usable is None:
                return Depth.lacking_mutants(self._setup_problem or _failed_control())
            if len(usable) < len(slots):
                notes.append("The tests disturb each other when run side by side, so the mutants ran one at a time.")
            slots = usable
            self._progress(f"Running {count(len(reached), 'mutant')}")

        judged = dict(zip(reached, pool.each(self._judge, slots, reached), strict=True))
        judged |= self._retry_survivors(slots, judged)

        mutants = []
        for edit in edits:
            uncovered = edit.mutant.model_copy(update={"fate": "uncovered"})
            mutant = judged.get(edit, uncovered)
            if mutant is not None:
                mutants.append(mutant)
        depth = Depth(mutants=tuple(mutants), notes=tuple(notes))
        if self._setup_problem:
            depth += Depth.lacking_mutants(self._setup_problem)
        return depth

    def _usable_slots(self, slots: Sequence[Slot], selection: Selection) -> Sequence[Slot] | None:
        """Run a control in all slots at once. Return the slots to go on with, or None if the suite cannot pass."""

        def run_unmutated(slot: Slot, _: int) -> Outcome:
            return self._run_tests(slot, selection, None).outcome

        outcomes = pool.each(run_unmutated, slots, range(len(slots)))
        if set(outcomes) == {"green"}:
            control = Future[Outcome]()
            control.set_result("green")
            self._controls[json.dumps(selection)] = control
            return slots
        if "out_of_budget" in outcomes:
            return slots
        if len(slots) > 1 and self._control(slots[0], selection) == "green":
            return slots[:1]
        if self._control(slots[0], None) in ("green", "out_of_budget"):
            return slots
        return None

    def _retry_survivors(self, slots: Sequence[Slot], judged: Mapping[Edit, Mutant | None]) -> dict[Edit, Mutant]:
        """Try on the whole suite the mutants that survived part of it. Return the fates that this settles."""
        survivors = []
        for edit, mutant in judged.items():
            if mutant and mutant.fate == "survived" and not mutant.confirmed:
                survivors.append(edit)
        if not survivors:
            return {}

        def try_whole_suite(slot: Slot, edit: Edit) -> Mutant:
            return self._try_mutant(slot, edit, None)

        self._progress(f"Trying {count(len(survivors), 'survivor')} on the whole suite")
        retried = pool.each(try_whole_suite, slots, survivors)
        return {edit: mutant for edit, mutant in zip(survivors, retried, strict=True) if mutant.fate != "not_run"}

    def _selection(self, edit: Edit) -> Selection:
        if self._only:
            return None
        return self._reach[edit.mutant.path].selection(edit.mutant.line)

    def _judge(self, slot: Slot, edit: Edit) -> Mutant | None:
        """Return the mutant with its fate, or None if it does not compile, since any test would kill that."""
        if time.monotonic() >= self._deadline:
            return edit.mutant
        if self._suite.language == "python":
            mutated = edit.applied(self._sources[edit.mutant.path])
            if behaviour(mutated) is None:
                return None
        return self._try_mutant(slot, edit, self._selection(edit))

    def _try_mutant(self, slot: Slot, edit: Edit, selection: Selection) -> Mutant:
        """Return the mutant with its fate against some tests. The fate stays `not_run` if they settle nothing."""
        outcome, killers = self._run_tests(slot, selection, edit)
        if outcome == "green":
            return edit.mutant.model_copy(update={"fate": "survived", "confirmed": selection is None})
        if outcome in ("red", "hit_limit") and self._control(slot, selection) == "green":
            fate = "killed" if outcome == "red" else "timed_out"
            return edit.mutant.model_copy(update={"fate": fate, "killers": killers})
        if selection is None or outcome == "out_of_budget":
            return edit.mutant
        # These tests do not pass alone, perhaps because they lean on an earlier one.
        return self._try_mutant(slot, edit, None)

    def _control(self, slot: Slot, selection: Selection) -> Outcome:
        """Return how some tests do on unmutated code. The first thread to ask runs them, and the others wait."""
        mine = Future[Outcome]()
        with self._controls_lock:
            shared = self._controls.setdefault(json.dumps(selection), mine)
        if shared is mine:
            outcome: Outcome = "void"
            try:
                outcome = self._run_tests(slot, selection, None).outcome
            finally:
                # The waiting threads need a result even if this one is stopped.
                mine.set_result(outcome)
        return shared.result()

    def _run_tests(self, slot: Slot, selection: Selection, edit: Edit | None) -> _Result:
        """Run some tests on a mutant, or on the unmutated code if `edit` is None."""
        seconds_left = self._deadline - time.monotonic()
        if seconds_left <= 0:
            return _Result("out_of_budget")

        if edit:
            path = edit.mutant.path
            text = edit.applied(self._sources[path])
        else:
            # The control has a file written the same way, so that it tests that too.
            path = min(self._sources)
            text = self._sources[path]
        work = SuiteRun(
            suite=self._suite,
            tree=self._tree,
            selection=selection or self._only,
            seconds=min(seconds_left, self._seconds_per_run),
            files={path: text},
            every_test=self._only is not None,
        )
        run = slot(work)
        if run.problem and run.problem.kind in ("foreign_code", "unavailable"):
            self._setup_problem = run.problem
            return _Result("void")
        return _result_of(run, cut_short=seconds_left < self._seconds_per_run)


def _result_of(run: Run, *, cut_short: bool) -> _Result:
    """Return what a run shows. `cut_short` says that the campaign's deadline left it less than the usual time."""
    timed_out = run.problem is not None and run.problem.kind == "timeout"
    failed = [case for case in run.cases if case.outcome == "failed"]
    if timed_out:
        # The test that was running when time ended looks as if it had crashed.
        failed = [case for case in failed if case.cause != "crash"]
    # Reaching Depone's own limit on memory is no kill.
    killers = tuple(case.id for case in failed if "MemoryError" not in case.message)
    if killers:
        return _Result("red", killers)
    if timed_out and cut_short:
        return _Result("out_of_budget")
    if timed_out or failed:
        return _Result("hit_limit")
    if run.problem:
        # The runner crashed, which a plain run would show as a failure too.
        return _Result("red")
    if any(case.outcome == "passed" for case in run.cases):
        return _Result("green")
    return _Result("void")


def _failed_control() -> Problem:
    return Problem(
        kind="crash",
        detail="The control failed: the suite does not pass on an unmutated copy.",
        remedy=f"Look for a flaky test, or one that needs over {limits.MUTANT_BYTES // limits.MIB:,} MiB.",
    )
