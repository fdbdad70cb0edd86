"""Review records, lineage, and the dashboard as text."""

import json
from collections import Counter

from depone.core.text import count, shortened
from depone.history.models.review import (
    BlockedChange,
    Dashboard,
    Fate,
    Lineage,
    Measure,
    Noted,
    Opinion,
    Records,
    Revision,
)
from depone.report import common, explanations
from depone.report.page import Page
from depone.report.translation import counted, later
from depone.report.translation import translated as _

_MOST_NEWS = 5
# What has come back is named first.
_NEWS = {"returned": later("Came back: {what}"), "new": later("New: {what}"), "changed": later("Changed: {what}")}
_STATUSES = {
    "new": later("{n} new"),
    "repeated": later("{n} repeated"),
    "changed": later("{n} changed"),
    "returned": later("{n} back again"),
    "not_observed": later("{n} no longer seen"),
    "dismissed": later("{n} dismissed"),
    "resolved": later("{n} resolved"),
}
_FATES: dict[Fate, str] = {
    "still_blocked": later("still blocked"),
    "mended": later("mended"),
    "excused": later("excused by a stated reason or a waiver"),
    "taken_back": later("taken back"),
    "merged_while_blocked": later("merged while it was blocked"),
    "unknown": later("not checked again before the branch moved on"),
}


def news(revision: Revision | None) -> list[str]:
    """Return lines on what changed since the revision before. A first look has none, since all is new."""
    if revision is None or revision.number == 1 or not revision.findings:
        return []
    lines = []
    for observation, wording in _NEWS.items():
        for noted in revision.findings:
            if noted.observation == observation:
                lines.append(_(wording).format(what=_in_short(noted)))
    lines = lines[:_MOST_NEWS] or [_("No finding is new.")]
    tally = Counter(_status(noted) for noted in revision.findings)
    counts = [_(_STATUSES[status]).format(n=f"{number:,}") for status, number in tally.items()]
    return [*lines, _("In all: {counts}.").format(counts=_(", ").join(counts))]


def _in_short(noted: Noted) -> str:
    finding = noted.finding
    what = explanations.title(finding.rule)
    if common.is_changed_answer(finding):
        what = shortened(common.changed_answer(finding), 200)
    return f"{common.place(finding)} {what}".lstrip()


def _status(noted: Noted) -> str:
    """Return a person's word on a finding, or else what was last seen of it."""
    if noted.disposition == "open":
        return noted.observation
    return noted.disposition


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
    state = f"{noted.observation.replace('_', ' ').replace('returned', 'came back')}, {noted.disposition}"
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
    """Return a page with the blocked changes, a section for each measure, and one that names those without samples."""
    blocked = [_blocked_row(change) for change in result.blocked]
    older = result.blocked_in_all - len(result.blocked)
    if older:
        blocked.append(counted("And {n} more.", "And {n} more.", older))
    sections = {_("Blocked changes"): blocked or [_("No change has been blocked.")]}
    for measure in result.measures.values():
        samples = counted("{n} sample", "{n} samples", measure.samples)
        if not measure.enough:
            samples = _("{samples}, too few for a trend").format(samples=samples)
        sections[f"{_(measure.title)} ({samples})"] = _measure_rows(measure)
    sections[_("No samples yet")] = [_(measure.title) for measure in result.measures.values() if not measure.rows]
    return Page(result.repository or _("Anonymous counts"), [_("`--format html` gives this as a page.")], sections)


def fate(change: BlockedChange) -> str:
    """Return what became of a blocked change, with the day on which a check showed that."""
    words = _(_FATES[change.fate])
    if change.decided_on:
        return f"{words} ({change.decided_on})"
    return words


def story(change: BlockedChange) -> str:
    versions = counted("{n} version", "{n} versions", change.versions)
    return _("Blocked on {day}, in {versions}.").format(day=change.blocked_on, versions=versions)


def _blocked_row(change: BlockedChange) -> str:
    lines = [f"{change.name}: {fate(change)}. {story(change)}"]
    for block in change.reasons:
        message = " ".join(block.message.split())
        lines.append(f"{_(block.title)} [{block.rule}] {block.place} {message}".rstrip())
    return "\n".join(lines)


def _measure_rows(measure: Measure) -> list[str]:
    rows = []
    for label, cells in measure.rows.items():
        figures = [f"{json.dumps(value)} {_(name)}" for name, value in cells.items()]
        rows.append(f"{label}: {', '.join(figures)}")
    return rows
