"""Judges a local change: every family of rules, then one verdict."""

from collections.abc import Collection, Sequence

from depone.check.models.snapshot import Snapshot
from depone.check.models.task import TaskScope
from depone.check.rules import behaviour, profiles, task_scope, tests
from depone.core.change import Change, Document
from depone.core.choices import WorkType
from depone.core.conclude import conclude
from depone.core.evidence import Assessment, Evidence
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import listing
from depone.deep.rules import depth, inquiries
from depone.languages.edits import Edits
from depone.policy.load import Effective
from depone.scans.models import Scan
from depone.scans.rules import governance, inspection, scope, secrets, waiving, workflows
from depone.scans.rules.worktype import classify
from depone.specs.rules import judge as specs
from depone.testrun.rules import project_commands as commands
from depone.testrun.rules import running

EMPTY = Rule(
    "change.empty",
    "medium",
    "default",
    "Nothing differs from the base, so nothing was checked.",
    "If the work is already committed to this branch, name an earlier base: `depone check --base HEAD~1`.",
)
LEFT_OUT = Rule(
    "change.left_out",
    "medium",
    "default",
    "A submodule has uncommitted edits, which are no part of the tree that was checked.",
    "Commit them in the submodule, then check again.",
)
SCANNER_FAILED = Rule(
    "change.scanner_failed",
    "medium",
    "default",
    "An installed scanner gave no result. The built-in rules still ran.",
    "Run `depone doctor`, and reinstall the `scan` extra.",
)
RULES = (EMPTY, LEFT_OUT, SCANNER_FAILED)


def assess(snapshot: Snapshot, effective: Effective, at: str, edits: Edits | None = None) -> Assessment:
    """`edits` is only a shortcut: it is what would be read from the snapshot anyway."""
    change, policy = snapshot.change, effective.policy
    factory = EvidenceFactory(snapshot.subject, at, effective.digest)
    classification = classify([*change.messages, change.branch or ""], change.files, policy)
    diff, hidden = judge_diff(
        factory,
        change,
        effective,
        snapshot.codeowners,
        snapshot.scans,
        {classification.work_type},
        open_task=snapshot.remit,
    )
    edits = edits or Edits(change)
    parts = [
        tests.judge(factory, snapshot, edits, policy),
        Judgement([commands.judge(factory, result) for result in snapshot.commands]),
        depth.judge(factory, snapshot.depth, policy.deep) if snapshot.depth else Judgement(),
        inquiries.required(factory, change.files, snapshot.verified, policy, classification.work_type),
        Judgement([commands.reproduction(factory, snapshot.reproduction)] if snapshot.reproduction else []),
        specs.judge(factory, snapshot.specs, change.files) if snapshot.specs else Judgement(),
        diff,
        Judgement(findings=inspection.judge(snapshot.inspection)),
    ]
    evidence = [item for part in parts for item in part.evidence]
    evidence = profiles.demand(factory, evidence, snapshot, policy, classification.work_type)
    findings = [finding for part in parts for finding in part.findings]
    evidence, findings = behaviour.added(factory, snapshot, edits, classification, evidence, findings)
    evidence += [running.of_turn(factory, snapshot.turn, bool(change.files))] if snapshot.turn else []
    evidence = running.dated(evidence, snapshot.cached_at)
    evidence = running.placed(factory, evidence, snapshot.isolation)
    if not change.files:
        findings.append(EMPTY.finding(f"Nothing to check: there are no changes against {snapshot.subject.base_ref}."))
    findings += [LEFT_OUT.finding("This submodule has uncommitted edits.", path) for path in change.edited_submodules]
    if snapshot.edited_since:
        evidence = [_stale(item, snapshot.edited_since) for item in evidence]
    evidence, findings = waiving.apply(effective, change.files, evidence, findings, at)
    return conclude(
        factory, effective.digest, effective.sources, classification, len(change.files), evidence, findings, hidden
    )


def judge_diff(
    factory: EvidenceFactory,
    change: Change,
    effective: Effective,
    codeowners: Document | None,
    scans: Sequence[Scan],
    work_types: Collection[WorkType],
    reviewed: Collection[str] | None = None,
    open_task: TaskScope | None = None,
) -> tuple[Judgement, set[str]]:
    """The rules that a local change and a pull request share, and the texts to keep out of every message."""
    by_name = {scan.scanner: scan for scan in scans}
    leaks, hidden = secrets.judge(factory, change.files, by_name.get("kingfisher"))
    parts = [
        scope.judge(factory, change.files, effective.policy, codeowners, work_types, reviewed),
        task_scope.judge(factory, change.files, effective.policy, open_task),
        leaks,
        workflows.judge(factory, change.files, by_name.get("zizmor")),
        governance.judge(factory, effective, change.files),
    ]
    findings = [finding for part in parts for finding in part.findings]
    findings += [SCANNER_FAILED.finding(f"{s.scanner}: {s.detail}") for s in scans if s.state == "failed"]
    return Judgement([item for part in parts for item in part.evidence], findings), hidden


def _stale(item: Evidence, paths: tuple[str, ...]) -> Evidence:
    return item.model_copy(
        update={
            "freshness": "stale",
            "required": item.required or item.id == "security:secrets",
            "limitations": (f"The work tree was edited during the check: {listing(paths, 5)}.", *item.limitations),
            "recommended_next_actions": ("Check again once the edits have stopped.",),
        }
    )
