"""The test evidence of a pull request. Unless its code was run, CI's results and the diff stand for the tests."""

from depone.check.models.snapshot import Snapshot
from depone.check.rules import behaviour, tests
from depone.core.change import ChangedFile
from depone.core.choices import WorkType
from depone.core.evidence import Classification, Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import count, listing
from depone.languages.edits import Edits, inline_tests
from depone.policy.schema import Policy
from depone.pulls.models.gate import Coverage, TestChanges
from depone.pulls.models.snapshots import PullSnapshot
from depone.signing.models import Attested
from depone.specs.rules import judge as specs
from depone.testrun.rules import claims, fail_before, gaming, integrity, running, signs
from depone.testrun.rules import project_commands as commands


def changes(snapshot: PullSnapshot, edits: Edits, work_type: WorkType) -> TestChanges:
    """Return how many tests the diff writes and removes, and whether that is enough for its work type."""
    written = 0
    removed = 0
    for edit in edits.files:
        is_outlined = edit.whole and not edit.file.excerpt and (edit.old.definitions or edit.new.definitions)
        if is_outlined:
            written += len(edit.written)
        elif any(line.strip() for _, line in edit.file.added_lines()):
            # Depone does not outline this language, or has only a part of the file, so the file counts as one test.
            written += 1
        removed += len(signs.removed_tests(edits, edit))

    for file in snapshot.change.files:
        if file.role == "source" and (file.old or file.new):
            written += len(inline_tests(file.path, file.new) - inline_tests(file.path, file.old))
    return TestChanges(written=written, removed=removed, coverage=_coverage(snapshot, work_type, written, removed))


def _coverage(snapshot: PullSnapshot, work_type: WorkType, written: int, removed: int) -> Coverage:
    files = snapshot.change.files
    # A new row in a table of cases, or a new golden file, is a test too.
    adds_test_data = any(file.added for file in files if file.role in ("test", "support"))
    if written or (adds_test_data and not removed):
        return "adequate"
    if snapshot.files_gap:
        return "insufficient_evidence"
    edits_source = any(file.role == "source" and file.status != "deleted" for file in files)
    if edits_source and work_type in ("feature", "bugfix", "security"):
        return "missing"
    return "not_required"


def judge(
    factory: EvidenceFactory, snapshot: PullSnapshot, edits: Edits, ci: Evidence, policy: Policy, kind: Classification
) -> Judgement:
    """Return the evidence about the tests: from a local run, or else a signed check, or else CI and the diff."""
    if snapshot.local:
        own = _from_local_run(factory, snapshot.local, policy, kind)
    else:
        own = _from_ci_and_diff(factory, snapshot, edits, ci)

    signed = snapshot.attested
    if signed is None:
        return own
    attestation = _attestation(factory, signed)
    if signed.problem or snapshot.local:
        return Judgement([*own.evidence, attestation], own.findings)

    combined = _with_signed_check(own, signed, snapshot.pull.base_sha)
    combined.evidence.append(attestation)
    return combined


def _attestation(factory: EvidenceFactory, signed: Attested) -> Evidence:
    """Return the evidence that says whether the signed check counts."""
    if signed.problem:
        reason = f"The signed check does not count: {signed.problem}."
        action = "Check and sign this very head."
        return factory.evidence("attestation:check", "unverified", reason, source="system", actions=[action])
    reason = f"{listing(signed.signers)} signed a check of this tree, under this policy."
    return factory.evidence("attestation:check", "verified", reason, source="system")


def _with_signed_check(own: Judgement, signed: Attested, base_sha: str) -> Judgement:
    """Return the signed check's judgement, with whatever of `own` it does not replace."""
    signed_ids = {item.id for item in signed.evidence}
    evidence = list(signed.evidence)
    evidence += [item for item in own.evidence if item.id not in signed_ids]

    findings = list(signed.findings)
    # A run from this very base saw every edit to the tests, so what the diff merely suggests is dropped.
    saw_every_edit = any(item.id == integrity.ID and item.subject.base_sha == base_sha for item in signed.evidence)
    if not saw_every_edit:
        findings += own.findings
    return Judgement(evidence, list(dict.fromkeys(findings)))


def _from_local_run(factory: EvidenceFactory, local: Snapshot, policy: Policy, kind: Classification) -> Judgement:
    """Return what the four-way run of the head showed: its tests, behaviour, commands and specs."""
    edits = Edits(local.change)
    of_tests = tests.judge(factory, local, edits, policy)
    of_tests = Judgement(*behaviour.added(factory, local, edits, kind, of_tests.evidence, of_tests.findings))
    of_commands = [commands.judge(factory, result) for result in local.commands]
    of_specs = Judgement()
    if local.specs:
        of_specs = specs.judge(factory, local.specs, local.change.files)

    evidence = running.dated(of_tests.evidence + of_commands + of_specs.evidence, local.cached_at)
    evidence = running.placed(factory, evidence, local.isolation)
    return Judgement(evidence, of_tests.findings + of_specs.findings)


def _from_ci_and_diff(factory: EvidenceFactory, snapshot: PullSnapshot, edits: Edits, ci: Evidence) -> Judgement:
    """Return what can be said of the tests without running them."""
    suspicious = list(signs.signs(edits, None))
    findings = list(suspicious)
    findings += signs.edited_tests(edits)
    findings += signs.unseen_by_runs(edits, ())
    findings += gaming.in_source(snapshot.change, ())
    findings += gaming.in_tests(edits, ())

    not_run = factory.evidence(
        fail_before.ID, "not_applicable", "Only `depone check` runs the new tests on the old code.", source="system"
    )
    result = claims.judge(
        factory, [claims.unweighed(text) for text in snapshot.claims], awaits_person=False, approver=None
    )
    result.extend(Judgement([_pass_from_ci(ci), not_run, _integrity_from_diff(factory, edits, suspicious)], findings))
    return result


def _pass_from_ci(ci: Evidence) -> Evidence:
    """Return `tests:pass`, in the state of CI's evidence."""
    reason = "CI's results stand for the tests."
    if not ci.settled:
        reason = "CI's results stand for the tests, and they are not a pass."
    return ci.model_copy(
        update={
            "id": "tests:pass",
            "kind": "tests_pass",
            "reason": reason,
            "limitations": ("Depone ran nothing, and cannot see which tests CI ran.",),
            "recommended_next_actions": (),
        }
    )


def _integrity_from_diff(factory: EvidenceFactory, edits: Edits, suspicious: list[Finding]) -> Evidence:
    how_many = count(len(suspicious), "sign") if suspicious else "no sign"
    reason = f"The diff shows {how_many} of silenced tests."
    evidence = factory.from_findings(integrity.ID, suspicious, reason, limitations=["Judged from the diff alone."])

    partly_read = [edit.file.path for edit in edits.files if edit.file.excerpt and _loses_lines(edit.file)]
    if not partly_read:
        return evidence
    note = f"Only the changed lines of these could be read, and some are removed: {listing(partly_read, 5)}."
    return evidence.model_copy(update={"completeness": "partial", "required": False, "limitations": (note,)})


def _loses_lines(file: ChangedFile) -> bool:
    """Return whether the old text has a line, other than an empty one, that the new text lacks."""
    old_lines = (file.old or "").split("\n")
    new_lines = set((file.new or "").split("\n"))
    return any(line and line not in new_lines for line in old_lines)
