"""An assessment as the one comment on a pull request or merge request."""

import re
from collections.abc import Sequence
from dataclasses import replace

from depone.core.evidence import AUTHOR_CLAIM, Assessment, Evidence, Finding, Verdict, rank
from depone.core.text import count, shortened
from depone.report import common, reasons
from depone.report.escape import markdown
from depone.report.reasons import Topic
from depone.report.translation import counted, sentences
from depone.report.translation import translated as _

_MARKER = re.compile(r"<!-- depone:verdict commit=(\w+) at=(\S+) -->")
_SIGNS: dict[Verdict, str] = {"blocked": "❌", "needs_evidence": "⏳", "attention": "⚠️", "ready": "✅"}
# The rules whose findings are about an old test that the change edits, skips or removes.
_TEST_EDITS = {
    AUTHOR_CLAIM,
    "tests.deleted",
    "tests.edited",
    "tests.expectation_changed",
    "tests.failure_hidden",
    "tests.removed",
    "tests.silenced",
    "tests.skip_added",
    "tests.stopped_running",
    "tests.weakened",
}
_MOST_IN_SIGHT = 4
_MOST_REASONS = 8
_MOST_ACTIONS = 3
_LONGEST_TEXT = 300
_LONGEST_ANSWER = 120
# GitHub takes 65,536 characters. Escaping can make a text several times as long, so each part has its own room.
_SECTION_CHARACTERS = 6_000
_FOLDED_CHARACTERS = 12_000


def judged(body: str) -> tuple[str, str] | None:
    """Return the commit and the time of the result in a comment, or None if the comment is not Depone's."""
    marker = _MARKER.match(body)
    if marker is None:
        return None
    return marker[1], marker[2]


def assessment(result: Assessment, commit: str) -> str:
    """Return the comment for a result that is about `commit`. The essentials come first, and the rest is folded."""
    behaviour = [finding for finding in result.findings if finding.rule.startswith("behaviour.")]
    test_edits = [finding for finding in result.findings if finding.rule in _TEST_EDITS]
    topics = reasons.topics(result)
    # Behaviour and edited tests have sections of their own, but whatever blocks is named first.
    elsewhere = {finding.rule for finding in behaviour + test_edits}
    why = [topic for topic in topics if topic.weight == "blocked" or topic.id not in elsewhere]
    why = [topic for topic in why if topic.weight != "ready"]
    first_reasons = [replace(topic, reasons=topic.reasons[:1]) for topic in why[:_MOST_REASONS]]
    actions = reasons.other_actions(result, first_reasons)[:_MOST_ACTIONS]

    lines = [
        f"<!-- depone:verdict commit={commit} at={result.collected_at} -->",
        f"## {_SIGNS[result.verdict]} Depone: {common.verdict(result.verdict)}",
        "",
        f"{sentences(result.summary)} {_('Judged at commit {commit}.').format(commit=commit)}",
    ]
    lines += _section(_("Why"), [_topic(topic) for topic in why] or _grounds(result), _MOST_REASONS)
    lines += _section(_("What changed in behaviour"), [_behaviour(finding) for finding in behaviour])
    lines += _section(_("Edited and removed tests"), [_finding(finding) for finding in test_edits])
    lines += _section(_("Next"), [_text(action) for action in actions])
    lines += _folded(_("All evidence"), [_evidence(item) for item in result.evidence])
    lines += _folded(_("All findings"), [_finding_in_full(finding) for finding in result.findings])
    return "\n".join(lines) + "\n"


def _topic(topic: Topic) -> str:
    """Return a topic on one line: its title, and its first reason's place, message and remedy."""
    first = topic.reasons[0]
    parts = [f"**{topic.label}: {_text(topic.heading)}.**"]
    if first.path:
        parts.append(f"{_code(common.place(first))}:")
    parts.append(_text(first.message))
    if len(topic.reasons) > 1:
        parts.append(counted("And {n} more.", "And {n} more.", len(topic.reasons) - 1))
    if first.remedy:
        parts.append(_("To do: {remedy}").format(remedy=_text(first.remedy)))
    return " ".join(parts)


def _grounds(result: Assessment) -> list[str]:
    """Return what a verdict rests on, where nothing stands in the way."""
    if result.verdict != "ready":
        return [_("Because of the changes that are listed below.")]
    verified = [item for item in result.evidence if item.state == "verified"]
    grounds = [_text(sentences(item.reason)) for item in verified if item.id.startswith(("tests:", "ci:", "review:"))]
    return grounds[:_MOST_IN_SIGHT]


def _section(heading: str, items: Sequence[str], most: int = _MOST_IN_SIGHT) -> list[str]:
    if not items:
        return []
    return ["", f"**{heading}**", "", *_bullets(items, most, _SECTION_CHARACTERS)]


def _folded(heading: str, items: Sequence[str]) -> list[str]:
    if not items:
        return []
    bullets = _bullets(items, len(items), _FOLDED_CHARACTERS)
    return ["", f"<details><summary>{heading} ({len(items):,})</summary>", "", *bullets, "", "</details>"]


def _bullets(items: Sequence[str], most: int, room: int) -> list[str]:
    """Return a line for each of the first items, within `room` characters, and one that counts the rest."""
    lines: list[str] = []
    for item in items[:most]:
        room -= len(item)
        if room < 0:
            break
        lines.append(f"- {item}")
    if len(lines) < len(items):
        lines.append(f"- And {count(len(items) - len(lines), 'other')}.")
    return lines


def _finding(finding: Finding) -> str:
    place = common.place(finding)
    if not place:
        return _text(finding.message)
    return f"{_code(place)}: {_text(finding.message)}"


def _behaviour(finding: Finding) -> str:
    """Return a call, with what the old code and the new code answer."""
    if finding.before is None and finding.after is None:
        return _finding(finding)
    line = f"{_code(finding.message)}: {_code(finding.before or '')} → {_code(finding.after or '')}"
    if rank(finding.severity) >= rank("medium"):
        line += f" (**{_text(finding.rule.partition('.')[2].replace('_', ' '))}**)"
    return line


def _finding_in_full(finding: Finding) -> str:
    line = f"**{finding.severity}** {_code(finding.rule)} {_finding(finding)}"
    if finding.before:
        line += f" Before: {_code(finding.before)}"
    if finding.after:
        line += f" After: {_code(finding.after)}"
    return line


def _evidence(item: Evidence) -> str:
    notes = [_text(note) for note in item.limitations[:2] if note not in item.reason]
    return " ".join([f"**{common.state(item)}** {_code(item.id)} {_text(item.reason)}", *notes])


def _text(text: str) -> str:
    """Return a text as part of one line. What it has in backticks is shown as code."""
    parts = _on_one_line(text, _LONGEST_TEXT).split("`")
    if len(parts) % 2 == 0:
        return _escaped("`".join(parts))
    shown = []
    for index, part in enumerate(parts):
        is_code = index % 2 == 1
        shown.append(f"<code>{_escaped(part)}</code>" if is_code else _escaped(part))
    return "".join(shown)


def _code(text: str) -> str:
    # Nothing can be escaped between backticks, and bots read a comment's source.
    return f"<code>{_escaped(_on_one_line(text, _LONGEST_ANSWER))}</code>"


def _on_one_line(text: str, most: int) -> str:
    return shortened(" ".join(text.split()), most)


def _escaped(text: str) -> str:
    """Return Markdown that mentions nobody, links no issue, and in which no bot finds a `/command`."""
    escaped = re.sub(r"(?<!\w)/(?=\w)", "&#47;", markdown(text))
    return re.sub(r"(?<=\\[#!])(?=\d)", "&#8203;", escaped)
