"""The acceptance criteria of a Markdown text, each with an id that survives reordering, ticking and linking."""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

from depone.pulls.rules import prose

_ACCEPTANCE_HEADING = re.compile(r"acceptance(?! tests?)|definition of done|done when|验收|完成(定义|标准)", re.I)
# A paragraph that stands in for a heading: a few words in bold, or before a colon.
_LABEL = re.compile(r"(\*\*|__)[^\n]{1,60}\1[:：]?|[^\n]{1,40}[:：]")
_TICK_BOX = re.compile(r"[\[［]\s?([xXｘ✓√]?)\s?[\]］](?!\()\s*")
# An id that the author wrote, such as "AC-1:" or "**AC2**".
_OWN_ID = re.compile(r"[*_`\[]{0,2}(AC[-－ ]?\d[\w.-]{0,30}?)[*_`\]]{0,2}(?:\s*[:：)）]|\.\s|\s)[*_\s]*", re.I)
# A test's name in backticks, or a bare `file.py::name`.
_TEST_NAME = re.compile(
    r"`([^`\n]+::[^`\n]+|(?:test_|Test[A-Z])\w*)`|(?<![\w/.`-])([\w./-]+\.\w{1,4}::[\w:]+(?:\[[^\]\s]*\])?)", re.A
)
# What is left of "(tests: `a`, `b`)" once the names are taken out.
_TEST_LEAD_IN = re.compile(
    r"[(（]\s*(?:(?:tests?|测试)\s*[:：]?)?[\s,，、]*[)）]|\b(?:tests?|测试)\s*[:：][\s,，、]*$", re.I
)
# A label ranks below the six levels of headings.
_LABEL_LEVEL = 7
# These bound the work that one very long item can cause.
_MOST_BEFORE_DETAIL = 4000
_MOST_SEARCHED = 8000


@dataclass(frozen=True)
class Stated:
    """One criterion, with the tests that its text names."""

    id: str
    text: str
    line: int
    ticked: bool
    tests: tuple[str, ...]


@dataclass(frozen=True)
class _Item:
    """One paragraph of a list item. `in_section` is true under a heading about acceptance."""

    text: str
    line: int
    depth: int
    in_section: bool


def read(markdown: str) -> list[Stated]:
    """Return the list items under a heading about acceptance or, without one, every tick box and `AC-1:` item."""
    criteria = [_criterion(item) for item in _chosen_items(_list_items(markdown))]
    return _with_distinct_ids([criterion for criterion in criteria if criterion.text])


def spelt(id: str) -> str:
    """Return an id in its one spelling, so that `ac1` and `AC 1` both give `AC-1`."""
    upper_case = unicodedata.normalize("NFKC", id).strip().upper()
    return re.sub(r"^AC[- ]?", "AC-", upper_case)


def _list_items(markdown: str) -> list[_Item]:
    """Return every paragraph that lies in a list."""
    tokens = prose.blocks(markdown)
    items = []
    section_level: int | None = None
    list_depth = 0
    for index, token in enumerate(tokens):
        if token.type == "list_item_open":
            list_depth += 1
        elif token.type == "list_item_close":
            list_depth -= 1
        if token.type != "inline":
            continue

        text = " ".join(prose.without_comments(token.content).split())
        opener = tokens[index - 1]
        if list_depth:
            # An item's later paragraphs count as nested under its first.
            is_first_paragraph = tokens[index - 2].type == "list_item_open"
            depth = list_depth if is_first_paragraph else list_depth + 1
            line = token.map[0] + 1 if token.map else 1
            items.append(_Item(text, line, depth, in_section=section_level is not None))
        elif opener.type == "heading_open":
            heading_level = int(opener.tag[1])  # The tag is h1 to h6.
            section_level = _section_after(section_level, heading_level, text)
        elif _LABEL.fullmatch(text):
            section_level = _section_after(section_level, _LABEL_LEVEL, text)
    return items


def _section_after(section_level: int | None, heading_level: int, heading: str) -> int | None:
    """Return the level of the acceptance section that is open after a heading, or None if none is."""
    if section_level is not None and heading_level > section_level:
        # A subheading stays inside the section.
        return section_level
    if _ACCEPTANCE_HEADING.search(heading):
        return heading_level
    return None


def _chosen_items(items: list[_Item]) -> list[_Item]:
    """Return the items that are criteria, each with the text of the details that are nested under it."""
    has_section = any(item.in_section for item in items)
    chosen: list[_Item] = []
    parent: _Item | None = None
    for item in items:
        is_marked = bool(_TICK_BOX.match(item.text) or _OWN_ID.match(item.text))
        is_criterion = item.in_section if has_section else is_marked
        if parent and item.depth > parent.depth and not is_marked:
            text_so_far = chosen[-1].text[:_MOST_BEFORE_DETAIL]
            chosen[-1] = replace(parent, text=f"{text_so_far} {item.text}")
        elif is_criterion:
            chosen.append(item)
            parent = item
        else:
            parent = None
    return chosen


def _criterion(item: _Item) -> Stated:
    """Return the criterion that an item states, with its tick box and its own id taken off the text."""
    text = item.text
    ticked = False
    box = _TICK_BOX.match(text)
    if box:
        ticked = bool(box[1])
        text = text[box.end() :]

    own_id = _OWN_ID.match(text)
    if own_id:
        text = text[own_id.end() :]
        criterion_id = spelt(own_id[1])
    else:
        criterion_id = _id_from_words(text)

    tests = [quoted or bare for quoted, bare in _TEST_NAME.findall(text[:_MOST_SEARCHED])]
    return Stated(criterion_id, text, item.line, ticked, tuple(dict.fromkeys(tests)))


def _id_from_words(text: str) -> str:
    """Return an id that stays the same when tests are linked, or when case, spacing or emphasis changes."""
    words = _TEST_NAME.sub("", text[:_MOST_SEARCHED])
    words = _TEST_LEAD_IN.sub("", words)
    words = unicodedata.normalize("NFKC", words).casefold()
    words = re.sub(r"[\s`]|\*\*", "", words).rstrip(".。,;")
    digest = hashlib.sha256(words.encode()).hexdigest()
    return f"AC-{digest[:8].upper()}"


def _with_distinct_ids(criteria: list[Stated]) -> list[Stated]:
    """Return the criteria, with `~2`, `~3` and so on after an id that is repeated."""
    uses = Counter[str]()
    distinct = []
    for criterion in criteria:
        uses[criterion.id] += 1
        if uses[criterion.id] == 1:
            distinct.append(criterion)
        else:
            distinct.append(replace(criterion, id=f"{criterion.id}~{uses[criterion.id]}"))
    return distinct
