"""Signatures, decisions, waivers, the ledger, simulations, change sets and fleets."""

import json

from depone.core.evidence import Subject
from depone.core.text import count, listing
from depone.governance.models.estate import ChangeSet, Fleet, Member
from depone.ledger.models import LedgerReport
from depone.policy.models import PolicyReport, PolicyRule
from depone.report.escape import terminal
from depone.report.page import Page
from depone.report.text import BOLD, DIM, Style
from depone.signing.models import Decisions, Signature, Simulation, Waivers


def _name(subject: Subject) -> str:
    """Return a subject in short, such as `acme/shop#7 at 1a2b3c4d`."""
    name = subject.repo
    if subject.number:
        name += f"#{subject.number}"
    revision = subject.sha or subject.tree or ""
    return f"{name} at {revision[:8]}"


def verification(result: Signature) -> Page:
    """Return the page of a verified signature, or of why it was not verified."""
    fields = result.model_dump(exclude={"ok", "message", "signers", "proves", "does_not_prove"}, exclude_none=True)
    lead = [f"{key}: {value}" for key, value in fields.items()]
    if not result.ok:
        return Page(result.message, lead, {})
    sections = {
        "It proves": [result.proves],
        "It does not prove": [result.does_not_prove],
        "Next": ["Compare the commit and the verdict above with what you mean to merge or release."],
    }
    return Page(result.message, lead, sections)


def decisions(result: Decisions) -> Page:
    """Return the page that says who decided what, and on which evidence."""
    rows = []
    for made in result.decisions:
        lines = [
            f"{made.entry}: {made.by} chose to {made.decision} {_name(made.subject)} ({made.freshness})",
            f"{made.at[:16]}Z, on evidence {made.evidence_digest[:12]}, which was {made.verdict}",
            made.reason,
        ]
        rows.append("\n".join(lines))
    lead = ["A decision is no review on GitHub, and changes no verdict."]
    return Page(count(len(rows), "decision"), lead, {"Entries": rows})


def waivers(result: Waivers) -> Page:
    """Return the page of the waivers and their states."""
    rows = []
    for waiver in result.waivers:
        approver = waiver.approver or "nobody"
        lines = [
            f"{waiver.id}, {waiver.state}: {waiver.rule} in {listing(waiver.paths)} until {waiver.expires}",
            waiver.why,
            f"{waiver.requester} asked, {approver} approved: {waiver.reason}",
            f"Instead: {waiver.control}",
        ]
        rows.append("\n".join(lines))
    return Page(result.message, [], {"Waivers": rows})


def ledger(result: LedgerReport) -> Page:
    return Page(result.message, [], {"Faults": result.problems})


def simulation(result: Simulation) -> Page:
    """Return the page of the verdicts that a new policy would change."""
    rows = []
    for shift in result.changed:
        heading = f"{_name(shift.subject)}: {shift.before} → {shift.after}"
        rows.append("\n".join([heading, *shift.reasons]))
    title = f"{len(rows):,} of {count(result.replayed, 'verdict')} would change."
    return Page(title, ["No test is run again."], {"Would change": rows, "Not read": result.unread})


def change_set(result: ChangeSet) -> Page:
    """Return the page of what holds a change set up, and in which order to merge it or roll it back."""
    sections = {
        "Blockers": [f"{blocker.member} ({blocker.owner}): {blocker.message}" for blocker in result.blockers],
        "Merge order": [_member_row(member) for member in result.members],
        "To roll back, in this order": result.rollback_order,
    }
    lead = [f"Rollout: {result.rollout.replace('_', ' ')}."]
    return Page(f"{result.verdict.upper()}  {result.summary}", lead, sections)


def _member_row(member: Member) -> str:
    sha = member.sha or "?"
    row = f"{member.id}: {member.repo}#{member.number} at {sha[:8]}, {member.state}"
    if member.state == "open":
        row += f", {member.verdict}"
    return row


def fleet(result: Fleet) -> Page:
    """Return the page of an organisation's repositories, grouped by verdict, the worst first."""
    sections: dict[str, list[str]] = {"blocked": [], "needs_evidence": [], "attention": [], "ready": []}
    for audited in result.repositories:
        open_pulls = "?" if audited.open_pulls is None else audited.open_pulls
        pulls = f"{open_pulls} open, {len(audited.stale_pulls)} stale"
        heading = f"{audited.repo}: {audited.protection}, workflows {audited.workflows}, {pulls}"
        verdicts = [f"#{pull.number} {pull.verdict}: {pull.reason}" for pull in audited.pulls]
        sections[audited.verdict].append("\n".join([heading, *audited.remarks[:3], *verdicts]))
    return Page(f"{result.verdict.upper()}  {result.summary}", [], sections)


def validation(report: PolicyReport, style: Style) -> str:
    """Return a line for each error in a policy, or one that says that there are none."""
    if report.errors:
        return "".join(f"{terminal(str(error))}\n" for error in report.errors)
    if not report.path:
        return "There is no .agentic-sdlc.yml; the defaults apply.\n"
    return f"{terminal(report.path)} is valid.\n"


def policy(report: PolicyReport, style: Style) -> str:
    """Return a line for each setting of a policy with where it is set, or else the policy's errors."""
    if report.errors:
        return validation(report, style)
    lines = [f"digest {report.policy_digest}", ""]
    lines += [_setting(rule, style) for rule in report.rules]
    for layer in report.layers:
        if layer.layer != "workspace":
            lines += ["", style.paint(f"The {layer.layer}'s layer: {terminal(layer.source)}", BOLD)]
            lines += [terminal(str(error)) for error in layer.errors]
            lines += [_setting(rule, style, layer.source) for rule in layer.rules]
    if report.overruled:
        lines += ["", style.paint("Overruled", BOLD), *map(terminal, report.overruled)]
    return "\n".join(lines) + "\n"


def _setting(rule: PolicyRule, style: Style, otherwise: str = "default") -> str:
    source = f"{rule.path}:{rule.line}" if rule.path else otherwise
    dimmed_source = style.paint(f"({terminal(source)})", DIM)
    value = json.dumps(rule.value, ensure_ascii=False)
    return f"{terminal(rule.id)} = {terminal(value)}  {dimmed_source}"
