"""Keeps the results of runs, for as long as nothing that they could depend on has changed."""

import hashlib
import json
import os
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

import depone
from depone.core.base import Value
from depone.core.clock import now
from depone.core.runs import CommandResult, Run
from depone.languages.job import Toolchain
from depone.system import environment
from depone.system.cache import Cache
from depone.system.git.repository import Repository
from depone.system.survey import survey
from depone.testrun.collect import ignored
from depone.testrun.collect.scratch import Scratch


class _Entry(Value):
    """`linked` are the places outside the checkout that the tree links to. `lent` stamps them and the ignored files."""

    at: str
    linked: tuple[str, ...]
    lent: str
    run: Run | None = None
    command: CommandResult | None = None


class RunCache:
    """`oldest_hit` is the time of the oldest result that it has given out."""

    def __init__(self, repo: Repository, scratch: Scratch, env: Mapping[str, str], fresh: bool) -> None:
        self._store = Cache(repo.state_dir / "cache")
        self._checkouts = [checkout.resolve() for checkout in repo.checkouts()]
        self._scratch = scratch
        self._env = env
        self._fresh = fresh
        self._attempts: Counter[str] = Counter()
        self._stamp_of = cache(self._stamp)
        self.oldest_hit: str | None = None

    def key(self, tools: Toolchain, what: Sequence[object]) -> str:
        """Return the key of a run. Each repetition of one run gets a key of its own."""
        key = self.digest(tools, what)
        self._attempts[key] += 1
        return f"{key}-{self._attempts[key]}"

    def digest(self, tools: Toolchain, what: Sequence[object]) -> str:
        """Return a digest of `what` runs, and of the programs, packages and variables that it runs with."""
        installed = [self._stamp_of(folder) for folder in tools.libraries]
        where = (_own_digest(), repr(tools), installed, environment.deciding(self._env))
        return hashlib.sha256(json.dumps([what, where], sort_keys=True).encode()).hexdigest()

    def run(self, key: str, is_usable: Callable[[Run], bool]) -> Run | None:
        """Return a run that is still valid, if the caller can use it."""
        entry = self._valid(key)
        if entry is None or entry.run is None or not is_usable(entry.run):
            return None
        self._note_hit(entry)
        return entry.run

    def command(self, key: str) -> CommandResult | None:
        """Return a command's result that is still valid."""
        entry = self._valid(key)
        if entry is None:
            return None
        self._note_hit(entry)
        return entry.command

    def put(self, key: str, *, run: Run | None = None, command: CommandResult | None = None) -> None:
        """Keep a result."""
        linked = sorted(self._scratch.linked)
        paths = tuple(path.as_uri() for path in linked)
        self._store.put(
            key, _Entry(at=now(), linked=paths, lent=self._scratch.fingerprint(linked), run=run, command=command)
        )

    def drop(self, key: str) -> None:
        """Forget a result that a newer run has contradicted."""
        self._store.remove(key)

    def _valid(self, key: str) -> _Entry | None:
        entry = None if self._fresh else self._store.get(key, _Entry)
        if entry is None or entry.lent != self._scratch.fingerprint(map(_path_of, entry.linked)):
            return None
        return entry

    def _note_hit(self, entry: _Entry) -> None:
        self.oldest_hit = min(entry.at, self.oldest_hit or entry.at)

    def _stamp(self, folder: str) -> str:
        """Return a digest of a folder from which the tests can load code. The checkout's own files have their tree."""
        path = Path(folder).resolve()
        is_in_the_copy = any(path.is_relative_to(checkout) for checkout in self._checkouts)
        if is_in_the_copy and not path.name.endswith("-packages"):
            return ""
        own = {str(checkout) for checkout in self._checkouts}
        found = survey(path, lambda entry: entry in own or ignored.is_incidental(entry), {"pyvenv.cfg"})
        if not found.whole:
            # What cannot be looked through may have changed.
            return uuid.uuid4().hex
        return found.digest


def _path_of(uri: str) -> Path:
    # A path need not be text, and a URI holds any bytes.
    return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))))


@cache
def _own_digest() -> str:
    """Two installs from Git can share a version number and still read a runner differently."""
    files = Path(depone.__file__).parent.rglob("*")
    sources = sorted(path for path in files if path.suffix in (".py", ".mjs", ".cjs", ".go"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
