"""`task:scope`: holds a real diff to its task, which is the open one or any whose card is in the change."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from depone.check.models.task import Stray, Task, TaskNotes, TaskScope
from depone.check.rules import defaults
from depone.core.change import ChangedFile
from depone.core.errors import DeponeError
from depone.core.evidence import Classification, Evidence, Finding, rank
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count
from depone.guard import boundary
from depone.guard.decide import objection_to
from depone.guard.paths import inside
from depone.guard.standing import AGENT_FILES, STATE_FILES, GuardRules
from depone.policy import frontmatter
from depone.policy.schema import Policy
from depone.scans.rules.worktype import classify

OUTSIDE = Rule(
    "task.out_of_scope",
    "high",
    "policy",
    "The change touches a path that its task may not, whatever wrote it.",
    "Take it back with `depone task undo PATH`, or have a person run `depone task approve --allow GLOB`.",
)
DISAGREE = Rule(
    "task.files_disagree",
    "high",
    "default",
    "A task's files cannot be read, or do not carry the same stage_epoch.",
    "Run `depone task recover` where the task was worked on, and commit its files.",
)
RULES = (OUTSIDE, DISAGREE, defaults.LOCAL_VALUE)
CARD = "knowledge-card.md"
HANDOFF = "handoff.md"
_ID = "task:scope"


def is_document(path: str, root: str) -> bool:
    """Return whether a path is a task's document. Only these are exempt from a scope, so nothing else hides there."""
    if not inside(path, root):
        return False
    parts = path[len(root) + 1 :].split("/")
    if len(parts) == 2 and parts[1] in (*STATE_FILES, *AGENT_FILES, CARD, HANDOFF):
        return True
    return boundary.is_module_page(path, root)


def strays(paths: Iterable[str], standing: GuardRules) -> Iterator[Stray]:
    """Yield each path that the rules in force do not allow."""
    for path in dict.fromkeys(paths):
        objection = objection_to(path, standing)
        if objection:
            rule, reason = objection
            yield Stray(path=path, rule=rule, reason=reason)
            continue
        # A person who edits the policy during a task can put it in the scope by its very name.
        is_guarded = boundary.is_own(path, standing.tasks_root) or boundary.is_credential(path)
        if is_guarded and path not in standing.allow:
            reason = f"{path} holds credentials or Depone's own settings, which a task changes only if it names them."
            yield Stray(path=path, rule="boundary.own", reason=reason)


def judge(factory: EvidenceFactory, files: Sequence[ChangedFile], policy: Policy, scope: TaskScope | None) -> Judgement:
    """Hold a change to the open task's scope, or else to that of the tasks whose cards it has."""
    if scope is None:
        judged = _of_cards(factory, files, policy)
        judged.evidence += _missing_card(factory, files, policy)
    else:
        findings = [_finding_of(stray) for stray in scope.strays]
        reason = f"Task {scope.task} changed {count(scope.changed, 'path')}, {len(findings)} of them outside its scope."
        judged = Judgement([factory.from_findings(_ID, findings, reason, source="local_run")], findings)
    if judged.evidence:
        judged.findings += defaults.findings(files)
    return judged


def with_risk_of_task(
    classification: Classification, notes: TaskNotes, files: Sequence[ChangedFile], policy: Policy
) -> Classification:
    """Return a classification with the risk of the change's task, unless the diff shows a higher one."""
    if notes.risk is None:
        return classification
    of_the_diff = classify([], files, policy)
    # Every change of code is medium at first sight. A task weighs that more finely.
    if rank(of_the_diff.risk) > max(rank("medium"), rank(notes.risk)):
        return classification.model_copy(update={"risk": of_the_diff.risk, "risk_reasons": of_the_diff.risk_reasons})
    reasons = notes.risk_reasons or ("Its task found nothing that raises the risk.",)
    return classification.model_copy(update={"risk": notes.risk, "risk_reasons": reasons})


def with_tasks_elsewhere(
    notes: TaskNotes, evidence: list[Evidence], findings: list[Finding]
) -> tuple[list[Evidence], list[Finding]]:
    """Return them with remedies that work here, if the change holds the card of a task that waits elsewhere."""
    remedies = {f"task:{task}": remedy for task, remedy in notes.elsewhere.items()}
    remedy = None
    items = []
    for item in evidence:
        if item.id in remedies:
            remedy = remedies[item.id]
            item = item.model_copy(update={"recommended_next_actions": (remedy,)})
        items.append(item)
    reworded = []
    for finding in findings:
        if remedy and finding.rule in (OUTSIDE.id, DISAGREE.id):
            finding = finding.model_copy(update={"remedy": remedy, "message": bare_reason(finding.message)})
        reworded.append(finding)
    return items, reworded


def bare_reason(objection: str) -> str:
    """Return the guard's objection to a path without its advice, which is for an edit that is not made yet."""
    return objection.partition(" Stay inside it")[0].removesuffix(" Leave it as it is.")


def _finding_of(stray: Stray) -> Finding:
    finding = OUTSIDE.finding(stray.reason, stray.path)
    return finding.model_copy(update={"remedy": stray.remedy or finding.remedy})


def _missing_card(factory: EvidenceFactory, files: Sequence[ChangedFile], policy: Policy) -> list[Evidence]:
    """Return the evidence that is missing if the policy requires a card of each change of code, and this has none."""
    if policy.tasks.cards != "required" or not any("source" in file.roles for file in files):
        return []
    documents = [file for file in files if file.status != "deleted" and is_document(file.path, policy.tasks.root)]
    if any(file.path.endswith(f"/{CARD}") for file in documents):
        return []
    if any(task.is_open for task in _read_cards(files, policy.tasks.root).tasks):
        return []  # Its acceptance is asked for, and that writes the card.
    reason = "The policy requires a knowledge card with each change of code, and this one has none."
    action = 'Run `depone task start "GOAL" --adopt`, and then `depone task accept`.'
    return [factory.evidence("task:card", "unverified", reason, kind="task", actions=[action])]


@dataclass
class _Cards:
    """What the task cards in a change say. `unread` has a sentence for each one that was seen only in part."""

    tasks: list[Task] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def _of_cards(factory: EvidenceFactory, files: Sequence[ChangedFile], policy: Policy) -> Judgement:
    """Judge a change by its cards. A card is its author's word, so it can only add demands."""
    cards = _read_cards(files, policy.tasks.root)
    if not (cards.tasks or cards.findings or cards.unread):
        return Judgement()
    findings = list(cards.findings)
    if cards.tasks and not cards.unread:
        findings += _outside_every_task(cards.tasks, files, policy)

    names = ", ".join(task.id for task in cards.tasks) or "its task"
    reason = f"The change is held to the scope of {names}."
    evidence = [factory.from_findings(_ID, findings, reason, unread=cards.unread)]
    for task in cards.tasks:
        if task.is_open:
            reason = f"Task {task.id} is at its {task.stage} stage."
            action = "Finish it with `depone task accept`."
            evidence.append(factory.evidence(f"task:{task.id}", "unverified", reason, kind="task", actions=[action]))
    return Judgement(evidence, findings)


def _read_cards(files: Sequence[ChangedFile], root: str) -> _Cards:
    present = {file.path: file for file in files if file.status != "deleted"}
    cards = _Cards()
    for path, card in present.items():
        if not (is_document(path, root) and path.endswith("/task.md")):
            continue
        if card.excerpt and card.status != "added":
            cards.unread.append(f"Only a part of {path} was read. Run `depone check` on this change.")
            continue
        folder = posixpath.dirname(path)
        epochs = {_epoch(present.get(f"{folder}/{name}")) for name in STATE_FILES}
        if "stage_epoch" not in _text(card) and not any(epochs):
            continue  # It is some other tool's task.md.

        try:
            task = frontmatter.read(path, _text(card), Task, "")
        except DeponeError as error:
            cards.findings.append(DISAGREE.finding(error.cause, path))
            continue
        if len(epochs) > 1:
            cards.findings.append(DISAGREE.finding("The task's three files disagree.", path))
        if task.stage != "closed":
            cards.tasks.append(task)
    return cards


def _outside_every_task(tasks: Sequence[Task], files: Sequence[ChangedFile], policy: Policy) -> list[Finding]:
    """Return a finding for each changed path that no task allows, and that none found changed when it began."""
    paths = []
    for file in files:
        paths += [path for path in file.paths if not is_document(path, policy.tasks.root)]
    first, *others = tasks
    outside = list(strays(paths, _standing(first, policy)))
    for task in others:
        refused = {stray.path for stray in strays(paths, _standing(task, policy))}
        outside = [stray for stray in outside if stray.path in refused]

    carried: set[str] = set()
    for task in tasks:
        carried.update(task.carried)
    outside = [stray for stray in outside if stray.path not in carried]
    light_work = _changed_by_light_tasks(files, policy.tasks.root)
    outside = [stray for stray in outside if stray.rule == "workspace.forbidden" or stray.path not in light_work]
    if not any(task.is_open for task in tasks):
        # What is written about finished work, such as a line of the changelog, is a plain change.
        prose = {file.path for file in files if file.roles == {"docs"}}
        outside = [stray for stray in outside if stray.rule != OUTSIDE.id or stray.path not in prose]
    findings = []
    for stray in outside:
        finding = OUTSIDE.finding(stray.reason, stray.path)
        if stray.rule == "workspace.forbidden":
            # No approval lifts what the policy forbids.
            finding = finding.model_copy(update={"remedy": "Take it back with `depone task undo PATH`."})
        findings.append(finding)
    return findings


class _CardPaths(BaseModel):
    """The one field of a knowledge card that a check reads."""

    paths: tuple[str, ...]


def _changed_by_light_tasks(files: Sequence[ChangedFile], root: str) -> set[str]:
    """Return the paths that accepted light tasks have changed. Such a task has a knowledge card, and no task.md."""
    present = {file.path: file for file in files if file.status != "deleted"}
    paths: set[str] = set()
    for path, file in present.items():
        is_card = is_document(path, root) and path.endswith(f"/{CARD}")
        if is_card and f"{posixpath.dirname(path)}/task.md" not in present:
            # A card that cannot be read vouches for no path.
            with suppress(DeponeError):
                paths.update(frontmatter.read(path, _text(file), _CardPaths, "").paths)
    return paths


def _standing(task: Task, policy: Policy) -> GuardRules:
    forbidden = [["workspace", "the policy", pattern] for pattern in policy.guard.forbid]
    forbidden += [["task", "the task", pattern] for pattern in task.forbid]
    return GuardRules({"forbidden": forbidden, "allow": list(task.allow), "tasks_root": policy.tasks.root})


def _text(file: ChangedFile) -> str:
    return file.new or "\n".join(line for _, line in file.added_lines())


def _epoch(file: ChangedFile | None) -> str | None:
    if file is None:
        return None
    written = re.search(r"stage_epoch:\s*(\d+)", _text(file))
    return written[1] if written else None
