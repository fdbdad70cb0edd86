"""One writer at a time in a folder.

The lock is SQLite's. It works on every system and between the threads of one process, it ends with its holder, and it
excludes older versions of Depone too.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from depone.core.errors import DeponeError

_PATIENCE_SECONDS = 15
_REMEDY = "Try again in a moment."


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold a folder's lock. Raises DeponeError if another holder does not let go in time."""
    with attempt(folder, _PATIENCE_SECONDS) as is_held:
        if not is_held:
            raise DeponeError(f"{folder} could not be locked: database is locked.", _REMEDY)
        yield


@contextmanager
def attempt(folder: Path, seconds: float) -> Iterator[bool]:
    """Wait up to `seconds` for a folder's lock, and yield whether it is now held."""
    folder.mkdir(parents=True, exist_ok=True)
    # A scratch folder is claimed by the thread that first needs it, and given up by the one that owns it.
    connection = sqlite3.connect(folder / "lock", timeout=seconds, isolation_level=None, check_same_thread=False)
    with closing(connection) as db:
        is_held = True
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise DeponeError(f"{folder} could not be locked: {error}.", _REMEDY) from None
            is_held = False
        yield is_held
