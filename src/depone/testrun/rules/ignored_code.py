"""Names the ignored code that the tests load, and that no side got its own build of."""

from collections.abc import Sequence

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.runs import Grid
from depone.core.text import listing

REMEDY = "Commit it, or add a Makefile rule or a package script that makes it, or let the test command make it."
IGNORED_CODE = Rule(
    "tests.ignored_code",
    "medium",
    "default",
    "The tests load code that Git ignores and Depone cannot make again, so their results may not be the change's.",
    REMEDY,
)
RULES = (IGNORED_CODE,)


def findings(grids: Sequence[Grid]) -> list[Finding]:
    """Return one finding for all such code in the change's own runs, or none."""
    loaded: set[str] = set()
    for grid in grids:
        for run in grid.new_new:
            loaded.update(run.ignored_code)
    if not loaded:
        return []
    paths = sorted(loaded)
    message = f"The tests load code that Git ignores, and that Depone cannot make again: {listing(paths)}"
    return [IGNORED_CODE.finding(message, paths[0])]
