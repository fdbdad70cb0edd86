"""Makes the rows of one file's diff. Whatever a row leaves out, it says."""

import difflib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from depone.core.change import ChangedFile
from depone.core.credentials import redact
from depone.core.text import around_edit
from depone.history.models.review import DiffLine
from depone.report.translation import translated as _

_CONTEXT_LINES = 3
_LONGEST_LINE = 500
_MOST_PARTNERS = 20
_GAP = DiffLine(sign="@", number=None, text="")


class Stretch(NamedTuple):
    """The old lines `old_start:old_end` become the new lines `new_start:new_end`. The first line is 0."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def lines_of(text: str) -> list[str]:
    if not text:
        return []
    return text.removesuffix("\n").split("\n")


def stretches_between(old: str, new: str) -> list[Stretch]:
    """Return where two texts differ. This takes too long for large ones."""
    operations = difflib.SequenceMatcher(None, lines_of(old), lines_of(new)).get_opcodes()
    return [Stretch(*bounds) for operation, *bounds in operations if operation != "equal"]


def compared(old: str, new: str, stretches: Sequence[Stretch], hidden: Collection[str]) -> Iterator[DiffLine]:
    """Yield the lines of each stretch, with a few unchanged ones around it. No line shows a credential."""
    # The texts are redacted whole, since a line from the middle of a key does not look like one.
    old_lines = lines_of(redact(old, hidden))
    new_lines = lines_of(redact(new, hidden))
    secret_lines = set(new_lines) - set(lines_of(new))
    shown_to = 0
    for index, stretch in enumerate(stretches):
        start = max(shown_to, stretch.new_start - _CONTEXT_LINES)
        if index > 0 and start > shown_to:
            yield _GAP
        yield from _unchanged(new_lines, start, stretch.new_start)

        removed = old_lines[stretch.old_start : stretch.old_end]
        added = new_lines[stretch.new_start : stretch.new_end]
        yield from _replaced(removed, added, stretch.new_start + 1, secret_lines)

        shown_to = stretch.new_end + _CONTEXT_LINES
        if index + 1 < len(stretches):
            shown_to = min(shown_to, stretches[index + 1].new_start)
        yield from _unchanged(new_lines, stretch.new_end, shown_to)


def only_added(file: ChangedFile, hidden: Collection[str]) -> Iterator[DiffLine]:
    """Yield a file's added lines, where its old text is unknown or there is none."""
    for index, hunk in enumerate(file.added):
        if index > 0:
            yield _GAP
        for number, text in enumerate(redact(hunk.text, hidden).split("\n"), hunk.start):
            yield _row("+", number, text)


def _unchanged(lines: Sequence[str], start: int, end: int) -> Iterator[DiffLine]:
    for number, text in enumerate(lines[start:end], start + 1):
        yield _row(" ", number, text)


def _replaced(
    removed: Sequence[str], added: Sequence[str], first_number: int, secret_lines: set[str]
) -> Iterator[DiffLine]:
    for index, text in enumerate(removed):
        yield _row("-", None, text, _nearby(added, index))
    look_unchanged = secret_lines.intersection(removed)
    for index, text in enumerate(added):
        row = _row("+", first_number + index, text, _nearby(removed, index))
        if text in look_unchanged:
            row = row.model_copy(update={"note": _("The secret on this line was replaced. Neither value is shown.")})
        yield row


def _nearby(lines: Sequence[str], index: int) -> Sequence[str]:
    """Return the lines of the other side that may be another version of the line at `index`."""
    return lines[max(0, index - _MOST_PARTNERS) : index + _MOST_PARTNERS]


def _row(sign: str, number: int | None, text: str, partners: Sequence[str] = ()) -> DiffLine:
    """Return a row. Of a long line it has the part in which the line first differs from its likeliest partner."""
    part = around_edit(text, partners, _LONGEST_LINE)
    note = ""
    if part.text != text:
        note = _("Columns {first} to {last} of {length} are shown.")
        note = note.format(first=f"{part.start + 1:,}", last=f"{part.end:,}", length=f"{len(text):,}")
    return DiffLine(sign=sign, number=number, text=part.text, note=note)
