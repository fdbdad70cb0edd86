"""One writer at a time. The lock is SQLite's, so it works on every system and ends with its process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from depone.core.errors import DeponeError


@contextmanager
def exclusive(state_dir: Path) -> Iterator[None]:
    state_dir.mkdir(exist_ok=True)
    with closing(sqlite3.connect(state_dir / "lock", timeout=15, isolation_level=None)) as db:
        try:
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise DeponeError(f"{state_dir} could not be locked: {error}.", "Try again in a moment.") from None
        yield
