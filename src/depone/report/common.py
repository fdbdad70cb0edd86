"""Wording that the text and Markdown views share."""

from typing import Protocol

from depone.core.evidence import Assessment, Evidence, Finding, Subject, Verdict
from depone.core.text import count


class ExpiringResult(Protocol):
    """What the shared views need of an evidence packet."""

    @property
    def verdict(self) -> Verdict: ...

    @property
    def subject(self) -> Subject: ...

    @property
    def evidence(self) -> tuple[Evidence, ...]: ...

    @property
    def findings(self) -> tuple[Finding, ...]: ...

    @property
    def recommended_next_actions(self) -> tuple[str, ...]: ...

    @property
    def expires_at(self) -> str: ...

    @property
    def content_digest(self) -> str: ...


def place(finding: Finding) -> str:
    return (finding.path or "") + (f":{finding.line}" if finding.path and finding.line else "")


def state(item: Evidence) -> str:
    stale = " (stale)" if item.freshness == "stale" else ""
    return ("n/a" if item.state == "not_applicable" else item.state) + stale


def summary(result: Assessment | ExpiringResult) -> str:
    gate = getattr(result, "gate", None)
    words = result.summary if isinstance(result, Assessment) else f"Valid until {result.expires_at}."
    if gate:
        words += f" Gate: {gate.conclusion}."
    return f"{words} {cache_notice(result)}".rstrip()


def cache_notice(result: Assessment | ExpiringResult) -> str:
    """Return a sentence that says that some runs came from the cache, or nothing if none did."""
    for item in result.evidence:
        if item.provenance.cached_at:
            when = item.provenance.cached_at[:16].replace("T", " ")
            return f"Runs from {when} UTC were taken from the cache; `depone check --fresh` repeats them."
    return ""


def subject(result: Assessment | ExpiringResult) -> str:
    about = result.subject
    name = about.repo + (f"#{about.number}" if about.number else "")
    if not isinstance(result, Assessment):
        return f"{name}: {about.type.replace('_', ' ')}" + (f" {about.ref} ({about.sha[:8]})" if about.sha else "")
    if not (about.tree or about.sha):
        return name
    if about.type == "repository":
        return f"{name}: tree {(about.tree or '')[:8]}"
    base = f"{about.base_ref} ({(about.base_sha or '')[:8]})" if about.base_ref else "an empty repository"
    head = f"tree {about.tree[:8]}" if about.tree else f"head {(about.sha or '')[:8]}"
    files, kind = count(result.changed_files, "file"), result.classification
    return f"{name}: {files} against {base}, {head}; {kind.work_type}, {kind.risk} risk"


def excerpt(finding: Finding) -> list[str]:
    sides = (("-", finding.before), ("+", finding.after))
    return [f"{sign} {line}" for sign, text in sides if text for line in text.split("\n")]
