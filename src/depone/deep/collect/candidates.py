"""Mutants that someone proposes. One is admitted only if it applies, compiles and differs."""

from collections.abc import Mapping, Sequence

from depone.deep.collect.edits import Edit, behaviour, edit_of
from depone.deep.models import Candidate

_MOST_OCCURRENCES = 1000


class _Rejected(Exception):
    """A candidate is not admitted. The message says why."""


def admit(candidates: Sequence[Candidate], sources: Mapping[str, str]) -> tuple[list[Edit], list[str]]:
    """Return the admitted candidates, and a sentence on why each of the others was rejected."""
    admitted = []
    rejections = []
    seen: dict[str, set[str | None]] = {}
    for number, candidate in enumerate(candidates, 1):
        try:
            admitted.append(_admit(candidate, sources, seen))
        except _Rejected as reason:
            rejections.append(f"Candidate {number} is rejected: {reason}.")
    return admitted, rejections


def _admit(candidate: Candidate, sources: Mapping[str, str], seen: dict[str, set[str | None]]) -> Edit:
    """Return a candidate's edit, or raise _Rejected. `seen` gathers the behaviours of each file's versions."""
    path = candidate.path.replace("\\", "/").removeprefix("./")
    if path not in sources:
        raise _Rejected("its path is no Python source file under test")
    source = sources[path]
    before = candidate.before.replace("\r\n", "\n")
    start = _only_occurrence(source, before, candidate.line)

    edit = edit_of(path, source, start, start + len(before), candidate.after, "candidate")
    mutated = edit.applied(source) if edit else source
    effect = behaviour(mutated)
    if effect is None:
        raise _Rejected("it does not compile")
    if path not in seen:
        seen[path] = {behaviour(source)}
    if edit is None or effect in seen[path]:
        raise _Rejected("it does not differ from the code, or from an earlier candidate")
    seen[path].add(effect)
    return edit


def _only_occurrence(source: str, text: str, line: int | None) -> int:
    """Return the offset of a text, on `line` if that is given. Raises _Rejected unless there is exactly one."""
    offsets = _occurrences(source, text)
    if line is not None:
        offsets = [offset for offset in offsets if source.count("\n", 0, offset) + 1 == line]
    if not offsets:
        raise _Rejected("its text is not there")
    if len(offsets) > 1:
        raise _Rejected("its text is there more than once; give its line")
    return offsets[0]


def _occurrences(source: str, text: str) -> list[int]:
    offsets: list[int] = []
    offset = source.find(text)
    while offset >= 0 and len(offsets) < _MOST_OCCURRENCES:
        offsets.append(offset)
        offset = source.find(text, offset + 1)
    return offsets
