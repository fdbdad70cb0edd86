"""Agents, their runs and their coverage matrices."""

from depone.agents.models import AgentRun, Agents, Matrix, Row
from depone.core.text import count
from depone.report import markdown, text
from depone.report.escape import markdown as escaped
from depone.report.page import Page
from depone.report.text import BOLD, Style


def agents(result: Agents) -> Page:
    sections: dict[str, list[str]] = {"Installed": [], "Not installed": []}
    for one in result.agents:
        origin = one.source if one.source != "preset" else f"preset, tried with {one.tried}" if one.tried else "untried"
        hint = f"\n{one.install}" if one.install and not one.installed else ""
        sections["Installed" if one.installed else "Not installed"].append(
            f"{one.name}: {' '.join(one.command)} ({origin}){hint}"
        )
    return Page("Agents", ["`depone agent probe NAME` shows what one really supports."], sections)


def _about(result: AgentRun) -> Page:
    after = f" after {count(result.repairs, 'repair')}" if result.repairs else ""
    where = f"Its work is on the branch {result.branch}." if result.branch else "It changed nothing."
    sections = {
        "Refused": list(dict.fromkeys(refusal.reason for refusal in result.refusals))[:20],
        "Notes": result.notes,
        "Its own words, which are no evidence": [result.said] if result.said else [],
    }
    title = f"{result.agent}: {result.turn.outcome.replace('_', ' ')}{after}"
    return Page(title, [where, f"Transcript: {result.transcript}"], sections)


def run_text(result: AgentRun, style: Style) -> str:
    return f"{text.assessment(result.check, style)}\n{_about(result).text(style)}"


def run_markdown(result: AgentRun) -> str:
    return f"{markdown.assessment(result.check)}\n{_about(result).markdown()}"


def heading(result: Matrix) -> str:
    info = f" ({result.agent_info})" if result.agent_info else ""
    return f"{result.agent}{info}; sandbox: {result.isolation.level}; transcripts in {result.transcripts}"


def remarks(row: Row) -> str:
    proofs = [f"{proof.file}:{','.join(map(str, proof.lines))}" for proof in row.transcript]
    return " ".join([*([f"At {row.stage}:"] if row.stage else []), *row.notes, *proofs])


def matrix(result: Matrix) -> Page:
    sections: dict[str, list[str]] = {"FAIL": [], "MISSING": [], "PASS": [], "N/A": []}
    for key, row in result.protocol_coverage.items():
        sections[row.status].append(f"{key} ({row.level})\n{remarks(row)}")
    return Page(f"{result.verdict.upper()}  {result.summary}", [heading(result)], sections)


def matrix_text(result: Matrix, style: Style) -> str:
    width = max(map(len, result.protocol_coverage))
    lines = [style.paint(f"{result.verdict.upper()}  {result.summary}", BOLD), style.hang(heading(result), 0), ""]
    for key, row in result.protocol_coverage.items():
        lines.append(f"  {style.word(row.status, 7)}  {key.ljust(width)}  {style.hang(remarks(row), width + 13)}")
    return "\n".join(lines) + "\n"


def matrix_markdown(result: Matrix) -> str:
    lines = [f"## ACP coverage: {result.verdict}", "", escaped(result.summary), "", escaped(heading(result)), ""]
    lines += ["| Row | Status | Level | Runtime | Harness | Notes and proof |", "|---|---|---|---|---|---|"]
    lines += [
        f"| `{key}` | {row.status} | {row.level} | {row.runtime} | {row.harness} | {escaped(remarks(row))} |"
        for key, row in result.protocol_coverage.items()
    ]
    return "\n".join(lines) + "\n"
