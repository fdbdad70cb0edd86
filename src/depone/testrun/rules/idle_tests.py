"""Finds the tests that a change adds and that did not run."""

from collections.abc import Iterator, Sequence

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.runs import Case, Key
from depone.core.text import listing
from depone.languages.edits import Edits
from depone.languages.outline import Definition
from depone.languages.roles import unit_of
from depone.testrun.rules.cells import Crossing

NOT_RUN = Rule(
    "tests.not_run",
    "medium",
    "default",
    "A test that the change adds was skipped, expected to fail or never collected.",
    "Make these tests run, or check them where they do run.",
)


def findings(edits: Edits, crossings: Sequence[Crossing], named: set[str]) -> Iterator[Finding]:
    """Yield a finding for each file with such tests. Those that another finding has `named` are left out."""
    if not crossings or any(crossing.now.problem for crossing in crossings):
        return
    accounted_for = _accounted_for(crossings, named)
    for edit in edits.files:
        if edit.file.status == "renamed":
            continue
        unit = unit_of(edit.file.path)
        added = [test for test in edit.written if (unit, test.name) not in edits.old.named]
        idle = [test for test in added if _is_idle(unit, test, accounted_for, crossings)]
        if idle:
            ids = [f"{unit}::{test.name}".removeprefix(".::") for test in idle]
            yield NOT_RUN.finding(f"Added, but did not run: {listing(ids)}", edit.file.path, idle[0].line, tests=ids)


def _accounted_for(crossings: Sequence[Crossing], named: set[str]) -> set[Key]:
    """Return the functions that ran, under their full names and under each bare one."""
    keys: set[Key] = set()
    for crossing in crossings:
        for (file, name), cases in crossing.by_function.items():
            if any(case.id in named or _has_run(crossing, case) for case in cases):
                titles = [name, name.rpartition("::")[2], *name.split(" > ")]
                keys.update((file, title) for title in titles)
    return keys


def _has_run(crossing: Crossing, case: Case) -> bool:
    return case.outcome in ("passed", "failed") and not crossing.expects_failure(case.key)


def _is_idle(unit: str, test: Definition, accounted_for: set[Key], crossings: Sequence[Crossing]) -> bool:
    if accounted_for & {(unit, test.bare), (unit, ""), ("", "")}:
        return False
    if any((unit, test.name) in crossing.by_function for crossing in crossings):
        return True
    # The test has no result at all. That shows something only if the runner would have used its name.
    names_are_known = all(crossing.grid.runner != "command" and not crossing.names_no_files for crossing in crossings)
    return names_are_known and test.is_plainly_named
