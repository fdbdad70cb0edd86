"""Reads a file that a user names, up to a limit."""

from pathlib import Path
from typing import Any

from pydantic_core import from_json

from depone.model.errors import DeponeError
from depone.model.text import decode


def read_text(file: Path, most: int) -> str:
    with file.open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise DeponeError(f"{file} is larger than the limit of {most:,} bytes.", "Name a smaller file.")
    text = decode(data)
    if "\0" in text or ("\ufffd" in text and "\ufffd".encode() not in data):
        raise DeponeError(f"{file} is not UTF-8 text.", "Save it as UTF-8.")
    return text


def read_json(file: Path, most: int, remedy: str) -> Any:
    try:
        return from_json(read_text(file, most), allow_inf_nan=False)
    except ValueError as error:
        raise DeponeError(f"{file} is not JSON: {error}.", remedy) from None
