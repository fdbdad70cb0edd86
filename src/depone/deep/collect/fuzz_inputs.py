"""Reads and keeps a fuzzer's inputs. As in libFuzzer, each is named by the SHA-1 of its bytes."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from depone.core import limits
from depone.core.errors import DeponeError
from depone.deep.collect.engine_job import Answer
from depone.system import files

Inputs = dict[str, bytes]


def read(places: Sequence[Path]) -> Inputs:
    """Return the inputs in some files and folders. Raises DeponeError if one is missing, or they are too large."""
    inputs = {}
    total_bytes = 0
    for place in places:
        for file in _files_at(place):
            size = file.stat().st_size
            # Each file costs something extra, so that their number is limited too.
            total_bytes += size + limits.KIB
            if size > limits.FUZZ_INPUT_BYTES or total_bytes > limits.FUZZ_CORPUS_BYTES:
                most = f"{limits.FUZZ_INPUT_BYTES:,} bytes an input, and {limits.FUZZ_CORPUS_BYTES:,} in all"
                raise DeponeError(f"{file} is past the limit of {most}.", "Remove or shorten some inputs.")
            data = file.read_bytes()
            inputs[name_of(data)] = data
    return inputs


def kept_in(folder: Path) -> Inputs:
    """Return the inputs that earlier runs kept in a folder, which need not exist yet."""
    if not folder.is_dir():
        return {}
    return read([folder])


def keep(folder: Path, inputs: Inputs) -> None:
    """Write into a folder the inputs that it lacks."""
    for name, data in inputs.items():
        if not (folder / name).exists():
            files.replace(folder / name, data)


def left_by(answers: Iterable[Answer], folder: str) -> Inputs:
    """Return the inputs that some probes left in their folder `corpus` or `crashes`."""
    inputs = {}
    for answer in answers:
        for path, data in answer.files.items():
            if path.startswith(f"{folder}/"):
                inputs[name_of(data)] = data
    return inputs


def _files_at(place: Path) -> list[Path]:
    if not place.exists():
        raise DeponeError(f"There are no seeds at {place}.", "Name a file, or a folder of files.")
    paths = [place]
    if place.is_dir():
        paths = sorted(place.rglob("*"))
    return [path for path in paths if path.is_file()]


def name_of(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()
