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
    functions = _functions_that_ran(crossings, named)
    accounted_for = _under_every_name(functions)
    for edit in edits.files:
        if edit.file.status == "renamed":
            continue
        unit = unit_of(edit.file.path)
        added = [test for test in edit.written if (unit, test.name) not in edits.old.named]
        idle = [test for test in added if _is_idle(unit, test, functions, accounted_for, crossings)]
        if idle:
            ids = [f"{unit}::{test.name}".removeprefix(".::") for test in idle]
            yield NOT_RUN.finding(f"Added, but did not run: {listing(ids)}", edit.file.path, idle[0].line, tests=ids)


def _functions_that_ran(crossings: Sequence[Crossing], named: set[str]) -> set[Key]:
    """Return the functions that ran, and those that another finding has `named`."""
    functions = set()
    for crossing in crossings:
        for key, cases in crossing.by_function.items():
            if any(case.id in named or _has_run(crossing, case) for case in cases):
                functions.add(key)
    return functions


def _under_every_name(functions: set[Key]) -> set[Key]:
    """Return some functions under their full names and under each bare one."""
    keys: set[Key] = set()
    for file, name in functions:
        titles = [name, name.rpartition("::")[2], *name.split(" > ")]
        keys.update((file, title) for title in titles)
    return keys


def _has_run(crossing: Crossing, case: Case) -> bool:
    return case.outcome in ("passed", "failed") and not crossing.expects_failure(case.key)


def _is_idle(
    unit: str, test: Definition, functions: set[Key], accounted_for: set[Key], crossings: Sequence[Crossing]
) -> bool:
    if accounted_for & {(unit, ""), ("", "")}:
        return False
    is_reported = any((unit, test.name) in crossing.by_function for crossing in crossings)
    if is_reported and "::" not in test.name:
        # Only a method can run under another name, in a class that inherits it. Any other namesake is another test.
        return (unit, test.name) not in functions
    if (unit, test.bare) in accounted_for:
        return False
    if is_reported:
        return True
    # The test has no result at all. That shows something only if the runner would have used its name.
    names_are_known = all(crossing.grid.runner != "command" and not crossing.names_no_files for crossing in crossings)
    return names_are_known and test.is_plainly_named
