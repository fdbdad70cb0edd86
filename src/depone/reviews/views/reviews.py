"""Review records, lineage, and the dashboard as text."""

import json
from collections import Counter

from depone.core.text import count, shortened
from depone.history.models.review import Dashboard, Lineage, Measure, Noted, Opinion, Records, Revision
from depone.report import common
from depone.report.page import Page


def news(revision: Revision | None) -> list[str]:
    """Return lines on what changed since the revision before. A first look has none, since all is new."""
    if revision is None or revision.number == 1:
        return []
    new_or_changed = [noted for noted in revision.findings if noted.observation in ("new", "changed")]
    lines = []
    for noted in new_or_changed[:5]:
        message = shortened(noted.finding.message, 200)
        lines.append(f"{noted.observation.capitalize()}: {common.place(noted.finding)} {message}")
    if not lines:
        lines.append("No finding is new.")
    if revision.findings:
        tally = Counter(_status(noted) for noted in revision.findings)
        counts = [f"{number:,} {status}" for status, number in tally.items()]
        lines.append(f"In all: {', '.join(counts)}.")
    return lines


def _status(noted: Noted) -> str:
    """Return a person's word on a finding, or else what was last seen of it."""
    if noted.disposition == "open":
        return noted.observation.replace("_", " ")
    return noted.disposition.replace("_", " ")


def records(result: Records) -> Page:
    """Return the page that lists review records."""
    rows = []
    for entry in result.records:
        last = entry.revisions[-1]
        row = f"{entry.id}: {last.verdict}, revision {last.number}, {entry.freshness}"
        if entry.archived:
            row += ", archived"
        rows.append(row)
    return Page(count(len(rows), "review record"), [], {"Records": rows})


def record(result: Records) -> Page:
    """Return the page of the one record in `result`."""
    (entry,) = result.records
    last = entry.revisions[-1]
    state = f"{last.phase}; result {entry.availability}; coverage {last.coverage}; {entry.freshness}"
    if entry.archived:
        state += "; archived"
    sections = {
        "Findings": [_finding_row(noted) for noted in last.findings],
        "A model's findings, which change no verdict": [_opinion_row(opinion) for opinion in last.opinions],
        "Revisions": [f"{revision.number}: {revision.at[:16]}Z, {revision.verdict}" for revision in entry.revisions],
    }
    return Page(f"{entry.id}: {last.verdict}", [state, *last.notes], sections)


def _finding_row(noted: Noted) -> str:
    finding = noted.finding
    state = f"{noted.observation.replace('_', ' ')}, {noted.disposition}"
    return f"{noted.id} {state}: {finding.severity} {finding.rule} {common.place(finding)}\n{finding.message}"


def _opinion_row(opinion: Opinion) -> str:
    return f"{opinion.path}:{opinion.line} ({opinion.agent})\n{opinion.message}"


def lineage(result: Lineage) -> Page:
    """Return a page with a section for each node that links start from."""
    labels = {node.id: f"{node.kind} {node.label}" for node in result.nodes}
    sections: dict[str, list[str]] = {}
    for link in result.links:
        rows = sections.setdefault(labels[link.start], [])
        rows.append(f"{labels[link.end]} ({link.source}; {link.freshness})")
    lead = [] if sections else ["Nothing is known of it."]
    return Page(f"Why {result.target}", lead, sections)


def mermaid(result: Lineage) -> str:
    """Return a lineage as a Mermaid flowchart."""
    names = {node.id: f"n{index}" for index, node in enumerate(result.nodes)}
    lines = ["flowchart LR"]
    for node in result.nodes:
        label = _escape_for_mermaid(f"{node.kind} {node.label}")
        lines.append(f'  {names[node.id]}["{label}"]')
    for link in result.links:
        label = f"{_escape_for_mermaid(link.source)}, {link.freshness}"
        lines.append(f'  {names[link.start]} -->|"{label}"| {names[link.end]}')
    return "\n".join(lines) + "\n"


def _escape_for_mermaid(text: str) -> str:
    """Return a text with every character that could be syntax written as an entity code."""
    pieces = []
    for character in text:
        if character.isalnum() or character in " .,/-":
            pieces.append(character)
        else:
            pieces.append(f"#{ord(character)};")
    return "".join(pieces)


def dashboard(result: Dashboard) -> Page:
    """Return a page with a section for each measure, and one that names those without samples."""
    sections = {}
    for measure in result.measures.values():
        samples = f"samples: {measure.samples:,}"
        if not measure.enough:
            samples += ", too few for a trend"
        sections[f"{measure.title} ({samples})"] = _measure_rows(measure)
    sections["No samples yet"] = [measure.title for measure in result.measures.values() if not measure.rows]
    return Page(result.repository or "Anonymous counts", ["`--format html` gives this as a page."], sections)


def _measure_rows(measure: Measure) -> list[str]:
    rows = []
    for label, cells in measure.rows.items():
        figures = [f"{json.dumps(value)} {name}" for name, value in cells.items()]
        rows.append(f"{label}: {', '.join(figures)}")
    return rows
