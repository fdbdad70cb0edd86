"""Runs mutants against the tests that reach them, each in a fresh copy and a fresh process."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Literal

from depone.model import limits
from depone.model.deep import Depth, Mutant
from depone.model.runs import Problem, Run, Selection
from depone.model.text import count
from depone.runner import pool
from depone.verify.bench import Bench, Progress, Trial
from depone.verify.deep import mutating
from depone.verify.deep.lines import Reach
from depone.verify.deep.mutating import Edit
from depone.verify.runners.job import Job
from depone.verify.suites import Suite

Outcome = Literal["green", "red", "stopped", "late", "void"]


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
    ) -> None:
        self._suite, self._tree, self._sources, self._reach = suite, tree, sources, reach
        self._patience, self._deadline, self._progress = 3 * suite_seconds + 5, deadline, progress
        self._controls: dict[str, Future[Outcome]] = {}
        self._lock = threading.Lock()

    def run(self, benches: Sequence[Bench], edits: Sequence[Edit]) -> Depth:
        # Each line's first mutant runs before any line's second, so that a short budget is spread evenly.
        reached = [edit for edit in edits if self._reach[edit.mutant.path].runs(edit.mutant.line)]
        reached.sort(key=lambda edit: edit.rank)
        notes: list[str] = []
        if reached:
            self._progress("Running the unmutated code, as a control")
            first = self._selection(reached[0])
            together = pool.each(lambda bench, _: self._try(bench, first, None)[0], benches, range(len(benches)))
            if set(together) == {"green"}:
                self._controls[json.dumps(first)] = _done("green")
            elif "late" not in together and len(benches) > 1 and self._control(benches[0], first) == "green":
                benches = benches[:1]
                notes.append("The tests disturb each other when run side by side, so the mutants ran one at a time.")
            elif "late" not in together and self._control(benches[0], None) not in ("green", "late"):
                detail = "The control failed: the suite does not pass on an unmutated copy."
                remedy = f"Look for a flaky test, or one that needs over {limits.MUTANT_BYTES // limits.MIB:,} MiB."
                return Depth(mutant_gaps=(Problem(kind="crash", detail=detail, remedy=remedy),))
            self._progress(f"Running {count(len(reached), 'mutant')}")
        judged = dict(zip(reached, pool.each(self._judge, benches, reached), strict=True))
        if doubtful := [e for e, m in judged.items() if m and m.fate == "survived" and not m.confirmed]:
            self._progress(f"Trying {count(len(doubtful), 'survivor')} on the whole suite")
            again = pool.each(lambda bench, edit: self._against(bench, edit, None), benches, doubtful)
            judged |= {edit: mutant for edit, mutant in zip(doubtful, again, strict=True) if mutant.fate != "not_run"}
        mutants = (judged.get(edit, edit.mutant.model_copy(update={"fate": "uncovered"})) for edit in edits)
        return Depth(mutants=tuple(filter(None, mutants)), notes=tuple(notes))

    def _selection(self, edit: Edit) -> Selection:
        return self._reach[edit.mutant.path].selection(edit.mutant.line)

    def _judge(self, bench: Bench, edit: Edit) -> Mutant | None:
        """None for one that does not compile, which any test would kill."""
        if time.monotonic() >= self._deadline:
            return edit.mutant
        if mutating.behaviour(edit.applied(self._sources[edit.mutant.path])) is None:
            return None
        return self._against(bench, edit, self._selection(edit))

    def _against(self, bench: Bench, edit: Edit, selection: Selection) -> Mutant:
        outcome, killer = self._try(bench, selection, edit)
        if outcome == "green":
            return edit.mutant.model_copy(update={"fate": "survived", "confirmed": selection is None})
        if outcome in ("red", "stopped") and self._control(bench, selection) == "green":
            return edit.mutant.model_copy(
                update={"fate": "killed" if outcome == "red" else "timed_out", "killer": killer}
            )
        # These tests do not pass alone, perhaps because they lean on an earlier one.
        return edit.mutant if selection is None or outcome == "late" else self._against(bench, edit, None)

    def _control(self, bench: Bench, selection: Selection) -> Outcome:
        mine = Future[Outcome]()
        with self._lock:
            shared = self._controls.setdefault(json.dumps(selection), mine)
        if shared is mine:
            outcome: Outcome = "void"
            try:
                outcome = self._try(bench, selection, None)[0]
            finally:
                mine.set_result(outcome)
        return shared.result()

    def _try(self, bench: Bench, selection: Selection, edit: Edit | None) -> tuple[Outcome, str | None]:
        left = self._deadline - time.monotonic()
        if left <= 0:
            return "late", None

        def prepare(job: Job) -> dict[str, str]:
            for path, text in self._sources.items():  # The control is written the same way, so it tests that too.
                mutated = edit.applied(text) if edit and edit.mutant.path == path else text
                (job.copy / path).write_bytes(mutated.encode())
            return {"DEPONE_FAIL_FAST": "1", "DEPONE_MEMORY": str(limits.MUTANT_BYTES)}

        run = bench.trial(self._suite, self._tree, Trial(selection, min(left, self._patience), prepare=prepare))
        return _outcome(run, cut_short=left < self._patience)


def _outcome(run: Run, *, cut_short: bool) -> tuple[Outcome, str | None]:
    timed_out = run.problem is not None and run.problem.kind == "timeout"
    failed = next(
        (case for case in run.cases if case.outcome == "failed" and not (timed_out and case.cause == "crash")), None
    )
    if run.problem and run.problem.kind in ("foreign_code", "unavailable"):
        return "void", None
    if failed:
        return ("stopped", None) if "MemoryError" in failed.message else ("red", failed.id)
    if timed_out:
        return "late" if cut_short else "stopped", None
    if run.problem:
        return "red", "the runner crashed"
    return "green" if any(case.outcome == "passed" for case in run.cases) else "void", None


def _done(outcome: Outcome) -> Future[Outcome]:
    future = Future[Outcome]()
    future.set_result(outcome)
    return future
