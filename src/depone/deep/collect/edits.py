"""A mutant as an edit of a file's text, whichever engine proposed it."""

import ast
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from depone.deep.models import Mutant

_MOST_PER_LINE = 3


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

    def is_within_a_line(self, source: str) -> bool:
        return "\n" not in self.text and "\n" not in source[self.start : self.end]


def in_groups(edits: Iterable[Edit]) -> list[list[Edit]]:
    """Deal edits into few groups, in each of which no two share a line or overlap."""
    groups: list[list[Edit]] = []
    for edit in sorted(edits, key=lambda edit: (edit.mutant.path, edit.start, edit.end)):
        for group in groups:
            if _lies_after(edit, group[-1]):
                group.append(edit)
                break
        else:
            groups.append([edit])
    return groups


def _lies_after(edit: Edit, earlier: Edit) -> bool:
    if edit.mutant.path != earlier.mutant.path:
        return True
    return edit.start > earlier.end and edit.mutant.line > earlier.mutant.line


def applied_together(edits: Iterable[Edit], sources: Mapping[str, str]) -> dict[str, str]:
    """Return the new text of each file that a group of edits changes."""
    texts: dict[str, str] = {}
    # From the end, so that no edit moves the span of the next.
    for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
        path = edit.mutant.path
        texts[path] = edit.applied(texts.get(path, sources[path]))
    return texts


def behaviour(source: str) -> str | None:
    """Return what can matter when Python text runs, which is its syntax tree, or None if it does not compile."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
            # Some errors, such as `break` outside a loop, show only after parsing.
            compile(tree, "mutant", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return ast.dump(tree)


def edit_of(path: str, source: str, start: int, end: int, text: str, operator: str) -> Edit | None:
    """Return the edit that puts `text` in place of a span, or None if that changes nothing.

    Its mutant shows the first line that differs.
    """
    lines_start = source.rfind("\n", 0, start) + 1
    lines_end = source.find("\n", end)
    if lines_end < 0:
        lines_end = len(source)
    old = source[lines_start:lines_end]
    new = source[lines_start:start] + text + source[end:lines_end]
    # The empty line at the end makes a difference show where one version only has more lines than the other.
    old_lines = f"{old}\n".split("\n")
    new_lines = f"{new}\n".split("\n")
    first_line = source.count("\n", 0, lines_start) + 1
    for line, (before, after) in enumerate(zip(old_lines, new_lines, strict=False), first_line):
        if before != after:
            mutant = Mutant(path=path, line=line, operator=operator, before=before.strip(), after=after.strip())
            return Edit(mutant.model_copy(update={"span": (start, end, text)}), start, end, text)
    return None


def best_of_each_line(edits_by_line: Mapping[int, Sequence[Edit]]) -> list[Edit]:
    """Return the first three edits of each line, with their ranks, in the order of the lines."""
    chosen = []
    for line in sorted(edits_by_line):
        for rank, edit in enumerate(edits_by_line[line][:_MOST_PER_LINE]):
            chosen.append(replace(edit, rank=rank))
    return chosen
