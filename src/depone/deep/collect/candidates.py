"""Mutants that someone proposes. One is admitted only if it applies, compiles and differs."""

from collections.abc import Mapping, Sequence

from depone.deep.collect.edits import Edit, behaviour, edit_of
from depone.deep.models import Candidate


def admit(candidates: Sequence[Candidate], sources: Mapping[str, str]) -> tuple[list[Edit], list[str]]:
    """Those admitted, and why each of the others was not."""
    admitted, refused = [], []
    seen: dict[str, set[str | None]] = {}
    for number, candidate in enumerate(candidates, 1):
        result = _admit(candidate, sources, seen)
        if isinstance(result, str):
            refused.append(f"Candidate {number} is rejected: {result}.")
        else:
            admitted.append(result)
    return admitted, refused


def _admit(candidate: Candidate, sources: Mapping[str, str], seen: dict[str, set[str | None]]) -> Edit | str:
    path = candidate.path.replace("\\", "/").removeprefix("./")
    if path not in sources:
        return "its path is no Python source file under test"
    source, before = sources[path], candidate.before.replace("\r\n", "\n")
    places = [at for at in _places(source, before) if candidate.line in (None, source.count("\n", 0, at) + 1)]
    if len(places) != 1:
        return f"its text is {'there more than once; give its line' if places else 'not there'}"
    edit = edit_of(path, source, places[0], places[0] + len(before), candidate.after, "candidate")
    effect = behaviour(edit.applied(source) if edit else source)
    if effect is None:
        return "it does not compile"
    if edit is None or effect in seen.setdefault(path, {behaviour(source)}):
        return "it does not differ from the code, or from an earlier candidate"
    seen[path].add(effect)
    return edit


def _places(source: str, text: str) -> list[int]:
    places = [source.find(text)]
    while places[-1] >= 0 and len(places) < 1000:
        places.append(source.find(text, places[-1] + 1))
    return [at for at in places if at >= 0]
