"""Runs mutants against the tests that reach them: in forks where that is sound, and else in fresh processes."""

import json
import os
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Literal, NamedTuple, Protocol

from depone.core import limits
from depone.core.runs import Key, Problem, Run, Selection
from depone.core.text import count
from depone.deep.collect.edits import Edit, applied_together, behaviour, in_groups
from depone.deep.collect.executor import Slot, SuiteRun, selection_of
from depone.deep.collect.forking import Forked, ForkedRun
from depone.deep.models import Depth, Mutant
from depone.languages.suites import Suite
from depone.system import pool
from depone.testrun.collect.executor import Progress

Outcome = Literal[
    "green",
    "red",
    "hit_limit",  # The run used up its own time or memory.
    "out_of_budget",  # The campaign's time ended first.
    "unbuilt",  # The compiler refused the code, which is no test's merit.
    "void",  # The run shows nothing, since no test ran.
]


class Result(NamedTuple):
    outcome: Outcome
    killers: tuple[str, ...] = ()
    seconds: float = 0


class Reach(Protocol):
    """Which tests run each line of one file."""

    def runs(self, line: int) -> bool:
        """Return whether any test runs the line."""

    def only_in(self, line: int) -> frozenset[Key]:
        """Return the tests that run the line. Return none if it also runs outside tests, or if that is not known."""

    def selection(self, line: int) -> Selection:
        """Return the tests to try first on a mutant of the line, or None for the whole suite."""


class Campaign:
    """The run of all mutants of one suite.

    A kill counts only if the same tests pass on unmutated code, in a run called the control. A survivor is tried on
    the whole suite, as time allows. With `only`, those tests stand for the suite, and each that kills a mutant is
    noted. `suite_seconds` is the time of the whole suite, if that is known.
    """

    def __init__(
        self,
        suite: Suite,
        tree: str,
        sources: Mapping[str, str],
        reach: Mapping[str, Reach],
        deadline: float,
        progress: Progress,
        only: frozenset[Key] = frozenset(),
        suite_seconds: float | None = None,
    ) -> None:
        self._suite = suite
        self._tree = tree
        self._sources = sources
        self._reach = reach
        self._deadline = deadline
        self._progress = progress
        self._only = only
        self._suite_seconds = suite_seconds
        self._setup_problem: Problem | None = None
        # Each selection of tests has one control, which all threads share. The key is the selection as JSON.
        self._controls: dict[str, Future[Result]] = {}
        self._controls_lock = threading.Lock()

    def run(self, slots: Sequence[Slot], edits: Sequence[Edit]) -> Depth:
        """Return the fate of each mutant that compiles, or a gap if the control fails."""
        reached = [edit for edit in edits if self._reach[edit.mutant.path].runs(edit.mutant.line)]
        # Each line's first mutant runs before any line's second, so that a short budget is spread evenly.
        reached.sort(key=lambda edit: edit.rank)
        if reached:
            self._progress(f"Running {count(len(reached), 'mutant')}")
        forked = self._run_forked(slots, reached)

        notes = []
        unsettled = [edit for edit in reached if edit not in forked.settled]
        if unsettled:
            # If the slots got in each other's way, the tests of a doubtful mutant are those that show it.
            sample = (forked.doubtful or unsettled)[0]
            usable = self._usable_slots(slots, self._selection(sample))
            if usable is None:
                return Depth.lacking_mutants(self._setup_problem or _failed_control())
            if len(usable) < len(slots):
                notes.append("The tests disturb each other when run side by side, so the mutants ran one at a time.")
                slots = usable
                forked = self._run_forked(slots, reached)
                unsettled = [edit for edit in reached if edit not in forked.settled]

        judged: dict[Edit, Mutant | None] = dict(forked.settled)
        judged |= dict(zip(unsettled, pool.each(self._judge, slots, unsettled), strict=True))
        judged |= self._confirm_survivors(slots, judged)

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

    def _run_forked(self, slots: Sequence[Slot], edits: Sequence[Edit]) -> Forked:
        """Deal the mutants that a fork can try to the slots, and return what became of them."""
        tests = {}
        for edit in edits:
            covering = self._reach[edit.mutant.path].only_in(edit.mutant.line)
            # Of the other lines of a longer edit, nothing says when they run.
            if covering and edit.is_within_a_line(self._sources[edit.mutant.path]):
                tests[edit] = self._only or covering
        seconds = self._deadline - time.monotonic()
        if seconds <= 0 or not hasattr(os, "fork"):
            return Forked()

        runs = []
        for first in range(min(len(slots), len(tests))):
            share = dict(list(tests.items())[first :: len(slots)])
            runs.append(ForkedRun(self._suite, self._tree, self._sources, share, seconds, bool(self._only)))
        forked = Forked()
        for part in pool.each(lambda slot, run: slot(run), slots, runs):
            forked.settled |= part.settled
            forked.doubtful += part.doubtful
        return forked

    def _usable_slots(self, slots: Sequence[Slot], selection: Selection) -> Sequence[Slot] | None:
        """Run a control in all slots at once. Return the slots to go on with, or None if the suite cannot pass."""
        results = pool.each(lambda slot, _: self._run_tests(slot, selection, ()), slots, range(len(slots)))
        outcomes = {result.outcome for result in results}
        if outcomes == {"green"}:
            control = Future[Result]()
            control.set_result(max(results))
            self._controls[json.dumps(selection)] = control
            return slots
        if "out_of_budget" in outcomes:
            return slots
        if len(slots) > 1 and self._control(slots[0], selection).outcome == "green":
            return slots[:1]
        if self._control(slots[0], None).outcome in ("green", "out_of_budget"):
            return slots
        return None

    def _confirm_survivors(self, slots: Sequence[Slot], judged: Mapping[Edit, Mutant | None]) -> dict[Edit, Mutant]:
        """Try on the whole suite the mutants that survived part of it. Return the fates that this settles.

        Few are killed there, so those of different lines share a run. A group that fails is halved.
        """
        survivors = []
        for edit, mutant in judged.items():
            if mutant and mutant.fate == "survived" and not mutant.confirmed:
                survivors.append(edit)
        if survivors:
            self._progress(f"Trying {count(len(survivors), 'survivor')} on the whole suite")

        def try_group(slot: Slot, group: Sequence[Edit]) -> Outcome:
            return self._run_tests(slot, None, group, self._suite_seconds).outcome

        settled = {}
        suspects = []
        groups = in_groups(survivors)
        while groups:
            failed = []
            for group, outcome in zip(groups, pool.each(try_group, slots, groups), strict=True):
                if outcome == "green":
                    for edit in group:
                        settled[edit] = edit.mutant.model_copy(update={"fate": "survived", "confirmed": True})
                else:
                    failed.append(group)
            if failed and self._control(slots[0], None).outcome != "green":
                break
            suspects += [group[0] for group in failed if len(group) == 1]
            groups = [half for group in failed if len(group) > 1 for half in (group[::2], group[1::2])]

        # One at a time, since the failure may have come from a run in another slot.
        for edit in suspects:
            mutant = self._try_mutant(slots[0], edit, None)
            if mutant and mutant.fate != "not_run":
                settled[edit] = mutant
        return settled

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

    def _try_mutant(self, slot: Slot, edit: Edit, selection: Selection) -> Mutant | None:
        """Return the mutant with its fate in a fresh process, or None if it does not compile.

        The fate stays `not_run` if the run settles nothing.
        """
        result = self._control(slot, selection)
        if result.outcome == "green":
            result = self._run_tests(slot, selection, [edit], result.seconds)
            if result.outcome == "unbuilt":
                return None
            if result.outcome == "green":
                return edit.mutant.model_copy(update={"fate": "survived", "confirmed": selection is None})
            if result.outcome in ("red", "hit_limit"):
                fate = "killed" if result.outcome == "red" else "timed_out"
                return edit.mutant.model_copy(update={"fate": fate, "killers": result.killers})
        if selection is None or result.outcome == "out_of_budget":
            return edit.mutant
        # These tests do not pass alone, perhaps because they lean on an earlier one.
        return self._try_mutant(slot, edit, None)

    def _control(self, slot: Slot, selection: Selection) -> Result:
        """Return how some tests do on unmutated code. The first thread to ask runs them, and the others wait."""
        mine = Future[Result]()
        with self._controls_lock:
            shared = self._controls.setdefault(json.dumps(selection), mine)
        if shared is mine:
            result = Result("void")
            try:
                result = self._run_tests(slot, selection, ())
            finally:
                # The waiting threads need a result even if this one is stopped.
                mine.set_result(result)
        return shared.result()

    def _run_tests(
        self, slot: Slot, selection: Selection, edits: Sequence[Edit], usual_seconds: float | None = None
    ) -> Result:
        """Run some tests in a fresh process, with some edits or none. `usual_seconds` is their time with none."""
        started = time.monotonic()
        seconds_left = self._deadline - started
        if seconds_left <= 0:
            return Result("out_of_budget")
        seconds = seconds_left
        if usual_seconds is not None:
            seconds = min(seconds_left, 3 * usual_seconds + limits.MUTANT_GRACE_SECONDS)

        files = applied_together(edits, self._sources)
        if not files:
            # The control has a file written the same way, so that it tests that too.
            path = min(self._sources)
            files = {path: self._sources[path]}
        if self._only:
            selection = selection_of(self._only)
        run = slot(SuiteRun(self._suite, self._tree, selection, seconds, files, every_test=bool(self._only)))
        if run.problem and run.problem.kind in ("foreign_code", "unavailable"):
            self._setup_problem = run.problem
            return Result("void")
        result = result_of(run, cut_short=seconds == seconds_left)
        if self._suite.language == "go" and result.outcome == "red":
            # Go reports every crash as a test's. A command that fails with none stopped at the compiler or a linter.
            if not result.killers or any(case.cause == "load" for case in run.cases):
                return Result("unbuilt")
        return result._replace(seconds=time.monotonic() - started)


def result_of(run: Run, *, cut_short: bool = False) -> Result:
    """Return what a run shows. `cut_short` says that the campaign's deadline left it less than the usual time."""
    timed_out = run.problem is not None and run.problem.kind == "timeout"
    failed = [case for case in run.cases if case.outcome == "failed"]
    if timed_out:
        # The test that was running when time ended looks as if it had crashed.
        failed = [case for case in failed if case.cause != "crash"]
    # Reaching Depone's own limit on memory is no kill.
    killers = tuple(case.id for case in failed if "MemoryError" not in case.message)
    if killers:
        return Result("red", killers)
    if timed_out and cut_short:
        return Result("out_of_budget")
    if timed_out or failed:
        return Result("hit_limit")
    if run.problem:
        # The runner crashed, which a plain run would show as a failure too.
        return Result("red")
    if any(case.outcome == "passed" for case in run.cases):
        return Result("green")
    return Result("void")


def _failed_control() -> Problem:
    return Problem(
        kind="crash",
        detail="The control failed: the suite does not pass on an unmutated copy.",
        remedy=f"Look for a flaky test, or one that needs over {limits.MUTANT_BYTES // limits.MIB:,} MiB.",
    )
