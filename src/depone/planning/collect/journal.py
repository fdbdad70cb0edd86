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


# Stored in the user's cache. Add optional fields only.
class Attempt(Value):
    """What is known of the request to create one issue.

    `number` is the issue's, once GitHub has confirmed it. Until the time `settles`, GitHub may still act on a request
    whose answer never came.
    """

    number: int | None = None
    settles: float = 0


class Journal:
    """The attempts in one repository, by the key of their drafts. `target` is the repository's API host and name."""

    def __init__(self, target: str) -> None:
        name = hashlib.sha256(target.lower().encode()).hexdigest()[:32]
        self._folder = Path.home() / ".cache/depone/issues" / name
        self._entries = Cache(self._folder / "attempts")

    def get(self, key: str) -> Attempt:
        return self._entries.get(key, Attempt) or Attempt()

    def put(self, key: str, attempt: Attempt) -> None:
        self._entries.put(key, attempt)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until no other call is creating issues in this repository. Raises DeponeError if that takes too long."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            # Waiting inside the lock would stall the MCP server's other tasks, so it is polled instead.
            with lock.attempt(self._folder, seconds=0) as is_held:
                if is_held:
                    yield
                    return
            if time.monotonic() > deadline:
                raise DeponeError("Another call is still creating issues in this repository.", "Try again later.")
            await asyncio.sleep(0.05)
