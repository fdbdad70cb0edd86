"""What the classic rule and the rulesets demand together. The strictest setting wins."""

from collections.abc import Sequence
from typing import Literal

from depone.core.gap import Gap
from depone.github.models import Branch, Demands, NeededCheck, Protection
from depone.pulls.models.gate import BranchProtection
from depone.pulls.rules.merge_blockers import PROTECTION, MergeBlockers

# Of the rules that only GitHub can judge, these make a merge wait for a result or a person. The others shape the
# commits or, as `copilot_code_review` does, only ask for something. One that is not known protects nothing.
_GATING_RULES = {
    "code_coverage",
    "code_quality",
    "code_scanning",
    "license_compliance_scanning",
    "merge_queue",
    "push_restrictions",
    "required_deployments",
    "required_reviewers",
    "update",
    "workflows",
}


def judge(blockers: MergeBlockers, found: Protection, visible: Demands | Gap | None) -> BranchProtection:
    """Return what a branch demands, and add to `blockers` the rules that could not be read.

    `visible` is the part of the classic rule that GraphQL shows without admin rights.
    """
    rules = found.rules
    classic = found.classic
    if not _is_disabled(rules.gap):
        blockers.unread(PROTECTION, "branch_rules", "Rulesets", rules.gap)
    elif not isinstance(classic, Demands):
        blockers.note(PROTECTION, "This private repository's plan has no branch protection, so no rules can exist.")
        if classic is None or classic.hidden or _is_disabled(classic):
            return BranchProtection(state="unavailable", classic=False, rule_types=(), demands=Demands())

    parts = [rule.demands for rule in rules.items]
    has_classic: bool | None
    if isinstance(classic, Demands):
        has_classic = True
        parts.append(classic)
    elif classic is None or _shows_no_classic_rule(classic, found, visible):
        has_classic = False
    else:
        has_classic = _report_unread_classic_rule(blockers, classic, found.branch, visible)
        parts.extend(_shown_parts(found.branch, visible))

    demands = strictest(parts)
    state: Literal["protected", "unprotected", "unknown"]
    if _restricts_merging(demands):
        state = "protected"
    elif has_classic is None or rules.gap:
        state = "unknown"
    else:
        state = "unprotected"
    rule_types = tuple(sorted({rule.type for rule in rules.items}))
    return BranchProtection(state=state, classic=has_classic, rule_types=rule_types, demands=demands)


def shows_checks(found: Protection) -> bool:
    """Return whether every required check is known, even if other settings are not."""
    if found.rules.gap and not _is_disabled(found.rules.gap):
        return False
    if isinstance(found.classic, Gap) and not _is_disabled(found.classic):
        # The branch itself lists the classic rule's checks.
        return isinstance(found.branch, Branch)
    return True


def _is_disabled(gap: Gap | None) -> bool:
    return gap is not None and gap.kind == "disabled"


def _restricts_merging(demands: Demands) -> bool:
    # Even zero approvals means that a change must come through a pull request.
    if demands.approvals is not None:
        return True
    if _GATING_RULES.intersection(demands.others):
        return True
    return bool(demands.checks or demands.threads or demands.locked)


def _shows_no_classic_rule(gap: Gap, found: Protection, visible: Demands | Gap | None) -> bool:
    """Return whether the branch has no classic rule, although the token may not ask for one."""
    branch = found.branch
    if not gap.hidden or not isinstance(branch, Branch):
        return False
    if branch.checks or isinstance(visible, Demands):
        return False
    if not branch.protected:
        return True
    # GitHub also calls a branch protected if it has only rulesets.
    return branch.classic is False and visible is None and bool(found.rules.items)


def _report_unread_classic_rule(
    blockers: MergeBlockers, gap: Gap, branch: Branch | Gap | None, visible: Demands | Gap | None
) -> bool | None:
    """Record that the classic rule could not be read. Return True if there is one, and None if that is unknown."""
    if gap.hidden and isinstance(branch, Branch) and isinstance(visible, Demands):
        blockers.left_to_github.append("the classic rule's settings that need admin rights to read")
        return True
    blockers.unread(PROTECTION, "branch_protection", "Classic branch protection is unknown; it", gap)
    return None


def _shown_parts(branch: Branch | Gap | None, visible: Demands | Gap | None) -> list[Demands]:
    """Return what the branch itself and GraphQL show of a classic rule that could not be read."""
    parts = []
    names_on_branch = set()
    if isinstance(branch, Branch):
        parts.append(Demands(checks=branch.checks))
        names_on_branch = {check.name for check in branch.checks}
    if isinstance(visible, Demands):
        # The branch gives each check with its app, and GraphQL gives only names, so the branch's entry is kept.
        other_checks = tuple(check for check in visible.checks if check.name not in names_on_branch)
        parts.append(visible.model_copy(update={"checks": other_checks}))
    return parts


def strictest(parts: Sequence[Demands]) -> Demands:
    """Return what several rules demand together."""
    checks: set[NeededCheck] = set()
    others: set[str] = set()
    for part in parts:
        checks.update(part.checks)
        others.update(part.others)
    approvals = [part.approvals for part in parts if part.approvals is not None]

    return Demands(
        checks=tuple(sorted(checks, key=lambda check: (check.name, check.app_id or 0))),
        strict=any(part.strict for part in parts),
        approvals=max(approvals, default=None),
        code_owners=any(part.code_owners for part in parts),
        dismiss_stale=any(part.dismiss_stale for part in parts),
        last_push=any(part.last_push for part in parts),
        threads=any(part.threads for part in parts),
        locked=any(part.locked for part in parts),
        others=tuple(sorted(others)),
        merge_methods=_common_merge_methods(parts),
        enforce_admins=_enforces_admins(parts),
        force_pushes=_allowed_by_all([part.force_pushes for part in parts]),
        deletions=_allowed_by_all([part.deletions for part in parts]),
    )


def _common_merge_methods(parts: Sequence[Demands]) -> tuple[str, ...] | None:
    """Return the merge methods that every rule allows, or None if no rule limits them."""
    allowed = [set(part.merge_methods) for part in parts if part.merge_methods is not None]
    if not allowed:
        return None
    return tuple(sorted(set.intersection(*allowed)))


def _enforces_admins(parts: Sequence[Demands]) -> bool | None:
    # Only a classic rule has this setting.
    for part in parts:
        if part.enforce_admins is not None:
            return part.enforce_admins
    return None


def _allowed_by_all(settings: list[bool | None]) -> bool | None:
    """Return False if any rule forbids a thing, True if one allows it, and None if none speaks of it."""
    if False in settings:
        return False
    if True in settings:
        return True
    return None
