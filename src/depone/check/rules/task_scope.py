"""`task:scope`: holds a real diff to its task, which is the open one or any whose card is in the change."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from depone.check.models.task import Stray, Task, TaskScope
from depone.check.rules import defaults
from depone.core.change import ChangedFile
from depone.core.errors import DeponeError
from depone.core.evidence import Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count
from depone.guard import boundary
from depone.guard.decide import objection_to
from depone.guard.paths import inside
from depone.guard.standing import AGENT_FILES, STATE_FILES, GuardRules
from depone.policy import frontmatter
from depone.policy.schema import Policy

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
MODULES = "_modules"
_ID = "task:scope"


def is_document(path: str, root: str) -> bool:
    """Return whether a path is a task's document. Only these are exempt from a scope, so nothing else hides there."""
    if not inside(path, root):
        return False
    parts = path[len(root) + 1 :].split("/")
    if len(parts) == 2 and parts[1] in (*STATE_FILES, *AGENT_FILES, CARD, HANDOFF):
        return True
    return parts[0] == MODULES and parts[-1] == "MODULE.md"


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
    else:
        findings = [OUTSIDE.finding(stray.reason, stray.path) for stray in scope.strays]
        reason = f"Task {scope.task} changed {count(scope.changed, 'path')}, {len(findings)} of them outside its scope."
        judged = Judgement([factory.from_findings(_ID, findings, reason, source="local_run")], findings)
    if judged.evidence:
        judged.findings += defaults.findings(files)
    return judged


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
    return [OUTSIDE.finding(stray.reason, stray.path) for stray in outside if stray.path not in carried]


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
