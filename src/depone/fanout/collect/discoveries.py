"""The append-only record of what fan-outs turned up: for each spec, a file of JSON lines in a hash chain."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from depone.core.clock import now
from depone.core.digest import digest
from depone.fanout.models import Fuel, FuelType, Rejected
from depone.policy.spec import Written
from depone.system import lock
from depone.system.git.repository import Repository

# The type and the data of an entry that is yet to be recorded.
Discovery = tuple[FuelType, dict[str, Any]]

# The first entry has this in place of the hash of an earlier one.
_NO_HASH = "0" * 64


def append(repo: Repository, written: Written, base: str, discoveries: Iterable[Discovery]) -> None:
    """Add entries to a spec's record, and wait until they are on the disk."""
    file = _record_of(repo, written)
    file.parent.mkdir(parents=True, exist_ok=True)
    with lock.exclusive(repo.state_dir), file.open("a+b") as stream:
        stream.seek(0)
        previous_hash, is_cut_short = _end_of(stream)
        if is_cut_short:
            stream.write(b"\n")
        for type, data in discoveries:
            draft = Fuel(
                type=type,
                spec_id=written.spec.id,
                spec_hash=written.hash,
                base_sha=base,
                at=now(),
                data=data,
                previous=previous_hash,
            )
            entry = draft.model_copy(update={"hash": _hash(draft)})
            stream.write(entry.model_dump_json().encode() + b"\n")
            # The next entry includes this hash, so a reader can detect an altered line.
            previous_hash = entry.hash
        stream.flush()
        os.fsync(stream.fileno())


def read(repo: Repository, written: Written) -> Iterator[tuple[int, Fuel] | Rejected]:
    """Yield each line of a spec's record: its number and its entry, or why it does not count."""
    file = _record_of(repo, written)
    if not file.exists():
        return
    previous_hash = _NO_HASH
    with file.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            if not line.strip():
                continue
            entry = _parse(line)
            if entry is None:
                yield Rejected(line=number, reason="It is not an entry.")
                continue
            if entry.hash != _hash(entry) or entry.previous != previous_hash:
                yield Rejected(line=number, reason="Its hash does not match: it, or the line before it, was altered.")
            elif entry.spec_id != written.spec.id or entry.spec_hash != written.hash:
                yield Rejected(line=number, reason="It is about another version of the spec.")
            else:
                yield number, entry
            previous_hash = entry.hash


def _record_of(repo: Repository, written: Written) -> Path:
    # Users have stored records under this folder's name.
    return repo.state_dir / "fuel" / f"{written.spec.id}.jsonl"


def _end_of(lines: Iterable[bytes]) -> tuple[str, bool]:
    """Return the hash of a record's last entry, and whether its last line was cut short, as by a kill."""
    last_hash = _NO_HASH
    is_cut_short = False
    for line in lines:
        entry = _parse(line)
        if entry:
            last_hash = entry.hash
        is_cut_short = not line.endswith(b"\n")
    return last_hash, is_cut_short


def _parse(line: bytes) -> Fuel | None:
    try:
        return Fuel.model_validate_json(line)
    except ValueError:
        return None


def _hash(entry: Fuel) -> str:
    """Return the hash of an entry's other fields, or an empty text if they have no canonical JSON."""
    try:
        return digest(entry.model_dump(mode="json", exclude={"hash"}))
    except ValueError:
        return ""
