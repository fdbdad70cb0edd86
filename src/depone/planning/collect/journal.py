"""What this user's processes know of the issues that they set out to create, and the lock that makes them take turns.

It lies in the home folder whatever the environment says, since a terminal and an MCP client must agree on the place.
"""

import asyncio
import hashlib
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.system.cache import Cache

_PATIENCE_SECONDS = 120


class Attempt(Value):
    """`settles`: until this time, GitHub may still act on a request whose answer never came."""

    number: int | None = None
    settles: float = 0


class Journal:
    def __init__(self, target: str) -> None:
        self._folder = Path.home() / ".cache/depone/issues" / hashlib.sha256(target.lower().encode()).hexdigest()[:32]
        self._entries = Cache(self._folder / "attempts")

    def get(self, key: str) -> Attempt:
        return self._entries.get(key, Attempt) or Attempt()

    def put(self, key: str, attempt: Attempt) -> None:
        self._entries.put(key, attempt)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """SQLite's lock works on every platform, between tasks of one process too, and ends with its holder."""
        self._folder.mkdir(parents=True, exist_ok=True)
        until = time.monotonic() + _PATIENCE_SECONDS
        with closing(sqlite3.connect(self._folder / "lock", timeout=0, isolation_level=None)) as lock:
            while not _taken(lock):
                if time.monotonic() > until:
                    raise DeponeError("Another call is still creating issues in this repository.", "Try again later.")
                await asyncio.sleep(0.05)
            yield


def _taken(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
