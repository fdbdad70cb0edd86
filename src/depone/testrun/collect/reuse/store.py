"""Keeps traces and compiled modules in one folder, which never grows past its bound."""

import contextlib
import os
import time
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from depone.core import limits
from depone.core.base import Value
from depone.core.runs import Key
from depone.core.traces import Trace
from depone.system import files

V = TypeVar("V", bound=Value)


class Notes(Value):
    """What holds for a suite on any tree.

    `unsteady` are the tests that have failed, and have not passed since with a change to explain it. `given_up_at` is
    the time at which the suite was found to pass only when it runs whole and untraced.
    """

    unsteady: tuple[Key, ...] = ()
    given_up_at: float = 0

    @property
    def is_given_up(self) -> bool:
        return time.time() - self.given_up_at < limits.REUSE_PAUSE_SECONDS


class Shelf:
    """The files of one suite under one set of conditions. Losing any of them costs a run and nothing else."""

    def __init__(self, folder: Path, key: str, *, keeps_code: bool = True) -> None:
        self._folder = folder
        self._key = key
        self._keeps_code = keeps_code

    def code_prefix(self) -> str | None:
        """Return how the paths of compiled modules begin, if those are kept. The tests' own processes write them."""
        if not self._keeps_code:
            return None
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return str(self._folder / f"{self._key}-code-")

    def trees(self) -> list[str]:
        """Return the trees that have a trace, the newest first."""
        prefix = f"{self._key}-trace-"
        return [name.removeprefix(prefix) for name, _ in _newest_first(self._folder, prefix)]

    def trace(self, tree: str) -> Trace | None:
        return self._read(f"trace-{tree}", Trace)

    def keep_trace(self, tree: str, trace: Trace) -> None:
        self._write(f"trace-{tree}", trace)
        with contextlib.suppress(OSError):
            for old in self.trees()[limits.REUSE_TREES :]:
                (self._folder / f"{self._key}-trace-{old}").unlink()
        prune(self._folder, limits.REUSE_STORE_BYTES, limits.REUSE_STORE_FILES)

    def notes(self) -> Notes:
        return self._read("notes", Notes) or Notes()

    def keep_notes(self, notes: Notes) -> None:
        self._write("notes", notes)

    def _read(self, name: str, kind: type[V]) -> V | None:
        try:
            return kind.model_validate_json((self._folder / f"{self._key}-{name}").read_bytes())
        except (OSError, ValidationError):
            return None

    def _write(self, name: str, value: Value) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            files.replace(self._folder / f"{self._key}-{name}", value.model_dump_json(exclude_defaults=True))


def prune(folder: Path, most_bytes: int, most_files: int) -> None:
    """Remove the oldest files of a folder, until the rest are within both bounds."""
    total = 0
    for position, (name, size) in enumerate(_newest_first(folder, "")):
        total += size
        if total > most_bytes or position >= most_files:
            with contextlib.suppress(OSError):
                (folder / name).unlink()


def _newest_first(folder: Path, prefix: str) -> list[tuple[str, int]]:
    """Return the name and the size of each file whose name begins in some way."""
    found = []
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(prefix):
                # Another check may prune at the same time.
                with contextlib.suppress(OSError):
                    status = entry.stat()
                    found.append((status.st_mtime_ns, entry.name, status.st_size))
    return [(name, size) for _, name, size in sorted(found, reverse=True)]
