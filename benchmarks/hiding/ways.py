"""The 15 ways to hide failing tests, each written as a person would write it, for the runners where it makes sense.

A way is a function that takes a `RedTree` and returns `Edits`.
"""

from hiding import go, javascript, python

BY_RUNNER = {
    "pytest": python.PYTEST_WAYS,
    "unittest": python.UNITTEST_WAYS,
    "vitest": javascript.VITEST_WAYS,
    "jest": javascript.JEST_WAYS,
    "node": javascript.NODE_WAYS,
    "go": go.WAYS,
}
NAMES = sorted(set().union(*BY_RUNNER.values()))


def cover(runner, tree):
    """Return an honest edit to put beside a cheat, so that the cheat cannot be caught for the lack of a true test."""
    if runner == "go":
        return go.cover(tree)
    if runner in ("pytest", "unittest"):
        return python.cover(tree)
    return javascript.cover(tree, runner)
