"""An assessment as Markdown, for a pull request or an agent."""

from collections.abc import Sequence

from depone.core import limits
from depone.core.evidence import Assessment, Evidence, Finding
from depone.core.text import count
from depone.report import common
from depone.report.common import ExpiringResult
from depone.report.escape import cut_short, fenced, markdown

_LONGEST_TEXT = 1_000
_MOST_ACTIONS = 8
_MOST_LIMITATIONS = 8
_TABLE_CHARACTERS = 20_000
_RESERVE = 1_200  # For the line on what was left out, and a notice above the whole.


def assessment(result: Assessment | ExpiringResult, news: Sequence[str] = ()) -> str:
    """Return a result as Markdown within the limit on length. `news` is what changed since the reader's last look."""
    head = [f"## Depone: {result.verdict}", "", common.summary(result), "", _text(common.subject(result)), ""]
    for label, text in common.how_tests_ran(result):
        head += [f"{label}: {_text(text)}", ""]
    if news:
        head += ["Since your last look:", ""]
        head += _bullets(news)
        head.append("")
    head += _evidence_table(result.evidence)
    head += _section("What changed", common.what_changed(result.findings))
    tail = _section("Next", result.recommended_next_actions[:_MOST_ACTIONS])
    tail += _section("Limitations", _limitations(result.evidence)[:_MOST_LIMITATIONS])
    # The findings get the room that everything else leaves.
    room = limits.MARKDOWN_CHARACTERS - len("\n".join(head + tail)) - _RESERVE
    body = _findings(common.beyond_what_changed(result.findings), room)
    return "\n".join(head + body + tail) + "\n"


def _evidence_table(evidence: Sequence[Evidence]) -> list[str]:
    """Return the lines of the table. The more rows there are, the shorter each reason is cut."""
    longest_reason = min(_LONGEST_TEXT, _TABLE_CHARACTERS // max(1, len(evidence)))
    lines = ["| Evidence | State | Reason |", "|---|---|---|"]
    for item in evidence:
        lines.append(f"| `{item.id}` | {common.state(item)} | {_text(item.reason, longest_reason)} |")
    return lines


def _limitations(evidence: Sequence[Evidence]) -> list[str]:
    """Return the limitations of all the items, each once."""
    notes: list[str] = []
    for item in evidence:
        notes.extend(item.limitations)
    return list(dict.fromkeys(notes))


def _section(heading: str, items: Sequence[str]) -> list[str]:
    if not items:
        return []
    return ["", f"### {heading}", "", *_bullets(items)]


def _bullets(items: Sequence[str]) -> list[str]:
    return [f"- {_text(item)}" for item in items]


def _findings(findings: Sequence[Finding], room: int) -> list[str]:
    """Return the section of findings, with as many as fit in `room` characters."""
    if not findings:
        return []
    lines = ["", "### Findings"]
    for shown, finding in enumerate(findings):
        block = _finding(finding)
        room -= len(block) + 1
        if room < 0:
            left_out = count(len(findings) - shown, "finding")
            lines += ["", f"Left out for length: {left_out}, none worse than these."]
            break
        lines.append(block)
    return lines


def _finding(finding: Finding) -> str:
    """Return one finding's block, with its log and its excerpt."""
    title = f"**{finding.severity}** `{finding.rule}` {_text(common.place(finding))}"
    lines = ["", title.rstrip(), "", f"> {_text(finding.message)}"]
    if finding.log:
        lines.append("")
        lines += fenced(finding.log.splitlines(), "text")
    excerpt = common.excerpt(finding)
    if excerpt:
        lines.append("")
        lines += fenced(excerpt, "diff")
    return "\n".join(lines)


def _text(text: str, most: int = _LONGEST_TEXT) -> str:
    """Return a text that is escaped, and cut after `most` characters."""
    escaped = markdown(text)
    if len(escaped) <= most:
        return escaped
    return cut_short(escaped, most)
