"""Views of a packet's difference and of a trace, as lists that serve both the terminal and Markdown."""

from depone.model.packet import PacketDiff, Trace
from depone.model.text import count
from depone.render.page import Page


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
