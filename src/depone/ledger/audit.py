"""Verifies, exports and prunes the ledger, one entry at a time."""

import bisect
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from depone.core.errors import DeponeError
from depone.core.text import count
from depone.ledger import store
from depone.ledger.models import Checkpoint, LedgerReport

_ALL_ROWS = "SELECT * FROM entries ORDER BY seq"
_MOST_PROBLEMS = 100
_EXPORTED_KEYS = ("seq", "recordedAt", "kind", "subject", "body", "bodyDigest", "previous", "hash")
# Retention drops only these. The others are state that commands go on from, or what people decided.
_RESULTS = ("check", "pr", "verify", "guard", "agent", "probe", "heat", "heartbeat")

# The first and the last number of a run of entries.
_Span = tuple[int, int]


class _Row(NamedTuple):
    """An entry with all its columns. In a ledger that was tampered with, they may be of other types."""

    seq: int
    at: str
    kind: str
    subject: str
    body: str | None
    body_digest: str
    previous: str
    hash: str


def verify(state_dir: Path, checkpoint: Checkpoint | None = None) -> LedgerReport:
    """Check every entry against its hash, against the entry before it, and against a signed checkpoint."""
    pruned_spans = _pruned_spans(state_dir)
    problems: list[str] = []
    entries = 0
    pruned = 0
    last_seq = 0
    last_hash = store.NO_PREVIOUS
    for columns in store.rows(state_dir, _ALL_ROWS):
        row = _Row._make(columns)
        entries += 1
        if row.body is None:
            pruned += 1
        if row.seq != last_seq + 1 or row.previous != last_hash:
            fault = "does not follow the entry before it, so one was removed, moved or rewritten"
        else:
            fault = _fault_in(row, pruned_spans, checkpoint)
        if fault and len(problems) < _MOST_PROBLEMS:
            problems.append(f"Entry {row.seq} {fault}.")
        last_seq = row.seq
        last_hash = row.hash
    if checkpoint and last_seq < checkpoint.entries:
        problems.append(
            f"The ledger was cut short: it ends at entry {last_seq}, and the checkpoint signed {checkpoint.entries}."
        )
    head = str(last_hash) if entries else None
    return LedgerReport(
        ok=not problems,
        message=_summary(problems, entries, checkpoint),
        entries=entries,
        pruned=pruned,
        head=head,
        problems=tuple(problems),
    )


def _fault_in(row: _Row, pruned_spans: list[_Span], checkpoint: Checkpoint | None) -> str:
    """Return what is wrong with one entry, or nothing. Its body may be missing only if a pruning is recorded."""
    expected = store.link_of(row.seq, str(row.at), str(row.kind), str(row.subject), str(row.body_digest), row.previous)
    if row.hash != expected:
        return "was edited"
    if row.body is None and not _is_within(row.seq, pruned_spans):
        return "has lost its body, and no pruning is recorded"
    if row.body is not None and store.digest_of_body(str(row.body)) != row.body_digest:
        return "has an edited body"
    if checkpoint and row.seq == checkpoint.entries and row.hash != checkpoint.hash:
        return "is not the one that the checkpoint signed, so the ledger was rewritten"
    return ""


def _summary(problems: list[str], entries: int, checkpoint: Checkpoint | None) -> str:
    if problems:
        return f"The ledger has {count(len(problems), 'fault')}."
    if checkpoint:
        return f"The chain of {entries:,} is intact. It holds all that the checkpoint signed."
    return f"The chain of {entries:,} is intact. Only a signed checkpoint shows a cut or a whole rewrite."


def export(state_dir: Path) -> Iterator[str]:
    """Yield every entry as a line of JSON."""
    for row in store.rows(state_dir, _ALL_ROWS):
        entry = dict(zip(_EXPORTED_KEYS, row, strict=True))
        yield json.dumps(entry, ensure_ascii=False) + "\n"


def prune(state_dir: Path, before: str | None, chosen: Sequence[int], reason: str, at: str) -> int:
    """Drop the bodies of results from before a day, and of chosen entries. Return how many were dropped.

    Their hashes stay, and a new entry records the pruning. Raises DeponeError if a chosen entry cannot be pruned.
    """
    is_old_result = f"(recorded_at < ? AND kind IN ({store.placeholders(len(_RESULTS))}))"
    is_chosen = f"seq IN ({store.placeholders(len(chosen))})"
    where = f"body IS NOT NULL AND kind != 'prune' AND ({is_old_result} OR {is_chosen})"
    values = (before or "", *_RESULTS, *chosen)
    with store.writing(state_dir) as db:
        rows = db.execute(f"SELECT seq FROM entries WHERE {where} ORDER BY seq", values)
        spans = _as_spans(row[0] for row in rows)
        for seq in chosen:
            if not _is_within(seq, spans):
                raise DeponeError(f"Entry {seq} has no body that can be dropped.", "See `depone ledger export`.")
        if spans:
            # SQLite would otherwise leave the dropped text in the file's free pages.
            db.execute("PRAGMA secure_delete = ON")
            # The trigger is back before the transaction ends, so no other writer sees the table without it.
            db.execute("DROP TRIGGER no_update")
            db.execute(f"UPDATE entries SET body = NULL WHERE {where}", values)
            db.execute(store.NO_UPDATE)
            store.insert(db, "prune", "", json.dumps({"entries": spans, "reason": reason}), at)
    return sum(last - first + 1 for first, last in spans)


def _as_spans(numbers: Iterable[int]) -> list[_Span]:
    """Return rising numbers as runs of consecutive ones."""
    spans: list[_Span] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1] = (spans[-1][0], number)
        else:
            spans.append((number, number))
    return spans


def _is_within(seq: int, spans: list[_Span]) -> bool:
    """Return whether one of some sorted spans holds a number."""
    begun = bisect.bisect(spans, (seq + 1,))  # How many begin at or before it.
    if begun == 0:
        return False
    _, last = spans[begun - 1]
    return seq <= last


def _pruned_spans(state_dir: Path) -> list[_Span]:
    """Return the spans of all recorded prunings, sorted. A record that cannot be read excuses nothing."""
    spans = []
    for entry in store.entries(state_dir, "prune"):
        try:
            recorded = json.loads(entry.body)["entries"]
            spans += [(int(first), int(last)) for first, last in recorded]
        except (ValueError, LookupError, TypeError):
            continue
    return sorted(spans)
