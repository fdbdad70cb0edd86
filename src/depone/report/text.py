"""Results for a terminal."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.evidence import Assessment, Finding
from depone.core.text import count
from depone.report import common
from depone.report.common import ExpiringResult
from depone.report.escape import terminal

_RED, _GREEN, _YELLOW, DIM, BOLD = "31", "32", "33", "2", "1"
_COLOURS = {
    **dict.fromkeys(("blocked", "failed", "critical", "high", "problem", "-", "FAIL"), _RED),
    **dict.fromkeys(("ready", "verified", "ok", "+", "PASS"), _GREEN),
    **dict.fromkeys(("needs_evidence", "attention", "pending", "unverified", "medium", "optional", "MISSING"), _YELLOW),
}
_MOST_FINDINGS = 12
_ALWAYS_NOTED = ("tests:pass", "pr:metadata", "ci:aggregate", "review:aggregate", "policy:branch-protection")


@dataclass(frozen=True)
class Style:
    """Without a width, as in a pipe, no line is wrapped."""

    colour: bool = False
    width: int | None = None

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text

    def word(self, word: str, pad: int = 0) -> str:
        return self.paint(word.ljust(pad), _COLOURS.get(word, DIM))

    def hang(self, text: str, indent: int) -> str:
        """Untrusted text, wrapped to continue at `indent`."""
        if self.width is None:
            return terminal(text)
        lines = textwrap.wrap(
            terminal(text), max(30, self.width - indent), break_long_words=False, break_on_hyphens=False
        )
        return ("\n" + " " * indent).join(lines)


def assessment(result: Assessment | ExpiringResult, style: Style, news: Sequence[str] = ()) -> str:
    verdict = style.paint(result.verdict.upper(), f"{BOLD};{_COLOURS[result.verdict]}")
    lines = [f"{verdict}  {common.summary(result)}", style.paint(style.hang(common.subject(result), 0), DIM), ""]
    lines += [style.paint("Since your last look", BOLD), *(f"  {style.hang(line, 2)}" for line in news), ""] * bool(
        news
    )
    states = max(len(common.state(item)) for item in result.evidence)
    ids = max(len(item.id) for item in result.evidence)
    indent = states + ids + 6
    for item in result.evidence:
        lines.append(
            f"  {style.word(common.state(item), states)}  {item.id.ljust(ids)}  {style.hang(item.reason, indent)}"
        )
        notes = (
            [note for note in item.limitations if note not in item.reason]
            if item.id in _ALWAYS_NOTED or item.kind == "proof" or not item.settled
            else []
        )
        lines += [
            " " * indent + style.paint(style.hang(note, indent), DIM)
            for note in notes[: 9 if item.kind == "proof" else 3]
        ]
    for finding in result.findings[:_MOST_FINDINGS]:
        lines += ["", *_finding(finding, style)]
    if len(result.findings) > _MOST_FINDINGS:
        lines += [
            "",
            f"  {count(len(result.findings) - _MOST_FINDINGS, 'more finding')}: see --format json or markdown.",
        ]
    actions = [f"  - {style.hang(action, 4)}" for action in result.recommended_next_actions[:5]]
    lines += ["", style.paint("Next", BOLD), *actions] if actions else []
    return "\n".join(lines) + "\n"


def _finding(finding: Finding, style: Style) -> list[str]:
    head = f"  {style.word(finding.severity)}  {finding.rule}  {style.paint(terminal(common.place(finding)), BOLD)}"
    excerpt = [f"      {style.paint(terminal(line), _COLOURS[line[0]])}" for line in common.excerpt(finding)]
    excerpt += [f"      | {terminal(line)}" for line in (finding.log or "").splitlines()]
    return [head.rstrip(), f"    {style.hang(finding.message, 4)}", *excerpt]
