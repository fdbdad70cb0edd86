"""What a task keeps of a check, and whether the check counts as passed."""

import re

from depone.check.models.snapshot import Snapshot
from depone.check.models.task import Verification
from depone.core.evidence import Assessment, verdict_of
from depone.core.runs import Case
from depone.languages.edits import Edits
from depone.scans.rules import scope
from depone.testrun.rules import claims, fail_before, reach
from depone.testrun.rules.cells import Crossing

_LONGEST_LINE = 300
_MOST_TESTS = 20
# How a test fails that asks the old code for something which it does not have yet.
_MISSING = re.compile(
    r"(Import|ModuleNotFound|Name|NotImplemented|NoMethod|Reference)Error|(?<!'NoneType' object )has no attribute"
    r"|unexpected keyword|positional arguments? but|is not a (function|constructor)|undefined (method|function)"
    r"|wrong number of arguments|unknown keyword"
)


def of(result: Assessment, snapshot: Snapshot, edits: Edits, tree: str, reproduction: str) -> Verification:
    """Return the record of a check of `tree`. `reproduction` is the command that the root cause gave at the time."""
    evidence = []
    for item in result.evidence:
        if item.state != "not_applicable":
            evidence.append(f"{item.id} {item.state}: {item.reason}"[:_LONGEST_LINE])
    remarks = []
    for finding in result.findings[:20]:
        if finding.severity != "info":
            remarks.append(f"{finding.rule} {finding.path or ''}: {finding.message}"[:_LONGEST_LINE])
    failing = _failing_before(result, snapshot, edits)
    return Verification(
        tree=tree,
        reproduction=reproduction,
        at=result.collected_at,
        passed=_passes_apart_from_approval(result),
        verdict=result.verdict,
        content_digest=result.content_digest,
        evidence=tuple(evidence),
        remarks=tuple(remarks),
        needs_approval=_awaits_a_person(result),
        failing_before=tuple(case.id for case in failing[:_MOST_TESTS]),
        corrects_old_code=bool(failing) and not _adds_something(failing, snapshot),
        changes_code=any("source" in file.roles and not file.same_program for file in snapshot.change.files),
    )


def _failing_before(result: Assessment, snapshot: Snapshot, edits: Edits) -> list[Case]:
    """Return the old code's results for the tests that show the change."""
    if not any(item.id == fail_before.ID and item.state == "verified" for item in result.evidence):
        return []
    cases = []
    for grid in snapshot.grids or ():
        crossing = Crossing(grid, edits)
        failing = (*crossing.failing_before, *crossing.loading_before)
        cases += [case for case in failing if reach.runs_changed_code(crossing, case)]
    return cases


def _adds_something(failing: list[Case], snapshot: Snapshot) -> bool:
    """Return whether a change brings a file of source, or a name that its tests miss on the old code."""
    if any(file.role == "source" and file.status == "added" for file in snapshot.change.files):
        return True
    return any(case.cause == "load" or _MISSING.search(case.message) for case in failing)


def _awaits_a_person(result: Assessment) -> bool:
    """Return whether a risk rule asks for a person, or a claim does, as in some profiles."""
    if any(finding.blocks and finding.rule == scope.RISK.id for finding in result.findings):
        return True
    return any(item.id == claims.ID and item.required for item in result.evidence)


def _passes_apart_from_approval(result: Assessment) -> bool:
    """Return whether a check passes without what asks for a person. A task records that with `task approve`."""
    evidence = [item for item in result.evidence if item.id not in ("scope:paths", claims.ID)]
    findings = [finding for finding in result.findings if finding.rule != scope.RISK.id]
    return verdict_of(evidence, findings) in ("ready", "attention")
