"""The pages of a packet's difference, a trace, a triage and the inbox."""

from depone.audits.models.triage import TriageReport
from depone.core.text import count
from depone.packets.models.packet import Criterion, PacketDiff, Trace
from depone.report.page import Page
from depone.tasks.models.inbox import InboxReport


def difference(result: PacketDiff) -> Page:
    """Return the page that says what changed between two packets."""
    if result.verify_again:
        title = "Verify again: the old packet no longer applies"
    else:
        title = "Same subject, head and policy"
    verdicts = ""
    if result.old_verdict or result.new_verdict:
        verdicts = f"{result.old_verdict} -> {result.new_verdict}; "
    changed = []
    for change in result.changes:
        before = change.before or "absent"
        after = change.after or "absent"
        changed.append(f"{change.id}: {before} -> {after}. {change.reason}")
    lead = f"{result.subject}: {verdicts}{count(len(changed), 'item')} changed, {result.unchanged:,} did not."
    sections = {
        "Why": result.reasons,
        "Evidence": changed,
        "New findings": result.new_findings,
        "Findings no longer seen": result.gone_findings,
    }
    return Page(title, [lead], sections)


def trace(result: Trace) -> Page:
    rows = [_criterion_row(criterion) for criterion in result.criteria]
    sections = {"Criteria": rows, "Limitations": result.limitations, "Next": result.recommended_next_actions}
    return Page(f"{result.verdict}: {result.summary}", [result.source], sections)


def _criterion_row(criterion: Criterion) -> str:
    """Return a criterion's line, followed by one line for each of its links."""
    row = f"{criterion.id} {criterion.status}: {criterion.text}"
    if criterion.ticked and not criterion.satisfied:
        row += " (ticked, which proves nothing)"
    for link in criterion.links:
        row += f"\n{link.name}: {link.detail}"
    return row


def triage(result: TriageReport) -> Page:
    """Return the page of the alerts and what was decided about each."""
    counts = [f"{number:,} {status.replace('_', ' ')}" for status, number in result.counts.items()]
    next_steps = []
    if result.counts["untriaged"]:
        next_steps.append("depone triage record FINGERPRINT --as fixed, waived or false-positive")
    return Page(", ".join(counts), [_triage_lead(result)], {"Alerts": _alert_rows(result), "Next": next_steps})


def _triage_lead(result: TriageReport) -> str:
    """Return the sentences on false positives and waivers."""
    rate = "none decided yet"
    if result.false_positive_rate is not None:
        rate = f"{result.false_positive_rate:.0%}"
    waivers = f"{count(result.waivers, 'waiver')} in force, {result.expired_waivers:,} expired"
    if result.next_expiry:
        waivers += f"; the next ends on {result.next_expiry}"
    return f"False positives: {rate}. {waivers}."


def _alert_rows(result: TriageReport) -> list[str]:
    """Return an item of several lines for each alert. The page leaves out the empty ones."""
    rows = []
    for alert in result.alerts:
        place = alert.path or ""
        if alert.line:
            place += f":{alert.line}"
        heading = f"{alert.fingerprint} {alert.status}: {alert.severity} {alert.tool} {alert.rule} {place}"
        waiver = ""
        if alert.status == "waived":
            waiver = f"Decided in {alert.decision}, until {alert.expires}."
        rows.append("\n".join([heading, alert.message, alert.note or "", waiver]))
    return rows


def inbox(result: InboxReport) -> Page:
    """Return the page of the item that was acted on, if any, and the list of items."""
    lead = []
    if result.item and result.ok:
        lead.append(result.item.text)
        if result.item.token:
            lead.append(f"Token {result.item.token}, until {result.item.lease_until}.")
    rows = [f"{item.id}, {item.state}: {item.text[:200]}" for item in result.items]
    return Page(result.message, lead, {"Items": rows})
