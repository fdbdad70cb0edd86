"""Verifies, exports and prunes the ledger, one entry at a time."""

import bisect
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from depone.core.errors import DeponeError
from depone.core.text import count
from depone.ledger import store
from depone.ledger.models import Checkpoint, LedgerReport

_COLUMNS = ("seq", "recordedAt", "kind", "subject", "body", "bodyDigest", "previous", "hash")
# Retention drops only these. The others are state that commands go on from, or what people decided.
_RESULTS = ("check", "pr", "verify", "guard", "agent", "probe", "heat", "heartbeat")


def verify(state_dir: Path, checkpoint: Checkpoint | None = None) -> LedgerReport:
    """A body may be missing only where a later entry says that it was pruned."""
    spans = sorted(tuple(span) for entry in store.entries(state_dir, "prune") for span in _spans(entry.body))
    problems: list[str] = []
    entries, pruned, last, head = 0, 0, 0, "0" * 64
    for seq, at, kind, subject, body, body_digest, previous, link in store.rows(
        state_dir, "SELECT * FROM entries ORDER BY seq"
    ):
        entries, pruned, found = entries + 1, pruned + (body is None), ""
        if seq != last + 1 or previous != head:
            found = "does not follow the entry before it, so one was removed, moved or rewritten"
        elif link != store.link_of(seq, str(at), str(kind), str(subject), str(body_digest), previous):
            found = "was edited"
        elif body is None and not ((place := bisect.bisect(spans, (seq + 1,))) and seq <= spans[place - 1][1]):
            found = "has lost its body, and no pruning is recorded"
        elif body is not None and hashlib.sha256(str(body).encode()).hexdigest() != body_digest:
            found = "has an edited body"
        elif checkpoint and seq == checkpoint.entries and link != checkpoint.hash:
            found = "is not the one that the checkpoint signed, so the ledger was rewritten"
        if found and len(problems) < 100:
            problems.append(f"Entry {seq} {found}.")
        last, head = seq, link
    if checkpoint and last < checkpoint.entries:
        problems.append(
            f"The ledger was cut short: it ends at entry {last}, and the checkpoint signed {checkpoint.entries}."
        )
    scope = (
        "It holds all that the checkpoint signed."
        if checkpoint
        else "Only a signed checkpoint shows a cut or a whole rewrite."
    )
    message = (
        f"The ledger has {count(len(problems), 'fault')}."
        if problems
        else f"The chain of {entries:,} is intact. {scope}"
    )
    return LedgerReport(
        ok=not problems,
        message=message,
        entries=entries,
        pruned=pruned,
        head=str(head) if entries else None,
        problems=tuple(problems),
    )


def export(state_dir: Path) -> Iterator[str]:
    for row in store.rows(state_dir, "SELECT * FROM entries ORDER BY seq"):
        yield json.dumps(dict(zip(_COLUMNS, row, strict=True)), ensure_ascii=False) + "\n"


def prune(state_dir: Path, before: str | None, chosen: Sequence[int], reason: str, at: str) -> int:
    """Drops the bodies of results from before a day, and of chosen entries. Their hashes stay."""
    old = f"(recorded_at < ? AND kind IN ({', '.join('?' * len(_RESULTS))}))"
    where = f"body IS NOT NULL AND kind != 'prune' AND ({old} OR seq IN ({', '.join('?' * len(chosen))}))"
    values, spans = (before or "", *_RESULTS, *chosen), list[list[int]]()
    with store.writing(state_dir) as db:
        for (seq,) in db.execute(f"SELECT seq FROM entries WHERE {where} ORDER BY seq", values):
            if spans and spans[-1][1] == seq - 1:
                spans[-1][1] = seq
            else:
                spans.append([seq, seq])
        if missing := [seq for seq in chosen if not any(first <= seq <= last for first, last in spans)]:
            raise DeponeError(f"Entry {missing[0]} has no body that can be dropped.", "See `depone ledger export`.")
        if spans:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("DROP TRIGGER no_update")
            db.execute(f"UPDATE entries SET body = NULL WHERE {where}", values)
            db.execute(store.NO_UPDATE)
            store.insert(db, "prune", "", json.dumps({"entries": spans, "reason": reason}), at)
    return sum(last - first + 1 for first, last in spans)


def _spans(body: str) -> list[list[int]]:
    try:
        return [[int(first), int(last)] for first, last in json.loads(body)["entries"]]
    except (ValueError, LookupError, TypeError):
        return []
