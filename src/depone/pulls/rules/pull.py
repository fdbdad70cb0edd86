"""Judges a pull request: the gate, the rules that `check` applies to a diff, and the review standard."""

from depone.check.rules import assess
from depone.core import injection
from depone.core.change import ChangedFile, Document
from depone.core.choices import WorkType
from depone.core.conclude import conclude, digested
from depone.core.credentials import scrub
from depone.core.evidence import Classification, Evidence, Subject
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.github.models import Pull
from depone.languages.edits import Edits
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.pulls.models.gate import PullAssessment, TestChanges
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.pulls.rules import gate, scanner, standard, tested
from depone.pulls.rules.merge_blockers import CI, COLLECTION, MergeBlockers
from depone.scans.models import Inspection
from depone.scans.rules import inspection, waiving
from depone.scans.rules.worktype import classify

_FROM_THE_DIFF = ("scope:paths", "security:secrets", "security:workflows", "tests:integrity", injection.ID)


def classified(
    pull: Pull, files: tuple[ChangedFile, ...], policy: Policy, chosen: WorkType | None
) -> tuple[Classification, set[WorkType]]:
    """Also the work types under which risk rules apply: naming a type cannot escape the inferred one's rules."""
    texts = [pull.title, *pull.labels, pull.head_ref]
    inferred = classify(texts, files, policy)
    kind = classify(texts, files, policy, chosen) if chosen else inferred
    return kind, {kind.work_type, inferred.work_type}


def assess_pull(snapshot: PullSnapshot | UnreadPull, effective: Effective, at: str) -> PullAssessment:
    if isinstance(snapshot, UnreadPull):
        return _unread(snapshot, effective, at)
    pull, change = snapshot.pull, snapshot.change
    subject = Subject(
        type="pull_request",
        repo=snapshot.repo,
        number=pull.number,
        ref=pull.head_ref,
        sha=pull.head_sha,
        base_ref=pull.base_ref,
        base_sha=pull.base_sha,
    )
    factory = EvidenceFactory(subject, at, effective.digest, pull.url)
    kind, types = classified(pull, change.files, effective.policy, snapshot.asked.work_type)
    judged, edits = gate.judge(factory, snapshot, effective, types), Edits(change)
    codeowners = snapshot.codeowners if isinstance(snapshot.codeowners, Document) else None
    diff, hidden = assess.judge_diff(
        factory, change, effective, codeowners, snapshot.scans, types, judged.reviewed_risks
    )
    tests = tested.changes(snapshot, edits, kind.work_type)
    texts = {"title": pull.title, "description": pull.body, "branch name": pull.head_ref}
    texts |= {"labels": "\n".join(pull.labels), "file names": "\n".join(file.path for file in change.files)}
    parts = [
        tested.judge(
            factory, snapshot, edits, next(item for item in judged.evidence if item.id == CI), effective.policy
        ),
        diff,
        injection.judge(factory, texts),
    ]
    scanners = scanner.signals(snapshot, judged.gate.checks) if snapshot.asked.standard == "security-focused" else None
    parts += [] if scanners is None else [scanner.judge(factory, scanners)]
    evidence = [*judged.evidence, *(_cut(item, snapshot.files_gap) for part in parts for item in part.evidence)]
    findings = [*judged.findings, *(finding for part in parts for finding in part.findings)]
    findings += inspection.judge(_fullest_inspection(snapshot))
    findings += standard.judge(snapshot, kind, judged.gate, tests)
    if not change.files and not snapshot.files_gap:
        findings.append(assess.EMPTY.finding("The pull request changes no file."))
    if judged.moved:
        evidence = [item.model_copy(update={"freshness": "stale"}) for item in evidence]
    elif isinstance(snapshot.again, Gap):
        evidence = [item.model_copy(update={"freshness": "unknown"}) for item in evidence]
    evidence, findings = waiving.apply(effective, change.files, evidence, findings, at)
    result = conclude(
        factory, effective.digest, effective.sources, kind, pull.changed_files, evidence, findings, hidden
    )
    shown = scrub(judged.gate.model_copy(update={"secret_scanners": scanners}), hidden)
    whole = PullAssessment(
        **dict(result),
        pull=scrub(pull.model_copy(update={"body": ""}), hidden),
        codeowners_found=codeowners is not None,
        lockfile_changed=any(standard.is_lockfile(file.path) for file in change.files),
        policy=scrub(summary.standing(effective)),
        standard=snapshot.asked.standard,
        gate=shown,
        tests=tests,
    )
    return digested(whole)


def _fullest_inspection(snapshot: PullSnapshot) -> Inspection:
    """Return the inspection of the local run if there was one, since it saw the whole repository."""
    if snapshot.local:
        return snapshot.local.inspection
    return snapshot.inspection


def _cut(item: Evidence, gap: Gap | None) -> Evidence:
    """What was judged from the diff says nothing about files that were not listed."""
    if gap is None or item.id not in _FROM_THE_DIFF:
        return item
    state = item.state if item.state in ("failed", "pending") else "unverified"
    note = "Not every changed file could be read."
    reason = note if state == "unverified" else item.reason
    return item.model_copy(update={"state": state, "completeness": "partial", "reason": reason})


def _unread(snapshot: UnreadPull, effective: Effective, at: str) -> PullAssessment:
    factory = EvidenceFactory(
        Subject(type="pull_request", repo=snapshot.repo, number=snapshot.number), at, effective.digest
    )
    merge_blockers = MergeBlockers()
    merge_blockers.unread(COLLECTION, "pull_request", "The pull request", snapshot.gap)
    evidence = merge_blockers.evidence(factory, COLLECTION, "").model_copy(
        update={"freshness": "unknown", "completeness": "omitted"}
    )
    result = conclude(
        factory, effective.digest, effective.sources, classify([], [], effective.policy), 0, [evidence], [], ()
    )
    unknown = merge_blockers.gate()
    tests = TestChanges(written=0, removed=0, coverage="insufficient_evidence")
    policy, chosen = summary.standing(effective), snapshot.asked.standard
    return digested(PullAssessment(**dict(result), policy=policy, standard=chosen, gate=unknown, tests=tests))
