"""Finds the test that an old test has become, or else how it went away."""

from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.runs import COMMAND_OUTPUT, Case
from depone.languages.edits import function_of
from depone.languages.roles import role_of
from depone.testrun.rules.cells import Crossing

DELETED = "deleted"
DESELECTED = "deselected"
REWRITTEN = "given a rewritten result"
EXPECTED_TO_FAIL = "marked as an expected failure"
SWITCHED_OFF = {"skipped": "skipped", "xfailed": EXPECTED_TO_FAIL, "rewritten": REWRITTEN}


@dataclass(frozen=True)
class Successor:
    """`case` is the result of what the test has become. `how` says why it does not run, and is empty if it does."""

    case: Case | None
    how: str = ""


class Successors:
    """Follows the old tests of one suite into the change's own run. A test may have moved to one of the `others`."""

    def __init__(self, crossing: Crossing, others: Sequence[Crossing]) -> None:
        self._crossing = crossing
        self._edits = crossing.edits
        self._everywhere = [crossing, *others]

    def of(self, old: Case) -> Successor:
        """Return what an old test has become."""
        successor = self._find(old) if old.name else self._of_container(old)
        case = successor.case
        if case is None or case.outcome == "failed":
            return successor
        if self._crossing.expects_failure(case.key):
            return Successor(case, EXPECTED_TO_FAIL)
        return Successor(case, SWITCHED_OFF.get(case.outcome, ""))

    def siblings(self, old: Case) -> list[Case]:
        """Return the cases that an old test's function gives now."""
        return self._crossing.by_function.get((self._unit_now(old), function_of(old.key)), [])

    def _unit_now(self, old: Case) -> str:
        return self._edits.moved.get(old.file, old.file)

    def _find(self, old: Case) -> Successor:
        namesake = self._namesake(old)
        if namesake:
            return Successor(namesake)
        siblings = self.siblings(old)
        if siblings:
            return self._among_siblings(old, siblings)

        is_dormant = False
        for heir, has_same_body in self._edits.heirs(old.key, loosely=old.outcome == "failed"):
            for suite in self._everywhere:
                cases = suite.by_function.get(heir)
                if cases:
                    parameters = old.name[len(function_of(old.key)) :]
                    return Successor(suite.now.own((heir[0], heir[1] + parameters)) or cases[0])
            # A title with a placeholder is reported under other names, so its absence shows nothing.
            if has_same_body and "${" not in heir[1] and "%" not in heir[1]:
                is_dormant = True

        container = self._crossing.now.get((self._unit_now(old), old.name))
        if container:
            return Successor(container)
        if is_dormant or self._is_still_written(old):
            return Successor(None, DESELECTED)
        return Successor(None, DELETED)

    def _of_container(self, old: Case) -> Successor:
        """Follow a file, or a whole suite, that failed before any of its tests could be listed."""
        unit = self._unit_now(old)
        container = self._crossing.now.get((unit, ""))
        if container:
            return Successor(container)
        members = [case for case in self._crossing.main if unit in ("", case.file)]
        for outcome in ("failed", "passed"):
            for case in members:
                if case.outcome == outcome:
                    return Successor(case)
        if members:
            return Successor(members[0])
        edits = self._edits.units.get(old.file, [])
        is_deleted = bool(edits) and all(edit.file.status == "deleted" for edit in edits)
        return Successor(None, DELETED if is_deleted else DESELECTED)

    def _namesake(self, old: Case) -> Case | None:
        in_place = self._crossing.now.own(old.key)
        if in_place:
            return in_place
        for suite in self._everywhere:
            moved = suite.now.own((self._unit_now(old), old.name))
            if moved:
                return moved
        return None

    def _among_siblings(self, old: Case, siblings: list[Case]) -> Successor:
        """Follow one row of a table of cases, or one subtest, whose function still runs."""
        crossing, edits = self._crossing, self._edits
        if old.file not in edits.units and not edits.support and edits.settings:
            return Successor(None, DESELECTED)
        for case in siblings:
            if case.name == function_of(old.key) and case.outcome != "passed":
                return Successor(case)

        fresh = [case for case in siblings if not self._was_there(old.file, case.name)]
        for case in fresh:
            on_old_code = crossing.before.get(case.key)
            if on_old_code is not None and on_old_code.outcome != "passed":
                return Successor(case)
        if fresh:
            return Successor(fresh[0])
        return Successor(None, DELETED)

    def _was_there(self, file: str, name: str) -> bool:
        """Return whether the old tests had a case. Go reports a parent test only while its subtests pass."""
        if self._crossing.old_tests.own((file, name)):
            return True
        return (file, name) in self._crossing.old_parents

    def _is_still_written(self, old: Case) -> bool:
        """Return whether a test that gives no result is still in its file, as far as can be told."""
        edits = self._edits
        if (self._unit_now(old), function_of(old.key)) in edits.new.named:
            return True
        file_edits = edits.units.get(old.file, [])
        if file_edits and (edits.old.find(old.key) or not all(edit.whole for edit in file_edits)):
            return False
        if any(old.file in file.paths for file in edits.support):
            return False
        if old.file == COMMAND_OUTPUT or (self._crossing.grid.runner == "command" and role_of(old.file) != "test"):
            # The report names no file, so any edited one may have been the test's home.
            return not (edits.files or edits.support)
        if any(old.file in edit.file.paths for edit in file_edits):
            return False
        return bool(edits.settings) or not edits.support
