"""What the classic rule and the rulesets demand together. The strictest setting wins."""

from collections.abc import Sequence
from typing import Literal

from depone.core.gap import Gap
from depone.github.models import Branch, Demands, Protection
from depone.pulls.models.gate import BranchProtection
from depone.pulls.rules.merge_blockers import PROTECTION, MergeBlockers


def judge(merge_blockers: MergeBlockers, found: Protection, visible: Demands | Gap | None) -> BranchProtection:
    """`visible` is the part of the classic rule that GraphQL shows without admin rights."""
    rules, classic = found.rules, found.classic
    parts = [rule.demands for rule in rules.items]
    state: Literal["protected", "unprotected", "unavailable", "unknown"] = "unprotected"
    has_classic: bool | None = classic is not None
    if rules.gap and rules.gap.kind == "disabled" and not isinstance(classic, Demands):
        merge_blockers.note(
            PROTECTION, "This private repository's plan has no branch protection, so no rules can exist."
        )
        if not isinstance(classic, Gap) or classic.hidden or classic.kind == "disabled":
            return BranchProtection(state="unavailable", classic=False, rule_types=(), demands=Demands())
    elif not (rules.gap and rules.gap.kind == "disabled"):
        merge_blockers.unread(PROTECTION, "branch_rules", "Rulesets", rules.gap)
    if isinstance(classic, Gap):
        has_classic = _hidden(merge_blockers, classic, found.branch, visible, parts)
    elif classic:
        parts.append(classic)
    demands = strictest(parts)
    if demands.checks or demands.approvals is not None or demands.others or demands.threads or demands.locked:
        state = "protected"
    elif has_classic is None or rules.gap:
        state = "unknown"
    kinds = tuple(sorted({rule.type for rule in rules.items}))
    return BranchProtection(state=state, classic=has_classic, rule_types=kinds, demands=demands)


def shows_checks(found: Protection) -> bool:
    """Whether every required check is known, even if other settings are not."""
    classic = found.classic
    shown = not isinstance(classic, Gap) or classic.kind == "disabled" or isinstance(found.branch, Branch)
    return shown and (found.rules.gap is None or found.rules.gap.kind == "disabled")


def _hidden(
    merge_blockers: MergeBlockers,
    gap: Gap,
    branch: Branch | Gap | None,
    visible: Demands | Gap | None,
    parts: list[Demands],
) -> bool | None:
    """Adds to `parts` what others show of the classic rule, and returns whether there is one."""
    shown = branch if isinstance(branch, Branch) else None
    if shown and gap.hidden and not shown.checks and not isinstance(visible, Demands):
        if not shown.protected or (shown.classic is False and visible is None and parts):
            return False
    if shown:
        parts.append(Demands(checks=shown.checks))
    if isinstance(visible, Demands):
        named = {check.name for check in shown.checks} if shown else set()
        parts.append(visible.model_copy(update={"checks": tuple(c for c in visible.checks if c.name not in named)}))
    if shown and gap.hidden and isinstance(visible, Demands):
        merge_blockers.on_word.append("the classic rule's settings that need admin rights to read")
        return True
    merge_blockers.unread(PROTECTION, "branch_protection", "Classic branch protection is unknown; it", gap)
    return None


def strictest(parts: Sequence[Demands]) -> Demands:
    def allowed(values: list[bool | None]) -> bool | None:
        return False if False in values else True if True in values else None

    counts = [part.approvals for part in parts if part.approvals is not None]
    methods = [set(part.merge_methods) for part in parts if part.merge_methods is not None]
    return Demands(
        checks=tuple(sorted({c for part in parts for c in part.checks}, key=lambda c: (c.name, c.app_id or 0))),
        strict=any(part.strict for part in parts),
        approvals=max(counts, default=None),
        code_owners=any(part.code_owners for part in parts),
        dismiss_stale=any(part.dismiss_stale for part in parts),
        last_push=any(part.last_push for part in parts),
        threads=any(part.threads for part in parts),
        locked=any(part.locked for part in parts),
        others=tuple(sorted({name for part in parts for name in part.others})),
        merge_methods=tuple(sorted(set.intersection(*methods))) if methods else None,
        enforce_admins=next((part.enforce_admins for part in parts if part.enforce_admins is not None), None),
        force_pushes=allowed([part.force_pushes for part in parts]),
        deletions=allowed([part.deletions for part in parts]),
    )
