"""Runs mutants against the tests that reach them, each in a fresh copy and a fresh process."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Literal, Protocol

from depone.core import limits
from depone.core.runs import Problem, Run, Selection
from depone.core.text import count
from depone.deep.collect.edits import Edit, behaviour
from depone.deep.collect.executor import Order, Slot
from depone.deep.models import Depth, Mutant
from depone.languages.suites import Suite
from depone.system import pool
from depone.testrun.collect.executor import Progress

Outcome = Literal["green", "red", "stopped", "late", "void"]


class Reach(Protocol):
    def runs(self, line: int) -> bool: ...

    def selection(self, line: int) -> Selection: ...


class Campaign:
    """A kill counts only if the same tests pass unmutated. A survivor is tried on the whole suite, as time allows."""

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
        """With `only`, those tests stand for the suite, and each one that kills a mutant is noted."""
        self._only = only
        self._trouble: Problem | None = None
        self._suite, self._tree, self._sources, self._reach = suite, tree, sources, reach
        self._patience = 3 * suite_seconds + limits.MUTANT_GRACE_SECONDS
        self._deadline, self._progress = deadline, progress
        self._controls: dict[str, Future[Outcome]] = {}
        self._lock = threading.Lock()

    def run(self, slots: Sequence[Slot], edits: Sequence[Edit]) -> Depth:
        # Each line's first mutant runs before any line's second, so that a short budget is spread evenly.
        reached = [edit for edit in edits if self._reach[edit.mutant.path].runs(edit.mutant.line)]
        reached.sort(key=lambda edit: edit.rank)
        notes: list[str] = []
        if reached:
            self._progress("Running the unmutated code, as a control")
            first = self._selection(reached[0])
            together = pool.each(lambda slot, _: self._try(slot, first, None)[0], slots, range(len(slots)))
            if set(together) == {"green"}:
                self._controls[json.dumps(first)] = _done("green")
            elif "late" not in together and len(slots) > 1 and self._control(slots[0], first) == "green":
                slots = slots[:1]
                notes.append("The tests disturb each other when run side by side, so the mutants ran one at a time.")
            elif "late" not in together and self._control(slots[0], None) not in ("green", "late"):
                detail = "The control failed: the suite does not pass on an unmutated copy."
                remedy = f"Look for a flaky test, or one that needs over {limits.MUTANT_BYTES // limits.MIB:,} MiB."
                return Depth(mutant_gaps=(self._trouble or Problem(kind="crash", detail=detail, remedy=remedy),))
            self._progress(f"Running {count(len(reached), 'mutant')}")
        judged = dict(zip(reached, pool.each(self._judge, slots, reached), strict=True))
        if doubtful := [e for e, m in judged.items() if m and m.fate == "survived" and not m.confirmed]:
            self._progress(f"Trying {count(len(doubtful), 'survivor')} on the whole suite")
            again = pool.each(lambda slot, edit: self._against(slot, edit, None), slots, doubtful)
            judged |= {edit: mutant for edit, mutant in zip(doubtful, again, strict=True) if mutant.fate != "not_run"}
        mutants = (judged.get(edit, edit.mutant.model_copy(update={"fate": "uncovered"})) for edit in edits)
        return Depth(
            mutants=tuple(filter(None, mutants)),
            mutant_gaps=(self._trouble,) if self._trouble else (),
            notes=tuple(notes),
        )

    def _selection(self, edit: Edit) -> Selection:
        return None if self._only else self._reach[edit.mutant.path].selection(edit.mutant.line)

    def _judge(self, slot: Slot, edit: Edit) -> Mutant | None:
        """None for one that does not compile, which any test would kill."""
        if time.monotonic() >= self._deadline:
            return edit.mutant
        if self._suite.language == "python" and behaviour(edit.applied(self._sources[edit.mutant.path])) is None:
            return None
        return self._against(slot, edit, self._selection(edit))

    def _against(self, slot: Slot, edit: Edit, selection: Selection) -> Mutant:
        outcome, killers = self._try(slot, selection, edit)
        if outcome == "green":
            return edit.mutant.model_copy(update={"fate": "survived", "confirmed": selection is None})
        if outcome in ("red", "stopped") and self._control(slot, selection) == "green":
            return edit.mutant.model_copy(
                update={"fate": "killed" if outcome == "red" else "timed_out", "killers": killers}
            )
        # These tests do not pass alone, perhaps because they lean on an earlier one.
        return edit.mutant if selection is None or outcome == "late" else self._against(slot, edit, None)

    def _control(self, slot: Slot, selection: Selection) -> Outcome:
        mine = Future[Outcome]()
        with self._lock:
            shared = self._controls.setdefault(json.dumps(selection), mine)
        if shared is mine:
            outcome: Outcome = "void"
            try:
                outcome = self._try(slot, selection, None)[0]
            finally:
                mine.set_result(outcome)
        return shared.result()

    def _try(self, slot: Slot, selection: Selection, edit: Edit | None) -> tuple[Outcome, tuple[str, ...]]:
        left = self._deadline - time.monotonic()
        if left <= 0:
            return "late", ()

        # The control has a file written the same way, so that it tests that too.
        path = edit.mutant.path if edit else min(self._sources)
        files = {path: edit.applied(self._sources[path]) if edit else self._sources[path]}
        seconds = min(left, self._patience)
        run = slot(Order(self._suite, self._tree, selection or self._only, seconds, files, self._only is not None))
        if run.problem and run.problem.kind in ("foreign_code", "unavailable"):
            self._trouble = run.problem
            return "void", ()
        return _outcome(run, cut_short=left < self._patience)


def _outcome(run: Run, *, cut_short: bool) -> tuple[Outcome, tuple[str, ...]]:
    timed_out = run.problem is not None and run.problem.kind == "timeout"
    failed = [case for case in run.cases if case.outcome == "failed" and not (timed_out and case.cause == "crash")]
    if killers := tuple(case.id for case in failed if "MemoryError" not in case.message):
        return "red", killers
    if timed_out or failed:
        return "late" if timed_out and cut_short else "stopped", ()
    if run.problem:  # The runner crashed, which a plain run would show as a failure too.
        return "red", ()
    return "green" if any(case.outcome == "passed" for case in run.cases) else "void", ()


def _done(outcome: Outcome) -> Future[Outcome]:
    future = Future[Outcome]()
    future.set_result(outcome)
    return future
