"""Review records, lineage, and the dashboard as text."""

import json
from collections import Counter

from depone.core.text import count, shortened
from depone.history.models.review import Dashboard, Lineage, Noted, Records, Revision
from depone.report import common
from depone.report.page import Page


def news(revision: Revision | None) -> list[str]:
    """Nothing on a first look, when all is new."""
    if revision is None or revision.number == 1:
        return []
    fresh = [one for one in revision.findings if one.observation in ("new", "changed")]
    tally = Counter(one.observation if one.disposition == "open" else one.disposition for one in revision.findings)
    rest = ", ".join(f"{number:,} {word.replace('_', ' ')}" for word, number in tally.items())
    lines = [
        f"{one.observation.capitalize()}: {common.place(one.finding)} {shortened(one.finding.message, 200)}"
        for one in fresh[:5]
    ]
    return [*(lines or ["No finding is new."]), *[f"In all: {rest}."] * bool(rest)]


def _noted(one: Noted) -> str:
    head = f"{one.id} {one.observation.replace('_', ' ')}, {one.disposition}: {one.finding.severity} {one.finding.rule}"
    return f"{head} {common.place(one.finding)}\n{one.finding.message}"


def records(result: Records) -> Page:
    rows = [
        f"{one.id}: {one.revisions[-1].verdict}, revision {one.revisions[-1].number}, {one.freshness}"
        + ", archived" * one.archived
        for one in result.records
    ]
    return Page(count(len(rows), "review record"), [], {"Records": rows})


def record(result: Records) -> Page:
    (one,) = result.records
    last = one.revisions[-1]
    lead = [
        f"{last.phase}; result {one.availability}; coverage {last.coverage}; {one.freshness}"
        + "; archived" * one.archived
    ]
    sections = {
        "Findings": list(map(_noted, last.findings)),
        "A model's findings, which change no verdict": [
            f"{o.path}:{o.line} ({o.agent})\n{o.message}" for o in last.opinions
        ],
        "Revisions": [f"{each.number}: {each.at[:16]}Z, {each.verdict}" for each in one.revisions],
    }
    return Page(f"{one.id}: {last.verdict}", [*lead, *last.notes], sections)


def lineage(result: Lineage) -> Page:
    labels = {node.id: f"{node.kind} {node.label}" for node in result.nodes}
    sections: dict[str, list[str]] = {}
    for link in result.links:
        sections.setdefault(labels[link.start], []).append(f"{labels[link.end]} ({link.source}; {link.freshness})")
    return Page(f"Why {result.target}", [] if sections else ["Nothing is known of it."], sections)


def mermaid(result: Lineage) -> str:
    def spelt(text: str) -> str:
        return "".join(char if char.isalnum() or char in " .,/-" else f"#{ord(char)};" for char in text)

    names = {node.id: f"n{index}" for index, node in enumerate(result.nodes)}
    lines = [f'  {names[node.id]}["{spelt(f"{node.kind} {node.label}")}"]' for node in result.nodes]
    lines += [
        f'  {names[one.start]} -->|"{spelt(one.source)}, {one.freshness}"| {names[one.end]}' for one in result.links
    ]
    return "\n".join(["flowchart LR", *lines, ""])


def dashboard(result: Dashboard) -> Page:
    sections = {
        f"{one.title} (samples: {one.samples:,}{'' if one.enough else ', too few for a trend'})": [
            f"{label}: {', '.join(f'{json.dumps(value)} {name}' for name, value in cells.items())}"
            for label, cells in one.rows.items()
        ]
        for one in result.measures.values()
    }
    empty = [one.title for one in result.measures.values() if not one.rows]
    return Page(
        result.repository or "Anonymous counts",
        ["`--format html` gives this as a page."],
        sections | {"No samples yet": empty},
    )
