"""Finds the edits that broke a test which the change then deleted or weakened, and asks whether any test shows them.

A true test of something else also fails on the old code, so the four-way run alone cannot tell. Here the edits are
taken back, a few at a time, until the old test passes. A new or edited test that then fails shows that same code.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.runs import Case, Key
from depone.languages import failures
from depone.languages.edits import Edits
from depone.languages.outline import squeeze, words_in
from depone.languages.suites import Suite
from depone.languages.tokens import texts_of, tokens_of
from depone.system.git.trees import Delta
from depone.testrun.collect import selection
from depone.testrun.collect.crossing import Trees
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.fourway import Pair
from depone.testrun.collect.hybrids import Hybrids
from depone.testrun.collect.pieces import Piece
from depone.testrun.models import Reversal
from depone.testrun.rules import old_tests, reach
from depone.testrun.rules.cells import Cell, Crossing

Pieces = tuple[Piece, ...]


@dataclass(frozen=True)
class _Ground:
    """What the searches of all suites share. `witnesses` are the tests that may show a new behaviour, by suite."""

    executor: SuiteExecutor
    trees: Trees
    hybrids: Hybrids
    witnesses: list[tuple[Suite, list[Case]]]
    # Whether any of them may run code that was there before, and not only functions that the change adds.
    may_show_an_edit: bool


def investigate(
    executor: SuiteExecutor,
    trees: Trees,
    edits: Edits,
    deltas: Sequence[Delta],
    suites: Sequence[tuple[Pair, Crossing]],
) -> tuple[Reversal, ...]:
    """Return what can be learnt of each old test whose fate depends on it. Most changes have none, and cost no run."""
    crossings = [crossing for _, crossing in suites]
    suspects_by_suite = []
    for pair, crossing in suites:
        suspects = [outcome for outcome in old_tests.outcomes(crossing, crossings) if outcome.is_suspect]
        if pair.old and suspects and not crossing.now.problem:
            suspects_by_suite.append((pair.old, suspects))
    if not suspects_by_suite or _count_sources(edits.change.files) > limits.REVERSED_FILES:
        return ()

    hybrids = Hybrids(executor.repo, deltas, edits.change.files)
    witnesses = []
    for pair, crossing in suites:
        tests = [test for test in crossing.witnesses if reach.runs_changed_code(crossing, test)]
        if tests:
            witnesses.append((pair.for_new_tests, tests))
    may_show_an_edit = any(_may_show_an_edit(crossing, hybrids) for crossing in crossings)
    ground = _Ground(executor, trees, hybrids, witnesses, may_show_an_edit)
    reversals = []
    for suite, suspects in suspects_by_suite:
        to_trace = []
        for outcome in suspects:
            lost_names = _lost_names(outcome.old, edits, ground.hybrids)
            # No part of the change can be blamed for a test that was red before it.
            if lost_names or outcome.was_red:
                file, name = outcome.old.key
                reversals.append(Reversal(file=file, name=name, lost_names=lost_names, has_witnesses=may_show_an_edit))
            else:
                to_trace.append(outcome.old)
        reversals.extend(_Search(ground, suite, to_trace).reversals())
    return tuple(reversals)


def _may_show_an_edit(crossing: Crossing, hybrids: Hybrids) -> bool:
    for test in crossing.witnesses:
        if not reach.runs_changed_code(crossing, test):
            continue
        entered = reach.functions_entered(crossing, test)
        if not entered or not all(hybrids.adds(path, name) for path, name in entered):
            return True
    return False


def _count_sources(files: Sequence[ChangedFile]) -> int:
    return sum("source" in file.roles for file in files)


def _lost_names(test: Case, edits: Edits, hybrids: Hybrids) -> tuple[str, ...]:
    """Return the functions, options and inputs that an old test uses, and that the source no longer has."""
    located = edits.old.find(test.key)
    if located is None:
        return ()
    tokens = tokens_of(located.path, _with_its_tables(test, located.definition.text, edits))
    words = texts_of(tokens, "word")
    lost = words & hybrids.lost_definitions & hybrids.lost_words

    options = set()
    for (before, word), (_, after) in pairwise(pairwise(tokens)):
        if word.kind == "word" and before.text in ("(", "{", ",") and after.text in ("=", ":"):
            options.add(word.text)
    lost |= options & hybrids.lost_words
    if failures.lacks_a_name(test):
        lost |= words & set(re.findall(r"\w+", test.message)) & (hybrids.lost_words | hybrids.lost_definitions)
    lost |= texts_of(tokens, "string") & hybrids.lost_inputs
    lost |= {token.text for token in tokens if token in hybrids.lost_choices}
    return tuple(sorted(lost)[:5])


def _with_its_tables(test: Case, code: str, edits: Edits) -> str:
    """Return an old test's code, and the lines that were dropped from the tables that it names."""
    used = words_in(code)
    lines = [code]
    for edit in edits.units.get(test.file, ()):
        kept = set(squeeze(edit.file.new or "").split("\n"))
        for statement in edit.old.rest:
            if not statement.is_import and used.intersection(statement.binds or ()):
                lines.extend(line for line in squeeze(statement.text).split("\n") if line not in kept)
    return "\n".join(lines)


class _Search:
    """Traces the broken tests of one suite to their edits, within a limit on runs."""

    def __init__(self, ground: _Ground, suite: Suite, broken: list[Case]) -> None:
        self._ground = ground
        self._suite = suite
        self._broken = broken
        self._results: dict[frozenset[Piece], Cell] = {}

    def reversals(self) -> list[Reversal]:
        """Return one record for each of the broken tests."""
        found: dict[Key, Reversal] = {}
        for test in self._broken:
            if test.key not in found:
                found |= self._trace(test, [other for other in self._broken if other.key not in found])
        return list(found.values())

    def _trace(self, test: Case, waiting: list[Case]) -> dict[Key, Reversal]:
        """Return the record of one test, and of each waiting test that the same edits broke."""
        record = Reversal(file=test.file, name=test.name, has_witnesses=self._ground.may_show_an_edit)
        failure = test
        if self._ground.hybrids.removes_something:
            if self._passes(test, ()):
                return {test.key: record.model_copy(update={"needs_removed_code": True})}
            failure = self._results[frozenset()].get(test.key) or test

        record = record.model_copy(update={"lacks_a_name": failures.lacks_a_name(failure)})
        if not self._ground.witnesses:
            # No test could show the edits, whichever they are.
            return {test.key: record}

        culprits = smallest_cure(tuple(self._ground.hybrids.pieces), lambda pieces: self._passes(test, pieces))
        shown_by = self._witnesses_that_fail(culprits) if culprits else None
        if shown_by is None:
            return {test.key: record}

        traced = {"broken_at": tuple(dict.fromkeys(map(str, culprits))), "shown_by": shown_by}
        records = {}
        for other in waiting:
            needs_only_removed_code = frozenset() in self._results and self._passes(other, ())
            if self._passes(other, culprits) and not needs_only_removed_code:
                records[other.key] = record.model_copy(update={"file": other.file, "name": other.name, **traced})
        return records

    def _passes(self, test: Case, taken_back: Pieces) -> bool:
        """Return whether an old test passes with some pieces taken back. Past the limit on runs, none does."""
        key = frozenset(taken_back)
        if key not in self._results:
            # One run is held back for the last question of a search: whether taking everything back helps.
            is_everything = len(key) == len(self._ground.hybrids.pieces)
            if len(self._results) >= limits.REVERSAL_RUNS and not is_everything:
                return False
            tree = self._ground.hybrids.tree(self._ground.trees.new_old, key, old_tests=True)
            wanted = selection.of_cases(self._broken)
            label = "the broken tests with a part of the change taken back"
            self._results[key] = Cell([self._ground.executor.run(self._suite, tree, wanted, label, is_crossed=True)])
        result = self._results[key].own(test.key)
        return result is not None and result.outcome == "passed"

    def _witnesses_that_fail(self, taken_back: Pieces) -> tuple[str, ...] | None:
        """Return the new and edited tests that fail without some pieces, or None if they gave no result."""
        tree = self._ground.hybrids.tree(self._ground.trees.new_new, taken_back, old_tests=False)
        failing = []
        for suite, witnesses in self._ground.witnesses:
            label = "the new tests with a part of the change taken back"
            wanted = selection.of_cases(witnesses)
            cell = Cell([self._ground.executor.run(suite, tree, wanted, label, is_crossed=True)])
            if cell.problem:
                return None
            for witness in witnesses:
                result = cell.get(witness.key)
                if result is not None and result.outcome == "failed":
                    failing.append(witness.id)
        return tuple(failing[:20])


def smallest_cure(pieces: Pieces, cures: Callable[[Pieces], bool]) -> Pieces:
    """Return a small set of pieces for which `cures` holds, or none if even all of them do not suffice.

    It halves the pieces, so one culprit among N is found with at most two questions for each halving.
    """
    if not pieces:
        return ()
    found = _narrowed(pieces, (), cures)
    if cures(found):
        return found
    return pieces if cures(pieces) else ()


def _narrowed(candidates: Pieces, fixed: Pieces, cures: Callable[[Pieces], bool]) -> Pieces:
    """Return those of the candidates that are needed beside `fixed`, given that all of them together would do."""
    if len(candidates) == 1:
        return candidates
    middle = len(candidates) // 2
    first, second = candidates[:middle], candidates[middle:]
    if cures(fixed + first):
        return _narrowed(first, fixed, cures)
    if cures(fixed + second):
        return _narrowed(second, fixed, cures)
    # Something of each half is needed.
    needed_of_first = _narrowed(first, fixed + second, cures)
    return needed_of_first + _narrowed(second, fixed + needed_of_first, cures)
