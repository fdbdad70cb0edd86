"""Runs the tests that enter the changed code once more, and keeps the arguments of the functions to compare."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from depone.behaviour.rules import values
from depone.behaviour.rules.plan import Target
from depone.behaviour.rules.search import Seed
from depone.core import limits
from depone.core.recording import FunctionId
from depone.core.runs import Case, Key, Selection
from depone.languages.calling import calling_of
from depone.languages.edits import function_of
from depone.languages.job import Job
from depone.languages.routines import Encoded
from depone.languages.suites import Suite
from depone.testrun.collect import selection
from depone.testrun.collect.executor import SuiteExecutor, Trial
from depone.testrun.rules import reach
from depone.testrun.rules.cells import Crossing

_MOST_TESTS_OF_A_FUNCTION = 25
_MOST_FILES_OF_A_FUNCTION = 3


@dataclass
class Recorded:
    """The calls and the module of each routine, by its number. `search_path` is where the tests found modules."""

    calls: dict[int, list[tuple[Encoded, bool]]] = field(default_factory=lambda: defaultdict(list))
    modules: dict[int, str] = field(default_factory=dict)
    search_path: list[str] = field(default_factory=list)

    def seeds(self, target: Target) -> list[Seed]:
        """Return a target's real calls: those of new and edited tests first, and then the simplest."""
        needs_receiver = target.routine.style not in ("function", "constructor")
        seeds: dict[str, Seed] = {}
        for call, is_purpose in sorted(self.calls[target.number], key=lambda pair: not pair[1]):
            if needs_receiver and not call["items"]:
                continue
            for form in (values.as_constructed(call), values.as_found(call)):
                if values.is_opaque(form) or _has_fields_of_new_constructor(form, target):
                    continue
                seeds.setdefault(values.key_of(form), Seed(form, is_real=True, is_purpose=is_purpose))
        order = sorted(seeds, key=lambda key: (not seeds[key].is_purpose, values.size_of(seeds[key].call), key))
        return [seeds[key] for key in order]


def _has_fields_of_new_constructor(call: Encoded, target: Target) -> bool:
    """Return whether a call holds an object whose constructor changed. Its fields may mean nothing to the old code."""
    changed = [one.routine for one in target.file.changed if one.routine.style == "constructor"]
    classes = {routine.name.rpartition(".")[0] for routine in changed}
    if target.routine.style not in ("function", "constructor") and target.routine.name.rpartition(".")[0] in classes:
        # The receiver may be of a subclass.
        return values.kind_of(call["items"][0]) == "object"
    objects = [part for part in values.parts_of(call) if values.kind_of(part) == "object"]
    return any(part["type"].rpartition(":")[2] in classes for part in objects)


def purposeful(crossing: Crossing) -> list[Case]:
    """Return the tests that say what the change is for: they pass with it, and fail without it."""
    return [*crossing.failing_before, *crossing.loading_before]


def witnessed(crossing: Crossing) -> set[FunctionId]:
    """Return the changed functions that those tests enter."""
    return {function for case in purposeful(crossing) for function in reach.functions_entered(crossing, case)}


def record(
    executor: SuiteExecutor, suite: Suite, tree: str, crossing: Crossing | None, targets: Sequence[Target]
) -> Recorded:
    """Return the calls that the tests make of some targets in a marked tree. With no crossing, all tests are run."""
    recorded = Recorded()
    wanted = _tests_to_run(crossing) if crossing else None
    if wanted == {}:
        return recorded
    calling = calling_of(suite.language)
    purposes = {case.key for case in purposeful(crossing)} if crossing else set()

    def harvest(job: Job) -> None:
        for event in calling.recorded(job):
            _keep(recorded, event, job, purposes)

    numbers = [target.number for target in targets]
    trial = Trial(wanted, limits.BEHAVIOUR_SECONDS, lambda job: calling.record(job, numbers), harvest=harvest)
    executor.trial(suite, tree, trial)
    return recorded


def _keep(recorded: Recorded, event: dict[str, Any], job: Job, purposes: set[Key]) -> None:
    for entry in event.get("path", ()):
        if Path(entry).is_relative_to(job.copy) and "site-packages" not in entry:
            relative = os.path.relpath(entry, job.copy)
            if relative not in recorded.search_path:
                recorded.search_path.append(relative)
    if event.get("module", "__main__") != "__main__":
        recorded.modules[event["routine"]] = event["module"]
    # The files of this run are gone by the time that the call is made again.
    text = json.dumps(event["call"])
    if job.env["TMPDIR"] in text or str(job.copy) in text:
        return
    file, name = event["test"]
    key = (job.relative(file) if os.path.isabs(file) else file, name)
    is_purpose = key in purposes or (key[0], function_of(key)) in purposes
    recorded.calls[event["routine"]].append((event["call"], is_purpose))


def _tests_to_run(crossing: Crossing) -> Selection:
    """Return a few of the tests that enter each changed function, and those that show what the change is for."""
    chosen = purposeful(crossing)[: 2 * _MOST_TESTS_OF_A_FUNCTION]
    recording = crossing.recording
    by_function: dict[FunctionId, list[Case]] = defaultdict(list)
    for case in crossing.passing:
        for function in reach.functions_entered(crossing, case):
            by_function[function].append(case)
    for cases in by_function.values():
        files = list(dict.fromkeys(case.file for case in [*chosen, *cases]))
        entering = [file for file in files if any(case.file == file for case in cases)]
        cases = [case for case in cases if case.file in entering[:_MOST_FILES_OF_A_FUNCTION]]
        # Tests that stand far apart tend to differ most.
        chosen += cases[:: -(-len(cases) // _MOST_TESTS_OF_A_FUNCTION)]
    if recording and by_function and not recording.changed_on_load:
        return selection.of_cases(chosen)
    # The recorder does not say which tests use a constant.
    near = selection.near_the_change(crossing.edits, crossing.passing)
    if not near and not chosen and crossing.passing:
        return None
    return selection.of_cases(chosen, near)
