"""Results for a terminal."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.evidence import Assessment, Evidence, Finding
from depone.core.text import count
from depone.report import common
from depone.report.common import ExpiringResult
from depone.report.escape import terminal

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
_MOST_FINDINGS = 12
_MOST_ACTIONS = 5
_MOST_NOTES = 3
_MOST_NOTES_OF_A_PROOF = 9
_NARROWEST_COLUMN = 30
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
        # A path or a flag stays whole, so that it can be copied.
        lines = textwrap.wrap(escaped, width, break_long_words=False, break_on_hyphens=False)
        line_break = "\n" + " " * indent
        return line_break.join(lines)


def assessment(result: Assessment | ExpiringResult, style: Style, news: Sequence[str] = ()) -> str:
    """Return a result for a terminal. `news` is what changed since the reader's last look."""
    verdict = style.paint(result.verdict.upper(), f"{BOLD};{_COLOURS[result.verdict]}")
    subject = style.paint(style.hang(common.subject(result), 0), DIM)
    lines = [f"{verdict}  {common.summary(result)}", subject]
    for label, text in common.how_tests_ran(result):
        lines.append(style.paint(style.hang(f"{label}: {text}", 2), DIM))
    lines.append("")
    if news:
        lines.append(style.paint("Since your last look", BOLD))
        lines.extend(f"  {style.hang(line, 2)}" for line in news)
        lines.append("")
    lines += _evidence_table(result.evidence, style)
    changed = common.what_changed(result.findings)
    if changed:
        lines += ["", style.paint("What changed", BOLD)]
        lines.extend(f"  {style.hang(line, 4)}" for line in changed)
    lines += _findings(common.beyond_what_changed(result.findings), style)
    actions = result.recommended_next_actions[:_MOST_ACTIONS]
    if actions:
        lines += ["", style.paint("Next", BOLD)]
        lines.extend(f"  - {style.hang(action, 4)}" for action in actions)
    return "\n".join(lines) + "\n"


def _evidence_table(evidence: Sequence[Evidence], style: Style) -> list[str]:
    """Return a row of state, id and reason for each item, with its notes below the reason."""
    state_width = max(len(common.state(item)) for item in evidence)
    id_width = max(len(item.id) for item in evidence)
    indent = state_width + id_width + 6  # Two spaces come before each of the three columns.
    lines = []
    for item in evidence:
        state = style.word(common.state(item), state_width)
        lines.append(f"  {state}  {item.id.ljust(id_width)}  {style.hang(item.reason, indent)}")
        for note in _notes(item):
            lines.append(" " * indent + style.paint(style.hang(note, indent), DIM))
    return lines


def _notes(item: Evidence) -> list[str]:
    """Return the limitations that are worth showing, and that an item's reason does not already give."""
    notes = [note for note in item.limitations if note not in item.reason]
    if item.kind == "proof":
        return notes[:_MOST_NOTES_OF_A_PROOF]
    if item.id in _ALWAYS_NOTED or not item.settled:
        return notes[:_MOST_NOTES]
    return []


def _findings(findings: Sequence[Finding], style: Style) -> list[str]:
    """Return the lines of the first findings, and one that says how many more there are."""
    lines = []
    for finding in findings[:_MOST_FINDINGS]:
        lines.append("")
        lines += _finding(finding, style)
    if len(findings) > _MOST_FINDINGS:
        left_out = count(len(findings) - _MOST_FINDINGS, "more finding")
        lines += ["", f"  {left_out}: see --format json or markdown."]
    return lines


def _finding(finding: Finding, style: Style) -> list[str]:
    """Return one finding's lines, with its excerpt and its log."""
    place = style.paint(terminal(common.place(finding)), BOLD)
    title = f"  {style.word(finding.severity)}  {finding.rule}  {place}"
    lines = [title.rstrip(), f"    {style.hang(finding.message, 4)}"]
    for line in common.excerpt(finding):
        sign = line[0]
        lines.append(f"      {style.paint(terminal(line), _COLOURS[sign])}")
    if finding.log:
        lines.extend(f"      | {terminal(line)}" for line in finding.log.splitlines())
    return lines
