"""The few lines that an agent or its user gets at the end of a turn."""

from depone.core.evidence import Assessment, Finding
from depone.core.text import shortened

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
    lines = [f"{_HEADLINES[result.verdict]} You are not done.", *_reasons(result), f"To do: {' '.join(remedies)}"]
    if hold:
        lines.append(f"The task allows no edit yet. {hold}")
    lines.append(f"`{command}` shows more. If you cannot mend it, or it is not yours, tell the user so plainly.")
    return tuple(lines)


def verdict(result: Assessment, command: str) -> tuple[str, ...]:
    """Return what a user is shown when the agent stops. A change that is ready needs no word."""
    if result.verdict == "ready":
        return ()
    return (_HEADLINES[result.verdict], *_reasons(result), f"`{command}` shows more.")


def fault(cause: str) -> tuple[str, ...]:
    return (f"This turn's change was not checked. {_line(cause)}",)


def _reasons(result: Assessment) -> list[str]:
    """Return a line for each of the worst things that decide a verdict."""
    if result.verdict == "attention":
        reasons = [_finding(finding) for finding in result.findings if finding.severity == "medium"]
        reasons = reasons or [item.reason for item in result.evidence if not item.settled]
    else:
        reasons = [_finding(finding) for finding in result.findings if finding.blocks]
        unsettled = [item for item in result.evidence if item.required and not item.settled]
        # Evidence that failed repeats the findings behind it.
        reasons += [item.reason for item in unsettled if item.state != "failed" or not reasons]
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
