"""Mutants that someone proposes. One is admitted only if it applies, compiles and differs."""

from collections.abc import Mapping, Sequence

from depone.deep.collect.edits import Edit, behaviour, edit_of
from depone.deep.models import Candidate

_MOST_OCCURRENCES = 1000


class Rejected(Exception):
    """A candidate is not admitted. The message says why."""


class Admission:
    """Admits candidates for some files, and remembers them so that none is admitted twice."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._behaviours: dict[str, set[str | None]] = {}

    def admit(self, candidate: Candidate) -> Edit:
        """Return a candidate's edit, or raise Rejected."""
        path = candidate.path.replace("\\", "/").removeprefix("./")
        if path not in self._sources:
            raise Rejected("its path is no Python source file under test")
        source = self._sources[path]
        before = candidate.before.replace("\r\n", "\n")
        start = _only_occurrence(source, before, candidate.line)

        edit = edit_of(path, source, start, start + len(before), candidate.after, "candidate")
        mutated = edit.applied(source) if edit else source
        effect = behaviour(mutated)
        if effect is None:
            raise Rejected("it does not compile")
        if path not in self._behaviours:
            self._behaviours[path] = {behaviour(source)}
        if edit is None or effect in self._behaviours[path]:
            raise Rejected("it does not differ from the code, or from an earlier candidate")
        self._behaviours[path].add(effect)
        return edit


def admit(candidates: Sequence[Candidate], sources: Mapping[str, str]) -> tuple[list[Edit], list[str]]:
    """Return the admitted candidates, and a sentence on why each of the others was rejected."""
    admission = Admission(sources)
    admitted = []
    rejections = []
    for number, candidate in enumerate(candidates, 1):
        try:
            admitted.append(admission.admit(candidate))
        except Rejected as reason:
            rejections.append(f"Candidate {number} is rejected: {reason}.")
    return admitted, rejections


def _only_occurrence(source: str, text: str, line: int | None) -> int:
    """Return the offset of a text, on `line` if that is given. Raises Rejected unless there is exactly one."""
    offsets = _occurrences(source, text)
    if line is not None:
        offsets = [offset for offset in offsets if source.count("\n", 0, offset) + 1 == line]
    if not offsets:
        raise Rejected("its text is not there")
    if len(offsets) > 1:
        raise Rejected("its text is there more than once; give its line")
    return offsets[0]


def _occurrences(source: str, text: str) -> list[int]:
    offsets: list[int] = []
    offset = source.find(text)
    while offset >= 0 and len(offsets) < _MOST_OCCURRENCES:
        offsets.append(offset)
        offset = source.find(text, offset + 1)
    return offsets
