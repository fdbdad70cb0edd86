"""`security:triage`: open security alerts. Disabled, forbidden and none are three different answers."""

from collections import Counter
from collections.abc import Mapping

from depone.core.evidence import Completeness, Evidence, State, rank
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.github.models import AlertSource, Listing, SecurityAlert

OPEN = Rule(
    "security.open_alert",
    "high",
    "platform",
    "GitHub has an open security alert. The severity is the alert's; a leaked secret is critical.",
    "Fix the alert, or dismiss it on GitHub with a reason. Revoke a leaked secret.",
)
RULES = (OPEN,)

ID = "security:triage"
NAMES: dict[AlertSource, str] = {
    "code_scanning": "Code scanning",
    "dependabot": "Dependabot",
    "secret_scanning": "Secret scanning",
}


def judge(factory: EvidenceFactory, alerts: Mapping[AlertSource, Listing[SecurityAlert]]) -> Judgement:
    """Return evidence that sums up all sources, then an item for each source, and a finding for each alert."""
    parts = [_source_evidence(factory, source, alerts[source]) for source in NAMES if source in alerts]
    findings = []
    for listed in alerts.values():
        for alert in listed.items:
            message = f"{NAMES[alert.source]} alert {alert.number}: {alert.summary}"
            findings.append(OPEN.finding(message, severity=alert.severity))
    overall = factory.summing(ID, parts, "No open alert needs a look.")
    return Judgement([overall, *parts], findings)


def _source_evidence(factory: EvidenceFactory, source: AlertSource, alerts: Listing[SecurityAlert]) -> Evidence:
    name = NAMES[source]
    gap = alerts.gap
    state, reason = _state_and_reason(name, alerts)
    is_disabled = gap is not None and gap.kind == "disabled"

    completeness: Completeness = "complete"
    limitations = []
    actions = []
    if gap:
        completeness = "partial" if alerts.items else "omitted"
        actions.append(f"{name}: {gap.remedy}")
    elif source != "secret_scanning":
        limitations.append("Alerts are those of the default branch.")

    return factory.evidence(
        f"security:{source.replace('_', '-')}",
        state,
        reason,
        source="github_api",
        # A source that is turned off, or has only medium alerts, asks for a look and blocks nothing.
        required=not is_disabled and state != "pending",
        completeness=completeness,
        limitations=limitations,
        actions=actions,
    )


def _state_and_reason(name: str, alerts: Listing[SecurityAlert]) -> tuple[State, str]:
    """Return the state of one source. A high alert fails it even if the rest could not be read."""
    worst = max((rank(alert.severity) for alert in alerts.items), default=0)
    if worst >= rank("high"):
        return "failed", _tally(name, alerts)
    if alerts.gap and alerts.gap.kind == "disabled":
        return "unverified", f"{name} is disabled."
    if alerts.gap:
        return "unverified", f"{name} alerts could not be read: {alerts.gap.detail}."
    if worst == rank("medium"):
        return "pending", _tally(name, alerts)
    return "verified", _tally(name, alerts)


def _tally(name: str, alerts: Listing[SecurityAlert]) -> str:
    """Return a sentence that counts the alerts by severity, the worst first."""
    if not alerts.items:
        return f"{name}: no open alerts."
    counts = Counter(alert.severity for alert in alerts.items)
    severities = sorted(counts, key=rank, reverse=True)
    by_severity = listing(f"{counts[severity]:,} {severity}" for severity in severities)
    return f"{name}: {count(len(alerts.items), 'open alert')} ({by_severity})."
