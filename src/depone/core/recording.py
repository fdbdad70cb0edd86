"""What the recorder saw: which changed functions and lines each test ran. Snapshots and the run cache store it."""

from collections import defaultdict
from functools import cached_property

from depone.core.base import Value

# A file (for Go, a package) and a test's name in it, as in `Case.key`.
_TestKey = tuple[str, str]
# A path and a qualified name, such as ("shop/cart.py", "Cart.total").
FunctionId = tuple[str, str]


class ChangedFunction(Value):
    """A function that the change adds or edits. `lines` are those on which its changed statements start.

    `needs_test` is false where no test can be expected to enter it, as with an abstract method or moved code.
    """

    path: str
    name: str
    line: int
    lines: tuple[int, ...] = ()
    needs_test: bool = True

    @property
    def id(self) -> FunctionId:
        return self.path, self.name


class Footprint(Value):
    """The changed functions and lines that each of `tests` ran. Tests that ran the same share one footprint.

    A key without a name stands for what ran in that file outside any test, as in a hook. With no file either, it stands
    for what ran at an import, or in a process that a test started.
    """

    tests: tuple[_TestKey, ...] = ()
    functions: tuple[FunctionId, ...] = ()
    lines: dict[str, tuple[int, ...]] = {}


class Recording(Value):
    """One run's record. Only the files in `watched` were observed, and a test that ran none of them has no footprint.

    `changed_on_load` lists those of them in which the change also touches what lies outside the functions, such as a
    constant. `unseen` lists those that ran without their probes. Each test in `unwatched` started a process in which
    nothing could be recorded.
    """

    watched: tuple[str, ...] = ()
    changed_on_load: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    unwatched: tuple[_TestKey, ...] = ()
    functions: tuple[ChangedFunction, ...] = ()
    footprints: tuple[Footprint, ...] = ()

    def entered_by(self, key: _TestKey) -> frozenset[FunctionId]:
        """Return the changed functions that were entered while a test ran."""
        return frozenset(self._functions_by_test.get(key, ()))

    def entered_for(self, key: _TestKey) -> frozenset[FunctionId]:
        """Return the changed functions that were entered outside any test, and may have run for this one."""
        return self.entered_by((key[0], "")) | self.entered_by(("", ""))

    @cached_property
    def _functions_by_test(self) -> dict[_TestKey, list[FunctionId]]:
        functions: dict[_TestKey, list[FunctionId]] = defaultdict(list)
        for footprint in self.footprints:
            for key in footprint.tests:
                functions[key].extend(footprint.functions)
        return functions
