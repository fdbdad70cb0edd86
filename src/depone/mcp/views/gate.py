"""The gate, as `quality_gate_status` returns it."""

from collections.abc import Sequence
from typing import Any, get_args

from depone.core.briefing import governed
from depone.github.models import Pull
from depone.mcp import models as compat
from depone.mcp.models import GateEvidence, GateStatus, OwnerGap
from depone.pulls.models.gate import BranchProtection, CheckResult, CheckState, CommitGate, Gate, PullAssessment

_MOST_CHECKS = 300
_MOST_FINDINGS = 20


def of_commit(result: CommitGate) -> GateStatus:
    """Return the gate of a ref, which has only checks and no verdict."""
    gate = result.gate
    remedies = [obstacle.remedy for obstacle in gate.blockers]
    return GateStatus(
        context_label=f"{result.repo}@{result.ref}",
        head_sha=result.sha,
        verdict=None,
        evidence=GateEvidence(scope="ref", checks=_checks(gate)),
        failure_logs=(),
        warnings=gate.warnings,
        next_actions=tuple(dict.fromkeys(remedies)),
        **_common_fields(result),
    )


def of_pull(result: PullAssessment) -> GateStatus:
    """Return the gate of a pull request. The diff's blocking findings are no part of it, and come as warnings."""
    blocking_findings = []
    for finding in result.findings:
        # A failed check is among the gate's own blockers.
        if finding.blocks and finding.rule != "ci.failed":
            blocking_findings.append(f"{finding.severity} {finding.rule}: {finding.message}")
    return GateStatus(
        context_label=f"{result.subject.repo}#{result.subject.number}",
        head_sha=result.subject.sha or "",
        verdict=result.verdict,
        evidence=_pull_evidence(result.gate, result.pull),
        failure_logs=tuple(f"{finding.message}\n{finding.log}" for finding in result.findings if finding.log),
        warnings=(*blocking_findings[:_MOST_FINDINGS], *result.gate.warnings),
        next_actions=result.recommended_next_actions,
        **_common_fields(result),
    )


def unasked_owners(gate: Gate) -> tuple[OwnerGap, ...]:
    """Return the owners of changed paths for which nobody has approved or been asked."""
    gaps = []
    for group in gate.ownership:
        if group.approved or group.requested:
            continue
        for owner in group.owners:
            gaps.append(OwnerGap(owner=owner, paths=group.paths))
    return tuple(gaps)


def read_errors(gate: Gate) -> tuple[str, ...]:
    """Return a message for each part of the gate that could not be read."""
    return tuple(obstacle.message for obstacle in gate.blockers if obstacle.signal)


def _common_fields(result: PullAssessment | CommitGate) -> dict[str, Any]:
    """Return the fields of a `GateStatus` that are made alike for a ref and a pull request."""
    gate = result.gate
    categories = {}
    for state in get_args(CheckState):
        categories[state] = tuple(_brief_check(check) for check in _in_state(gate.checks, state))
    return {
        "conclusion": gate.conclusion,
        "categories": categories,
        "total_checks": len(gate.checks),
        "blockers": tuple(obstacle.message for obstacle in gate.blockers),
        "degraded": bool(gate.unverified_signals or result.policy.errors),
        "unverified_signals": gate.unverified_signals,
        "errors": read_errors(gate),
        **governed(result.policy_digest, result.policy_sources, result.policy),
    }


def _pull_evidence(gate: Gate, pull: Pull | None) -> GateEvidence:
    """Return what was seen of a pull request. A part that could not be read is null."""
    if not pull or not gate.protection:
        return GateEvidence(scope="pull_request", checks=_checks(gate))
    reviews = None
    if gate.reviews or "reviews" not in gate.unverified_signals:
        reviews = _reviews(gate, gate.protection, pull)
    return GateEvidence(
        scope="pull_request",
        checks=_checks(gate),
        pull_request=compat.PullSeen(
            draft=pull.draft, mergeable=pull.mergeable, mergeable_state=pull.merge_state, base_branch=pull.base_ref
        ),
        reviews=reviews,
        branch_protection=_protection(gate.protection),
        labels=compat.LabelsSeen(all=pull.labels, blocking=gate.blocking_labels),
        linked_issues=_linked_issues(gate),
    )


def _linked_issues(gate: Gate) -> tuple[compat.IssueSeen, ...] | None:
    """Return the linked issues, or None if they could not be read."""
    # GitHub gives them in the same reply as its review decision.
    if not gate.linked_issues and "review_decision" in gate.unverified_signals:
        return None
    issues = []
    for issue in gate.linked_issues:
        issues.append(compat.IssueSeen(number=issue.number, title=issue.title, url=issue.url, closes=issue.closes))
    return tuple(issues)


def _in_state(checks: Sequence[CheckResult], state: CheckState) -> list[CheckResult]:
    return [check for check in checks if check.state == state][:_MOST_CHECKS]


def _brief_check(check: CheckResult) -> compat.BriefCheck:
    status = check.status
    if not status:
        # A commit status has no such field, so it gets the one that a check run in its state would have.
        status = "pending" if check.state == "pending" else "completed"
    return compat.BriefCheck(name=check.name, status=status, conclusion=check.conclusion, url=check.url)


def _signal(check: CheckResult) -> compat.Signal:
    """Return a check with GitHub's own word for its outcome: a check run's conclusion, or a commit status's state."""
    source: compat.Reporter = "check_run"
    raw_conclusion = check.conclusion
    raw_state = None
    if check.source == "commit_status":
        source = "commit_status"
        raw_conclusion = None
        raw_state = check.conclusion
    return compat.Signal(
        name=check.name,
        source=source,
        app_id=check.app_id,
        state=check.state,
        raw_status=check.status,
        raw_conclusion=raw_conclusion,
        raw_state=raw_state,
        url=check.url,
    )


def _signals(checks: Sequence[CheckResult]) -> compat.Signals:
    by_state = {}
    for state in get_args(CheckState):
        by_state[state] = tuple(_signal(check) for check in _in_state(checks, state))
    return compat.Signals(**by_state, total=len(checks))


def _checks(gate: Gate) -> compat.ChecksSeen:
    """Return the checks that reported, and those that are required."""
    check_runs = [check for check in gate.checks if check.source != "commit_status"]
    commit_statuses = [check for check in gate.checks if check.source == "commit_status"]
    required = tuple(compat.Context(context=check.name, app_id=check.app_id) for check in gate.required_checks)
    return compat.ChecksSeen(
        check_runs=_signals(check_runs),
        commit_statuses=_signals(commit_statuses),
        total_signals=len(gate.checks),
        required_contexts=tuple(dict.fromkeys(check.context for check in required)),
        required_checks=required,
        missing_required_contexts=gate.missing_checks,
    )


def _reviews(gate: Gate, protection: BranchProtection, pull: Pull) -> compat.ReviewsSeen:
    """Return the reviews that count, those that are asked for, and those that the branch requires."""
    approvers = _reviewers_who(gate, "approved")
    return compat.ReviewsSeen(
        review_decision=gate.review_decision,
        approved=len(approvers),
        approved_users=approvers,
        changes_requested_users=_reviewers_who(gate, "changes_requested"),
        # A team's name is `organisation/team`.
        requested_users=tuple(name for name in pull.requested if "/" not in name),
        requested_teams=tuple(name for name in pull.requested if "/" in name),
        required=protection.demands.approvals,
        require_code_owner_reviews=_requires_code_owners(protection),
        code_owner_review_satisfied=_code_owners_approved(gate),
        ownership_gaps=unasked_owners(gate),
    )


def _reviewers_who(gate: Gate, state: str) -> tuple[str, ...]:
    return tuple(review.reviewer for review in gate.reviews if review.counts and review.state == state)


def _requires_code_owners(protection: BranchProtection) -> bool | None:
    """Return whether code owners must approve, or None if a classic rule that could not be read may say so."""
    if protection.demands.code_owners:
        return True
    if protection.classic is None:
        return None
    return False


def _code_owners_approved(gate: Gate) -> bool | None:
    """Return whether all the required owners approved, or None if none is required or it could not be told."""
    answers = {group.approved for group in gate.ownership if group.required}
    if False in answers:
        return False
    if answers == {True}:
        return True
    return None


def _protection(protection: BranchProtection) -> compat.ProtectionSeen:
    demands = protection.demands
    return compat.ProtectionSeen(
        state=protection.state,
        classic_enabled=bool(protection.classic),
        ruleset_rule_types=protection.rule_types,
        pull_request_rule_requirements=compat.Requirements(
            allowed_merge_methods=demands.merge_methods,
            dismiss_stale_reviews=demands.dismiss_stale,
            lock_branch=demands.locked,
            required_conversation_resolution=demands.threads,
            require_last_push_approval=demands.last_push,
            required_linear_history="required_linear_history" in demands.others,
            required_review_thread_resolution=demands.threads,
            required_reviewers_configured="required_reviewers" in demands.others,
            required_signatures="required_signatures" in demands.others,
            strict_required_status_checks_policy=demands.strict,
        ),
    )
