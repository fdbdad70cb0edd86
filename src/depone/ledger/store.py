"""The ledger: SQLite, append-only and hash-chained.

An entry's hash covers the digest of its body, not the body, so a body can be dropped and the chain still checked.
"""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from depone.model.digest import digest
from depone.model.errors import DeponeError
from depone.model.evidence import Assessment

SCHEMA_VERSION = 1
_SCHEMA = (
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY, recorded_at TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
        body TEXT, body_digest TEXT NOT NULL, previous TEXT NOT NULL, hash TEXT NOT NULL)""",
    "CREATE INDEX entries_by_subject ON entries (kind, subject)",
    "CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
    "CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


def record(state_dir: Path, kind: str, subject: str, result: Assessment, warn: Callable[[str], None]) -> None:
    """A ledger that cannot be written must not cost the result."""
    try:
        append(state_dir, kind=kind, subject=subject, body=result.model_dump_json(), at=result.collected_at)
    except DeponeError as error:
        warn(f"This result was not recorded. {error}")


def append(state_dir: Path, *, kind: str, subject: str, body: str, at: str) -> int:
    """Records one entry, and returns its number once it is on disk."""
    path = state_dir / "ledger.sqlite"
    try:
        state_dir.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            _prepare(db, path)
            last = db.execute("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1").fetchone()
            seq, previous = (last[0] + 1, last[1]) if last else (1, "0" * 64)
            body_digest = hashlib.sha256(body.encode()).hexdigest()
            link = digest([seq, at, kind, subject, body_digest, previous])
            row = (seq, at, kind, subject, body, body_digest, previous, link)
            db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute("COMMIT")
            return seq
    except (OSError, sqlite3.Error) as error:
        raise DeponeError(
            f"The ledger {path} could not be written: {error}.",
            "Check its permissions and the free space; if it is damaged, move it aside.",
        ) from None


def latest(state_dir: Path, kind: str, subject: str, most: int) -> list[str]:
    """The bodies of the newest entries of one kind about one subject."""
    path = state_dir / "ledger.sqlite"
    query = "SELECT body FROM entries WHERE kind = ? AND subject = ? AND body IS NOT NULL ORDER BY seq DESC LIMIT ?"
    if not path.exists():
        return []
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            return [body for (body,) in db.execute(query, (kind, subject, most))]
    except sqlite3.Error as error:
        raise DeponeError(
            f"The ledger {path} could not be read: {error}.", "If it is damaged, move it aside."
        ) from None


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise DeponeError(f"The ledger {path} was written by a newer Depone.", "Upgrade Depone.")
    if version == 0:
        for statement in _SCHEMA:
            db.execute(statement)
