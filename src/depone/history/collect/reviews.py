"""Review records. A revision is an entry of the ledger, and so is each thing that a person says about one."""

from pathlib import Path

from depone.core.clock import now
from depone.history.models.review import Disposed, Revision
from depone.ledger import store

_ALL = 10**9


def revisions(state_dir: Path, key: str, most: int = _ALL) -> list[Revision]:
    """Return up to `most` of a record's newest revisions, oldest first."""
    bodies = store.latest(state_dir, "review", key, most)
    return [Revision.model_validate_json(body) for body in reversed(bodies)]


def rulings(state_dir: Path, key: str) -> list[Disposed]:
    """Return what people have said about a record's findings, oldest first."""
    bodies = store.latest(state_dir, "disposition", key, _ALL)
    return [Disposed.model_validate_json(body) for body in reversed(bodies)]


def keys(state_dir: Path) -> list[str]:
    """Return the keys of all records, the most recently revised first."""
    query = "SELECT subject FROM entries WHERE kind = 'review' AND body IS NOT NULL GROUP BY 1 ORDER BY max(seq) DESC"
    return [row[0] for row in store.rows(state_dir, query)]


def entries_of(state_dir: Path, key: str) -> list[int]:
    """Return the numbers of the ledger's entries that make up a record."""
    kinds = "kind IN ('review', 'disposition', 'archive')"
    query = f"SELECT seq FROM entries WHERE {kinds} AND subject = ? AND body IS NOT NULL"
    return [row[0] for row in store.rows(state_dir, query, key)]


def archive(state_dir: Path, key: str, revision: int) -> None:
    """Mark a record as archived at this revision."""
    store.append(state_dir, kind="archive", subject=key, body=str(revision), at=now())


def is_archived(state_dir: Path, key: str, revision: int) -> bool:
    """Return whether a record was archived at this revision. A later revision brings it back."""
    return store.latest(state_dir, "archive", key, 1) == [str(revision)]
