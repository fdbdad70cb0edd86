"""A mutant as an edit of a file's text, whichever engine proposed it."""

import ast
import warnings
from dataclasses import dataclass

from depone.deep.models import Mutant

PER_LINE = 3


@dataclass(frozen=True)
class Edit:
    """A mutant, as the span of its file that it replaces. `rank` is its place among those of its line."""

    mutant: Mutant
    start: int
    end: int
    text: str
    rank: int = 0

    def applied(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]


def behaviour(source: str) -> str | None:
    """What of a text can matter when it runs, or None if it does not compile."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
            compile(tree, "mutant", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return ast.dump(tree)


def edit_of(path: str, source: str, start: int, end: int, text: str, operator: str) -> Edit | None:
    """None if it changes nothing."""
    first, last = source.rfind("\n", 0, start) + 1, source.find("\n", end)
    old = source[first : len(source) if last < 0 else last]
    new = old[: start - first] + text + old[end - first :]
    for offset, (before, after) in enumerate(zip([*old.split("\n"), ""], [*new.split("\n"), ""], strict=False)):
        if before != after:
            line = source.count("\n", 0, first) + 1 + offset
            mutant = Mutant(path=path, line=line, operator=operator, before=before.strip(), after=after.strip())
            return Edit(mutant, start, end, text)
    return None
