"""Tasks, their documents, cards and grants."""

import re
from collections.abc import Mapping, Sequence

from depone.check.models.task import Task
from depone.core.evidence import Assessment
from depone.core.text import count, listing
from depone.policy.models import ProjectRule
from depone.report import common
from depone.report.escape import markdown
from depone.report.page import Page
from depone.tasks.models.task import Card, Cards, Claimant, Contest, Explanation, Grants, TaskList, TaskReport, Undo
from depone.tasks.rules import gates

_WRITTEN = "Depone writes this file. Change it through `depone task`."
_CHECKPOINT_NUMBER = re.compile(r"^CP\d: ")
_KINDS = {
    "docs": "A change to the docs",
    "feature": "A change",
    "bugfix": "A bug fix",
    "refactor": "A refactor",
    "security": "Security work",
    "release": "A release",
    "infra": "A change to the tooling",
}
_STAGES = {
    "analysis": "analysis, before any edit",
    "plan": "plan, before any edit",
    "slices": "slices, in which the work is split into parts",
    "execution": "execution, in which the change is made",
    "verification": "verification, in which the change is checked",
    "acceptance": "acceptance, the last one",
}
_EVIDENCE = {
    "missing": "It is not checked yet.",
    "stale": "It has changed since its last check.",
    "unverified": "It has not been checked in this clone.",
    "failed": "Its last check did not pass.",
    "passed": "It has passed its check.",
}


def report(result: TaskReport, *, verbose: bool = False) -> Page:
    """Return the page that answers a task command. Only a `verbose` one has the protocol's own terms."""
    task = result.task
    check = result.check
    lead = []
    if task:
        lead = [f"{task.id}: {task.goal}", _state(task.but(risk=result.risk or task.risk)), _scope(task)]
    if task and verbose:
        passed = listing(f"{name} {state}" for name, state in task.checkpoints.items()) or "none"
        lead.append(f"Mode: {task.mode}. Profile: {task.profile}. Epoch: {task.stage_epoch}. Checkpoints: {passed}.")
    if check:
        lead.append(f"Check: {check.verdict}. {common.summary(check)}")
    elif result.evidence and result.changed:
        lead.append(f"Changed: {listing(result.changed, 8)}. {_EVIDENCE[result.evidence]}")

    blockers = [blocker for blocker in result.blockers if blocker not in result.next_steps]
    if result.evidence in ("missing", "stale"):
        # The lead says this already, and the next step runs the check.
        blockers = [blocker for blocker in blockers if not blocker.startswith(gates.WHY_UNPROVEN[result.evidence])]
    if not verbose:
        blockers = [_CHECKPOINT_NUMBER.sub("", blocker) for blocker in blockers]
    sections = {"In the way": blockers}
    if result.undo:
        sections = _undo_sections(result.undo)
    elif check:
        sections |= _check_sections(check)
    elif task:
        sections["Why this much"] = list(task.reasons)
        sections["Decisions"] = _decisions(task)
        sections["Notes, unverified"] = list(task.notes)
    sections |= _project_rule_sections(result.project_rules, result.conflicts)
    sections["Warnings"] = list(result.warnings)
    sections["Other tasks"] = list(result.elsewhere)

    next_steps: list[str] = []
    if check and not result.ok and result.evidence == "failed":
        next_steps += check.recommended_next_actions[:5]
    next_steps += result.next_steps
    sections["Next"] = list(dict.fromkeys(next_steps))
    return Page(result.message, lead, sections)


def _project_rule_sections(rules: Sequence[ProjectRule], conflicts: Sequence[str]) -> dict[str, list[str]]:
    rows = [f"{rule.source}, for {listing(rule.applies_to, 5)}\n{rule.text}" for rule in rules]
    return {"The project's own rules, which inform and do not decide": rows, "Conflicts": list(conflicts)}


def _check_sections(check: Assessment) -> dict[str, list[str]]:
    evidence = []
    for item in check.evidence:
        if item.state != "not_applicable":
            evidence.append(f"{item.id} {common.state(item)}: {item.reason}")
    findings = []
    for finding in check.findings[:30]:
        message = common.changed_answer(finding) if common.is_changed_answer(finding) else finding.message
        findings.append(f"{finding.severity} {finding.rule} {common.place(finding)}\n{message}")
    return {"Evidence": evidence, "Findings": findings}


def _undo_sections(undo: Undo) -> dict[str, list[str]]:
    rows = []
    for item in undo.items:
        row = f"{item.action} {item.path}"
        if item.reason:
            row += f": {item.reason}"
        elif not item.seen:
            row += " (the guard did not see the agent do this, so it may be yours)"
        rows.append(row)
    script = []
    if undo.script and undo.output:
        script = [f"{undo.script}\n{undo.output}"]
    elif undo.script:
        script = [undo.script]
    return {"Files": rows, "Script": script}


def _state(task: Task) -> str:
    stage = _STAGES.get(task.stage, task.stage)
    if task.slices and task.stage == "execution":
        stage = f"execution, slice {task.slice + 1} of {len(task.slices)}"
    return f"{_KINDS[task.work_type]} at {task.risk} risk. Stage: {stage}."


def _scope(task: Task) -> str:
    allowed = listing(task.allow) or "the whole repository"
    if task.forbid:
        return f"Scope: {allowed}; never {listing(task.forbid)}"
    return f"Scope: {allowed}"


def _decisions(task: Task) -> list[str]:
    """Return a row for each answered question, and one for the approval."""
    rows = []
    for question in task.questions:
        if question.answer:
            rows.append(f"{question.text}\nLooked at: {', '.join(question.looked_at)}\nAnswer: {question.answer}")
    if task.approval:
        row = f"{task.approval.by} approved on {task.approval.at[:10]}"
        if not task.approval.verified:
            row += " (unverified here)"
        rows.append(row)
    return rows


def _last_check(task: Task) -> list[str]:
    """Return the verdict of the task's last check, and then its evidence."""
    last = task.verification
    if last is None:
        return []
    verdict = f"{last.verdict} on tree {last.tree[:8]}"
    if not last.verified:
        verdict += " (unverified here)"
    return [verdict, *last.evidence]


def card(task: Task) -> Page:
    """Return the body of task.md."""
    lead = [_WRITTEN, _state(task), _scope(task)]
    if task.issue:
        lead.append(f"Issue: {task.issue}")
    sections = {"Why this much": task.reasons, "Commands": task.commands, "Decisions": _decisions(task)}
    return Page(task.goal, lead, sections)


def progress(task: Task) -> Page:
    """Return the body of progress.md."""
    deviations = [f"{question.deviation}: {question.text}" for question in task.waiting if question.deviation]
    deviations += [f"Outside the scope: {path}" for path in task.strays]
    sections = {
        "Slices": [f"{part.title}: {', '.join(part.paths)}" for part in task.slices],
        "Open questions": [question.text for question in task.waiting],
        "Open deviations": deviations,
        "Last check": _last_check(task),
        "Steps": task.log,
    }
    return Page("Progress", [_WRITTEN, _state(task)], sections)


def checkpoints(task: Task, meanings: Mapping[str, str]) -> Page:
    """Return the body of checkpoints.md. `meanings` has the task's checkpoints."""
    rows = [f"{name}, {meaning}: {task.checkpoints.get(name, 'not yet')}" for name, meaning in meanings.items()]
    return Page("Checkpoints", [_WRITTEN], {"State": rows})


def knowledge(task: Task, written: Mapping[str, str]) -> str:
    """Return the Markdown of a knowledge card. `written` has what the task's documents say under some headings."""
    risks = [f"Risk: {task.risk}", *task.reasons]
    if task.verification:
        risks += task.verification.remarks
    sections = {
        "requirement": [task.goal],
        "decisions": _decisions(task),
        "changes": list(task.changed),
        "validation": _last_check(task),
        "risks": risks,
    }
    if task.cause or written.get("root cause"):
        sections["root cause"] = [task.cause or "", *_shown_by(task)]
    lines = [f"# {markdown(task.goal)}"]
    for name, items in sections.items():
        paragraphs = written.get(name, "").split("\n\n")
        rows = [f"- {markdown(' '.join(item.split()))}" for item in items + paragraphs if item]
        lines += ["", f"## {name.capitalize()}", ""]
        lines += rows or ["None."]
    return "\n".join(lines) + "\n"


def short_fix(task: Task) -> str:
    """Return the Markdown of a small bug fix's card. Only the cause is its author's word."""
    assert task.verification
    rows = [
        f"Symptom: {task.goal}",
        f"Cause: {task.cause}",
        *_shown_by(task),
        f"Fix scope: {listing(task.changed)}",
        f"Regression run: {task.verification.verdict} on tree {task.verification.tree[:8]}. {_test_run(task)}",
    ]
    return "## Root cause\n\n" + "".join(f"- {markdown(row.strip())}\n" for row in rows)


def _shown_by(task: Task) -> list[str]:
    """Return a row on what reproduces a task's bug, if its last check found that."""
    last = task.verification
    if last is None or not (last.reproduction or last.failing_before):
        return []
    what = " ".join(last.reproduction.split()) or listing(last.failing_before, 5)
    return [f"Reproduction: {what} (fails on the old code, and passes on the new)"]


def _test_run(task: Task) -> str:
    rows = [row for row in _last_check(task) if row.startswith("tests:pass ")]
    return "".join(row.partition(": ")[2] for row in rows)


def tasks(result: TaskList) -> Page:
    sections = {
        "Here": _task_rows(result.tasks),
        "In files only; `depone task resume` takes up an open one": _task_rows(result.resumable),
    }
    return Page(count(len(result.tasks) + len(result.resumable), "task"), [], sections)


def _task_rows(found: Sequence[Task]) -> list[str]:
    rows = []
    for task in found:
        place = f", on {task.branch}" if task.branch else ""
        rows.append(f"{task.id}: {task.stage}{place}. {task.goal}")
    return rows


def grants(result: Grants) -> Page:
    rows = []
    for grant in result.grants:
        lines = [
            f"{grant.id} {grant.state}: {grant.kind} {grant.scope}",
            grant.reason,
            f"By {grant.by}, until {grant.expires_at}; {count(grant.uses, 'use')}.",
        ]
        rows.append("\n".join(lines))
    return Page(count(len(rows), "exception"), [], {"Granted": rows})


def explanation(result: Explanation) -> Page:
    sections = {
        "An agent's write": _contest_rows(result.write),
        "Profile": _contest_rows(result.profile),
        "A change to it needs": result.asked + result.notes,
        **_project_rule_sections(result.project_rules, result.conflicts),
    }
    return Page(result.path, [], sections)


def _contest_rows(contest: Contest) -> list[str]:
    rows = [_claim(contest.winner)]
    rows += [f"It beats {_claim(claimant)}" for claimant in contest.beaten]
    return rows


def _claim(claimant: Claimant) -> str:
    return f"{claimant.value} ({claimant.layer}: {claimant.source})"


def cards(result: Cards) -> Page:
    sections = {found.id: _card_rows(found) for found in result.cards}
    sections["Not read"] = list(result.problems)
    return Page(count(len(result.cards), "card"), [], sections)


def _card_rows(found: Card) -> list[str]:
    rows = [
        found.goal,
        found.path or "A light task's card, kept in the ledger.",
        f"{found.work_type}, {found.risk} risk, accepted {found.accepted_at[:10]}; modules: {listing(found.modules)}",
    ]
    rows += [f"{name}\n{text}" for name, text in found.sections.items()]
    if found.edited:
        rows.append(f"Edited since acceptance: {listing(found.edited)}")
    return rows
