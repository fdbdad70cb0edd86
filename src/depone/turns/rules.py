"""When an agent that wants to stop is sent back to work."""

from collections.abc import Collection

from depone.core.digest import digest
from depone.core.evidence import Assessment, Finding
from depone.testrun.rules.passing import ALREADY_FAILING

# Cursor stops obeying a hook at its fifth objection, and the others at their eighth. The user must hear of it before.
MOST_OBJECTIONS = 4


def has_passed(result: Assessment) -> bool:
    return result.verdict in ("ready", "attention")


def objection_to(tree: str, result: Assessment | None) -> str:
    """Return the name under which an objection to a tree is remembered. Without a `result`, its check still runs."""
    if result is None:
        return f"waiting {tree}"
    return f"verdict {tree}"


def gap_of(result: Assessment) -> str:
    """Return a name for the evidence that a result lacks, which is the same while the cause is. It may be empty."""
    if result.verdict != "needs_evidence":
        return ""
    return digest([[item.id, item.reason] for item in result.evidence if item.required and not item.settled])


def may_object(objection: str, made: Collection[str], gap: str, known_gaps: Collection[str]) -> bool:
    """Return whether to make an objection, given those `made` in this turn and the gaps that the session was told of.

    A gap that outlasts an objection, such as a project without tests, is seldom the agent's to close.
    """
    if objection in made or len(made) >= MOST_OBJECTIONS:
        return False
    return not gap or gap not in known_gaps


def old_failure_of(finding: Finding) -> str:
    """Return a name for a finding on tests that were failing before the turn. For any other, it is empty."""
    if finding.rule != ALREADY_FAILING.id or not finding.tests:
        return ""
    return digest([finding.rule, *finding.tests])
