"""The test evidence of a pull request. Unless its code was run, CI's results and the diff stand for the tests."""

from depone.check.rules import tests
from depone.core.change import ChangedFile
from depone.core.choices import WorkType
from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import count, listing
from depone.languages.edits import Edits, inline_tests
from depone.policy.schema import Policy
from depone.pulls.models.gate import Coverage, TestChanges
from depone.pulls.models.snapshots import PullSnapshot
from depone.specs.rules import judge as specs
from depone.testrun.rules import fail_before, gaming, integrity, running, signs
from depone.testrun.rules import project_commands as commands


def changes(snapshot: PullSnapshot, edits: Edits, work_type: WorkType) -> TestChanges:
    written = removed = 0
    for edit in edits.files:
        if edit.whole and not edit.file.excerpt and (edit.old.definitions or edit.new.definitions):
            written += len(edit.written)
        else:  # A language that Depone does not outline, or only a part of the file.
            written += any(line.strip() for _, line in edit.file.added_lines())
        removed += len(signs.removed_tests(edits, edit))
    files = snapshot.change.files
    for file in files:
        if file.role == "source" and (file.old or file.new):
            written += len(inline_tests(file.path, file.new) - inline_tests(file.path, file.old))
    # A new row in a table of cases, or a new golden file, is a test too.
    tables = any(file.added for file in files if file.role in ("test", "support")) and not removed
    needed = work_type in ("feature", "bugfix", "security") and any(
        file.role == "source" and file.status != "deleted" for file in files
    )
    coverage: Coverage = "missing" if needed else "not_required"
    if written or tables:
        coverage = "adequate"
    elif snapshot.files_gap:
        coverage = "insufficient_evidence"
    return TestChanges(written=written, removed=removed, coverage=coverage)


def judge(factory: EvidenceFactory, snapshot: PullSnapshot, edits: Edits, ci: Evidence, policy: Policy) -> Judgement:
    own, signed = _unsigned(factory, snapshot, edits, ci, policy), snapshot.attested
    if signed is None:
        return own
    if signed.problem:
        reason, action = f"The signed check does not count: {signed.problem}.", "Check and sign this very head."
        item = factory.evidence("attestation:check", "unverified", reason, source="system", actions=[action])
        return Judgement([*own.evidence, item], own.findings)
    reason = f"{listing(signed.signers)} signed a check of this tree, under this policy."
    item = factory.evidence("attestation:check", "verified", reason, source="system")
    if snapshot.local:
        return Judgement([*own.evidence, item], own.findings)
    vouched = {one.id for one in signed.evidence}
    evidence = [*signed.evidence, *(one for one in own.evidence if one.id not in vouched), item]
    whole = any(one.id == integrity.ID and one.subject.base_sha == snapshot.pull.base_sha for one in signed.evidence)
    return Judgement(evidence, list(dict.fromkeys([*signed.findings, *([] if whole else own.findings)])))


def _unsigned(
    factory: EvidenceFactory, snapshot: PullSnapshot, edits: Edits, ci: Evidence, policy: Policy
) -> Judgement:
    if local := snapshot.local:
        ran = tests.judge(factory, local, Edits(local.change), policy)
        evidence = [*ran.evidence, *(commands.judge(factory, result) for result in local.commands)]
        held = specs.judge(factory, local.specs, local.change.files) if local.specs else Judgement()
        evidence = running.dated([*evidence, *held.evidence], local.cached_at)
        evidence = running.placed(factory, evidence, local.isolation)
        return Judgement(evidence, [*ran.findings, *held.findings])
    suspicious = signs.signs(edits, None)
    findings = [*suspicious, *signs.unseen_by_runs(edits, ())]
    findings += [*gaming.in_source(snapshot.change, ()), *gaming.in_tests(edits, ())]
    passed = ci.model_copy(
        update={
            "id": "tests:pass",
            "kind": "tests_pass",
            "reason": "CI's results stand for the tests" + ("." if ci.settled else ", and they are not a pass."),
            "limitations": ("Depone ran nothing, and cannot see which tests CI ran.",),
            "recommended_next_actions": (),
        }
    )
    before = factory.evidence(
        fail_before.ID, "not_applicable", "Only `depone check` runs the new tests on the old code.", source="system"
    )
    seen = f"The diff shows {count(len(suspicious), 'sign') if suspicious else 'no sign'} of silenced tests."
    kept = factory.from_findings(integrity.ID, suspicious, seen, limitations=["Judged from the diff alone."])
    if partly := [edit.file.path for edit in edits.files if edit.file.excerpt and _loses_lines(edit.file)]:
        note = f"Only the changed lines of these could be read, and some are removed: {listing(partly, 5)}."
        kept = kept.model_copy(update={"completeness": "partial", "required": False, "limitations": (note,)})
    return Judgement([passed, before, kept], findings)


def _loses_lines(file: ChangedFile) -> bool:
    return bool(set((file.old or "").split("\n")) - set((file.new or "").split("\n")) - {""})
