"""The acceptance criteria of a Markdown text, each with an id that survives reordering, ticking and linking."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from depone.pulls.rules import prose

_HEADING = re.compile(r"acceptance(?! tests?)|definition of done|done when|验收|完成(定义|标准)", re.I)
_LABEL = re.compile(r"(\*\*|__)[^\n]{1,60}\1[:：]?|[^\n]{1,40}[:：]")
_BOX = re.compile(r"[\[［]\s?([xXｘ✓√]?)\s?[\]］](?!\()\s*")
_OWN_ID = re.compile(r"[*_`\[]{0,2}(AC[-－ ]?\d[\w.-]{0,30}?)[*_`\]]{0,2}(?:\s*[:：)）]|\.\s|\s)[*_\s]*", re.I)
_TEST = re.compile(
    r"`([^`\n]+::[^`\n]+|(?:test_|Test[A-Z])\w*)`|(?<![\w/.`-])([\w./-]+\.\w{1,4}::[\w:]+(?:\[[^\]\s]*\])?)", re.A
)
_LEAD_IN = re.compile(
    r"[(（]\s*(?:(?:tests?|测试)\s*[:：]?)?[\s,，、]*[)）]|\b(?:tests?|测试)\s*[:：][\s,，、]*$", re.I
)


@dataclass(frozen=True)
class Stated:
    id: str
    text: str
    line: int
    ticked: bool
    tests: tuple[str, ...]


@dataclass(frozen=True)
class _Item:
    text: str
    line: int
    depth: int
    in_section: bool


def read(markdown: str) -> list[Stated]:
    """The list items under a heading about acceptance or, where there is none, every tick box and `AC-1:` item."""
    items = list(_items(markdown))
    sectioned = any(item.in_section for item in items)
    kept: list[_Item] = []
    parent: _Item | None = None
    for item in items:
        marked = bool(_BOX.match(item.text) or _OWN_ID.match(item.text))
        if parent and item.depth > parent.depth and not marked:  # A detail of the criterion above it.
            kept[-1] = replace(kept[-1], text=f"{kept[-1].text[:4000]} {item.text}")
        elif item.in_section if sectioned else marked:
            kept.append(parent := item)
        else:
            parent = None
    return _distinct([stated for item in kept if (stated := _stated(item)).text])


def spelt(id: str) -> str:
    return re.sub(r"^AC[- ]?", "AC-", unicodedata.normalize("NFKC", id).strip().upper())


def _items(markdown: str) -> Iterator[_Item]:
    tokens = prose.blocks(markdown)
    section: int | None = None
    depth = 0
    for index, token in enumerate(tokens):
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if token.type != "inline":
            continue
        text, opener = " ".join(prose.without_comments(token.content).split()), tokens[index - 1]
        if depth:
            first = tokens[index - 2].type == "list_item_open"
            yield _Item(text, (token.map or [0])[0] + 1, depth + (not first), section is not None)
        elif opener.type == "heading_open" or _LABEL.fullmatch(text):
            level = int(opener.tag[1]) if opener.type == "heading_open" else 7
            if section is None or level <= section:
                section = level if _HEADING.search(text) else None


def _stated(item: _Item) -> Stated:
    box = _BOX.match(item.text)
    text = item.text[box.end() :] if box else item.text
    own = _OWN_ID.match(text)
    text = text[own.end() :] if own else text
    tests = tuple(dict.fromkeys(quoted or bare for quoted, bare in _TEST.findall(text[:8000])))
    meaning = unicodedata.normalize("NFKC", _LEAD_IN.sub("", _TEST.sub("", text[:8000]))).casefold()
    words = re.sub(r"[\s`]|\*\*", "", meaning).rstrip(".。,;")
    id = spelt(own[1]) if own else f"AC-{hashlib.sha256(words.encode()).hexdigest()[:8].upper()}"
    return Stated(id, text, item.line, bool(box and box[1]), tests)


def _distinct(criteria: list[Stated]) -> list[Stated]:
    seen = Counter[str]()
    result = []
    for criterion in criteria:
        seen[criterion.id] += 1
        result.append(replace(criterion, id=criterion.id + f"~{seen[criterion.id]}" * (seen[criterion.id] > 1)))
    return result
