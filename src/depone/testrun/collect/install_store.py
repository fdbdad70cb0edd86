"""Keeps the clones in which Depone has installed a side's dependencies, for later checks to use again.

An entry is a folder with the clone, a lock for whoever installs, a mark that is written once the install is whole, and
a lease for each check that uses it. A lease is a lock, so it ends with its holder.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from depone.core import limits
from depone.core.runs import Problem
from depone.system import lock, stopping, temporary

_WHOLE = "whole"
_LEASES = "leases"


class InstallStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def leased(self, key: str) -> Iterator[Path]:
        """Yield the folder of an entry, which no check removes until the block ends. Old entries make room for it."""
        entry = self._folder / key
        lease = entry / _LEASES / uuid.uuid4().hex
        with ExitStack() as stack:
            with _waiting_for(self._folder):
                stack.enter_context(lock.exclusive(lease))
                # This is the time by which the oldest entries are chosen.
                entry.touch()
                self._make_room()
            yield entry

    def fill(self, entry: Path, install: Callable[[Path], Problem | None]) -> Path | Problem:
        """Return a leased entry's clone, after `install` has made it unless an earlier check did."""
        clone = entry / "clone"
        with _waiting_for(entry):
            if (entry / _WHOLE).exists() and clone.is_dir():
                return clone
            # An install that was cut short may have left anything.
            (entry / _WHOLE).unlink(missing_ok=True)
            temporary.remove(clone)
            problem = install(clone)
            if problem:
                temporary.remove(clone)
                return problem
            (entry / _WHOLE).touch()
        return clone

    def _make_room(self) -> None:
        entries = [path for path in self._folder.iterdir() if path.is_dir()]
        entries.sort(key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
        kept = 0
        for entry in entries:
            is_worth_keeping = (entry / _WHOLE).exists() and kept < limits.INSTALLS
            if _is_in_use(entry) or is_worth_keeping:
                kept += 1
                continue
            # The mark goes first, so that a removal that is cut short leaves nothing that looks whole.
            (entry / _WHOLE).unlink(missing_ok=True)
            temporary.remove(entry)


def _is_in_use(entry: Path) -> bool:
    """Return whether a check holds a lease on an entry. Leases that have ended are removed on the way."""
    for lease in (entry / _LEASES).glob("*"):
        with lock.attempt(lease, 0) as is_free:
            if not is_free:
                return True
        temporary.remove(lease)
    return False


@contextmanager
def _waiting_for(folder: Path) -> Iterator[None]:
    """Hold a folder's lock, however long another check needs it. An install has a time limit of its own."""
    while True:
        with lock.attempt(folder, 1) as is_held:
            if is_held:
                yield
                return
        stopping.checkpoint()
