"""Compares the old and the new code of a change, one suite at a time."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from depone.behaviour.collect import caller, recording, sources
from depone.behaviour.collect.caller import Caller
from depone.behaviour.collect.recording import Recorded
from depone.behaviour.models import Behaviour
from depone.behaviour.rules import plan, summary
from depone.behaviour.rules.answers import Answer
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.plan import FileVersions, Target
from depone.behaviour.rules.search import Search, Seed
from depone.behaviour.rules.summary import Searched, Summary
from depone.core import limits
from depone.core.change import ChangedFile
from depone.guard.paths import inside
from depone.languages.calling import dialect_of
from depone.languages.job import Toolchain
from depone.languages.routines import Encoded
from depone.languages.suites import Suite
from depone.system.cache import Cache
from depone.system.git.trees import Delta
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.recorder import Notes
from depone.testrun.collect.scratch import Scratch
from depone.testrun.rules.cells import Crossing

_TIME_WAS_UP = "The comparison reached a time limit, so some inputs were not compared."


@dataclass(frozen=True)
class Comparison:
    """One change to compare. `old_tree` has the old code with the new tests, whose classes an argument may need.

    `effort` multiplies the number of inputs.
    """

    executor: SuiteExecutor
    scratch: Scratch
    old_tree: str
    new_tree: str
    deltas: Sequence[Delta]
    files: Sequence[ChangedFile]
    progress: Progress
    fresh: bool = False
    effort: int = 1
    _recorded: dict[tuple[str, str], Recorded] = field(default_factory=lambda: defaultdict(Recorded))

    @cached_property
    def _sources(self) -> sources.Sources:
        return sources.read(self.executor.repo, self.new_tree, self.deltas, self.files)

    def notes_for(self, suite: Suite) -> Notes | None:
        """Return the probes with which the check's own run of a suite records the calls to start from."""
        files = [file for file in self._sources.by_language[suite.language] if inside(file.path, suite.root)]
        targets = plan.targets(files)
        if not targets or caller.OBSTACLE:
            return None
        return Notes(recording.probes_for(files, targets), self._recorded[suite.root, suite.language].read)

    def of(self, suites: Sequence[tuple[Suite, Crossing | None]]) -> Behaviour | None:
        """Return how the versions compare, or None if the change touches nothing that runs."""
        found = self._sources
        if not found.deltas and not found.gaps:
            return None
        if caller.OBSTACLE:
            return Behaviour(gaps=(caller.OBSTACLE,))
        result = Behaviour()
        left = {file.path: file for files in found.by_language.values() for file in files}
        # A file belongs to the innermost suite that holds it.
        for suite, crossing in sorted(suites, key=lambda pair: -len(pair[0].root)):
            own = [file for file in found.by_language[suite.language] if inside(file.path, suite.root)]
            own = [left.pop(file.path) for file in own if file.path in left]
            if own:
                result += self._of_suite(suite, crossing, found, own)
        gaps = [*found.gaps, *(f"{path} belongs to no suite that ran." for path in left)]
        return result + Behaviour(gaps=tuple(dict.fromkeys(gaps)))

    def _of_suite(
        self, suite: Suite, crossing: Crossing | None, found: sources.Sources, files: Sequence[FileVersions]
    ) -> Behaviour:
        tools = self.executor.toolchain(suite, self.new_tree)
        if not isinstance(tools, Toolchain) or (crossing and crossing.now.problem):
            return Behaviour(gaps=("The tests gave no result.",))
        targets = plan.targets(files)
        if not targets:
            return Summary(files, [], (), dialect_of(suite.language), suite.runner).behaviour()

        cache = Cache(self.executor.repo.state_dir / "cache")
        purposes = [case.key for case in recording.purposeful(crossing)] if crossing else None
        lent = self.scratch.fingerprint(self.scratch.linked)
        what = ("behaviour", suite.root, self.old_tree, self.new_tree, purposes, self.effort, lent)
        key = self.executor.cache.key(tools, what)
        result = None if self.fresh else cache.get(key, Behaviour)
        if result is None:
            self.progress("Comparing the old code with the new")
            result = self._search_all(suite, crossing, found, files, targets)
            if _TIME_WAS_UP not in result.gaps:
                cache.put(key, result)
        return result

    def _search_all(
        self,
        suite: Suite,
        crossing: Crossing | None,
        found: sources.Sources,
        files: Sequence[FileVersions],
        targets: Sequence[Target],
    ) -> Behaviour:
        repo = self.executor.repo
        old_tree, new_tree = sources.marked_trees(repo, found, files, self.old_tree, self.new_tree)
        recorded = self._recorded[suite.root, suite.language]
        if not recorded.is_read:
            recorded.run_for(self.executor, suite, self.new_tree, recording.probes_for(files, targets))
        starts = [_Start(target, recorded, crossing) for target in targets]
        classes = sources.files_of_classes(repo, self.new_tree, [seed.call for one in starts for seed in one.seeds])
        called = sum(bool(start.seeds) and not start.target.is_fallback for start in starts)
        budget = self.effort * min(limits.BEHAVIOUR_INPUTS, limits.BEHAVIOUR_INPUTS_IN_ALL // max(1, called))

        searches: list[Searched] = []
        with ExitStack() as stack:
            versions = None
            for start in starts:
                target = start.target
                if target.is_fallback and _is_settled_by_callers(target, searches):
                    continue
                if sum(one.search is not None for one in searches) >= limits.BEHAVIOUR_FUNCTIONS:
                    searches.append(Searched(target, problem=f"only {limits.BEHAVIOUR_FUNCTIONS} functions are"))
                    continue
                if not start.seeds:
                    problem = "no test gave it arguments that can be copied, and its annotations give none"
                    searches.append(Searched(target, problem=problem))
                    continue
                versions = versions or stack.enter_context(self._versions(suite, old_tree, new_tree, recorded))
                searches.append(versions.search(start, budget, classes))
            for target in self._entry_points(recorded, searches, crossing):
                start = _Start(target, recorded, crossing)
                versions = versions or stack.enter_context(self._versions(suite, old_tree, new_tree, recorded))
                searches.append(versions.search(start, self.effort * limits.BEHAVIOUR_INPUTS, classes))
            witnessed = recording.witnessed(crossing) if crossing else set()
            runner = crossing.grid.runner if crossing else suite.runner
            result = Summary(files, searches, witnessed, dialect_of(suite.language), runner).behaviour()
        if versions and versions.ran_out_of_time:
            return Behaviour(gaps=(_TIME_WAS_UP,)) + result
        return result

    def _entry_points(
        self, recorded: Recorded, searches: Sequence[Searched], crossing: Crossing | None
    ) -> list[Target]:
        """Return the functions through which the tests got to those targets that take no plain values.

        A parser's inner function takes a tree that cannot be varied, while its entry point takes a text that can.
        """
        called = {(one.target.file.path, one.target.routine.address) for one in searches}
        awkward = [one.target for one in searches if not one.takes_plain_values]
        reaches = tuple(dict.fromkeys(function for target in awkward for function in target.reaches))
        entry_points = [entry for entry in recorded.entry_points(awkward, crossing) if entry not in called]
        targets = []
        for path, name in entry_points[: limits.BEHAVIOUR_ENTRY_POINTS]:
            file = sources.unchanged(self.executor.repo, self.new_tree, path)
            if file:
                routines = [routine for routine in file.new.routines if routine.address == name]
                targets += [Target(file, routine, reaches, is_entry=True) for routine in routines[-1:]]
        return targets

    @contextmanager
    def _versions(self, suite: Suite, old_tree: str, new_tree: str, recorded: Recorded) -> Iterator["_Versions"]:
        """Yield the two callers, each in a copy of its own."""
        tools = self.executor.toolchain(suite, self.new_tree)
        assert isinstance(tools, Toolchain)
        with (
            self.executor.twin() as twin,
            caller.in_a_copy(twin, suite, tools, old_tree, recorded.search_path) as old,
            caller.in_a_copy(self.executor, suite, tools, new_tree, recorded.search_path) as new,
        ):
            yield _Versions(old, new, self.effort * limits.BEHAVIOUR_SECONDS)


def _is_settled_by_callers(target: Target, searches: Sequence[Searched]) -> bool:
    """Return whether a private function's callers all got to it, and ran all of its changed steps."""
    (function,) = target.reaches
    if any(summary.unreached(target.file, function, searches)):
        return False
    return not summary.unheard_callers(target.file, function, searches)


class _Start:
    """What a target's search begins with."""

    def __init__(self, target: Target, recorded: Recorded, crossing: Crossing | None) -> None:
        self.target = target
        self.module = recorded.module_of(target)
        self.seeds = recorded.seeds(target, crossing)
        self.inputs = Inputs(target.routine.parameters, [seed.call for seed in self.seeds], *plan.constants(target))
        if target.routine.style in ("function", "constructor") and not target.routine.head:
            self.seeds += [Seed(call) for call in self.inputs.from_annotations()]


@dataclass
class _Versions:
    """The two callers. `most_seconds` of CPU for each are a last stop, for work that cannot be counted."""

    old: Caller
    new: Caller
    most_seconds: float
    started: float = field(default_factory=time.monotonic)
    was_late: bool = False

    @property
    def ran_out_of_time(self) -> bool:
        return self.was_late or self.old.ran_out_of_time or self.new.ran_out_of_time

    def is_late(self) -> bool:
        # Asking for the CPU time is slow, and it cannot be up before the clock's time is.
        if not self.was_late and time.monotonic() - self.started > self.most_seconds:
            self.was_late = max(self.old.usage()[0], self.new.usage()[0]) > self.most_seconds
        return self.was_late

    def search(self, start: _Start, budget: int, classes: dict[str, str]) -> Searched:
        target = start.target
        if self.is_late():
            return Searched(target, problem="the time was up")
        routine = target.routine
        place = {"path": target.file.path, "module": start.module, "address": routine.address}
        order = {**place, "style": routine.style, "classes": classes, "isEntry": target.is_entry}
        loaded = [answer for answer, _ in self._exchange(order, [])]
        for answer in loaded:
            if "problem" in answer:
                return Searched(target, problem=f"{target.file.path} could not be loaded alone ({answer['problem']})")

        def ask(calls: Sequence[Encoded]) -> list[tuple[Answer, Answer]]:
            if not calls:
                return []
            (_, old), (_, new) = self._exchange(order, calls)
            return list(zip(old, new, strict=False))

        search = Search(ask, start.inputs, budget, self.is_late)
        search.run(start.seeds)
        return Searched(target, loaded[1]["module"], search)

    def _exchange(self, order: dict[str, Any], calls: Sequence[Encoded]) -> list[tuple[Answer, list[Answer]]]:
        # Both are sent first, so that the versions work at the same time.
        self.old.send(order, calls)
        self.new.send(order, calls)
        return [self.old.receive(len(calls)), self.new.receive(len(calls))]
