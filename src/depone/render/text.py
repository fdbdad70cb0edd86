"""Results for a terminal."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from depone.model.evidence import Assessment, Finding
from depone.model.packet import Packet
from depone.model.reports import DemoReport, DoctorReport, PolicyReport, SetupReport
from depone.model.text import count
from depone.render import common
from depone.render.escape import terminal

_RED, _GREEN, _YELLOW, _DIM, BOLD = "31", "32", "33", "2", "1"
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
        return self.paint(word.ljust(pad), _COLOURS.get(word, _DIM))

    def hang(self, text: str, indent: int) -> str:
        """Untrusted text, wrapped to continue at `indent`."""
        if self.width is None:
            return terminal(text)
        lines = textwrap.wrap(
            terminal(text), max(30, self.width - indent), break_long_words=False, break_on_hyphens=False
        )
        return ("\n" + " " * indent).join(lines)


def assessment(result: Assessment | Packet, style: Style, news: Sequence[str] = ()) -> str:
    verdict = style.paint(result.verdict.upper(), f"{BOLD};{_COLOURS[result.verdict]}")
    lines = [f"{verdict}  {common.summary(result)}", style.paint(style.hang(common.subject(result), 0), _DIM), ""]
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
            " " * indent + style.paint(style.hang(note, indent), _DIM)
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


def demo(report: DemoReport, style: Style) -> str:
    parts = [
        f"{style.paint(f'{number}. {change.title}', BOLD)}\n\n{assessment(change.assessment, style)}"
        for number, change in enumerate(report.changes, 1)
    ]
    return "\n".join([*parts, "Now run `depone check` in a repository of your own.\n"])


def doctor(report: DoctorReport, style: Style) -> str:
    names = max(len(check.name) for check in report.checks)
    lines = []
    for check in report.checks:
        lines.append(f"{style.word(check.status, 8)}  {check.name.ljust(names)}  {style.hang(check.found, names + 12)}")
        lines += [" " * (names + 12) + style.hang(check.remedy, names + 12)] if check.remedy else []
    return "\n".join(lines) + "\n"


def validation(report: PolicyReport, style: Style) -> str:
    if report.errors:
        return "".join(f"{terminal(str(error))}\n" for error in report.errors)
    return (
        f"{terminal(report.path)} is valid.\n"
        if report.path
        else "There is no .agentic-sdlc.yml; the defaults apply.\n"
    )


def policy(report: PolicyReport, style: Style) -> str:
    if report.errors:
        return validation(report, style)
    lines = [f"digest {report.policy_digest}", ""]
    for rule in report.rules:
        source = f"{rule.path}:{rule.line}" if rule.path else "default"
        value = json.dumps(rule.value, ensure_ascii=False)
        lines.append(f"{terminal(rule.id)} = {terminal(value)}  {style.paint(f'({terminal(source)})', _DIM)}")
    return "\n".join(lines) + "\n"


def setup(report: SetupReport, style: Style) -> str:
    words = {"proposed": "would get this", "written": "now has this", "present": "has Depone already, and is unchanged"}
    words["removed"] = "no longer has the guard"
    lines = []
    for file in report.files:
        is_skill = file.path.endswith(".md")
        told = words[file.state].replace("this", "the skill" if is_skill else "this" if file.addition else "the guard")
        lines += [style.paint(f"{file.path} {told}", BOLD), ""]
        lines += (
            []
            if is_skill or file.state == "present" or not file.addition
            else [*map(terminal, file.addition.splitlines()), ""]
        )
    lines += [style.paint("Next", BOLD)] * bool(report.next_steps)
    return "\n".join([*lines, *(f"  - {style.hang(step, 4)}" for step in report.next_steps)]) + "\n"
