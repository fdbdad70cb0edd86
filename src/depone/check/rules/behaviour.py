"""Joins the comparison of behaviour to the evidence of the tests."""

from depone.behaviour.rules import judge as comparison
from depone.check.models.snapshot import Snapshot
from depone.core.evidence import Classification, Evidence, Finding
from depone.core.rule import EvidenceFactory
from depone.languages.edits import Edits
from depone.testrun.rules import fail_before, reach
from depone.testrun.rules.cells import Crossing

_REFACTOR = f"No test fails without the change, and none needs to: {comparison.ID} found no difference."


def added(
    factory: EvidenceFactory,
    snapshot: Snapshot,
    edits: Edits,
    classification: Classification,
    evidence: list[Evidence],
    findings: list[Finding],
) -> tuple[list[Evidence], list[Finding]]:
    """Return the evidence and findings with those of the comparison. A refactor no longer lacks a failing test."""
    if snapshot.behaviour is None:
        return evidence, findings
    judged = comparison.judge(factory, snapshot.behaviour)
    is_refactor = comparison.finds_no_difference(snapshot.behaviour) and _may_be_refactor(
        snapshot, edits, classification
    )
    joined = []
    for item in evidence:
        if item.id != fail_before.ID:
            joined.append(item)
            continue
        # Where the policy requires a failing test, nothing stands in for it.
        if is_refactor and item.state == "unverified" and not item.required:
            item = factory.evidence(fail_before.ID, "not_applicable", _REFACTOR, source="local_run")
            findings = [finding for finding in findings if finding.rule != reach.NOT_ENTERED.id]
        joined += [item, *judged.evidence]
    return joined, findings + judged.findings


def _may_be_refactor(snapshot: Snapshot, edits: Edits, classification: Classification) -> bool:
    """Return whether the change is not said to mend anything, and its tests pass on the old code too."""
    if classification.work_type in ("bugfix", "security") and classification.confidence != "low":
        return False
    for grid in snapshot.grids or ():
        crossing = Crossing(grid, edits)
        if crossing.failing_before or crossing.loading_before or any(run.problem for run in grid.old_new):
            return False
        if any(case.cause == "load" for case in crossing.before.cases):
            return False
    return True
