"""What this user's processes know of the issues that they set out to create, and the lock that makes them take turns.

It lies in the home folder whatever the environment says, since a terminal and an MCP client must agree on the place.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from depone.core.base import Value
from depone.core.errors import DeponeError
from depone.system import lock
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
        """Wait, without blocking other tasks, until no other call is creating issues in this repository."""
        until = time.monotonic() + _PATIENCE_SECONDS
        while True:
            with lock.attempt(self._folder, seconds=0) as is_held:
                if is_held:
                    yield
                    return
            if time.monotonic() > until:
                raise DeponeError("Another call is still creating issues in this repository.", "Try again later.")
            await asyncio.sleep(0.05)
