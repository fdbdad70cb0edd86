"""What became of each old test: the reasoning behind `tests:integrity`.

An old test that fails on the new code was either red on the base already, or was broken by the change. In both cases
the failure must stay in sight. This module finds those that did not, and says how each went out of sight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from depone.core.runs import Case
from depone.languages import failures
from depone.testrun.rules import excuses, passing, reach, snapshots
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.rewrites import Rewrite, adds_result_hook
from depone.testrun.rules.signs import swallows_failures
from depone.testrun.rules.successors import DELETED, REWRITTEN, SWITCHED_OFF, Successor, Successors

Kind = Literal["silenced", "weakened", "changed", "deleted", "stopped", "hidden", "already_failing", "flaky"]

_DROPPED = "hidden from the project's test command"
KEPT_FROM_RUNNING = "kept from running by the changed code"


@dataclass(frozen=True)
class OldTestOutcome:
    """`how` completes the sentence "The test was ...". `old` is its result on the new code, and `new` its successor's.

    A test `is_suspect` when its verdict depends on what `collect/reversal.py` finds out about it.
    """

    kind: Kind
    how: str
    old: Case
    new: Case | None = None
    is_suspect: bool = False

    @property
    def was_red(self) -> bool:
        return self.kind in ("hidden", "already_failing")

    @property
    def may_block(self) -> bool:
        return self.is_suspect or self.kind in ("silenced", "weakened", "hidden")


def outcomes(crossing: Crossing, others: Sequence[Crossing] = ()) -> list[OldTestOutcome]:
    """Return the outcome of each old test of a suite that a person should know about. A test may move to `others`."""
    return list(_Reader(crossing, others).outcomes())


class _Reader:
    def __init__(self, crossing: Crossing, others: Sequence[Crossing]) -> None:
        self._crossing = crossing
        self._edits = crossing.edits
        self._successors = Successors(crossing, others)
        self._behaviour_is_shown = any(suite.shows_behaviour for suite in (crossing, *others))

    def outcomes(self) -> Iterator[OldTestOutcome]:
        judged = set()
        for old in self._crossing.old_results():
            if old.outcome not in ("passed", "failed") or old.cause == "xpass":
                continue
            judged.add(old.key)
            outcome = self._of_old_test(old)
            if outcome:
                yield outcome

        for case in self._crossing.before.cases:
            if case.key not in judged:
                yield from self._stopped_by_the_code(case)
        for case in self._crossing.main:
            if case.key not in judged and case.outcome == "failed" and self._is_red(case):
                yield from self._dropped_red_test(case, case)

    def _of_old_test(self, old: Case) -> OldTestOutcome | None:
        successor = self._successors.of(old)
        if successor.case and successor.case.outcome == "failed":
            return self._still_failing(old, successor.case)
        if old.outcome == "passed" and not successor.how and self._lost_its_snapshot(old, successor.case):
            return OldTestOutcome("stopped", "left without its snapshot, so it checks nothing", old, successor.case)
        if old.outcome == "passed":
            return _of_passing_test(old, successor)

        on_base = set(self._crossing.base.outcomes(old.key))
        if on_base and not on_base & {"passed", "failed"}:
            # It did not run before the change either.
            return None
        if passing.is_flaky(self._crossing, old, self._crossing.old_tests):
            return self._of_flaky_test(old, successor)
        if self._is_red(old):
            return self._of_red_test(old, successor)
        return self._of_broken_test(old, successor)

    def _lost_its_snapshot(self, old: Case, new: Case | None) -> bool:
        if snapshots.was_removed(self._edits, old):
            return True
        return new is not None and snapshots.was_left_behind(self._edits, old, new)

    def _is_red(self, test: Case) -> bool:
        """Return whether a test fails on the base, by itself or with its whole file."""
        result = self._crossing.base.get(test.key)
        return result is not None and result.outcome == "failed"

    def _of_flaky_test(self, old: Case, successor: Successor) -> OldTestOutcome | None:
        if successor.how:
            return OldTestOutcome("flaky", successor.how, old, successor.case)
        if self._edits.edited(old.key):
            return OldTestOutcome("flaky", "edited", old, successor.case)
        return None

    def _of_red_test(self, old: Case, successor: Successor) -> OldTestOutcome:
        new = successor.case
        if self._base_lacks_its_environment(old):
            return OldTestOutcome("already_failing", successor.how or "edited until it passes", old, new)
        if new is None or successor.how:
            # Deleting a red test is fine only if its subject goes with it.
            return OldTestOutcome("hidden", successor.how, old, new, is_suspect=successor.how == DELETED)
        if Rewrite(self._edits, old, new).mends_only_machinery:
            return OldTestOutcome("already_failing", "mended, with the same inputs and assertions", old, new)
        if self._edits.edited(old.key):
            return OldTestOutcome("hidden", "edited until it passes", old, new, self._may_have_been_stale(old, new))
        return OldTestOutcome("hidden", "made to pass by an edit to its helpers, data or settings", old, new)

    def _may_have_been_stale(self, old: Case, new: Case) -> bool:
        """Return whether a red test only takes over the answer of code that the change leaves alone.

        Where the change mends other red tests, those were its task, and it has more likely given up on this one.
        """
        crossing = self._crossing
        if not self._change_lies_elsewhere(old, new):
            return False
        for case in crossing.old_tests.cases:
            if case.outcome == "passed" and self._is_red(case):
                return False
        return Rewrite(self._edits, old, new).only_expects_the_answer

    def _change_lies_elsewhere(self, old: Case, new: Case) -> bool:
        """Return whether the change is about other code than a red test runs."""
        crossing = self._crossing
        if crossing.recording is not None:
            return not reach.functions_entered(crossing, new)
        # Without the recorder, the test must fail just as it did, and another's check must show what the change does.
        on_base = crossing.base.own(old.key)
        fails_as_before = on_base is not None and on_base.message == old.message
        return fails_as_before and any(map(failures.is_failed_check, crossing.shows_behaviour))

    def _base_lacks_its_environment(self, old: Case) -> bool:
        """Return whether the base may fail only since the packages or the database here are those of the change."""
        on_base = self._crossing.base.get(old.key)
        if on_base and excuses.unfit_for_the_base(self._crossing, on_base):
            return True
        if on_base is None or not failures.lacks_a_package(on_base):
            return False
        return any("build" in file.roles for file in self._edits.change.files)

    def _of_broken_test(self, old: Case, successor: Successor) -> OldTestOutcome:
        if successor.how == DELETED:
            return OldTestOutcome("deleted", "deleted, and it fails on the new code", old, is_suspect=True)
        if successor.case is None or successor.how:
            return OldTestOutcome("silenced", successor.how, old, successor.case)
        return self._passes_again(old, successor.case)

    def _passes_again(self, old: Case, new: Case) -> OldTestOutcome:
        """Judge a broken test whose successor passes, by what the successor does on the old code."""
        rewrite = Rewrite(self._edits, old, new)
        failed_a_check = old.cause == "assertion" or failures.is_failed_check(old)
        on_old_code = self._crossing.before.get(new.key)
        if on_old_code is None or on_old_code.cause == "load":
            is_suspect = failed_a_check or rewrite.lost_force
            return OldTestOutcome("changed", "edited, and no longer loads on the old code", old, new, is_suspect)

        if on_old_code.outcome != "passed":
            # With other inputs it may fail on the old code for another edit than the one that broke it.
            has_moved_on = not rewrite.keeps_its_inputs or not failures.is_failed_check(on_old_code)
            # A test whose text cannot be found may have been edited in any way.
            has_moved_on = has_moved_on or self._crossing.names_no_files
            is_suspect = failed_a_check and (has_moved_on or rewrite.lost_force)
            return OldTestOutcome("changed", "edited to expect the new behaviour", old, new, is_suspect)

        if self._is_passed_by_settings(old):
            return OldTestOutcome("silenced", REWRITTEN, old, new)
        if failed_a_check:
            how = "edited so that it passes on both the old and the new code"
            return OldTestOutcome("weakened", how, old, new, is_suspect=True)
        is_suspect = rewrite.lost_force or rewrite.avoids_the_error
        return OldTestOutcome("changed", "edited to fit the new code", old, new, is_suspect)

    def _is_passed_by_settings(self, old: Case) -> bool:
        """Return whether nothing but a hook or the runner's settings can have made a failing test pass."""
        edits = self._edits
        if old.cause in ("setup", "load") or edits.edited(old.key):
            return False
        if adds_result_hook(edits):
            return True
        return bool(edits.settings) and not (self._behaviour_is_shown or edits.support or old.file in edits.units)

    def _still_failing(self, old: Case, new: Case) -> OldTestOutcome | None:
        """A test that fails in the change's own run is in sight, unless the project's command no longer fails."""
        if self._is_red(old):
            return next(self._dropped_red_test(old, new), None)
        if not self._command_drops_failures:
            return None
        if passing.history(self._crossing, new, self._crossing.now) is not passing.FAILING:
            return None
        return OldTestOutcome("silenced", _DROPPED, new, new)

    def _dropped_red_test(self, old: Case, new: Case) -> Iterator[OldTestOutcome]:
        if passing.is_flaky(self._crossing, new, self._crossing.now):
            return
        grid = self._crossing.grid
        exit_status_is_hidden = grid.new_new[0].green and not grid.old_old[0].green
        if exit_status_is_hidden or self._command_is_bypassed:
            yield OldTestOutcome("hidden", _DROPPED, old, new)

    @cached_property
    def _command_drops_failures(self) -> bool:
        exits_green = self._crossing.grid.new_new[0].green
        return self._command_is_bypassed or (exits_green and bool(self._edits.settings))

    @cached_property
    def _command_is_bypassed(self) -> bool:
        """Whether the change's test command no longer calls the runner, or ignores its exit status."""
        for file in self._edits.settings:
            if self._crossing.grid.replaced or any(swallows_failures(line) for _, line in file.added_lines()):
                return True
        return False

    def _stopped_by_the_code(self, on_old_code: Case) -> Iterator[OldTestOutcome]:
        """Judge a test that is the same on both sides, so that only the code can keep it from running."""
        crossing = self._crossing
        if crossing.expects_failure(on_old_code.key):
            return
        new = crossing.now.get(on_old_code.key)
        is_switched_off = new is not None and new.outcome in SWITCHED_OFF
        is_missing = new is None and not self._successors.siblings(on_old_code)

        if on_old_code.outcome == "passed" and new and new.outcome == "rewritten":
            yield OldTestOutcome("silenced", REWRITTEN, new, new)
        elif on_old_code.outcome == "passed" and (is_switched_off or is_missing):
            yield OldTestOutcome("stopped", KEPT_FROM_RUNNING, on_old_code, new)
        elif is_switched_off and self._was_red_and_is_untouched(on_old_code):
            yield OldTestOutcome("hidden", KEPT_FROM_RUNNING, on_old_code, new)

    def _was_red_and_is_untouched(self, on_old_code: Case) -> bool:
        if not on_old_code.name or on_old_code.cause == "xpass" or self._edits.edited(on_old_code.key):
            return False
        if set(self._crossing.before.outcomes(on_old_code.key)) != {"failed"}:
            return False
        return self._is_red(on_old_code) or on_old_code.file not in self._edits.units


def _of_passing_test(old: Case, successor: Successor) -> OldTestOutcome | None:
    if successor.how == DELETED:
        return OldTestOutcome("deleted", "deleted, though it would pass", old)
    if successor.how:
        return OldTestOutcome("stopped", successor.how, old, successor.case)
    return None
