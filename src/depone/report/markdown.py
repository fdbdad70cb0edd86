"""An assessment as Markdown, for a pull request or an agent."""

from collections.abc import Sequence

from depone.core import limits
from depone.core.evidence import Assessment, Finding
from depone.core.text import count
from depone.report import common
from depone.report.common import ExpiringResult
from depone.report.escape import fenced, markdown

_LONGEST_TEXT = 1_000
_TABLE_CHARACTERS = 20_000
_RESERVE = 1_200  # For the line on what was left out, and a notice above the whole.


def assessment(result: Assessment | ExpiringResult, news: Sequence[str] = ()) -> str:
    head = [f"## Depone: {result.verdict}", "", common.summary(result), "", _text(common.subject(result)), ""]
    head += ["Since your last look:", "", *(f"- {_text(line)}" for line in news), ""] * bool(news)
    head += ["| Evidence | State | Reason |", "|---|---|---|"]
    width = min(_LONGEST_TEXT, _TABLE_CHARACTERS // max(1, len(result.evidence)))
    head += [f"| `{item.id}` | {common.state(item)} | {_text(item.reason, width)} |" for item in result.evidence]
    limitations = list(dict.fromkeys(note for item in result.evidence for note in item.limitations))
    actions = [f"- {_text(action)}" for action in result.recommended_next_actions[:8]]
    tail = ["", "### Next", "", *actions] if actions else []
    tail += ["", "### Limitations", "", *(f"- {_text(note)}" for note in limitations[:8])] if limitations else []
    room = limits.MARKDOWN_CHARACTERS - len("\n".join([*head, *tail])) - _RESERVE
    body = ["", "### Findings"] if result.findings else []
    for shown, finding in enumerate(result.findings):
        block = _finding(finding)
        room -= len(block) + 1
        if room < 0:
            body += [
                "",
                f"Left out for length: {count(len(result.findings) - shown, 'finding')}, none worse than these.",
            ]
            break
        body.append(block)
    return "\n".join([*head, *body, *tail]) + "\n"


def _finding(finding: Finding) -> str:
    lines = [
        "",
        f"**{finding.severity}** `{finding.rule}` {_text(common.place(finding))}".rstrip(),
        "",
        f"> {_text(finding.message)}",
    ]
    lines += ["", *fenced(finding.log.splitlines(), "text")] if finding.log else []
    excerpt = common.excerpt(finding)
    return "\n".join([*lines, "", *fenced(excerpt, "diff")] if excerpt else lines)


def _text(text: str, most: int = _LONGEST_TEXT) -> str:
    escaped = markdown(text)
    return escaped if len(escaped) <= most else escaped[:most].rstrip("\\") + " … (cut short)"
