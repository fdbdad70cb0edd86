"""Tasks, their documents, cards and grants."""

from collections.abc import Mapping

from depone.check.models.task import Task
from depone.core.text import count, listing
from depone.report import common
from depone.report.escape import markdown
from depone.report.page import Page
from depone.tasks.models.task import Cards, Contest, Explanation, Grants, TaskList, TaskReport, Undo

_WRITTEN = "Depone writes this file. Change it through `depone task`."


def report(result: TaskReport) -> Page:
    task, check = result.task, result.check
    lead = [f"{task.id}: {task.goal}", _state(task), f"Scope: {_scope(task)}"] if task else []
    sections: dict[str, list[str]] = {"In the way": [*result.blockers]}
    if check:
        lead.append(f"Check: {check.verdict}. {common.summary(check)}")
        sections["Evidence"] = [
            f"{e.id} {common.state(e)}: {e.reason}" for e in check.evidence if e.state != "not_applicable"
        ]
        sections["Findings"] = [f"{f.severity} {f.rule} {common.place(f)}\n{f.message}" for f in check.findings[:30]]
    elif result.evidence and result.changed:
        lead.append(f"Changed: {listing(result.changed, 8)}. Evidence: {result.evidence}.")
    if result.undo:
        sections = _undo(result.undo)
    elif task and not check:
        sections |= {
            "Why this much": [*task.reasons],
            "Decisions": _decisions(task),
            "Notes, unverified": [*task.notes],
        }
    actions = check.recommended_next_actions[:5] if check and not result.ok else ()
    return Page(result.message, lead, sections | {"Next": [*actions, *result.next_steps]})


def _undo(undo: Undo) -> dict[str, list[str]]:
    rows = []
    for item in undo.items:
        row = f"{item.action} {item.path}"
        if item.reason:
            row += f": {item.reason}"
        elif not item.seen:
            row += " (the guard did not see the agent do this, so it may be yours)"
        rows.append(row)
    return {"Files": rows, "Script": ["\n".join(filter(None, (undo.script, undo.output)))] * bool(undo.script)}


def _state(task: Task) -> str:
    part = f", slice {task.slice + 1} of {len(task.slices)}" if task.slices and task.stage == "execution" else ""
    return f"A {task.mode} {task.work_type} task at {task.risk} risk. Stage: {task.stage}{part}."


def _scope(task: Task) -> str:
    return (listing(task.allow) or "the whole repository") + f"; never {listing(task.forbid)}" * bool(task.forbid)


def _decisions(task: Task) -> list[str]:
    rows = [
        f"{one.text}\nLooked at: {', '.join(one.looked_at)}\nAnswer: {one.answer}"
        for one in task.questions
        if one.answer
    ]
    if approval := task.approval:
        rows.append(f"{approval.by} approved on {approval.at[:10]}" + " (unverified here)" * (not approval.verified))
    return rows


def _validation(task: Task) -> list[str]:
    last = task.verification
    doubt = " (unverified here)" * bool(last and not last.verified)
    return [f"{last.verdict} on tree {last.tree[:8]}{doubt}", *last.evidence] if last else []


def card(task: Task) -> Page:
    lead = [_WRITTEN, _state(task), f"Scope: {_scope(task)}", *[f"Issue: {task.issue}"] * bool(task.issue)]
    return Page(
        task.goal, lead, {"Why this much": task.reasons, "Commands": task.commands, "Decisions": _decisions(task)}
    )


def progress(task: Task) -> Page:
    deviations = [f"{one.deviation}: {one.text}" for one in task.waiting if one.deviation]
    sections = {
        "Slices": [f"{one.title}: {', '.join(one.paths)}" for one in task.slices],
        "Open questions": [one.text for one in task.waiting],
        "Open deviations": [*deviations, *(f"Outside the scope: {path}" for path in task.strays)],
        "Last check": _validation(task),
        "Steps": task.log,
    }
    return Page("Progress", [_WRITTEN, _state(task)], sections)


def checkpoints(task: Task, meanings: Mapping[str, str]) -> Page:
    used = meanings if task.mode == "controlled" else ("CP1", "CP4", "CP5")
    rows = [f"{name}, {meanings[name]}: {task.checkpoints.get(name, 'not yet')}" for name in used]
    return Page("Checkpoints", [_WRITTEN], {"State": rows})


def knowledge(task: Task, written: Mapping[str, str]) -> str:
    """`written` holds what the task's own documents say under some of the headings."""
    parts = {
        "requirement": [task.goal],
        "decisions": _decisions(task),
        "changes": [*task.changed],
        "validation": _validation(task),
        "risks": [f"Risk: {task.risk}", *task.reasons, *(task.verification.remarks if task.verification else ())],
    }
    lines = [f"# {markdown(task.goal)}"]
    for name, items in parts.items():
        rows = [
            f"- {markdown(' '.join(item.split()))}" for item in [*items, *written.get(name, "").split("\n\n")] if item
        ]
        lines += ["", f"## {name.capitalize()}", "", *(rows or ["None."])]
    return "\n".join(lines) + "\n"


def tasks(result: TaskList) -> Page:
    def rows(found: tuple[Task, ...]) -> list[str]:
        return [f"{task.id}: {task.stage}, {task.mode}. {task.goal}" for task in found]

    sections = {
        "Here": rows(result.tasks),
        "In files only; `depone task resume` takes up an open one": rows(result.resumable),
    }
    return Page(count(len(result.tasks) + len(result.resumable), "task"), [], sections)


def grants(result: Grants) -> Page:
    rows = [
        f"{one.id} {one.state}: {one.kind} {one.scope}\n{one.reason}\n"
        f"By {one.by}, until {one.expires_at}; {count(one.uses, 'use')}."
        for one in result.grants
    ]
    return Page(count(len(rows), "exception"), [], {"Granted": rows})


def explanation(result: Explanation) -> Page:
    def rows(contest: Contest) -> list[str]:
        first, *rest = (f"{one.value} ({one.layer}: {one.source})" for one in (contest.winner, *contest.beaten))
        return [first, *(f"It beats {row}" for row in rest)]

    sections = {"An agent's write": rows(result.write), "Profile": rows(result.profile)}
    return Page(result.path, [], sections | {"A change to it needs": [*result.asked, *result.notes]})


def cards(result: Cards) -> Page:
    sections = {
        card.id: [
            card.goal,
            card.path or "A light task's card, kept in the ledger.",
            f"{card.work_type}, {card.risk} risk, accepted {card.accepted_at[:10]}; modules: {listing(card.modules)}",
            *(f"{name}\n{text}" for name, text in card.sections.items()),
            *[f"Edited since acceptance: {listing(card.edited)}"] * bool(card.edited),
        ]
        for card in result.cards
    }
    return Page(count(len(result.cards), "card"), [], {**sections, "Not read": result.problems})
