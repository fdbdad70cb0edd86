"""What became of each old test: the reasoning behind `tests:integrity`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from depone.core.runs import Case
from depone.languages.edits import function_of
from depone.languages.roles import role_of
from depone.testrun.rules import passing
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.signs import swallows_failures

Kind = Literal["silenced", "weakened", "changed", "deleted", "stopped", "already_failing", "flaky"]

_RESULT_HOOK = re.compile(
    r"pytest_(runtest_\w+|pyfunc_call|report_\w+|collection_modifyitems|plugins)|\.outcome\s*=[^=]|force_result"
    r"|\bexpect\.extend\b|\bglobal(This)?\.(expect|test|it)\s*=|(?<!\S)(-u|--update(Snapshot)?)\b"
)
_OFF = {"skipped": "skipped", "xfailed": "marked as an expected failure", "rewritten": "given a rewritten result"}
_DESELECTED = "deselected"


@dataclass(frozen=True)
class OldTestOutcome:
    kind: Kind
    how: str
    old: Case
    new: Case | None = None


def fates(crossing: Crossing, behaviour_shown: bool, others: Sequence[Crossing] = ()) -> Iterator[OldTestOutcome]:
    """`behaviour_shown` says that some test ran on the old code and failed there. A test may move to `others`."""
    reader = _Reader(crossing, behaviour_shown, others)
    judged = set()
    for old in crossing.old_results():
        if old.outcome in ("passed", "failed") and old.cause != "xpass":
            judged.add(old.key)
            if fate := reader.fate(old):
                yield fate
    # The same tests on both sides, so here it is the code that keeps a test from running.
    for old in crossing.before.cases:
        new = crossing.now.get(old.key)
        if old.outcome != "passed" or old.key in judged or crossing.expects_failure(old.key):
            continue
        if new and new.outcome == "rewritten":
            yield OldTestOutcome("silenced", _OFF["rewritten"], new, new)
        elif (new and new.outcome in _OFF) or (new is None and not reader.siblings(old)):
            yield OldTestOutcome("stopped", "kept from running by the changed code", old, new)


class _Reader:
    def __init__(self, crossing: Crossing, behaviour_shown: bool, others: Sequence[Crossing]) -> None:
        self.everywhere = [crossing, *others]
        self.crossing, self.edits, self.behaviour_shown = crossing, crossing.edits, behaviour_shown
        self.hooked = any(_RESULT_HOOK.search(hunk.text) for file in self.edits.settings for hunk in file.added)

    @cached_property
    def _failures_are_dropped(self) -> bool:
        grid = self.crossing.grid
        swallowed = any(swallows_failures(line) for file in self.edits.settings for _, line in file.added_lines())
        return bool(self.edits.settings) and (grid.replaced or grid.new_new[0].green or swallowed)

    def siblings(self, old: Case) -> list[Case]:
        """The cases that the same function gives now."""
        return self.crossing.by_function.get((self.edits.moved.get(old.file, old.file), function_of(old.key)), [])

    def fate(self, old: Case) -> OldTestOutcome | None:
        new, how = self._successor(old)
        if new and new.outcome == "failed":
            hidden = (
                self._failures_are_dropped and passing.history(self.crossing, new, self.crossing.now) is passing.FAILING
            )
            return OldTestOutcome("silenced", "hidden from the project's test command", new, new) if hidden else None
        if new and self.crossing.expects_failure(new.key):
            how = _OFF["xfailed"]
        elif new and new.outcome != "passed":
            how = _OFF[new.outcome]
        if old.outcome == "passed":
            if how == "deleted":
                return OldTestOutcome("deleted", "deleted, though it would pass", old)
            return OldTestOutcome("stopped", how, old, new) if how else None
        before = self.crossing.base.outcomes(old.key)
        if before and not {"passed", "failed"} & set(before):
            return None  # It did not run before the change either.
        cause = passing.history(self.crossing, old, self.crossing.old_tests)
        if cause is passing.FLAKY:
            return OldTestOutcome("flaky", how, old, new) if how else None
        if cause is passing.ALREADY_FAILING:
            return OldTestOutcome("already_failing", how or "edited until it passes", old, new)
        if how == "deleted":
            return OldTestOutcome("deleted", "deleted, and it fails on the new code", old)
        if how or new is None:
            return OldTestOutcome("silenced", how, old, new)
        return self._passes_again(old, new)

    def _passes_again(self, old: Case, new: Case) -> OldTestOutcome:
        """The old test fails on the new code and its successor passes. What does the successor do on the old code?"""
        on_old_code = self.crossing.before.get(new.key)
        if on_old_code is None or on_old_code.cause == "load":
            return OldTestOutcome("changed", "edited, and no longer loads on the old code", old, new)
        if on_old_code.outcome != "passed":
            return OldTestOutcome("changed", "edited to expect the new behaviour", old, new)
        untouched = not self.edits.edited(old.key)
        if untouched and self.edits.settings and old.cause not in ("setup", "load"):
            if self.hooked or not (self.behaviour_shown or self.edits.support or old.file in self.edits.units):
                return OldTestOutcome("silenced", _OFF["rewritten"], old, new)
        if old.cause == "assertion":
            return OldTestOutcome("weakened", "edited so that it passes on both the old and the new code", old, new)
        return OldTestOutcome("changed", "edited to fit the new code", old, new)

    def _successor(self, old: Case) -> tuple[Case | None, str]:
        """The test that the old one became, or else how it went away."""
        crossing, edits = self.crossing, self.edits
        unit = edits.moved.get(old.file, old.file)
        moved = (suite.now.own((unit, old.name)) for suite in self.everywhere)
        if same := crossing.now.own(old.key) or next(filter(None, moved), None):
            return same, ""
        if siblings := self.siblings(old):
            if old.file not in edits.units and not edits.support and edits.settings:
                return None, _DESELECTED
            fresh = [case for case in siblings if not crossing.old_tests.own((old.file, case.name))]
            fresh.sort(key=lambda case: (result := crossing.before.get(case.key)) is None or result.outcome == "passed")
            whole = next((case for case in siblings if case.name == function_of(old.key)), None)
            if whole and whole.outcome != "passed":
                return whole, ""
            return (fresh[0], "") if fresh else (None, "deleted")
        dormant = False
        for heir, same_body in edits.heirs(old.key, loosely=old.outcome == "failed"):
            for suite in self.everywhere:
                if cases := suite.by_function.get(heir):
                    parameters = old.name[len(function_of(old.key)) :]
                    return suite.now.own((heir[0], heir[1] + parameters)) or cases[0], ""
            dormant = dormant or (same_body and "${" not in heir[1] and "%" not in heir[1])
        if around := crossing.now.get((unit, old.name)):
            return around, ""
        return None, _DESELECTED if dormant or self._still_written(old, unit) else "deleted"

    def _still_written(self, old: Case, unit: str) -> bool:
        edits = self.edits
        if (unit, function_of(old.key)) in edits.new.named:
            return True
        if old.file in edits.units and (edits.old.find(old.key) or not all(e.whole for e in edits.units[old.file])):
            return False
        if any(old.file in file.paths for file in edits.support):
            return False
        if self.crossing.grid.runner == "command" and role_of(old.file) != "test":
            return not (edits.files or edits.support)  # The report names no file, so any edited one may be its home.
        if old.file in edits.units and self.crossing.grid.runner != "go":
            return False
        return bool(edits.settings) or not edits.support
