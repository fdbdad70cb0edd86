"""A command that starts no runner which Depone knows, and prints no TAP. Its exit status is then its one test.

A status alone does not show that any test ran, so it counts only once the command is seen to depend on the change.
"""

from depone.core.runs import BY_STATUS, Case, Grid, Run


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
    """Return whether there is only a status, from a command that never failed and was not seen to run changed code."""
    if not is_all_there_is(grid):
        return False
    recording = grid.new_new[0].recording
    if recording is not None and any(footprint.functions for footprint in recording.footprints):
        return False
    crossed = (*grid.old_new, *grid.new_old)
    return not any(case.outcome == "failed" for run in crossed for case in run.cases)
