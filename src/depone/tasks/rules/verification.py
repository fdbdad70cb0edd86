"""What a task keeps of a check, and whether the check counts as passed."""

from depone.check.models.task import Verification
from depone.core.evidence import Assessment, verdict_of
from depone.scans.rules import scope
from depone.testrun.rules import claims

_LONGEST_LINE = 300


def of(result: Assessment, tree: str, reproduction: str) -> Verification:
    """Return the record of a check of `tree`. `reproduction` is the command that the root cause gave at the time."""
    evidence = []
    for item in result.evidence:
        if item.state != "not_applicable":
            evidence.append(f"{item.id} {item.state}: {item.reason}"[:_LONGEST_LINE])
    remarks = []
    for finding in result.findings[:20]:
        if finding.severity != "info":
            remarks.append(f"{finding.rule} {finding.path or ''}: {finding.message}"[:_LONGEST_LINE])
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
    )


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
