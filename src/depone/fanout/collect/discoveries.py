"""The append-only record of what fan-outs turned up."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from depone.core.clock import now
from depone.core.digest import digest
from depone.fanout.models import Fuel, FuelType, Rejected
from depone.policy.spec import Written
from depone.system import lock
from depone.system.git.repository import Repository

_FIRST = "0" * 64


def append(repo: Repository, written: Written, base: str, found: Iterable[tuple[FuelType, dict[str, Any]]]) -> None:
    file = repo.state_dir / "fuel" / f"{written.spec.id}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    with lock.exclusive(repo.state_dir), file.open("a+b") as stream:
        previous, line = _FIRST, b"\n"
        stream.seek(0)
        for line in stream:
            previous = entry.hash if (entry := _parsed(line)) else previous
        stream.write(b"\n" * (not line.endswith(b"\n")))  # A kill may have cut the last line short.
        for type, data in found:
            fields = {"spec_id": written.spec.id, "spec_hash": written.hash, "base_sha": base, "previous": previous}
            draft = Fuel(type=type, at=now(), data=data, **fields)
            stream.write(
                draft.model_copy(update={"hash": (previous := _hash(draft))}).model_dump_json().encode() + b"\n"
            )
        stream.flush()
        os.fsync(stream.fileno())


def read(repo: Repository, written: Written) -> Iterator[tuple[int, Fuel] | Rejected]:
    file, previous = repo.state_dir / "fuel" / f"{written.spec.id}.jsonl", _FIRST
    if not file.exists():
        return
    with file.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            if not line.strip():
                continue
            if (entry := _parsed(line)) is None:
                yield Rejected(line=number, reason="It is not an entry.")
                continue
            if entry.hash != _hash(entry) or entry.previous != previous:
                yield Rejected(line=number, reason="Its hash does not match: it, or the line before it, was altered.")
            elif (entry.spec_id, entry.spec_hash) != (written.spec.id, written.hash):
                yield Rejected(line=number, reason="It is about another version of the spec.")
            else:
                yield number, entry
            previous = entry.hash


def _parsed(line: bytes) -> Fuel | None:
    try:
        return Fuel.model_validate_json(line)
    except ValueError:
        return None


def _hash(entry: Fuel) -> str:
    try:
        return digest(entry.model_dump(mode="json", exclude={"hash"}))
    except ValueError:
        return ""
