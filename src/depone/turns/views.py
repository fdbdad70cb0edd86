"""The few lines that an agent or its user gets at the end of a turn."""

from collections.abc import Collection

from depone.core.evidence import Assessment, Finding
from depone.core.text import shortened
from depone.report.reasons import repeats_findings
from depone.turns import rules

_MOST_REASONS = 4
_MOST_REMEDIES = 2
_LONGEST_LINE = 320
_HEADLINES = {
    "blocked": "blocked. The check of this change does not pass.",
    "needs_evidence": "needs_evidence. The check could not tell whether this change works.",
    "attention": "attention. Nothing blocks this change, but have a look at these points.",
}
STILL_RUNNING_TO_AGENT = (
    "needs_evidence. The check of your change is still running, so nothing is verified yet.",
    "Edit nothing, and end your turn again to wait for its result.",
)
STILL_RUNNING_TO_USER = (
    "needs_evidence. The check of this change did not end within the client's time limit, so it is not verified.",
    "It goes on, and reports at the end of the next turn. To wait longer, raise the timeout of the stop hook.",
)


def objection(result: Assessment, command: str, hold: str) -> tuple[str, ...]:
    """Return why an agent is not done, and what to do. `hold` says why its task allows no edit now, if so."""
    remedies = [_line(remedy) for remedy in _remedies(result)[:_MOST_REMEDIES]]
    lines = [f"{_HEADLINES[result.verdict]} You are not done.", *_bullets(_obstacles(result))]
    lines.append(f"To do: {' '.join(remedies)}")
    if hold:
        lines.append(f"The task allows no edit yet. {hold}")
    lines.append(f"`{command}` shows more. If you cannot mend it, or it is not yours, tell the user so plainly.")
    return tuple(lines)


def verdict(result: Assessment, command: str, told: Collection[str]) -> tuple[str, ...]:
    """Return what a user is shown when the agent stops. A change that is ready needs no word.

    `told` names the old failures that the session has reported. They would otherwise end every turn.
    """
    if result.verdict == "ready":
        return ()
    if result.verdict == "attention":
        reasons = _points_to_look_at(result, told)
        if not reasons:
            return ()
    else:
        reasons = _obstacles(result)
    return (_HEADLINES[result.verdict], *_bullets(reasons), f"`{command}` shows more.")


def fault(cause: str) -> tuple[str, ...]:
    return (f"This turn's change was not checked. {_line(cause)}",)


def _points_to_look_at(result: Assessment, told: Collection[str]) -> list[str]:
    findings = [finding for finding in result.findings if finding.severity == "medium"]
    points = [_finding(finding) for finding in findings if rules.old_failure_of(finding) not in told]
    for item in result.evidence:
        # Evidence that is pending repeats the findings behind it.
        if not item.settled and (item.state != "pending" or not findings):
            points.append(item.reason)
    return points


def _obstacles(result: Assessment) -> list[str]:
    """Return what keeps a change from passing, the worst first."""
    obstacles = [_finding(finding) for finding in result.findings if finding.blocks]
    unsettled = [item for item in result.evidence if item.required and not item.settled]
    return obstacles + [item.reason for item in unsettled if not repeats_findings(item, result.findings)]


def _bullets(reasons: list[str]) -> list[str]:
    """Return a line for each of the first few reasons."""
    reasons = list(dict.fromkeys(reasons))
    lines = [f"- {_line(reason)}" for reason in reasons[:_MOST_REASONS]]
    if len(reasons) > _MOST_REASONS:
        lines.append(f"- And {len(reasons) - _MOST_REASONS:,} more.")
    return lines


def _remedies(result: Assessment) -> list[str]:
    """Return the remedies for what stops a change. Advice on lesser points would distract the agent from those."""
    remedies = [finding.remedy for finding in result.findings if finding.blocks]
    for item in result.evidence:
        if item.required and not item.settled:
            remedies += item.recommended_next_actions
    return list(dict.fromkeys(remedies or result.recommended_next_actions))


def _finding(finding: Finding) -> str:
    if finding.path and finding.line:
        return f"{finding.path}:{finding.line}: {finding.message}"
    if finding.path and finding.path not in finding.message:
        return f"{finding.path}: {finding.message}"
    return finding.message


def _line(text: str) -> str:
    return shortened(" ".join(text.split()), _LONGEST_LINE)
