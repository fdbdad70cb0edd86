"""Results for a terminal."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.evidence import Assessment, Evidence
from depone.report import common, reasons
from depone.report.common import ExpiringResult
from depone.report.escape import terminal
from depone.report.reasons import Reason, Topic
from depone.report.translation import counted, sentences
from depone.report.translation import translated as _

# ANSI codes.
_RED = "31"
_GREEN = "32"
_YELLOW = "33"
DIM = "2"
BOLD = "1"
_COLOURS = {
    **dict.fromkeys(("blocked", "failed", "critical", "high", "problem", "-", "FAIL"), _RED),
    **dict.fromkeys(("ready", "verified", "ok", "+", "PASS"), _GREEN),
    **dict.fromkeys(("needs_evidence", "attention", "pending", "unverified", "medium", "optional", "MISSING"), _YELLOW),
}
_MOST_OF_A_TOPIC = 5
_MOST_ACTIONS = 5
_MOST_NOTES = 3
_MOST_NOTES_OF_A_PROOF = 9
_NARROWEST_COLUMN = 30
# A word of ASCII or one other character, with the closing marks and the spaces that follow it.
_UNBROKEN = re.compile(r"(?:[!-~]+|.)[，。；：、）？]* *")
# The limitations of these items are shown even when they are settled.
_ALWAYS_NOTED = ("tests:pass", "pr:metadata", "ci:aggregate", "review:aggregate", "policy:branch-protection")


@dataclass(frozen=True)
class Style:
    """What a terminal can show. Without a width, as in a pipe, no line is wrapped."""

    colour: bool = False
    width: int | None = None

    def paint(self, text: str, code: str) -> str:
        """Return a text in the colour or weight of an ANSI code, if colour is on."""
        if not self.colour:
            return text
        return f"\x1b[{code}m{text}\x1b[0m"

    def word(self, word: str, pad: int = 0) -> str:
        """Return a state, severity or verdict in its own colour, padded to `pad` characters."""
        return self.paint(word.ljust(pad), _COLOURS.get(word, DIM))

    def hang(self, text: str, indent: int) -> str:
        """Return untrusted text, escaped, and wrapped so that its later lines begin at `indent`."""
        escaped = terminal(text)
        if self.width is None:
            return escaped
        width = max(_NARROWEST_COLUMN, self.width - indent)
        if _columns(escaped) > len(escaped):
            lines = _wrap_chinese(escaped, width)
        else:
            # A path or a flag stays whole, so that it can be copied.
            lines = textwrap.wrap(escaped, width, break_long_words=False, break_on_hyphens=False)
        line_break = "\n" + " " * indent
        return line_break.join(lines)


def assessment(
    result: Assessment | ExpiringResult, style: Style, news: Sequence[str] = (), file_notes: Sequence[str] = ()
) -> str:
    """Return a result for a terminal. `news` is what changed since the reader's last look.

    The top says whether to merge, what changed in behaviour and what to look at. The evidence follows.
    `file_notes` tell of renamed and binary files, links and modes.
    """
    verdict = style.paint(common.verdict(result.verdict).upper(), f"{BOLD};{_COLOURS[result.verdict]}")
    topics = reasons.topics(result)
    lines = [f"{verdict}  {common.summary(result)}", style.paint(style.hang(common.subject(result), 0), DIM)]
    lines += _section(_("What changed in behaviour"), _rows(common.what_changed(result), style), style)
    lines += _what_to_look_at(topics, style)
    lines += _section(_("Since your last look"), _rows(news, style), style)
    lines += _section(_("Changes that are not edits of lines"), _rows(file_notes, style), style)
    lines += _section(_("What was checked"), _evidence_table(result.evidence, style) + _runs(result, style), style)
    actions = reasons.other_actions(result, topics)[:_MOST_ACTIONS] + _ways_to_learn_more(topics)
    lines += _section(_("Next"), [f"  - {style.hang(action, 4)}" for action in actions], style)
    return "\n".join(lines) + "\n"


def _section(heading: str, lines: list[str], style: Style) -> list[str]:
    if not lines:
        return []
    return ["", style.paint(heading, BOLD), *lines]


def _rows(texts: Sequence[str], style: Style) -> list[str]:
    return [f"  {style.hang(text, 4)}" for text in texts]


def _what_to_look_at(topics: Sequence[Topic], style: Style) -> list[str]:
    heading = _("What to look at")
    if not topics:
        return _section(heading, _rows([_("Depone found nothing.")], style), style)
    lines: list[str] = []
    for number, topic in enumerate(topics, 1):
        if lines:
            lines.append("")
        lines += _topic(number, topic, style)
    return _section(f"{heading} ({reasons.tally(topics)})", lines, style)


def _topic(number: int, topic: Topic, style: Style) -> list[str]:
    """Return a topic's title and its first reasons, with their remedies."""
    colour = DIM if topic.weight == "ready" else _COLOURS[topic.weight]
    label = style.paint(f"{topic.label}:", colour)
    title = style.paint(terminal(topic.heading), BOLD)
    lines = [f"{number:3}. {label} {title}  {style.paint(terminal(f'[{topic.id}]'), DIM)}"]
    for reason, remedy in topic.first(_MOST_OF_A_TOPIC):
        lines += _reason(reason, style)
        if remedy and topic.weight != "ready":
            lines.append(f"     {style.hang(_('To do: {remedy}').format(remedy=remedy), 5)}")
    rest = len(topic.reasons) - _MOST_OF_A_TOPIC
    if rest > 0:
        more = counted("And {n} more: see --format markdown.", "And {n} more: see --format markdown.", rest)
        lines.append(f"     {more}")
    return lines


def _reason(reason: Reason, style: Style) -> list[str]:
    """Return one reason's place and message, with its excerpt and its log."""
    place = common.place(reason)
    text = f"{place}: {reason.message}" if place else reason.message
    lines = [f"     {style.hang(text, 5)}"]
    if reason.finding is None:
        return lines
    for line in common.excerpt(reason.finding):
        sign = line[0]
        if sign in "+-":
            lines.append(f"       {style.paint(terminal(line), _COLOURS[sign])}")
        else:
            lines.append(f"       {terminal(line)}")
    if reason.finding.log:
        lines.extend(f"       | {terminal(line)}" for line in reason.finding.log.splitlines())
    return lines


def _ways_to_learn_more(topics: Sequence[Topic]) -> list[str]:
    """Return the command that explains the worst rule, if a rule has found anything that matters."""
    for topic in topics:
        if topic.weight != "ready" and topic.reasons[0].finding:
            return [_("`depone explain {rule}` says why that matters, and how to clear it.").format(rule=topic.id)]
    return []


def _runs(result: Assessment | ExpiringResult, style: Style) -> list[str]:
    """Return the lines that say how the tests ran."""
    texts = [f"{label}: {text}" for label, text in common.how_tests_ran(result)]
    texts.append(common.cache_notice(result))
    return [f"  {style.paint(style.hang(text, 4), DIM)}" for text in texts if text]


def _evidence_table(evidence: Sequence[Evidence], style: Style) -> list[str]:
    """Return a row of state, id and reason for each item, with its notes below the reason."""
    state_width = max((_columns(common.state(item)) for item in evidence), default=0)
    id_width = max((len(item.id) for item in evidence), default=0)
    indent = state_width + id_width + 6  # Two spaces come before each of the three columns.
    lines = []
    for item in evidence:
        word = common.state(item)
        colour = _COLOURS.get(item.state, DIM) if item.freshness != "stale" else DIM
        state = style.paint(word, colour) + " " * (state_width - _columns(word))
        lines.append(f"  {state}  {item.id.ljust(id_width)}  {style.hang(sentences(item.reason), indent)}")
        for note in _notes(item):
            lines.append(" " * indent + style.paint(style.hang(sentences(note), indent), DIM))
    return lines


def _columns(text: str) -> int:
    """Return how wide a text is in a terminal, where a Chinese character takes two columns."""
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _wrap_chinese(text: str, width: int) -> list[str]:
    """Return a text in lines of `width` columns. Chinese has no spaces, and may break after any character."""
    lines = [""]
    for piece in _UNBROKEN.findall(text):
        if lines[-1] and _columns(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _notes(item: Evidence) -> list[str]:
    """Return the limitations that are worth showing, and that an item's reason does not already give."""
    notes = [note for note in item.limitations if note not in item.reason]
    if item.kind in ("proof", "proposals"):
        return notes[:_MOST_NOTES_OF_A_PROOF]
    if item.id in _ALWAYS_NOTED or not item.settled:
        return notes[:_MOST_NOTES]
    return []
