"""Judges a local change: every family of rules, then one verdict."""

from collections.abc import Collection, Sequence

from depone.check.models.snapshot import Snapshot
from depone.check.models.task import TaskScope
from depone.check.rules import behaviour, profiles, task_scope, tests
from depone.core.change import Change, Document
from depone.core.choices import WorkType
from depone.core.conclude import conclude
from depone.core.evidence import Assessment, Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import listing
from depone.deep.rules import depth, inquiries, proposals
from depone.languages.edits import Edits
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.scans.models import Scan
from depone.scans.rules import controls, governance, inspection, scope, secrets, waiving, workflows
from depone.scans.rules.worktype import classify
from depone.specs.rules import judge as specs
from depone.specs.rules import waiting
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
    """Return the assessment of a snapshot. `edits` is only a shortcut: it is what would be read from it anyway."""
    change = snapshot.change
    policy = effective.policy
    edits = edits or Edits(change)
    factory = EvidenceFactory(snapshot.subject, at, effective.digest)
    classification = classify([*change.messages, change.branch or ""], change.files, policy)
    work_type = classification.work_type

    judged = _of_the_runs(factory, snapshot, edits, policy, work_type)
    of_the_diff, hidden = judge_diff(
        factory, change, effective, snapshot.codeowners, snapshot.scans, {work_type}, open_task=snapshot.remit
    )
    judged.extend(of_the_diff)
    judged.findings += inspection.judge(snapshot.inspection)

    # The profile comes first, since no comparison may stand in for a test that it requires.
    evidence = profiles.demand(factory, judged.evidence, snapshot, policy, work_type)
    evidence, findings = behaviour.added(factory, snapshot, edits, classification, evidence, judged.findings)
    evidence = _with_its_circumstances(factory, snapshot, evidence, policy)
    findings += _on_what_was_checked(snapshot)
    if snapshot.tasks:
        classification = task_scope.with_risk_of_task(classification, snapshot.tasks, change.files, policy)
        evidence, findings = task_scope.with_tasks_elsewhere(snapshot.tasks, evidence, findings)
    if snapshot.unpushed_waivers:
        findings.append(waiving.not_pushed(snapshot.unpushed_waivers))

    evidence, findings = waiving.apply(effective, change.files, evidence, findings, at)
    return conclude(
        factory, effective.digest, effective.sources, classification, len(change.files), evidence, findings, hidden
    )


def _of_the_runs(
    factory: EvidenceFactory, snapshot: Snapshot, edits: Edits, policy: Policy, work_type: WorkType
) -> Judgement:
    """Return what the tests, the policy's commands, the deeper measures and the specs show."""
    files = snapshot.change.files
    judged = tests.judge(factory, snapshot, edits, policy)
    for result in snapshot.commands:
        judged.evidence.append(commands.judge(factory, result))
    if snapshot.depth:
        judged.extend(depth.judge(factory, snapshot.depth, policy.deep))
    if snapshot.proposals:
        judged.evidence.append(proposals.evidence(factory, snapshot.proposals, required=False))
    judged.extend(inquiries.of_unasked_proofs(factory, snapshot.proofs))
    judged.extend(inquiries.required(factory, files, snapshot.verified, policy, work_type))
    if snapshot.reproduction:
        judged.evidence.append(commands.reproduction(factory, snapshot.reproduction))
    if snapshot.specs:
        judged = waiting.corrected(factory, judged, snapshot.specs)
        judged.extend(specs.judge(factory, snapshot.specs, files))
    return judged


def _with_its_circumstances(
    factory: EvidenceFactory, snapshot: Snapshot, evidence: list[Evidence], policy: Policy
) -> list[Evidence]:
    """Return the evidence with when and where it was gathered, and whether it still holds."""
    if snapshot.turn:
        evidence = [*evidence, running.of_turn(factory, snapshot.turn, bool(snapshot.change.files))]
    evidence = running.dated(evidence, snapshot.cached_at)
    evidence = running.with_reuse(evidence, snapshot.grids or (), may_be_signed=bool(policy.tests.reuse))
    evidence = running.placed(factory, evidence, snapshot.isolation)
    if snapshot.edited_since:
        return [_stale(item, snapshot.edited_since) for item in evidence]
    return evidence


def _on_what_was_checked(snapshot: Snapshot) -> list[Finding]:
    """Return a finding if the change is empty, and one for each edit that is no part of its tree."""
    findings = []
    if not snapshot.change.files:
        findings.append(EMPTY.finding(f"Nothing to check: there are no changes against {snapshot.subject.base_ref}."))
    for path in snapshot.change.edited_submodules:
        findings.append(LEFT_OUT.finding("This submodule has uncommitted edits.", path))
    return findings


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
    """Apply the rules that a local change and a pull request share. Also return the texts that no message may hold."""
    by_name = {scan.scanner: scan for scan in scans}
    leaks, hidden = secrets.judge(factory, change.files, by_name.get("kingfisher"))
    judged = Judgement()
    judged.extend(scope.judge(factory, change.files, effective.policy, codeowners, work_types, reviewed))
    judged.extend(task_scope.judge(factory, change.files, effective.policy, open_task))
    judged.extend(leaks)
    judged.extend(workflows.judge(factory, change.files, by_name.get("zizmor")))
    judged.extend(governance.judge(factory, effective, change.files))
    judged.findings += controls.judge(change.files)
    for scan in scans:
        if scan.state == "failed":
            judged.findings.append(SCANNER_FAILED.finding(f"{scan.scanner}: {scan.detail}"))
    return judged, hidden


def _stale(item: Evidence, paths: tuple[str, ...]) -> Evidence:
    return item.model_copy(
        update={
            "freshness": "stale",
            "required": item.required or item.id == "security:secrets",
            "limitations": (f"The work tree was edited during the check: {listing(paths, 5)}.", *item.limitations),
            "recommended_next_actions": ("Check again once the edits have stopped.",),
        }
    )
