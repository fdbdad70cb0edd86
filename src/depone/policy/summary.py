"""The policy in force, as the results that are written for an agent report it."""

from typing import Any

from depone.core.briefing import AppliedRule, PolicyCheck, PolicyStanding, PolicySummary, governed
from depone.policy.load import Effective, load

_MOST_ERRORS = 20


def of(effective: Effective) -> PolicySummary:
    """Return the main settings of a policy."""
    policy = effective.policy
    return PolicySummary(
        found=effective.path is not None,
        degraded=bool(effective.problems),
        default_work_type=policy.default_work_type,
        required_checks=tuple(PolicyCheck(name=check.name, app_id=check.app_id) for check in policy.required_checks),
        protected_paths=tuple(policy.protected_paths),
        risk_rule_ids=tuple(rule.id for rule in policy.risk_rules),
        required_reviewer_rule_ids=tuple(rule.id for rule in policy.review.required_reviewers),
        release_blocking_labels=tuple(policy.labels.release_blocking),
        require_issue_link=policy.review.require_issue_link,
        require_code_owners_for_protected_paths=policy.review.require_code_owners_for_protected_paths,
        require_changelog=policy.release.require_changelog,
        require_rollback_plan=policy.release.require_rollback_plan,
    )


def standing(effective: Effective) -> PolicyStanding:
    """Return a policy's summary, the rules in which it differs from the default, and its first errors."""
    defaults = {rule.field: rule.value for rule in load(None).rules()}
    applied = []
    for rule in effective.rules():
        if rule.value != defaults.get(rule.field):
            applied.append(AppliedRule(id=rule.id))
    errors = tuple(str(problem) for problem in effective.problems[:_MOST_ERRORS])
    return PolicyStanding(summary=of(effective), applied_rules=tuple(applied), errors=errors)


def fields(effective: Effective) -> dict[str, Any]:
    """Return the fields with which a result reports the policy that it was made under."""
    return governed(effective.digest, effective.sources, standing(effective))
