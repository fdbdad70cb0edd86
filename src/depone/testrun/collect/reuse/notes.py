"""Reads what the tracers of JavaScript and Go have noted. Each line has a test file, a kind of note and a value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from depone.core.traces import EVERYTHING, Trace, Usage, number_of
from depone.languages.job import printable, read_events


def read(files: Iterable[Path]) -> tuple[Trace, set[str]]:
    """Return the trace of a run, and the test files that it left out."""
    notes: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        rows: list[Any] = read_events(file)
        for test_file, kind, value in rows:
            notes[printable(test_file)][kind].append(value)

    left_out = {test_file for test_file, of_file in notes.items() if of_file["leftOut"]}
    # If not even the test file itself was seen to load, the runner works in a way that the tracer does not know.
    followed = [test_file for test_file, of_file in notes.items() if not test_file or test_file in of_file["loaded"]]
    loaded = {path for test_file in followed for path in notes[test_file]["loaded"]}
    usages = tuple(_usage(test_file, notes[test_file]) for test_file in followed)
    return Trace(loaded=tuple(sorted(loaded)), usages=usages, is_by_file=True), left_out


def _usage(test_file: str, notes: Mapping[str, list[Any]]) -> Usage:
    return Usage(
        file=test_file,
        name="",
        functions=tuple(set(map(number_of, notes["loaded"]))),
        read=tuple(set(notes["read"]) - set(notes["loaded"])),
        listed=tuple(set(notes["listed"])),
        writes=(EVERYTHING,) if notes["wrote"] else (),
        stamps=dict(notes["stamp"]),
        untraceable=min(notes["untraceable"], default=""),
    )
