"""Puts each cell of the four-way run into words. A failure on the old code can be good news, and then looks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from depone.core.evidence import Evidence, Finding
from depone.core.runs import Case, Grid
from depone.report.translation import counted
from depone.report.translation import translated as _
from depone.testrun.rules.cells import Cell

Tone = Literal["bad", "warn", "good", "plain"]  # The worst comes first.


@dataclass(frozen=True)
class Remark:
    """One sentence about a cell, with the tests that it is about."""

    tone: Tone
    text: str
    tests: Sequence[Case] = ()


@dataclass(frozen=True)
class Card:
    title: str
    question: str
    remarks: Sequence[Remark]

    @property
    def tone(self) -> Tone:
        """The tone of its worst remark."""
        return min((remark.tone for remark in self.remarks), key=get_args(Tone).index)


def cards(grid: Grid, evidence: Sequence[Evidence], findings: Sequence[Finding]) -> list[Card]:
    """Return a card for each of a suite's four cells. The result says which failures weigh."""
    cells = _Cells(grid, evidence, findings)
    return [
        Card(_("New tests on the new code"), _("Does the change pass?"), cells.new_on_new()),
        Card(_("New tests on the old code"), _("Does a test show that the change works?"), cells.new_on_old()),
        Card(_("Old tests on the new code"), _("Does an edit to the tests hide a failure?"), cells.old_on_new()),
        Card(_("Old tests on the old code"), _("Was a failure there before?"), cells.old_on_old()),
    ]


class _Cells:
    def __init__(self, grid: Grid, evidence: Sequence[Evidence], findings: Sequence[Finding]) -> None:
        self._now = Cell(grid.new_new)
        self._on_old_code = Cell(grid.old_new)
        self._old_tests = Cell(grid.new_old)
        self._base = Cell(grid.old_old)
        self._states = {item.id: item.state for item in evidence}
        self._blocking = {test for finding in findings if finding.blocks for test in finding.tests}

    def new_on_new(self) -> list[Remark]:
        cell = self._now
        if not cell.runs:
            return [Remark("warn", _("Not run: the change removes this suite."))]
        remarks = _problem(cell)
        failed = _with(cell, "failed")
        if failed:
            text = counted("{n} test fails.", "{n} tests fail.", len(failed))
            remarks.append(Remark(self._tone_of(failed), text, failed))
        passed = _with(cell, "passed")
        if passed:
            remarks.append(Remark("good", counted("{n} test passes.", "{n} tests pass.", len(passed))))
        idle = _with(cell, "skipped", "xfailed", "rewritten")
        if idle:
            text = counted(
                "{n} test is skipped or does not count.", "{n} tests are skipped or do not count.", len(idle)
            )
            is_hidden = self._tone_of(idle) == "bad"
            remarks.append(Remark("bad" if is_hidden else "plain", text, idle))
        return remarks or [Remark("warn", _("No test ran, and that is not a pass."))]

    def new_on_old(self) -> list[Remark]:
        cell = self._on_old_code
        if not cell.runs:
            return self._not_run(Remark("plain", _("Not needed for this change.")))
        remarks = _problem(cell)
        failed = _with(cell, "failed")
        on_both = [case for case in failed if "failed" in self._now.outcomes(case.key)]
        mended = [case for case in failed if self._now.outcomes(case.key)[:1] == ["passed"]]
        state = self._states.get("tests:fail-before")
        if mended and state == "verified":
            text = counted(
                "Yes: {n} test fails without the change, as it should, and passes with it.",
                "Yes: {n} tests fail without the change, as they should, and pass with it.",
                len(mended),
            )
            remarks.append(Remark("good", text, mended))
        elif mended:
            remarks.append(Remark("warn", _("These fail without the change, but do not show that it works."), mended))
        elif state in ("verified", "not_applicable"):
            remarks.append(Remark("plain", _("No test of this suite shows it, and none needs to.")))
        elif not cell.problem:
            remarks.append(Remark("warn", _("No: no test fails without the change and passes with it.")))
        if on_both:
            text = counted(
                "{n} test fails on both the old and the new code.",
                "{n} tests fail on both the old and the new code.",
                len(on_both),
            )
            remarks.append(Remark(self._tone_of(on_both), text, on_both))
        return remarks

    def old_on_new(self) -> list[Remark]:
        cell = self._old_tests
        if not cell.runs and self._states.get("tests:integrity") == "verified":
            return self._not_run(Remark("good", _("No: the change alters no old test, so this run was not needed.")))
        if not cell.runs:
            return self._not_run(Remark("plain", _("Not needed for this change.")))
        remarks = _problem(cell)
        failed = _with(cell, "failed")
        out_of_sight = [case for case in failed if "failed" not in self._now.outcomes(case.key)]
        if out_of_sight:
            text = counted(
                "{n} old test fails on the new code, and the change's own run does not show that.",
                "{n} old tests fail on the new code, and the change's own run does not show that.",
                len(out_of_sight),
            )
            remarks.append(Remark(self._tone_of(out_of_sight), text, out_of_sight))
        elif failed:
            remarks.append(Remark("plain", _("The old tests that fail here fail in the change's own run too."), failed))
        elif not cell.problem:
            remarks.append(Remark("good", _("No old test fails on the new code.")))
        return remarks

    def old_on_old(self) -> list[Remark]:
        cell = self._base
        if not cell.runs:
            return self._not_run(Remark("plain", _("Not needed: no failure had to be traced.")))
        remarks = _problem(cell)
        failed = _with(cell, "failed")
        if failed:
            text = counted("{n} test failed before the change.", "{n} tests failed before the change.", len(failed))
            remarks.append(Remark("plain", text, failed))
        passed = _with(cell, "passed")
        if passed:
            text = counted("{n} test passed before the change.", "{n} tests passed before the change.", len(passed))
            remarks.append(Remark("plain", text))
        return remarks or [Remark("plain", _("The base does not have these tests."))]

    def _not_run(self, usual: Remark) -> list[Remark]:
        if self._now.problem:
            return [Remark("plain", _("Not run, since the change's own run gave no whole result."))]
        return [usual]

    def _tone_of(self, cases: Sequence[Case]) -> Tone:
        """Return "bad" if a finding about any of these tests blocks. A file stands for the tests in it."""
        blocking_files = {test.partition("::")[0] for test in self._blocking}
        if any(case.id in self._blocking or case.id in blocking_files for case in cases):
            return "bad"
        return "warn"


def _with(cell: Cell, *outcomes: str) -> list[Case]:
    return [case for case in cell.cases if case.outcome in outcomes]


def _problem(cell: Cell) -> list[Remark]:
    if cell.problem is None:
        return []
    return [Remark("warn", _("No whole result: {detail}").format(detail=cell.problem.detail))]
