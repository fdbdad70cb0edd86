"""Signatures, decisions, waivers, the ledger, simulations, change sets and fleets."""

import json

from depone.core.evidence import Subject
from depone.core.text import count, listing
from depone.governance.models.estate import ChangeSet, Fleet
from depone.ledger.models import LedgerReport
from depone.policy.models import PolicyReport
from depone.report.escape import terminal
from depone.report.page import Page
from depone.report.text import DIM, Style
from depone.signing.models import Decisions, Signature, Simulation, Waivers


def _named(subject: Subject) -> str:
    return (
        f"{subject.repo}{f'#{subject.number}' if subject.number else ''} at {(subject.sha or subject.tree or '')[:8]}"
    )


def verification(result: Signature) -> Page:
    fields = result.model_dump(exclude={"ok", "message", "signers", "proves", "does_not_prove"}, exclude_none=True)
    sections = {"It proves": [result.proves], "It does not prove": [result.does_not_prove]}
    sections["Next"] = ["Compare the commit and the verdict above with what you mean to merge or release."]
    return Page(result.message, [f"{key}: {value}" for key, value in fields.items()], sections if result.ok else {})


def decisions(result: Decisions) -> Page:
    rows = [
        f"{one.entry}: {one.by} chose to {one.decision} {_named(one.subject)} ({one.freshness})\n"
        f"{one.at[:16]}Z, on evidence {one.evidence_digest[:12]}, which was {one.verdict}\n{one.reason}"
        for one in result.decisions
    ]
    return Page(
        count(len(rows), "decision"), ["A decision is no review on GitHub, and changes no verdict."], {"Entries": rows}
    )


def waivers(result: Waivers) -> Page:
    rows = [
        f"{one.id}, {one.state}: {one.rule} in {listing(one.paths)} until {one.expires}\n{one.why}\n"
        f"{one.requester} asked, {one.approver or 'nobody'} approved: {one.reason}\nInstead: {one.control}"
        for one in result.waivers
    ]
    return Page(result.message, [], {"Waivers": rows})


def ledger(result: LedgerReport) -> Page:
    return Page(result.message, [], {"Faults": result.problems})


def simulation(result: Simulation) -> Page:
    rows = ["\n".join([f"{_named(one.subject)}: {one.before} → {one.after}", *one.reasons]) for one in result.changed]
    title = f"{len(rows):,} of {count(result.replayed, 'verdict')} would change."
    return Page(title, ["No test is run again."], {"Would change": rows, "Not read": result.unread})


def change_set(result: ChangeSet) -> Page:
    sections = {
        "Blockers": [f"{one.member} ({one.owner}): {one.message}" for one in result.blockers],
        "Merge order": [
            f"{one.id}: {one.repo}#{one.number} at {(one.sha or '?')[:8]}, {one.state}"
            + f", {one.verdict}" * (one.state == "open")
            for one in result.members
        ],
        "To roll back, in this order": result.rollback_order,
    }
    return Page(
        f"{result.verdict.upper()}  {result.summary}", [f"Rollout: {result.rollout.replace('_', ' ')}."], sections
    )


def fleet(result: Fleet) -> Page:
    sections: dict[str, list[str]] = {"blocked": [], "needs_evidence": [], "attention": [], "ready": []}
    for one in result.repositories:
        pulls = "?" if one.open_pulls is None else one.open_pulls
        head = f"{one.repo}: {one.protection}, workflows {one.workflows}, {pulls} open, {len(one.stale_pulls)} stale"
        sections[one.verdict].append("\n".join([head, *one.remarks[:3]]))
    return Page(f"{result.verdict.upper()}  {result.summary}", [], sections)


def validation(report: PolicyReport, style: Style) -> str:
    if report.errors:
        return "".join(f"{terminal(str(error))}\n" for error in report.errors)
    return (
        f"{terminal(report.path)} is valid.\n"
        if report.path
        else "There is no .agentic-sdlc.yml; the defaults apply.\n"
    )


def policy(report: PolicyReport, style: Style) -> str:
    if report.errors:
        return validation(report, style)
    lines = [f"digest {report.policy_digest}", ""]
    for rule in report.rules:
        source = f"{rule.path}:{rule.line}" if rule.path else "default"
        value = json.dumps(rule.value, ensure_ascii=False)
        lines.append(f"{terminal(rule.id)} = {terminal(value)}  {style.paint(f'({terminal(source)})', DIM)}")
    return "\n".join(lines) + "\n"
