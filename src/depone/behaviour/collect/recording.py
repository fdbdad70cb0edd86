"""Keeps the arguments with which the tests call the functions to compare."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from depone.behaviour.collect.caller import without_addresses
from depone.behaviour.rules import values
from depone.behaviour.rules.plan import FileVersions, Target
from depone.behaviour.rules.search import Seed
from depone.core.recording import FunctionId
from depone.core.runs import Case, Key
from depone.languages.calling import calling_of
from depone.languages.edits import function_of
from depone.languages.functions import Probe, Probes
from depone.languages.job import Job, read_report
from depone.languages.routines import NUMBER, Encoded
from depone.languages.suites import Suite
from depone.testrun.collect.executor import SuiteExecutor, Trial
from depone.testrun.rules import reach
from depone.testrun.rules.cells import Crossing

# The file and the name of a function through which a test got to the changed code.
EntryPoint = tuple[str, str]
_UNKNOWN_TEST = ("", "")


def probes_for(files: Sequence[FileVersions], targets: Sequence[Target]) -> Probes:
    """Return the probes that record the calls of some targets, and how the objects of their files are made."""
    wanted = {target.number for target in targets}
    probes: dict[str, list[Probe]] = {}
    for file in files:
        probes[file.path] = list(file.new.probes)
        for routine in file.new.routines:
            probe = routine.probe
            if probe and (probe.number in wanted or routine.style == "constructor"):
                number = probe.number if probe.number in wanted else -1 - probe.number
                probes[file.path].append(replace(probe, note=probe.note.replace(NUMBER, str(number))))
    return {path: of_file for path, of_file in probes.items() if of_file}


class Recorded:
    """The calls and the module of each routine, by its number. `search_path` is where the tests found modules.

    They are never stored, since a test's arguments may hold secrets.
    """

    def __init__(self) -> None:
        self.is_read = False
        self._modules: dict[int | EntryPoint, str] = {}
        self._entry_points: dict[int, set[EntryPoint]] = defaultdict(set)
        self.search_path: list[str] = []
        self._calls: dict[int | EntryPoint, list[tuple[Encoded, Key]]] = defaultdict(list)

    def read(self, job: Job) -> None:
        """Take in what a run wrote down."""
        self.is_read = True
        for line in read_report(job.recorded_calls).split("\n"):
            # A process that was killed may have written half a line.
            with suppress(ValueError):
                self._keep(json.loads(without_addresses(line)), job)

    def run_for(self, executor: SuiteExecutor, suite: Suite, tree: str, probes: Probes) -> None:
        """Run the tests only to record their calls. A check needs this if its own run came from the cache."""
        calling = calling_of(suite.language)
        executor.trial(suite, tree, Trial(prepare=lambda job: calling.record(job, probes), harvest=self.read))

    def _keep(self, event: dict[str, Any], job: Job) -> None:
        for entry in event.get("path", ()):
            if Path(entry).is_relative_to(job.copy) and "site-packages" not in entry:
                relative = os.path.relpath(entry, job.copy)
                if relative not in self.search_path:
                    self.search_path.append(relative)
        called = event["routine"]
        if "entry" in event:
            called = (job.relative(event["entry"][0]), event["entry"][1])
            # An entry point is of use only with arguments that can be varied.
            if not values.is_writable(values.as_constructed(event["call"])):
                return
            self._entry_points[event["routine"]].add(called)
        if event.get("module", "__main__") != "__main__":
            self._modules[called] = event["module"]
        # The files of this run are gone by the time that the call is made again.
        text = json.dumps(event["call"], ensure_ascii=False)
        if job.env["TMPDIR"] in text or str(job.copy) in text:
            return
        file, name = event["test"]
        self._calls[called].append((event["call"], (job.relative(file) if os.path.isabs(file) else file, name)))

    def module_of(self, target: Target) -> str:
        return self._modules.get(_key_of(target), "")

    def entry_points(self, targets: Sequence[Target], crossing: Crossing | None) -> list[EntryPoint]:
        """Return the functions through which the tests got to some targets.

        Those of the new and edited tests come first, and then those that the most tests use.
        """
        purposes = _purposes(crossing)

        def rank(entry: EntryPoint) -> tuple[bool, int, EntryPoint]:
            tests = {test for _, test in self._calls[entry]}
            return not any(_is_among(test, purposes) for test in tests), -len(tests), entry

        return sorted({entry for target in targets for entry in self._entry_points[target.number]}, key=rank)

    def seeds(self, target: Target, crossing: Crossing | None) -> list[Seed]:
        """Return a target's real calls: those of new and edited tests first, and then the simplest."""
        calls = self._calls[_key_of(target)]
        purposes = _purposes(crossing)
        if crossing and crossing.recording and not crossing.recording.changed_on_load:
            # Only these tests are sure to run in every check of this change.
            entering = [(call, test) for call, test in calls if crossing.recording.entered_by(test)]
            calls = entering or calls

        needs_receiver = target.routine.style not in ("function", "constructor")
        seeds: dict[str, Seed] = {}
        for call, test in calls:
            if needs_receiver and (not call["items"] or values.kind_of(call["items"][0]) == "opaque"):
                continue
            is_purpose = _is_among(test, purposes)
            for form in (values.as_constructed(call), values.as_found(call)):
                key = values.key_of(form)
                if (is_purpose or key not in seeds) and not _has_fields_of_new_constructor(form, target):
                    # An entry point's arguments were read after it had begun, and it may have changed them.
                    seeds[key] = Seed(form, is_real=not target.is_entry, is_purpose=is_purpose)
        order = sorted(seeds, key=lambda key: (not seeds[key].is_purpose, len(key), key))
        return [seeds[key] for key in order]


def _purposes(crossing: Crossing | None) -> set[Key]:
    if crossing is None:
        return set()
    purposes = {case.key for case in purposeful(crossing)}
    if purposes and not witnessed(crossing):
        # Under a runner such as AVA, any call may be one of those tests'.
        purposes.add(_UNKNOWN_TEST)
    return purposes


def _is_among(test: Key, tests: set[Key]) -> bool:
    return test in tests or (test[0], function_of(test)) in tests


def _key_of(target: Target) -> int | EntryPoint:
    if target.is_entry:
        return target.file.path, target.routine.address
    return target.number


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
