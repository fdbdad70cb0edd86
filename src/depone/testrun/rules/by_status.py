"""A command that starts no runner which Depone knows, and prints no TAP. Its exit status is then its one test.

A status alone does not show that any test ran. So it counts only if the command prints a count of its tests, or is
seen to depend on the change.
"""

import re

from depone.core.runs import BY_STATUS, Case, Grid, Run

_COUNT_OF_TESTS = re.compile(
    r"(?<![\w.:-])[1-9]\d* (tests?|specs?|examples?|assertions?|passed|passing)\b"
    r"(?! (were |was )?(skipped|ignored|pending|disabled|files?|found))"
    r"|\bpass(ed)?: +[1-9]",
    re.IGNORECASE,
)
_NONE_PASSED = re.compile(r"(?<![\w.])0 (passed|passing)\b|\bpass(ed)?: +0", re.IGNORECASE)


def tells_of_tests(output: str) -> bool:
    """Return whether the end of a command's output has a summary such as `Passed: 12` or `12 specs, 0 failures`."""
    return _COUNT_OF_TESTS.search(output) is not None and _NONE_PASSED.search(output) is None


def is_all_there_is(grid: Grid) -> bool:
    """Return whether the change's own run passed, and gave nothing but its exit status."""
    return bool(grid.new_new) and [case.key for case in grid.new_new[0].cases] == [BY_STATUS]


def as_its_test(run: Run) -> Run:
    """Return another run of such a command, in which a failure of the whole is the failure of its one test."""
    if run.problem or [case.key for case in run.cases] != [("", "")]:
        return run
    file, name = BY_STATUS
    # There is no telling whether a check failed, so the stricter reading is taken.
    failure = Case(file=file, name=name, outcome="failed", cause="assertion", message=run.cases[0].message)
    return run.model_copy(update={"cases": (failure,)})


def shows_nothing(grid: Grid) -> bool:
    """Return whether there is only a status, from a command that gave no sign of testing anything."""
    if not is_all_there_is(grid) or grid.new_new[0].tells_of_tests:
        return False
    recording = grid.new_new[0].recording
    if recording is not None and any(footprint.functions for footprint in recording.footprints):
        return False
    crossed = (*grid.old_new, *grid.new_old)
    return not any(case.outcome == "failed" for run in crossed for case in run.cases)
