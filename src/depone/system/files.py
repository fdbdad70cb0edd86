"""Reads a file of the user's up to a limit, and replaces one safely."""

import uuid
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from depone.core.errors import DeponeError
from depone.core.text import decode


def read_verbatim(file: Path, most: int) -> str:
    """With its byte-order mark and line ends, for writing it back."""
    with file.open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise DeponeError(f"{file} is larger than the limit of {most:,} bytes.", "Name a smaller file.")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise DeponeError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_text(file: Path, most: int) -> str:
    return decode(read_verbatim(file, most).encode())


def replace(file: Path, text: str | bytes) -> None:
    """All of it or none of it. A link stays a link, and the file keeps its permissions."""
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{uuid.uuid4().hex}")
    try:
        draft.touch(file.stat().st_mode if file.exists() else 0o666)
        draft.write_bytes(text.encode() if isinstance(text, str) else text)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def read_json(file: Path, most: int, remedy: str) -> Any:
    try:
        return from_json(read_text(file, most), allow_inf_nan=False)
    except ValueError as error:
        raise DeponeError(f"{file} is not JSON: {error}.", remedy) from None
