"""The gate, as `quality_gate_status` returns it."""

from collections.abc import Sequence
from typing import Any, get_args

from depone.core.briefing import governed
from depone.github.models import Pull
from depone.mcp import models as compat
from depone.mcp.models import GateEvidence, GateStatus, OwnerGap
from depone.pulls.models.gate import BranchProtection, CheckResult, CheckState, CommitGate, Gate, PullAssessment

_MOST_CHECKS = 300


def of_commit(result: CommitGate) -> GateStatus:
    evidence = GateEvidence(scope="ref", checks=_checks(result.gate))
    label = f"{result.repo}@{result.ref}"
    return GateStatus(
        context_label=label, head_sha=result.sha, verdict=None, evidence=evidence, failure_logs=(), **_shared(result)
    )


def of_pull(result: PullAssessment) -> GateStatus:
    gate, pull = result.gate, result.pull
    evidence = GateEvidence(scope="pull_request", checks=_checks(gate))
    if pull and gate.protection:
        linked = (compat.IssueSeen(**issue.model_dump(exclude={"repo"})) for issue in gate.linked_issues)
        evidence = GateEvidence(
            scope="pull_request",
            checks=evidence.checks,
            pull_request=compat.PullSeen(
                draft=pull.draft, mergeable=pull.mergeable, mergeable_state=pull.merge_state, base_branch=pull.base_ref
            ),
            reviews=None
            if "reviews" in gate.unverified_signals and not gate.reviews
            else _reviews(gate, gate.protection, pull),
            branch_protection=_protection(gate.protection),
            labels=compat.LabelsSeen(all=pull.labels, blocking=gate.blocking_labels),
            linked_issues=tuple(linked) or (None if "review_decision" in gate.unverified_signals else ()),
        )
    shared = _shared(result)
    besides = [f"{f.severity} {f.rule}: {f.message}" for f in result.findings if f.blocks and f.rule != "ci.failed"]
    return GateStatus(
        context_label=f"{result.subject.repo}#{result.subject.number}",
        head_sha=result.subject.sha or "",
        verdict=result.verdict,
        evidence=evidence,
        failure_logs=tuple(f"{finding.message}\n{finding.log}" for finding in result.findings if finding.log),
        **shared | {"warnings": (*besides[:20], *shared["warnings"]), "next_actions": result.recommended_next_actions},
    )


def unasked(gate: Gate) -> tuple[OwnerGap, ...]:
    groups = (group for group in gate.ownership if not group.approved and not group.requested)
    return tuple(OwnerGap(owner=owner, paths=group.paths) for group in groups for owner in group.owners)


def _shared(result: PullAssessment | CommitGate) -> dict[str, Any]:
    gate = result.gate
    return {
        "conclusion": gate.conclusion,
        "categories": {state: tuple(map(_brief, _in_state(gate.checks, state))) for state in get_args(CheckState)},
        "total_checks": len(gate.checks),
        "blockers": tuple(obstacle.message for obstacle in gate.blockers),
        "warnings": gate.warnings,
        "next_actions": tuple(dict.fromkeys(obstacle.remedy for obstacle in gate.blockers)),
        "degraded": bool(gate.unverified_signals or result.policy.errors),
        "unverified_signals": gate.unverified_signals,
        "errors": tuple(obstacle.message for obstacle in gate.blockers if obstacle.signal),
        **governed(result.policy_digest, result.policy_sources, result.policy),
    }


def _in_state(checks: Sequence[CheckResult], state: CheckState) -> list[CheckResult]:
    return [check for check in checks if check.state == state][:_MOST_CHECKS]


def _brief(check: CheckResult) -> compat.BriefCheck:
    status = check.status or ("pending" if check.state == "pending" else "completed")
    return compat.BriefCheck(name=check.name, status=status, conclusion=check.conclusion, url=check.url)


def _signal(check: CheckResult) -> compat.Signal:
    is_status = check.source == "commit_status"
    return compat.Signal(
        name=check.name,
        source="commit_status" if is_status else "check_run",
        app_id=check.app_id,
        state=check.state,
        raw_status=check.status,
        raw_conclusion=None if is_status else check.conclusion,
        raw_state=check.conclusion if is_status else None,
        url=check.url,
    )


def _signals(checks: Sequence[CheckResult]) -> compat.Signals:
    by_state = {state: tuple(map(_signal, _in_state(checks, state))) for state in get_args(CheckState)}
    return compat.Signals(**by_state, total=len(checks))


def _checks(gate: Gate) -> compat.ChecksSeen:
    return compat.ChecksSeen(
        check_runs=_signals([check for check in gate.checks if check.source != "commit_status"]),
        commit_statuses=_signals([check for check in gate.checks if check.source == "commit_status"]),
        total_signals=len(gate.checks),
        required_contexts=tuple(dict.fromkeys(check.name for check in gate.required_checks)),
        required_checks=tuple(
            compat.Context(context=check.name, app_id=check.app_id) for check in gate.required_checks
        ),
        missing_required_contexts=gate.missing_checks,
    )


def _reviews(gate: Gate, protection: BranchProtection, pull: Pull) -> compat.ReviewsSeen:
    approved = tuple(one.reviewer for one in gate.reviews if one.counts and one.state == "approved")
    answers = {group.approved for group in gate.ownership if group.required}
    return compat.ReviewsSeen(
        review_decision=gate.review_decision,
        approved=len(approved),
        approved_users=approved,
        changes_requested_users=tuple(o.reviewer for o in gate.reviews if o.counts and o.state == "changes_requested"),
        requested_users=tuple(name for name in pull.requested if "/" not in name),
        requested_teams=tuple(name for name in pull.requested if "/" in name),
        required=protection.demands.approvals,
        require_code_owner_reviews=protection.demands.code_owners or (None if protection.classic is None else False),
        code_owner_review_satisfied=False if False in answers else True if answers == {True} else None,
        ownership_gaps=unasked(gate),
    )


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
