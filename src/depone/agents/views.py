"""Agents, their runs and their coverage matrices."""

from depone.agents.models import AgentRun, Agents, Listed, Matrix, Row
from depone.core.text import count
from depone.report import markdown, text
from depone.report.escape import markdown as escaped
from depone.report.page import Page
from depone.report.text import BOLD, Style

_MOST_REFUSALS = 20
_STATUS_WIDTH = len("MISSING")


def agents(result: Agents) -> Page:
    """Return the list of known agents, the installed ones first."""
    installed = [_agent(agent) for agent in result.agents if agent.installed]
    missing = [_agent(agent) for agent in result.agents if not agent.installed]
    sections = {"Installed": installed, "Not installed": missing}
    return Page("Agents", ["`depone agent probe NAME` shows what one really supports."], sections)


def _agent(agent: Listed) -> str:
    """Return an agent's item in the list, with how to install it if it is missing."""
    item = f"{agent.name}: {' '.join(agent.command)} ({_origin(agent)})"
    if agent.install and not agent.installed:
        item += f"\n{agent.install}"
    return item


def _origin(agent: Listed) -> str:
    if agent.source != "preset":
        return agent.source
    if agent.tried:
        return f"preset, tried with {agent.tried}"
    return "untried"


def run_text(result: AgentRun, style: Style) -> str:
    return f"{text.assessment(result.check, style)}\n{_run_page(result).text(style)}"


def run_markdown(result: AgentRun) -> str:
    return f"{markdown.assessment(result.check)}\n{_run_page(result).markdown()}"


def _run_page(result: AgentRun) -> Page:
    """Return what follows the assessment of an agent's work: how its turn went, and where the work is."""
    title = f"{result.agent}: {result.turn.outcome.replace('_', ' ')}"
    if result.repairs:
        title += f" after {count(result.repairs, 'repair')}"
    if result.branch:
        where = f"Its work is on the branch {result.branch}."
    else:
        where = "It changed nothing."
    reasons = list(dict.fromkeys(refusal.reason for refusal in result.refusals))
    sections = {"Refused": reasons[:_MOST_REFUSALS], "Notes": list(result.notes)}
    if result.said:
        sections["Its own words, which are no evidence"] = [result.said]
    return Page(title, [where, f"Transcript: {result.transcript}"], sections)


def heading(result: Matrix) -> str:
    """Return the line that says which agent was probed, and how."""
    agent = result.agent
    if result.agent_info:
        agent += f" ({result.agent_info})"
    return f"{agent}; sandbox: {result.isolation.level}; transcripts in {result.transcripts}"


def remarks(row: Row) -> str:
    """Return where a row failed, its notes, and the lines of the transcripts that show it."""
    parts = []
    if row.stage:
        parts.append(f"At {row.stage}:")
    parts.extend(row.notes)
    for proof in row.transcript:
        numbers = ",".join(str(number) for number in proof.lines)
        parts.append(f"{proof.file}:{numbers}")
    return " ".join(parts)


def matrix(result: Matrix) -> Page:
    """Return the rows grouped by status, the worst first."""
    sections: dict[str, list[str]] = {"FAIL": [], "MISSING": [], "PASS": [], "N/A": []}
    for key, row in result.protocol_coverage.items():
        sections[row.status].append(f"{key} ({row.level})\n{remarks(row)}")
    return Page(f"{result.verdict.upper()}  {result.summary}", [heading(result)], sections)


def matrix_text(result: Matrix, style: Style) -> str:
    """Return the matrix as a table for a terminal."""
    key_width = max(len(key) for key in result.protocol_coverage)
    indent = _STATUS_WIDTH + key_width + 6  # Two spaces come before each of the three columns.
    lines = [style.paint(f"{result.verdict.upper()}  {result.summary}", BOLD), style.hang(heading(result), 0), ""]
    for key, row in result.protocol_coverage.items():
        status = style.word(row.status, _STATUS_WIDTH)
        lines.append(f"  {status}  {key.ljust(key_width)}  {style.hang(remarks(row), indent)}")
    return "\n".join(lines) + "\n"


def matrix_markdown(result: Matrix) -> str:
    """Return the matrix as a Markdown table."""
    lines = [f"## ACP coverage: {result.verdict}", "", escaped(result.summary), "", escaped(heading(result)), ""]
    lines += ["| Row | Status | Level | Runtime | Harness | Notes and proof |", "|---|---|---|---|---|---|"]
    for key, row in result.protocol_coverage.items():
        notes = escaped(remarks(row))
        lines.append(f"| `{key}` | {row.status} | {row.level} | {row.runtime} | {row.harness} | {notes} |")
    return "\n".join(lines) + "\n"
