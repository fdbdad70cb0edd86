"""Judges a pull request: the gate, the rules that `check` applies to a diff, and the review standard."""

from depone.check.rules import assess
from depone.core import injection
from depone.core.change import Document
from depone.core.choices import WorkType
from depone.core.conclude import conclude, digested
from depone.core.credentials import scrub
from depone.core.evidence import Classification, Evidence, Subject
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory, Judgement
from depone.languages.edits import Edits
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.pulls.models.gate import PullAssessment, TestChanges
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.pulls.rules import gate, joining, scanner, standard, tested, waivers
from depone.pulls.rules.merge_blockers import COLLECTION, MergeBlockers
from depone.scans.models import Inspection
from depone.scans.rules import inspection, waiving
from depone.scans.rules.worktype import classify

_FROM_THE_DIFF = ("scope:paths", "security:secrets", "security:workflows", "tests:integrity", injection.ID)


def assess_pull(
    snapshot: PullSnapshot | UnreadPull, effective: Effective, at: str, checked: joining.Checked | None = None
) -> PullAssessment:
    """Return the assessment of a pull request under a policy, at the time `at`. `checked` is a check to join to it."""
    if isinstance(snapshot, UnreadPull):
        return _assess_unread(snapshot, effective, at)

    pull = snapshot.pull
    change = snapshot.change
    factory = EvidenceFactory(_subject(snapshot), at, effective.digest, pull.url)
    kind, work_types = _classify(snapshot, effective.policy)
    effective = waivers.without_doubted(effective, snapshot.doubted_waivers)
    objection = joining.objection(checked, snapshot) if checked else None
    is_joined = checked is not None and objection is None
    local = checked.snapshot if checked and is_joined else snapshot.local
    tests_ran = is_joined and local is not None and bool(local.grids)
    judged = gate.judge(factory, snapshot, effective, work_types, tests_ran=tests_ran)
    if local:
        local = joining.with_approval(local, judged.head_approver)
        snapshot = snapshot.model_copy(update={"local": local})

    edits = Edits(change)
    codeowners = snapshot.codeowners if isinstance(snapshot.codeowners, Document) else None
    of_diff, secrets = assess.judge_diff(
        factory, change, effective, codeowners, snapshot.scans, work_types, judged.reviewed_risks
    )
    tests = tested.changes(snapshot, edits, kind.work_type)

    beyond_gate = Judgement()
    if not is_joined:
        beyond_gate.extend(tested.judge(factory, snapshot, edits, judged.ci_evidence, effective.policy, kind))
    beyond_gate.extend(of_diff)
    beyond_gate.extend(injection.judge(factory, _author_texts(snapshot)))
    scanners = None
    if snapshot.asked.standard == "security-focused":
        scanners = scanner.signals(snapshot, judged.gate.checks)
        beyond_gate.extend(scanner.judge(factory, scanners))

    findings = judged.findings + beyond_gate.findings
    findings += inspection.judge(_fullest_inspection(snapshot))
    findings += standard.judge(snapshot, kind, judged.gate, tests)
    findings += waivers.findings(snapshot.doubted_waivers)
    if not change.files and not snapshot.files_gap:
        findings.append(assess.EMPTY.finding("The pull request changes no file."))

    evidence = judged.evidence + [_allowing_for_unlisted(item, snapshot.files_gap) for item in beyond_gate.evidence]
    evidence = _with_freshness(evidence, snapshot, moved=judged.moved)
    evidence, findings = waiving.apply(effective, change.files, evidence, findings, at)
    if checked:
        evidence.append(joining.evidence(factory, checked, objection))
    if local and is_joined:
        whole = joining.merged(Judgement(evidence, findings), assess.assess(local, effective, at))
        evidence, findings = whole.evidence, whole.findings
    if local:
        evidence = [joining.in_terms_of_reviews(item, judged.head_approver) for item in evidence]
    result = conclude(
        factory, effective.digest, effective.sources, kind, pull.changed_files, evidence, findings, secrets
    )

    assessment = PullAssessment(
        **dict(result),
        pull=scrub(pull.model_copy(update={"body": ""}), secrets),
        codeowners_found=codeowners is not None,
        lockfile_changed=any(standard.is_lockfile(file.path) for file in change.files),
        policy=scrub(summary.standing(effective)),
        standard=snapshot.asked.standard,
        gate=scrub(judged.gate.model_copy(update={"secret_scanners": scanners}), secrets),
        tests=tests,
    )
    return digested(assessment)


def _subject(snapshot: PullSnapshot) -> Subject:
    pull = snapshot.pull
    return Subject(
        type="pull_request",
        repo=snapshot.repo,
        number=pull.number,
        ref=pull.head_ref,
        sha=pull.head_sha,
        base_ref=pull.base_ref,
        base_sha=pull.base_sha,
    )


def _classify(snapshot: PullSnapshot, policy: Policy) -> tuple[Classification, set[WorkType]]:
    """Return the pull request's classification, and the work types whose risk rules apply to it."""
    pull = snapshot.pull
    texts = [pull.title, *pull.labels, pull.head_ref]
    inferred = classify(texts, snapshot.change.files, policy)
    if not snapshot.asked.work_type:
        return inferred, {inferred.work_type}
    chosen = classify(texts, snapshot.change.files, policy, snapshot.asked.work_type)
    # Naming a type must not be a way to escape the inferred one's rules.
    return chosen, {chosen.work_type, inferred.work_type}


def _author_texts(snapshot: PullSnapshot) -> dict[str, str]:
    """Return the texts in which an instruction to an agent could hide, by what each is."""
    pull = snapshot.pull
    return {
        "title": pull.title,
        "description": pull.body,
        "branch name": pull.head_ref,
        "labels": "\n".join(pull.labels),
        "file names": "\n".join(file.path for file in snapshot.change.files),
    }


def _fullest_inspection(snapshot: PullSnapshot) -> Inspection:
    """Return the inspection of the local run if there was one, since it saw the whole repository."""
    if snapshot.local:
        return snapshot.local.inspection
    return snapshot.inspection


def _allowing_for_unlisted(item: Evidence, files_gap: Gap | None) -> Evidence:
    """Return an item as partial if it was judged from the diff, and some changed files were not listed."""
    if files_gap is None or item.id not in _FROM_THE_DIFF:
        return item
    if item.state in ("failed", "pending"):
        # What was found in the listed files still stands.
        return item.model_copy(update={"completeness": "partial"})
    reason = "Not every changed file could be read."
    return item.model_copy(update={"state": "unverified", "completeness": "partial", "reason": reason})


def _with_freshness(evidence: list[Evidence], snapshot: PullSnapshot, *, moved: bool) -> list[Evidence]:
    """Return the evidence as stale if the pull request moved while it was read, or unknown if it may have."""
    if moved:
        freshness = "stale"
    elif isinstance(snapshot.again, Gap):
        freshness = "unknown"
    else:
        return evidence
    return [item.model_copy(update={"freshness": freshness}) for item in evidence]


def _assess_unread(snapshot: UnreadPull, effective: Effective, at: str) -> PullAssessment:
    """Return an assessment that says only why the pull request could not be read."""
    subject = Subject(type="pull_request", repo=snapshot.repo, number=snapshot.number)
    factory = EvidenceFactory(subject, at, effective.digest)
    blockers = MergeBlockers()
    blockers.unread(COLLECTION, "pull_request", "The pull request", snapshot.gap)
    evidence = blockers.evidence(factory, COLLECTION, "")
    evidence = evidence.model_copy(update={"freshness": "unknown", "completeness": "omitted"})

    kind = classify([], [], effective.policy)
    result = conclude(factory, effective.digest, effective.sources, kind, 0, [evidence], [], ())
    assessment = PullAssessment(
        **dict(result),
        policy=summary.standing(effective),
        standard=snapshot.asked.standard,
        gate=blockers.gate(),
        tests=TestChanges(written=0, removed=0, coverage="insufficient_evidence"),
    )
    return digested(assessment)
