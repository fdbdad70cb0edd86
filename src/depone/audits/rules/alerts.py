"""Audits a repository's open security alerts on GitHub."""

from collections import Counter
from collections.abc import Iterable, Mapping

from depone.audits.models.audits import OpenAlert, SeverityCounts, Triage
from depone.core import limits
from depone.core.evidence import Subject, rank, verdict_of
from depone.core.rule import EvidenceFactory
from depone.core.untrusted import guarded
from depone.github.models import AlertSource, Listing, SecurityAlert
from depone.pulls.rules import alerts


def audit_alerts(repo: str, found: Mapping[AlertSource, Listing[SecurityAlert]], at: str) -> Triage:
    """Return the verdict on all the alerts that were read, with the worst of each source."""
    factory = EvidenceFactory(Subject(type="repository", repo=repo), at, None, repo)
    judged = alerts.judge(factory, found)
    # The first item only sums up the others.
    by_source = judged.evidence[1:]

    outcomes: dict[AlertSource, str] = {}
    errors = []
    severities = Counter[str]()
    shown = []
    for source, listed in found.items():
        outcomes[source] = "read"
        if listed.gap:
            outcomes[source] = listed.gap.kind
            errors.append(f"{alerts.NAMES[source]}: {listed.gap.detail}. {listed.gap.remedy}")
        severities.update(alert.severity for alert in listed.items)
        shown.extend(_worst_first(listed.items)[: limits.FINDINGS_PER_RULE])

    result = Triage(
        repo=repo,
        verdict=verdict_of(by_source, judged.findings),
        summary=" ".join(item.reason for item in by_source) or "No source of alerts was asked for.",
        sources=outcomes,
        alerts=tuple(_open_alert(alert) for alert in _worst_first(shown)),
        severity_counts=SeverityCounts(**severities),
        errors=tuple(errors),
        truncated_sources=tuple(source for source, listed in found.items() if _is_truncated(listed)),
        markdown_omitted_alert_count=max(0, len(shown) - limits.SHOWN_ALERTS),
    )
    return guarded(result)


def _worst_first(unsorted: Iterable[SecurityAlert]) -> list[SecurityAlert]:
    return sorted(unsorted, key=lambda alert: rank(alert.severity), reverse=True)


def _is_truncated(listed: Listing[SecurityAlert]) -> bool:
    """Return whether some of a source's alerts are shown, and not all."""
    if len(listed.items) > limits.FINDINGS_PER_RULE:
        return True
    return listed.gap is not None and bool(listed.items)


def _open_alert(alert: SecurityAlert) -> OpenAlert:
    return OpenAlert(
        id=alert.number, source=alert.source, severity=alert.severity, summary=alert.summary, url=alert.url
    )
