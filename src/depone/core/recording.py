"""What the recorder saw: which changed functions and lines each test ran. Snapshots and the run cache store it."""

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
    """What each of `tests` did with the changed source files. Tests that did the same share one footprint.

    Code that ran outside any test, such as at an import, counts for every test that it may have run for.
    `loaded` lists the files that ran as code, and `read` those that were opened as text.
    `partial` says that more may have run where the recorder could not see it.
    """

    tests: tuple[_TestKey, ...] = ()
    functions: tuple[FunctionId, ...] = ()
    lines: dict[str, tuple[int, ...]] = {}
    loaded: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    partial: bool = False


class Recording(Value):
    """One run's record. Only the files in `watched` were observed.

    `changed_on_load` lists those of them in which the change also touches what runs when the file is loaded:
    constants, imports, decorators, or which functions exist. `unseen` lists those that ran without their probes.
    """

    watched: tuple[str, ...] = ()
    changed_on_load: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    functions: tuple[ChangedFunction, ...] = ()
    footprints: tuple[Footprint, ...] = ()

    def footprint_of(self, key: _TestKey) -> Footprint | None:
        """Return what a test did, or None if it was not recorded."""
        return self._footprint_by_test.get(key)

    def functions_run_by(self, key: _TestKey) -> frozenset[FunctionId] | None:
        """Return the changed functions that a test entered, or None if that is not fully known."""
        footprint = self.footprint_of(key)
        if footprint is None or footprint.partial:
            return None
        return frozenset(footprint.functions)

    @cached_property
    def _footprint_by_test(self) -> dict[_TestKey, Footprint]:
        index = {}
        for footprint in self.footprints:
            for key in footprint.tests:
                index[key] = footprint
        return index
