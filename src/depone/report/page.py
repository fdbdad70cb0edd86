"""A plain report of headed lists, shown as terminal text or as Markdown. Its texts are escaped here, once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from depone.core import limits
from depone.core.text import count
from depone.report.escape import markdown
from depone.report.text import BOLD, Style

_LONGEST_LINE = 3_000


@dataclass(frozen=True)
class Page:
    """The lines of an item after its first are shown below it. A section without items is left out."""

    title: str
    lead: Sequence[str]
    sections: Mapping[str, Sequence[str]]

    def text(self, style: Style) -> str:
        lines = [style.paint(style.hang(self.title, 0), BOLD), *(style.hang(line, 0) for line in self.lead)]
        for heading, items in self.sections.items():
            lines += ["", style.paint(style.hang(heading, 0), BOLD)] if items else []
            for first, *rest in map(_lines, items):
                lines += [f"  - {style.hang(first, 4)}", *(f"      {style.hang(line, 6)}" for line in rest)]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """Each section gets an equal share of the room that shorter ones leave."""
        head = "\n\n".join([f"## {_inline(self.title)}", *map(_inline, self.lead)])
        rows = {
            name: [row for item in items for row in _bullet(item)] for name, items in self.sections.items() if items
        }
        room = limits.MARKDOWN_CHARACTERS - len(head) - 200 * (len(rows) + 1)
        for done, name in enumerate(sorted(rows, key=lambda name: sum(map(len, rows[name])))):
            share = room // (len(rows) - done)
            kept: list[str] = []
            for row in rows[name]:
                if len(row) >= share:
                    kept.append(f"- Left out for length: {count(len(rows[name]) - len(kept), 'more line')}.")
                    break
                kept.append(row)
                share, room = share - len(row) - 1, room - len(row) - 1
            rows[name] = kept
        return "\n\n".join([head, *("\n".join([f"### {_inline(name)}", "", *rows[name]]) for name in rows)]) + "\n"


def _lines(item: str) -> list[str]:
    return [line for line in item.split("\n") if line.strip()] or [""]


def _inline(text: str) -> str:
    escaped = markdown(" ".join(text[: _LONGEST_LINE + 1].split()))
    return (
        escaped
        if len(escaped) <= _LONGEST_LINE >= len(text)
        else escaped[:_LONGEST_LINE].rstrip("\\") + " … (cut short)"
    )


def _bullet(item: str) -> list[str]:
    first, *rest = _lines(item)
    return [f"- {_inline(first)}", *(f"  - {_inline(line)}" for line in rest)]
