"""Where each alert stands, from the entries about it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import get_args

from depone.audits.models.triage import Disposition, Entry, Sighting, Standing, TriageReport
from depone.core.evidence import rank
from depone.core.text import shortened
from depone.github.models import Draft


def standings(entries: Sequence[Entry], today: date) -> list[Standing]:
    """Return where each alert stands, the most severe first."""
    histories = defaultdict(list)
    # The order of the lines must not matter, so that merged branches agree. The text settles a tie in time.
    for entry in sorted(entries, key=lambda entry: (entry.at, entry.model_dump_json())):
        histories[entry.fingerprint].append(entry)

    alerts = []
    for history in histories.values():
        standing = _standing(history, today)
        if standing:
            alerts.append(standing)
    return sorted(alerts, key=_listing_order)


def _listing_order(alert: Standing) -> tuple[int, str, int, str]:
    return -rank(alert.severity), alert.path or "", alert.line or 0, alert.fingerprint


def _standing(history: list[Entry], today: date) -> Standing | None:
    """Return where one alert stands, from its entries, oldest first. Return None if none of them describes it."""
    sightings = [entry.alert for entry in history if entry.alert]
    if not sightings:
        return None
    untriaged = Standing(**dict(sightings[-1]), status="untriaged", note=None, decision=None, expires=None)
    decisions = [entry for entry in history if entry.event != "seen"]
    if not decisions:
        return untriaged

    decided = decisions[-1]
    if decided.event == "fixed" and history[-1].event == "seen":
        return untriaged.model_copy(update={"note": "It was recorded as fixed, and has been seen since."})
    if decided.event == "waived" and not _waiver_holds(decided, today):
        return untriaged.model_copy(update={"note": "Its waiver has expired.", "expires": decided.expires})
    expires = decided.expires if decided.event == "waived" else None
    return untriaged.model_copy(
        update={"status": decided.event, "note": decided.reason, "decision": decided.decision, "expires": expires}
    )


def _waiver_holds(waiver: Entry, today: date) -> bool:
    # A line that was written by hand may lack either.
    if not waiver.decision or waiver.expires is None:
        return False
    return waiver.expires >= today


def new_sightings(known: Sequence[Standing], seen: Sequence[Sighting]) -> list[Sighting]:
    """Return what an import adds, each once: alerts that are new, and alerts that were thought fixed."""
    on_record = {alert.fingerprint for alert in known if alert.status != "fixed"}
    new = {sighting.fingerprint: sighting for sighting in seen if sighting.fingerprint not in on_record}
    return list(new.values())


def report(alerts: Sequence[Standing], shown: Sequence[Standing]) -> TriageReport:
    """Return a report whose figures cover all `alerts`, and which lists those `shown`."""
    counts = Counter[str](alert.status for alert in alerts)
    decided = len(alerts) - counts["untriaged"]
    false_positive_rate = None
    if decided:
        false_positive_rate = round(counts["false_positive"] / decided, 4)
    expired = [alert for alert in alerts if alert.status == "untriaged" and alert.expires]
    coming_expiries = [alert.expires for alert in alerts if alert.status == "waived" and alert.expires]

    return TriageReport(
        counts={status: counts[status] for status in ("untriaged", *get_args(Disposition))},
        false_positive_rate=false_positive_rate,
        waivers=counts["waived"],
        expired_waivers=len(expired),
        next_expiry=min(coming_expiries, default=None),
        alerts=tuple(shown),
    )


def draft(alert: Standing) -> Draft:
    """Return an issue for an untriaged alert. It leaves the line out, so that the same alert stays the same issue."""
    place = alert.path or "the repository"
    title = " ".join(f"Triage {alert.rule} in {place}".split())
    # A scanner's words are indented into a code block, so that they stay text.
    details = (f"{alert.tool} {alert.rule}", alert.path, alert.message)
    code_block = "\n".join(f"    {detail}" for detail in details if detail)
    body = (
        f"A {alert.severity} alert is untriaged:\n\n{code_block}\n\n"
        f"Fix it, or record a decision with `depone triage record {alert.fingerprint}`."
    )
    return Draft(title=shortened(title, 200), body=body)
