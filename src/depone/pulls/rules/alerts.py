"""`security:triage`: open security alerts. Disabled, forbidden and none are three different answers."""

from collections import Counter
from collections.abc import Mapping

from depone.core.evidence import Evidence, State, rank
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
    parts = [_source(factory, source, alerts[source]) for source in NAMES if source in alerts]
    findings = [
        OPEN.finding(f"{NAMES[alert.source]} alert {alert.number}: {alert.summary}", severity=alert.severity)
        for found in alerts.values()
        for alert in found.items
    ]
    return Judgement([factory.summing(ID, parts, "No open alert needs a look."), *parts], findings)


def _source(factory: EvidenceFactory, source: AlertSource, found: Listing[SecurityAlert]) -> Evidence:
    name, gap = NAMES[source], found.gap
    tally = Counter(alert.severity for alert in found.items)
    worst = max(map(rank, tally), default=0)
    levels = listing(f"{tally[level]:,} {level}" for level in sorted(tally, key=rank, reverse=True))
    reason = f"{name}: {count(len(found.items), 'open alert')} ({levels})." if tally else f"{name}: no open alerts."
    disabled = gap is not None and gap.kind == "disabled"
    state: State = "pending" if worst == rank("medium") else "verified"
    if worst >= rank("high"):
        state = "failed"
    elif gap:
        state = "unverified"
        reason = f"{name} is disabled." if disabled else f"{name} alerts could not be read: {gap.detail}."
    return factory.evidence(
        f"security:{source.replace('_', '-')}",
        state,
        reason,
        source="github_api",
        required=not disabled and state != "pending",
        completeness="complete" if gap is None else "partial" if found.items else "omitted",
        limitations=["Alerts are those of the default branch."] if source != "secret_scanning" and not gap else [],
        actions=[f"{name}: {gap.remedy}"] if gap else [],
    )
