"""The ledger: SQLite, append-only and hash-chained.

An entry's hash covers the digest of its body, not the body, so a body can be dropped and the chain still checked.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from depone.core.digest import digest
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.guard.workspace import INBOX

SCHEMA_VERSION = 1
# What the first entry has in place of the hash of the one before it.
NO_PREVIOUS = "0" * 64
_FILE = "ledger.sqlite"
_LOCK_SECONDS = 30
NO_UPDATE = (
    "CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
)
# This is a stored format. A change to it needs a new SCHEMA_VERSION, and must still open the old one.
_SCHEMA = (
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY, recorded_at TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
        body TEXT, body_digest TEXT NOT NULL, previous TEXT NOT NULL, hash TEXT NOT NULL)""",
    "CREATE INDEX entries_by_subject ON entries (kind, subject)",
    NO_UPDATE,
    "CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


class Entry(NamedTuple):
    seq: int
    at: str
    kind: str
    subject: str
    body: str


def record(state_dir: Path, kind: str, subject: str, result: Assessment, warn: Callable[[str], None]) -> None:
    """Append an assessment, or warn that it could not be recorded."""
    note(state_dir, kind, subject, result.model_dump_json(), result.collected_at, warn)


def note(state_dir: Path, kind: str, subject: str, body: str, at: str, warn: Callable[[str], None]) -> None:
    """Append an entry, or warn. A ledger that cannot be written must not cost the user their result."""
    try:
        append(state_dir, kind=kind, subject=subject, body=body, at=at)
    except DeponeError as error:
        warn(f"This result was not recorded. {error}")


def append(state_dir: Path, *, kind: str, subject: str, body: str, at: str) -> int:
    """Record one entry, and return its number once it is on disk. Raises DeponeError if it cannot be written."""
    with writing(state_dir) as db:
        return insert(db, kind, subject, body, at)


def latest(state_dir: Path, kind: str, subject: str, most: int) -> list[str]:
    """Return the bodies of the newest entries of one kind about one subject, newest first."""
    query = "SELECT body FROM entries WHERE kind = ? AND subject = ? AND body IS NOT NULL ORDER BY seq DESC LIMIT ?"
    return _bodies(state_dir, query, kind, subject, most)


def current(state_dir: Path, kind: str, by: str | None = None) -> list[str]:
    """Return the newest body of one kind for each subject, or for each value of the field `by`, oldest first."""
    if _inbox_files(state_dir):
        # An empty transaction takes in the guard's decisions, so that they are seen too.
        with writing(state_dir):
            pass
    key = "subject"
    if by:
        key = f"json_extract(body, '$.{by}')"
    # Beside max(), SQLite gives the body of the very row that has the maximum.
    query = f"SELECT body, max(seq) FROM entries WHERE kind = ? AND body IS NOT NULL GROUP BY {key} ORDER BY 2"
    return _bodies(state_dir, query, kind)


def entries(state_dir: Path, *kinds: str) -> Iterator[Entry]:
    """Yield the entries of some kinds that still have a body, oldest first."""
    # The plus keeps SQLite from using the index, after which it would have to sort all the bodies.
    where = f"+kind IN ({placeholders(len(kinds))}) AND body IS NOT NULL"
    query = f"SELECT seq, recorded_at, kind, subject, body FROM entries WHERE {where} ORDER BY seq"
    return map(Entry._make, rows(state_dir, query, *kinds))


def placeholders(number: int) -> str:
    """Return the question marks for a list of values in a query."""
    return ", ".join("?" * number)


def _bodies(state_dir: Path, query: str, *values: object) -> list[str]:
    return [row[0] for row in rows(state_dir, query, *values)]


def rows(state_dir: Path, query: str, *values: object) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of a query, or none if there is no ledger yet. Raises DeponeError if it cannot be read."""
    path = state_dir / _FILE
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as db:
            if _has_schema(db, path):
                yield from db.execute(query, values)
    except sqlite3.Error as error:
        cause = f"The ledger {path} could not be read: {error}."
        raise DeponeError(cause, "If it is damaged, move it aside.") from None


@contextmanager
def writing(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """Hold one transaction, which begins with the decisions that the guard has left in its inbox.

    Raises DeponeError if the ledger cannot be written.
    """
    path = state_dir / _FILE
    try:
        state_dir.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)) as db:
            # The lock is taken at once, so that two writers cannot continue from the same last entry.
            db.execute("BEGIN IMMEDIATE")
            if not _has_schema(db, path):
                for statement in _SCHEMA:
                    db.execute(statement)
            decision_files = _inbox_files(state_dir)
            for file in decision_files:
                _take_decision(db, file)
            yield db
            db.execute("COMMIT")
        # They are deleted only after the commit, so that a failure loses none.
        for file in decision_files:
            file.unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        raise DeponeError(
            f"The ledger {path} could not be written: {error}.",
            "Check its permissions and the free space; if it is damaged, move it aside.",
        ) from None


def _inbox_files(state_dir: Path) -> list[Path]:
    return sorted((state_dir / INBOX).glob("*.json"))


def _take_decision(db: sqlite3.Connection, file: Path) -> None:
    """Insert the decision in a file of the guard's inbox. A file that holds none is passed over."""
    query = "SELECT 1 FROM entries WHERE kind = 'guard' AND subject = ?"
    if db.execute(query, (file.stem,)).fetchone():
        # Another writer has recorded it, and has not deleted the file.
        return
    try:
        decision = json.loads(file.read_bytes())
        insert(db, "guard", file.stem, json.dumps(decision), decision["at"])
    except (ValueError, KeyError):
        return


def insert(db: sqlite3.Connection, kind: str, subject: str, body: str, at: str) -> int:
    """Add an entry to the end of the chain, within a transaction of `writing`. Return its number."""
    last = db.execute("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1").fetchone()
    if last:
        seq = int(last[0]) + 1
        previous = last[1]
    else:
        seq = 1
        previous = NO_PREVIOUS
    body_digest = digest_of_body(body)
    link = link_of(seq, at, kind, subject, body_digest, previous)
    db.execute(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (seq, at, kind, subject, body, body_digest, previous, link),
    )
    return seq


def digest_of_body(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def link_of(seq: int, at: str, kind: str, subject: str, body_digest: str, previous: str) -> str:
    """Return an entry's hash. It includes the hash of the entry before, which is what makes a chain."""
    return digest([seq, at, kind, subject, body_digest, previous])


def _has_schema(db: sqlite3.Connection, path: Path) -> bool:
    """Return whether the table has been made. Raises DeponeError if a newer Depone made it."""
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > SCHEMA_VERSION:
        raise DeponeError(f"The ledger {path} was written by a newer Depone.", "Upgrade Depone.")
    return version != 0
