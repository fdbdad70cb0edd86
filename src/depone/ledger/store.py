"""The ledger: SQLite, append-only and hash-chained.

An entry's hash covers the digest of its body, not the body, so a body can be dropped and the chain still checked.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from depone.core.digest import digest
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.guard.workspace import INBOX

SCHEMA_VERSION = 1
NO_UPDATE = (
    "CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
)
_SCHEMA = (
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY, recorded_at TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
        body TEXT, body_digest TEXT NOT NULL, previous TEXT NOT NULL, hash TEXT NOT NULL)""",
    "CREATE INDEX entries_by_subject ON entries (kind, subject)",
    NO_UPDATE,
    "CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


def record(state_dir: Path, kind: str, subject: str, result: Assessment, warn: Callable[[str], None]) -> None:
    note(state_dir, kind, subject, result.model_dump_json(), result.collected_at, warn)


def note(state_dir: Path, kind: str, subject: str, body: str, at: str, warn: Callable[[str], None]) -> None:
    """A ledger that cannot be written must not cost the result."""
    try:
        append(state_dir, kind=kind, subject=subject, body=body, at=at)
    except DeponeError as error:
        warn(f"This result was not recorded. {error}")


def append(state_dir: Path, *, kind: str, subject: str, body: str, at: str) -> int:
    """Records one entry, and returns its number once it is on disk."""
    with writing(state_dir) as db:
        return insert(db, kind, subject, body, at)


def latest(state_dir: Path, kind: str, subject: str, most: int) -> list[str]:
    """The bodies of the newest entries of one kind about one subject."""
    query = "SELECT body FROM entries WHERE kind = ? AND subject = ? AND body IS NOT NULL ORDER BY seq DESC LIMIT ?"
    return _bodies(state_dir, query, kind, subject, most)


def current(state_dir: Path, kind: str, by: str | None = None) -> list[str]:
    """The newest body of one kind for each subject, or for each value of the field `by`, oldest first."""
    if any((state_dir / INBOX).glob("*.json")):
        with writing(state_dir):
            pass
    key = f"json_extract(body, '$.{by}')" if by else "subject"
    query = f"SELECT body, max(seq) FROM entries WHERE kind = ? AND body IS NOT NULL GROUP BY {key} ORDER BY 2"
    return _bodies(state_dir, query, kind)


class Entry(NamedTuple):
    seq: int
    at: str
    kind: str
    subject: str
    body: str


def entries(state_dir: Path, *kinds: str) -> Iterator[Entry]:
    """The entries of some kinds that still have a body, oldest first, one at a time."""
    marks = ", ".join("?" * len(kinds))
    query = f"SELECT seq, recorded_at, kind, subject, body FROM entries WHERE +kind IN ({marks}) AND body IS NOT NULL"
    return map(Entry._make, rows(state_dir, f"{query} ORDER BY seq", *kinds))


def _bodies(state_dir: Path, query: str, *values: object) -> list[str]:
    return [row[0] for row in rows(state_dir, query, *values)]


def rows(state_dir: Path, query: str, *values: object) -> Iterator[tuple[Any, ...]]:
    path = state_dir / "ledger.sqlite"
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            yield from db.execute(query, values) if _version(db, path) else ()
    except sqlite3.Error as error:
        raise DeponeError(
            f"The ledger {path} could not be read: {error}.", "If it is damaged, move it aside."
        ) from None


@contextmanager
def writing(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, which begins with the decisions that the guard has left in its inbox."""
    path = state_dir / "ledger.sqlite"
    try:
        state_dir.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            for statement in () if _version(db, path) else _SCHEMA:
                db.execute(statement)
            letters = sorted((state_dir / INBOX).glob("*.json"))
            for letter in letters:
                if not db.execute(
                    "SELECT 1 FROM entries WHERE kind = 'guard' AND subject = ?", (letter.stem,)
                ).fetchone():
                    with suppress(ValueError, KeyError):
                        decision = json.loads(letter.read_bytes())
                        insert(db, "guard", letter.stem, json.dumps(decision), decision["at"])
            yield db
            db.execute("COMMIT")
        for letter in letters:
            letter.unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        raise DeponeError(
            f"The ledger {path} could not be written: {error}.",
            "Check its permissions and the free space; if it is damaged, move it aside.",
        ) from None


def insert(db: sqlite3.Connection, kind: str, subject: str, body: str, at: str) -> int:
    last = db.execute("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1").fetchone()
    seq, previous = (int(last[0]) + 1, last[1]) if last else (1, "0" * 64)
    body_digest = hashlib.sha256(body.encode()).hexdigest()
    link = link_of(seq, at, kind, subject, body_digest, previous)
    db.execute(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (seq, at, kind, subject, body, body_digest, previous, link),
    )
    return seq


def link_of(seq: int, at: str, kind: str, subject: str, body_digest: str, previous: str) -> str:
    return digest([seq, at, kind, subject, body_digest, previous])


def _version(db: sqlite3.Connection, path: Path) -> int:
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > SCHEMA_VERSION:
        raise DeponeError(f"The ledger {path} was written by a newer Depone.", "Upgrade Depone.")
    return version
