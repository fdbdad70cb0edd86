"""Where each alert stands, from the entries about it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import get_args

from depone.audits.models.triage import Disposition, Entry, Sighting, Standing, TriageReport
from depone.core.evidence import rank
from depone.core.text import shortened
from depone.github.models import Draft


def standings(entries: Sequence[Entry], today: date) -> list[Standing]:
    """The order of the lines does not matter, so that merged branches agree."""
    histories = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.at, entry.model_dump_json())):
        histories[entry.fingerprint].append(entry)
    found = [standing for history in histories.values() for standing in _standing(history, today)]
    return sorted(found, key=lambda one: (-rank(one.severity), one.path or "", one.line or 0, one.fingerprint))


def _standing(history: list[Entry], today: date) -> Iterator[Standing]:
    alert = next((entry.alert for entry in reversed(history) if entry.alert), None)
    decided = next((entry for entry in reversed(history) if entry.event != "seen"), None)
    if alert is None:
        return
    fields = {"status": "untriaged", "note": None, "decision": None, "expires": None}
    if decided and decided.event == "fixed" and history[-1].event == "seen":
        fields["note"] = "It was recorded as fixed, and has been seen since."
    elif decided and decided.event == "waived" and not (decided.decision and (decided.expires or date.min) >= today):
        fields["note"] = "Its waiver has expired."
    elif decided:
        fields |= {"status": decided.event, "note": decided.reason, "decision": decided.decision}
    expires = decided.expires if decided and decided.event == "waived" else None
    yield Standing.model_validate(dict(alert) | fields | {"expires": expires})


def news(known: Sequence[Standing], seen: Sequence[Sighting]) -> list[Sighting]:
    """What an import adds: alerts that are new, and alerts that were thought fixed."""
    settled = {standing.fingerprint for standing in known if standing.status != "fixed"}
    return list({one.fingerprint: one for one in seen if one.fingerprint not in settled}.values())


def report(found: Sequence[Standing], shown: Sequence[Standing]) -> TriageReport:
    tally = Counter[str](one.status for one in found)
    decided = len(found) - tally["untriaged"]
    return TriageReport(
        counts={status: tally[status] for status in ("untriaged", *get_args(Disposition))},
        false_positive_rate=round(tally["false_positive"] / decided, 4) if decided else None,
        waivers=tally["waived"],
        expired_waivers=sum(one.status == "untriaged" and one.expires is not None for one in found),
        next_expiry=min((one.expires for one in found if one.status == "waived" and one.expires), default=None),
        alerts=tuple(shown),
    )


def draft(alert: Standing) -> Draft:
    """It leaves the line out, so that the same alert stays the same issue. A scanner's words go in a code block."""
    quoted = "\n".join(
        f"    {line}" for line in (f"{alert.tool} {alert.rule}", alert.path or "", alert.message) if line
    )
    return Draft(
        title=shortened(" ".join(f"Triage {alert.rule} in {alert.path or 'the repository'}".split()), 200),
        body=f"A {alert.severity} alert is untriaged:\n\n{quoted}\n\nFix it, or record a decision with "
        f"`depone triage record {alert.fingerprint}`.",
    )
