"""Audits a branch's protection: what its rules demand, and where they are weak."""

from collections.abc import Iterator

from depone.audits.models.audits import ProtectionConclusion, ProtectionStatus, Remark
from depone.core.evidence import Severity
from depone.core.untrusted import guarded
from depone.github.models import Protection
from depone.pulls.models.gate import BranchProtection
from depone.pulls.rules import protection
from depone.pulls.rules.merge_blockers import MergeBlockers


def audit_protection(repo: str, branch: str, found: Protection) -> ProtectionStatus:
    """Return the settings of a branch's classic rule and rulesets together, with their weaknesses."""
    # `protection.judge` adds a blocker only for what it could not read.
    unread = MergeBlockers()
    rules = protection.judge(unread, found, None)
    demands = rules.demands
    all_read = not unread.obstacles
    unread_signals = tuple(obstacle.signal for obstacle in unread.ordered if obstacle.signal)

    result = ProtectionStatus(
        repo=repo,
        branch=branch,
        conclusion=_conclusion(rules, all_read),
        classic_protection_enabled=bool(rules.classic),
        required_approving_review_count=demands.approvals,
        require_code_owner_reviews=_known_setting(demands.code_owners, all_read),
        required_status_check_contexts=tuple(dict.fromkeys(check.name for check in demands.checks)),
        enforce_admins=demands.enforce_admins,
        allow_force_pushes=demands.force_pushes,
        allow_deletions=demands.deletions,
        required_conversation_resolution=_known_setting(demands.threads, all_read),
        ruleset_rule_types=rules.rule_types,
        classic_protection_verified="branch_protection" not in unread_signals,
        rulesets_verified="branch_rules" not in unread_signals,
        verification_gaps=unread_signals,
        findings=tuple(_weaknesses(rules, all_read)),
        errors=tuple(f"{obstacle.message} {obstacle.remedy}" for obstacle in unread.ordered),
    )
    return guarded(result)


def _conclusion(rules: BranchProtection, all_read: bool) -> ProtectionConclusion:
    demands = rules.demands
    if demands.checks and demands.approvals and not demands.force_pushes:
        return "protected"
    if not all_read:
        return "unknown"
    if rules.state == "protected" or rules.classic or rules.rule_types:
        return "partially_protected"
    return "unprotected"


def _known_setting(is_on: bool, all_read: bool) -> bool | None:
    """Return a setting, or None if it seems off and a rule that could not be read may turn it on."""
    if is_on or all_read:
        return is_on
    return None


def _weaknesses(rules: BranchProtection, all_read: bool) -> Iterator[Remark]:
    """Yield each weakness. What is absent is one only if everything could be read."""
    demands = rules.demands
    if rules.state == "unavailable":
        yield _remark("info", "This private repository's plan offers no rules.", "Upgrade the plan.")
    if all_read and not demands.checks:
        yield _remark("high", "No check is required.", "Require the job that runs the tests.")
    if all_read and not demands.approvals:
        yield _remark("high", "No approval is required.", "Require at least one.")
    if demands.force_pushes:
        yield _remark("high", "Force pushes are allowed.", "Block them.")
    if demands.deletions:
        yield _remark("medium", "The branch can be deleted.", "Block deletion.")
    if demands.enforce_admins is False:
        yield _remark("low", "Administrators bypass the classic rule.", "Apply it to them too.")
    if all_read and demands.approvals and not demands.dismiss_stale and not demands.last_push:
        suggestion = "Dismiss stale approvals, or require approval of the last push."
        yield _remark("low", "An approval still counts after a later push.", suggestion)


def _remark(severity: Severity, description: str, suggestion: str) -> Remark:
    return Remark(severity=severity, category="Branch Protection", description=description, suggestion=suggestion)
