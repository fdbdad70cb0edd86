"""An assessment as Markdown, for a pull request or an agent."""

from collections.abc import Sequence
from urllib.parse import quote

from depone.core import limits
from depone.core.evidence import Assessment, Evidence
from depone.report import common, reasons
from depone.report.common import ExpiringResult
from depone.report.escape import cut_short, fenced, markdown
from depone.report.reasons import Reason, Topic
from depone.report.translation import counted, sentences
from depone.report.translation import translated as _

_LONGEST_TEXT = 1_000
_MOST_ACTIONS = 8
_MOST_LIMITATIONS = 8
_TABLE_CHARACTERS = 20_000
_RESERVE = 1_200  # For the line on what was left out, and a notice above the whole.
# How many reasons of each topic are tried, until the whole fits.
_SHARES = (limits.FINDINGS_PER_RULE + 1, 50, 20, 5, 1)


def assessment(result: Assessment | ExpiringResult, news: Sequence[str] = (), file_notes: Sequence[str] = ()) -> str:
    """Return a result as Markdown within the limit on length. `news` and `file_notes` are as in the terminal."""
    topics = reasons.topics(result)
    head = [f"## Depone: {common.verdict(result.verdict)}", "", common.summary(result)]
    head += ["", _text(common.subject(result))]
    head += _section(_("What changed in behaviour"), common.what_changed(result))

    tail = _section(_("Since your last look"), news)
    tail += _section(_("Changes that are not edits of lines"), file_notes)
    tail += ["", f"### {_('What was checked')}", "", *_evidence_table(result.evidence)]
    for label, text in common.how_tests_ran(result):
        tail += ["", f"{label}: {_text(text)}"]
    if common.cache_notice(result):
        tail += ["", common.cache_notice(result)]
    tail += _section(_("Next"), reasons.other_actions(result, topics)[:_MOST_ACTIONS])
    tail += _section(_("Limitations"), _limitations(result.evidence)[:_MOST_LIMITATIONS])

    # The reasons get the room that everything else leaves.
    room = limits.MARKDOWN_CHARACTERS - len("\n".join(head + tail)) - _RESERVE
    return "\n".join(head + _what_to_look_at(topics, _files_address(result), room) + tail) + "\n"


def _evidence_table(evidence: Sequence[Evidence]) -> list[str]:
    """Return the lines of the table. The more rows there are, the shorter each reason is cut."""
    longest_reason = min(_LONGEST_TEXT, _TABLE_CHARACTERS // max(1, len(evidence)))
    lines = [f"| {_('Evidence')} | {_('State')} | {_('Reason')} |", "|---|---|---|"]
    for item in evidence:
        lines.append(f"| `{item.id}` | {common.state(item)} | {_text(sentences(item.reason), longest_reason)} |")
    return lines


def _limitations(evidence: Sequence[Evidence]) -> list[str]:
    """Return the limitations of all the items, each once."""
    notes: list[str] = []
    for item in evidence:
        notes.extend(sentences(note) for note in item.limitations)
    return list(dict.fromkeys(notes))


def _section(heading: str, items: Sequence[str]) -> list[str]:
    if not items:
        return []
    return ["", f"### {heading}", "", *_bullets(items)]


def _bullets(items: Sequence[str]) -> list[str]:
    return [f"- {_text(item)}" for item in items]


def _what_to_look_at(topics: Sequence[Topic], files_address: str, room: int) -> list[str]:
    """Return the section of reasons, in `room` characters. Long topics are cut first, so that none hides another."""
    heading = f"### {_('What to look at')}"
    if not topics:
        return ["", heading, "", _("Depone found nothing.")]
    for most in _SHARES:
        blocks = [_topic(number, topic, most, files_address) for number, topic in enumerate(topics, 1)]
        if len("\n".join(blocks)) <= room:
            break
    lines = ["", f"{heading} ({reasons.tally(topics)})"]
    left_out = sum(len(topic.reasons) for topic in topics)
    for topic, block in zip(topics, blocks, strict=True):
        room -= len(block) + 1
        if room < 0:
            break
        lines.append(block)
        left_out -= len(topic.reasons[:most])
    if left_out:
        lines += ["", counted("Left out for length: {n} finding.", "Left out for length: {n} findings.", left_out)]
    return lines


def _topic(number: int, topic: Topic, most: int, files_address: str) -> str:
    """Return the block of a topic's title and its first reasons."""
    lines = ["", f"#### {number}. {topic.label}: {_text(topic.heading)} (`{topic.id}`)"]
    for reason, remedy in topic.first(most):
        lines += _reason(reason, files_address)
        if remedy:
            lines += ["", _("To do: {remedy}").format(remedy=_text(remedy))]
    return "\n".join(lines)


def _reason(reason: Reason, files_address: str) -> list[str]:
    """Return one reason's link and message, with its log and its excerpt."""
    quotation = _text(reason.message)
    if reason.path:
        target = files_address + quote(reason.path.lstrip("/"), errors="replace")
        if reason.line:
            target += f"#L{reason.line}"
        quotation = f"[{_text(common.place(reason))}]({target}): {quotation}"
    lines = ["", f"> {quotation}"]
    if reason.finding is None:
        return lines
    if reason.finding.log:
        lines += ["", *fenced(reason.finding.log.splitlines(), "text")]
    excerpt = common.excerpt(reason.finding)
    if excerpt:
        lines += ["", *fenced(excerpt, "diff")]
    return lines


def _files_address(result: Assessment | ExpiringResult) -> str:
    """Return where a pull request's files can be read. Those of a local change are linked by their paths alone."""
    ending = f"/pull/{result.subject.number}"
    for item in result.evidence:
        address = item.provenance.url or ""
        if address.endswith(ending) and result.subject.sha:
            return quote(f"{address.removesuffix(ending)}/blob/{result.subject.sha}/", safe=":/")
    return ""


def _text(text: str, most: int = _LONGEST_TEXT) -> str:
    """Return a text that is escaped, and cut after `most` characters."""
    escaped = markdown(text)
    if len(escaped) <= most:
        return escaped
    return cut_short(escaped, most)
