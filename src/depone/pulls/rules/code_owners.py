"""Whether the code owners of the changed files have approved, where the branch or the policy wants them to."""

from collections import defaultdict
from collections.abc import Sequence

from depone.core.change import ChangedFile, Document
from depone.core.gap import Gap
from depone.core.text import listing
from depone.guard.paths import Globs
from depone.policy.codeowners import Codeowners
from depone.pulls.models.gate import Ownership
from depone.pulls.rules.merge_blockers import REVIEW
from depone.pulls.rules.review_context import ReviewContext

# Users, teams or email addresses, of which any one may approve.
Owners = tuple[str, ...]

_POLICY_RULE = "[review.require_codeowners_for_protected_paths]"
_MOST_PATHS = 100


def paths_by_owners(document: Document | Gap | None, files: Sequence[ChangedFile]) -> dict[Owners, list[str]]:
    """Return the changed paths by their owners in a CODEOWNERS file. Those without any are under the empty tuple."""
    text = document.text if isinstance(document, Document) else ""
    codeowners = Codeowners(text)
    owned = defaultdict(list)
    for file in files:
        for path in file.paths:
            owned[codeowners.owners(path)].append(path)
    return dict(owned)


def judge(context: ReviewContext) -> tuple[Ownership, ...]:
    """Return where each group of owners stands, and add a blocker for each approval that is required and missing."""
    snapshot = context.snapshot
    protected_globs = Globs(())
    if context.policy.review.require_code_owners_for_protected_paths:
        protected_globs = Globs(context.policy.protected_paths)

    ownership = []
    for owners, paths in paths_by_owners(snapshot.codeowners, snapshot.change.files).items():
        protected = [path for path in paths if protected_globs.matches(path)]
        if owners:
            ownership.append(_judge_group(context, owners, paths, protected))
        elif protected and not isinstance(snapshot.codeowners, Gap):
            message = f"{_POLICY_RULE} No code owner exists who could approve {listing(protected, 5)}."
            context.blockers.add("policy_gap", REVIEW, message, "Give these paths an owner in the base's CODEOWNERS.")
    return tuple(ownership)


def _judge_group(context: ReviewContext, owners: Owners, paths: list[str], protected: list[str]) -> Ownership:
    """Judge the `paths` that have the same owners. `protected` are those among them that the policy protects."""
    required = bool(protected) or context.demands.code_owners
    approval = _has_approved(context, owners, of_present_head=bool(protected))
    if required and isinstance(approval, Gap):
        _report_unknown_approval(context, owners, approval, by_policy=bool(protected))
    elif required and not approval:
        _report_missing_approval(context, owners, protected or paths, by_policy=bool(protected))
    elif protected:
        context.report_undated_approvals()

    approved = None if isinstance(approval, Gap) else approval
    return Ownership(
        owners=owners,
        paths=tuple(paths[:_MOST_PATHS]),
        required=required,
        approved=approved,
        requested=any(_is_involved(context, owner) for owner in owners),
    )


def _has_approved(context: ReviewContext, owners: Owners, *, of_present_head: bool) -> bool | Gap:
    """Return whether one of the owners has approved, or why that cannot be told."""
    approvers = context.states.approvers
    if of_present_head:
        approvers = [approver for approver in approvers if not approver.outdated]
    valid = [approver for approver in approvers if approver.counts]

    answers = [context.states.speaks_for(owner, valid) for owner in owners]
    if True in answers:
        return True
    for answer in answers:
        if isinstance(answer, Gap):
            return answer
    for approver in approvers:
        if isinstance(approver.can_write, Gap):
            return approver.can_write
    return False


def _is_involved(context: ReviewContext, owner: str) -> bool:
    """Return whether an owner is the author, has been asked for a review, or has given one."""
    pull = context.snapshot.pull
    author_and_requested = {f"@{name.lower()}" for name in (pull.author, *pull.requested)}
    if owner.lower() in author_and_requested:
        return True
    return context.states.speaks_for(owner, context.states.reviewers) is True


def _report_missing_approval(context: ReviewContext, owners: Owners, paths: list[str], *, by_policy: bool) -> None:
    who = " or ".join(owners)
    reasons = "".join(context.states.why_not_counted(owner) for owner in owners)
    message = f"{who} must approve {listing(paths, 5)}{reasons}."
    if by_policy:
        message = f"{_POLICY_RULE} {message}"
    context.blockers.add("needs_review", REVIEW, message, f"Ask {who} for a review.")


def _report_unknown_approval(context: ReviewContext, owners: Owners, gap: Gap, *, by_policy: bool) -> None:
    who = " or ".join(owners)
    what = f"Whether an approver speaks for {who}"
    if by_policy:
        # GitHub's decision says nothing about a rule of the policy's.
        context.blockers.unread(REVIEW, "code_owner_review", f"{_POLICY_RULE} {what}", gap)
    else:
        context.leave_to_github_or_report(f"approval by {who}", "code_owner_review", what, gap)
