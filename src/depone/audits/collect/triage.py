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
_ATTRIBUTES_PATH = ".depone/.gitattributes"
_UNION_MERGE = "triage.jsonl merge=union"


def read(root: Path) -> list[Entry]:
    """Return a repository's entries, in the file's order. Raises DeponeError if a line is not one."""
    file = _unlinked(root, PATH)
    if not file.exists():
        return []
    entries = []
    lines = read_text(file, limits.REPORT_BYTES).split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entries.append(Entry.model_validate_json(line))
        except ValidationError:
            remedy = "If it is a merge conflict, keep the lines of both sides. If a newer Depone wrote it, upgrade."
            raise DeponeError(f"{PATH}:{number} is not an entry.", remedy) from None
    return entries


def append(root: Path, entries: Sequence[Entry]) -> None:
    """Add entries to the file, and tell Git how to merge it if it has not been told."""
    if not entries:
        return
    attributes = _unlinked(root, _ATTRIBUTES_PATH)
    attributes.parent.mkdir(exist_ok=True)
    if not attributes.exists() or _UNION_MERGE not in read_text(attributes, limits.PACKET_BYTES):
        _append_lines(attributes, [_UNION_MERGE])
    _append_lines(_unlinked(root, PATH), [entry.model_dump_json() for entry in entries])


def _unlinked(root: Path, name: str) -> Path:
    """Return a path in the repository. Raises DeponeError if a symbolic link leads it elsewhere."""
    path = root / name
    if path.resolve() != root.resolve() / name:
        raise DeponeError(f"{name} is a link, or lies in one.", "Make it an ordinary file.")
    return path


def _append_lines(file: Path, lines: Sequence[str]) -> None:
    """Append all the lines, or else none of them and raise DeponeError."""
    text = "".join(f"{line}\n" for line in lines)
    with file.open("a+b", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, size - 1))
        last_byte = stream.read(1)
        if last_byte not in (b"", b"\n"):
            # An editor may have dropped the last line break.
            text = "\n" + text

        data = text.encode()
        written = stream.write(data)
        if written != len(data):
            stream.truncate(size)
            raise DeponeError(f"{file} could not be written whole, and is unchanged.", "Free some space.")
