"""Reads a file of the user's up to a limit, and replaces one safely."""

import time
import uuid
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from depone.core.errors import DeponeError
from depone.core.text import decode


def read_verbatim(file: Path, most: int) -> str:
    """Return a file's text with its byte-order mark and line ends, so that it can be written back.

    Raises DeponeError if the file has more than `most` bytes, or is not UTF-8.
    """
    with file.open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise DeponeError(f"{file} is larger than the limit of {most:,} bytes.", "Name a smaller file.")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise DeponeError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_text(file: Path, most: int) -> str:
    """Return a file's text without a byte-order mark, and with plain line ends."""
    return decode(read_verbatim(file, most).encode())


def read_json(file: Path, most: int, remedy: str) -> Any:
    """Return the value in a JSON file. `remedy` is what the user is told if it holds something else."""
    try:
        return from_json(read_text(file, most), allow_inf_nan=False)
    except ValueError as error:
        raise DeponeError(f"{file} is not JSON: {error}.", remedy) from None


def replace(file: Path, text: str | bytes) -> None:
    """Write all of a file or none of it. A link stays a link, and the file keeps its permissions."""
    if isinstance(text, str):
        text = text.encode()
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        mode = file.stat().st_mode
    except FileNotFoundError:
        mode = 0o666
    # A rename is atomic only within one file system, so the draft lies beside the file.
    draft = file.with_name(f".{file.name}.{uuid.uuid4().hex}")
    try:
        draft.touch(mode)
        draft.write_bytes(text)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def next_tick(file: Path) -> int:
    """Return a time of the file system's own clock that is later than that of every file written so far.

    `file` is written to read that clock.
    """
    file.touch()
    before = file.stat().st_mtime_ns
    while file.stat().st_mtime_ns == before:
        time.sleep(0.001)
        file.write_text("tick")
    return file.stat().st_mtime_ns
