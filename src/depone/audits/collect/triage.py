"""`.depone/triage.jsonl`, which a team commits. Lines are only added, and Git is told to keep both sides' lines."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from depone.audits.models.triage import Entry
from depone.core import limits
from depone.core.errors import DeponeError
from depone.system.files import read_text

PATH = ".depone/triage.jsonl"
_MERGING = "triage.jsonl merge=union"


def read(root: Path) -> list[Entry]:
    file, entries = _inside(root, PATH), []
    for number, line in enumerate(read_text(file, limits.REPORT_BYTES).split("\n") if file.exists() else (), 1):
        try:
            entries += [Entry.model_validate_json(line)] if line.strip() else []
        except ValidationError:
            remedy = "If it is a merge conflict, keep the lines of both sides. If a newer Depone wrote it, upgrade."
            raise DeponeError(f"{PATH}:{number} is not an entry.", remedy) from None
    return entries


def append(root: Path, entries: Sequence[Entry]) -> None:
    if not entries:
        return
    attributes = _inside(root, ".depone/.gitattributes")
    attributes.parent.mkdir(exist_ok=True)
    if not attributes.exists() or _MERGING not in read_text(attributes, limits.PACKET_BYTES):
        _add(attributes, [_MERGING])
    _add(_inside(root, PATH), [entry.model_dump_json() for entry in entries])


def _inside(root: Path, name: str) -> Path:
    if (root / name).resolve() != root.resolve() / name:
        raise DeponeError(f"{name} is a link, or lies in one.", "Make it an ordinary file.")
    return root / name


def _add(file: Path, lines: Sequence[str]) -> None:
    """All the lines or none. An editor may have dropped the last line break."""
    with file.open("a+b", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, size - 1))
        data = ("\n" * (stream.read(1) not in (b"", b"\n")) + "".join(f"{line}\n" for line in lines)).encode()
        if stream.write(data) != len(data):
            stream.truncate(size)
            raise DeponeError(f"{file} could not be written whole, and is unchanged.", "Free some space.")
