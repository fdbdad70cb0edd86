"""The pages of a packet's difference, a trace and a triage."""

from depone.audits.models.triage import TriageReport
from depone.core.text import count
from depone.packets.models.packet import PacketDiff, Trace
from depone.report.page import Page
from depone.tasks.models.inbox import InboxReport


def difference(result: PacketDiff) -> Page:
    changed = [f"{c.id}: {c.before or 'absent'} -> {c.after or 'absent'}. {c.reason}" for c in result.changes]
    verdicts = f"{result.old_verdict} -> {result.new_verdict}; " if result.old_verdict or result.new_verdict else ""
    return Page(
        "Verify again: the old packet no longer applies" if result.verify_again else "Same subject, head and policy",
        [f"{result.subject}: {verdicts}{count(len(changed), 'item')} changed, {result.unchanged:,} did not."],
        {
            "Why": result.reasons,
            "Evidence": changed,
            "New findings": result.new_findings,
            "Findings no longer seen": result.gone_findings,
        },
    )


def trace(result: Trace) -> Page:
    rows = [
        f"{c.id} {c.status}: {c.text}{' (ticked, which proves nothing)' * (c.ticked and not c.satisfied)}"
        + "".join(f"\n{link.name}: {link.detail}" for link in c.links)
        for c in result.criteria
    ]
    sections = {"Criteria": rows, "Limitations": result.limitations, "Next": result.recommended_next_actions}
    return Page(f"{result.verdict}: {result.summary}", [result.source], sections)


def triage(result: TriageReport) -> Page:
    rate = "none decided yet" if result.false_positive_rate is None else f"{result.false_positive_rate:.0%}"
    waivers = f"{count(result.waivers, 'waiver')} in force, {result.expired_waivers:,} expired"
    lead = [
        f"False positives: {rate}. {waivers}{f'; the next ends on {result.next_expiry}' * bool(result.next_expiry)}."
    ]
    rows = [
        f"{a.fingerprint} {a.status}: {a.severity} {a.tool} {a.rule} {a.path or ''}{f':{a.line}' * bool(a.line)}\n"
        f"{a.message}\n{a.note or ''}\n{f'Decided in {a.decision}, until {a.expires}.' * (a.status == 'waived')}"
        for a in result.alerts
    ]
    todo = ["depone triage record FINGERPRINT --as fixed, waived or false-positive"] * bool(result.counts["untriaged"])
    title = ", ".join(f"{number:,} {status.replace('_', ' ')}" for status, number in result.counts.items())
    return Page(title, lead, {"Alerts": rows, "Next": todo})


def inbox(result: InboxReport) -> Page:
    item = result.item
    lead = (
        [item.text, *[f"Token {item.token}, until {item.lease_until}."] * bool(item.token)]
        if item and result.ok
        else []
    )
    return Page(result.message, lead, {"Items": [f"{one.id}, {one.state}: {one.text[:200]}" for one in result.items]})
