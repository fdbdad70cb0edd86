"""A plain report of headed lists, shown as terminal text or as Markdown. Its texts are escaped here, once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from depone.core import limits
from depone.core.text import count
from depone.report.escape import cut_short, markdown
from depone.report.text import BOLD, Style
from depone.report.translation import sentences
from depone.report.translation import translated as _

_LONGEST_LINE = 3_000
_SECTION_RESERVE = 200  # For a section's heading, and its line on what was left out.


@dataclass(frozen=True)
class Page:
    """A title, some leading sentences, and lists of items by their headings.

    The lines of an item after its first are shown below it. A section without items is left out.
    """

    title: str
    lead: Sequence[str]
    sections: Mapping[str, Sequence[str]]

    def translated(self) -> "Page":
        """Return the page with the headings and sentences that the catalogue has in the reader's language."""
        sections = {}
        for heading, items in self.sections.items():
            sections[_(heading)] = [sentences(item) for item in items]
        return Page(sentences(self.title), [sentences(line) for line in self.lead], sections)

    def text(self, style: Style) -> str:
        """Return the page for a terminal."""
        lines = [style.paint(style.hang(self.title, 0), BOLD)]
        lines.extend(style.hang(line, 0) for line in self.lead)
        for heading, items in self.sections.items():
            if items:
                lines += ["", style.paint(style.hang(heading, 0), BOLD)]
                lines += _terminal_rows(items, style)
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """Return the page as Markdown, within the limit on length."""
        blocks = [f"## {_inline(self.title)}"]
        blocks.extend(_inline(line) for line in self.lead)
        sections = {heading: _markdown_rows(items) for heading, items in self.sections.items() if items}
        room = limits.MARKDOWN_CHARACTERS - len("\n\n".join(blocks)) - _SECTION_RESERVE * (len(sections) + 1)
        fitted = _fitted(sections, room)
        for heading in sections:
            blocks.append(f"### {_inline(heading)}\n\n" + "\n".join(fitted[heading]))
        return "\n\n".join(blocks) + "\n"


def _terminal_rows(items: Sequence[str], style: Style) -> list[str]:
    rows = []
    for item in items:
        first, *rest = _lines(item)
        rows.append(f"  - {style.hang(first, 4)}")
        rows.extend(f"      {style.hang(line, 6)}" for line in rest)
    return rows


def _markdown_rows(items: Sequence[str]) -> list[str]:
    rows = []
    for item in items:
        first, *rest = _lines(item)
        rows.append(f"- {_inline(first)}")
        rows.extend(f"  - {_inline(line)}" for line in rest)
    return rows


def _fitted(sections: Mapping[str, list[str]], room: int) -> dict[str, list[str]]:
    """Return the rows of each section that fit. Each gets an equal share of the room that shorter ones leave."""
    sizes = {heading: len("".join(rows)) for heading, rows in sections.items()}
    fitted: dict[str, list[str]] = {}
    for heading in sorted(sections, key=lambda heading: sizes[heading]):
        rows = sections[heading]
        share = room // (len(sections) - len(fitted))
        kept: list[str] = []
        for row in rows:
            size = len(row) + 1  # With its line break.
            if size > share:
                left_out = count(len(rows) - len(kept), "more line")
                kept.append(f"- Left out for length: {left_out}.")
                break
            kept.append(row)
            share -= size
            room -= size
        fitted[heading] = kept
    return fitted


def _lines(item: str) -> list[str]:
    """Return an item's lines that are not blank. There is always at least one."""
    lines = [line for line in item.split("\n") if line.strip()]
    return lines or [""]


def _inline(text: str) -> str:
    """Return a text on one line, escaped, and cut if it is too long."""
    words = text[: _LONGEST_LINE + 1].split()
    escaped = markdown(" ".join(words))
    if len(text) > _LONGEST_LINE or len(escaped) > _LONGEST_LINE:
        return cut_short(escaped, _LONGEST_LINE)
    return escaped
