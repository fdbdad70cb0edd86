"""Judges each repository of an organisation, and sums them up."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import get_args

from depone.audits.models.audits import ProtectionStatus, WorkflowAudit
from depone.core.clock import stamp
from depone.core.evidence import Assessment, Verdict, rank
from depone.core.gap import Gap
from depone.core.untrusted import plain
from depone.github.models import Listed, Listing
from depone.governance.models.estate import Audited, Fleet, PullVerdict

_STALE_DAYS = 30
_MOST_REMARKS = 10


def judge_repository(
    name: str, protection: ProtectionStatus, workflows: WorkflowAudit, pulls: Listing[Listed], now: datetime
) -> Audited:
    """Return how one repository stands, by its default branch's rules, its workflows and its open pull requests."""
    stale_before = stamp(now - timedelta(days=_STALE_DAYS))
    stale_pulls = tuple(pull.number for pull in pulls.items if not pull.draft and pull.created_at < stale_before)
    remarks = [finding.description for finding in protection.findings]
    remarks.extend(finding.description for finding in workflows.findings)
    remarks.extend(protection.errors)
    remarks.extend(workflows.errors)
    open_pulls = None if pulls.gap else len(pulls.items)
    return Audited(
        repo=name,
        verdict=_repository_verdict(protection, workflows, pulls.gap, has_stale_pulls=bool(stale_pulls)),
        protection=protection.conclusion,
        workflows=workflows.conclusion,
        open_pulls=open_pulls,
        stale_pulls=stale_pulls,
        remarks=tuple(remarks[:_MOST_REMARKS]),
    )


def _repository_verdict(
    protection: ProtectionStatus, workflows: WorkflowAudit, pulls_gap: Gap | None, *, has_stale_pulls: bool
) -> Verdict:
    """Return the first verdict that holds."""
    if protection.conclusion == "unprotected" or workflows.conclusion == "over_permissioned":
        return "blocked"
    if protection.conclusion == "unknown" or workflows.errors or pulls_gap:
        return "needs_evidence"
    if protection.conclusion != "protected" or workflows.conclusion != "least_privilege" or has_stale_pulls:
        return "attention"
    return "ready"


def pull_verdict(pull: Listed, result: Assessment) -> PullVerdict:
    reason = _first_reason(result)
    title = plain(pull.title)
    return PullVerdict(number=pull.number, title=title, sha=result.subject.sha, verdict=result.verdict, reason=reason)


def _first_reason(result: Assessment) -> str:
    """Return the weightiest thing that keeps a result from being ready, or its summary if nothing does."""
    unsettled = [item for item in result.evidence if not item.settled]
    reasons = [item.reason for item in unsettled if item.required and item.state == "failed"]
    reasons += [finding.message for finding in result.findings if finding.blocks]
    reasons += [item.reason for item in unsettled if item.required]
    reasons += [finding.message for finding in result.findings if rank(finding.severity) >= rank("medium")]
    reasons += [item.reason for item in unsettled]
    return reasons[0] if reasons else result.summary


def sum_up(
    organisation: str, audited: Sequence[Audited], left: int, reason_to_stop: str | None, list_gap: Gap | None
) -> Fleet:
    """Return the fleet, which is as bad as its worst repository.

    `left` repositories were not audited, because of `reason_to_stop`. `list_gap` says why more may be unknown.
    """
    verdicts = [repository.verdict for repository in audited]
    summary = f"Repositories audited: {len(audited):,}, of which {verdicts.count('ready'):,} are ready."
    if left:
        summary += f" {left:,} are left. {reason_to_stop} The same command goes on from here."
    if list_gap:
        summary += f" The list is not whole: {list_gap.detail}."
    if left or list_gap or not audited:
        verdicts.append("needs_evidence")
    worst_first = get_args(Verdict)
    verdict: Verdict = min(verdicts, key=worst_first.index)
    return Fleet(verdict=verdict, summary=summary, organisation=organisation, left=left, repositories=tuple(audited))
