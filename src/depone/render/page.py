"""A plain report of headed lists, shown as terminal text or as Markdown. Its texts are escaped here, once."""

from collections.abc import Sequence
from dataclasses import dataclass

from depone.model import limits
from depone.model.text import count
from depone.render.escape import markdown
from depone.render.text import BOLD, Style

_LONGEST_LINE = 3_000


@dataclass(frozen=True)
class Section:
    """The lines of an item after its first are shown below it. An empty section is left out."""

    heading: str
    items: Sequence[str]


@dataclass(frozen=True)
class Page:
    title: str
    lead: Sequence[str]
    sections: Sequence[Section]

    def text(self, style: Style) -> str:
        lines = [style.paint(style.hang(self.title, 0), BOLD), *(style.hang(line, 0) for line in self.lead)]
        for section in (section for section in self.sections if section.items):
            lines += ["", style.paint(style.hang(section.heading, 0), BOLD)]
            for first, *rest in map(_lines, section.items):
                lines += [f"  - {style.hang(first, 4)}", *(f"      {style.hang(line, 6)}" for line in rest)]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """Each section gets an equal share of the room that shorter ones leave."""
        head = "\n\n".join([f"## {_inline(self.title)}", *map(_inline, self.lead)])
        sections = [section for section in self.sections if section.items]
        rows = {index: [_bullet(item) for item in section.items] for index, section in enumerate(sections)}
        room = limits.MARKDOWN_CHARACTERS - len(head) - 200 * (len(sections) + 1)
        for done, index in enumerate(sorted(rows, key=lambda index: sum(map(len, rows[index])))):
            share = room // (len(rows) - done)
            kept: list[str] = []
            for row in rows[index]:
                if len(row) >= share:
                    kept.append(f"- Left out for length: {count(len(rows[index]) - len(kept), 'more item')}.")
                    break
                kept.append(row)
                share, room = share - len(row) - 1, room - len(row) - 1
            rows[index] = kept
        parts = ["\n".join([f"### {_inline(s.heading[:60])}", "", *rows[index]]) for index, s in enumerate(sections)]
        return "\n\n".join([head, *parts]) + "\n"


def _lines(item: str) -> list[str]:
    return [line for line in item.split("\n") if line.strip()] or [""]


def _inline(text: str) -> str:
    escaped = markdown(text[:_LONGEST_LINE]).strip()
    return escaped + " … (cut short)" * (len(text) > _LONGEST_LINE)


def _bullet(item: str) -> str:
    first, *rest = _lines(item)
    return "\n".join([f"- {_inline(first)}", *(f"  - {_inline(line)}" for line in rest)])
