"""The three pieces of test evidence, with a run or without."""

from depone.check.models.snapshot import Snapshot
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.text import count
from depone.languages.edits import Edits, function_of
from depone.testrun.rules import fail_before, gaming, integrity, passing, signs
from depone.testrun.rules.cells import Crossing
from depone.testrun.rules.shared import shared_files


def judge(factory: EvidenceFactory, snapshot: Snapshot, edits: Edits) -> Judgement:
    crossings = [Crossing(grid, edits) for grid in snapshot.grids or ()]
    result = (
        _without_run(factory, snapshot, edits) if snapshot.grids is None else _run(factory, snapshot, edits, crossings)
    )
    seen_failing = {(case.file, function_of(case.key)) for crossing in crossings for case in crossing.shows_behaviour}
    result.findings += signs.unseen_by_runs(edits, snapshot.grids or ())
    result.findings += gaming.in_source(snapshot.change, snapshot.related_tests)
    result.findings += gaming.in_tests(edits, seen_failing)
    return result


def _run(factory: EvidenceFactory, snapshot: Snapshot, edits: Edits, crossings: list[Crossing]) -> Judgement:
    shared = shared_files(edits, crossings)
    passed = passing.judge(factory, edits, crossings, snapshot.run_notes)
    kept = integrity.judge(factory, edits, crossings, shared)
    findings = [*passed.findings, *kept.findings]
    if kept.evidence[0].state == "unverified":
        findings += signs.signs(edits, snapshot.scan("checkwash"))
    return Judgement([*passed.evidence, fail_before.judge(factory, edits, crossings, shared), *kept.evidence], findings)


def _without_run(factory: EvidenceFactory, snapshot: Snapshot, edits: Edits) -> Judgement:
    findings = signs.signs(edits, snapshot.scan("checkwash"))
    seen = f"the diff shows {count(len(findings), 'sign')}" if findings else "the diff shows no sign"
    reasons = {
        "tests:pass": "No test was run.",
        fail_before.ID: "No test was run on the old code.",
        integrity.ID: f"No test was run; {seen} of silenced tests.",
    }
    if not (edits.product or edits.files or edits.settings or edits.support):
        reason = "The change touches no code or tests."
        return Judgement([factory.evidence(id, "not_applicable", reason, source="system") for id in reasons], findings)
    action = "Run `depone check` without --no-run."
    evidence = [
        factory.evidence(
            id, "unverified", reason, source="system", required=False, completeness="omitted", actions=[action]
        )
        for id, reason in reasons.items()
    ]
    if not edits.product:
        evidence[1] = fail_before.not_applicable(factory)
    return Judgement(evidence, findings)
