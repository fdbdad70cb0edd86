"""`task:scope`: holds a real diff to its task, which is the open one or any whose card is in the change."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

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
CARD, HANDOFF, MODULES = "knowledge-card.md", "handoff.md", "_modules"
_ID = "task:scope"


def is_document(path: str, root: str) -> bool:
    """Only these names are exempt from a scope, so that nothing else can hide in a task's folder."""
    if not inside(path, root):
        return False
    parts = path[len(root) + 1 :].split("/")
    known = len(parts) == 2 and parts[1] in (*STATE_FILES, *AGENT_FILES, CARD, HANDOFF)
    return known or (parts[0] == MODULES and parts[-1] == "MODULE.md")


def strays(paths: Iterable[str], standing: GuardRules) -> Iterator[Stray]:
    """A person who edits the policy during a task can put it in the scope by its very name."""
    for path in dict.fromkeys(paths):
        guarded = boundary.is_own(path, standing.tasks_root) or boundary.is_credential(path)
        if found := objection_to(path, standing):
            yield Stray(path=path, rule=found[0], reason=found[1])
        elif guarded and path not in standing.allow:
            reason = f"{path} holds credentials or Depone's own settings, which a task changes only if it names them."
            yield Stray(path=path, rule="boundary.own", reason=reason)


def judge(factory: EvidenceFactory, files: Sequence[ChangedFile], policy: Policy, remit: TaskScope | None) -> Judgement:
    if remit is None:
        judged = _of_cards(factory, files, policy)
    else:
        findings = [OUTSIDE.finding(stray.reason, stray.path) for stray in remit.strays]
        reason = f"Task {remit.task} changed {count(remit.changed, 'path')}, {len(findings)} of them outside its scope."
        judged = Judgement([factory.from_findings(_ID, findings, reason, source="local_run")], findings)
    judged.findings += defaults.findings(files) if judged.evidence else ()
    return judged


def _of_cards(factory: EvidenceFactory, files: Sequence[ChangedFile], policy: Policy) -> Judgement:
    """A card is its author's word. It can only add demands: the tests are run whatever it says."""
    root, present = policy.tasks.root, {file.path: file for file in files if file.status != "deleted"}
    cards = [file for path, file in present.items() if is_document(path, root) and path.endswith("/task.md")]
    tasks, findings, unread = [], list[Finding](), []
    for card in cards:
        folder = posixpath.dirname(card.path)
        epochs = {_epoch(present.get(f"{folder}/{name}")) for name in STATE_FILES}
        if card.excerpt and card.status != "added":
            unread.append(f"Only a part of {card.path} was read. Run `depone check` on this change.")
        elif "stage_epoch" in _text(card) or any(epochs):
            try:
                task = frontmatter.read(card.path, _text(card), Task, "")
            except DeponeError as error:
                findings.append(DISAGREE.finding(error.cause, card.path))
                continue
            findings += [DISAGREE.finding("The task's three files disagree.", card.path)] * (len(epochs) > 1)
            tasks += [task] * (task.stage != "closed")
    if not (tasks or findings or unread):
        return Judgement()
    paths = [path for file in files for path in file.paths if not is_document(path, root)]
    refused = [{stray.path: stray for stray in strays(paths, _standing(task, policy))} for task in tasks]
    carried = {path for task in tasks for path in task.carried}
    for path, stray in refused[0].items() if refused and not unread else ():
        if path not in carried and all(path in others for others in refused):
            findings.append(OUTSIDE.finding(stray.reason, path))
    reason = f"The change is held to the scope of {', '.join(task.id for task in tasks) or 'its task'}."
    evidence = [factory.from_findings(_ID, findings, reason, unread=unread)]
    for task in (task for task in tasks if task.is_open):
        reason, action = f"Task {task.id} is at its {task.stage} stage.", "Finish it with `depone task accept`."
        evidence.append(factory.evidence(f"task:{task.id}", "unverified", reason, kind="task", actions=[action]))
    return Judgement(evidence, findings)


def _standing(task: Task, policy: Policy) -> GuardRules:
    forbidden = [["workspace", "the policy", pattern] for pattern in policy.guard.forbid]
    forbidden += [["task", "the task", pattern] for pattern in task.forbid]
    return GuardRules({"forbidden": forbidden, "allow": list(task.allow), "tasks_root": policy.tasks.root})


def _text(file: ChangedFile) -> str:
    return file.new or "\n".join(line for _, line in file.added_lines())


def _epoch(file: ChangedFile | None) -> str | None:
    return match[1] if file and (match := re.search(r"stage_epoch:\s*(\d+)", _text(file))) else None
