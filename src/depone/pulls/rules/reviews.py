"""`review:aggregate`: the approvals that GitHub, CODEOWNERS and the policy ask for."""

from collections.abc import Collection
from dataclasses import dataclass

from depone.core.choices import WorkType
from depone.core.evidence import Evidence
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.core.text import count, listing
from depone.github.models import Demands, Push
from depone.policy.schema import Policy
from depone.pulls.models.gate import Ownership
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules import code_owners, policy_reviewers
from depone.pulls.rules.merge_blockers import REVIEW, MergeBlockers
from depone.pulls.rules.review_context import ReviewContext
from depone.pulls.rules.reviewer_states import ReviewerStates, reasons_of

_MOST_EXPLAINED = 20


@dataclass(frozen=True)
class Outcome:
    states: ReviewerStates
    ownership: tuple[Ownership, ...]
    # The ids of the risk rules whose reviewers have all approved this head.
    reviewed_risks: frozenset[str]

    def evidence(self, blockers: MergeBlockers, factory: EvidenceFactory) -> Evidence:
        names = [approver.review.user or "" for approver in self.states.approvers if approver.counts]
        reason = "No rule waits for a review."
        if names:
            reason = f"{count(len(names), 'approval')}: {listing(names)}."
        return blockers.evidence(factory, REVIEW, reason)


def judge(
    blockers: MergeBlockers, snapshot: PullSnapshot, demands: Demands, policy: Policy, work_types: Collection[WorkType]
) -> Outcome:
    """Add to `blockers` each objection and each missing approval, and return where the reviewers stand."""
    states = ReviewerStates(snapshot, demands)
    context = ReviewContext(blockers, snapshot, demands, policy, states)
    blockers.unread(REVIEW, "reviews", "Reviews", snapshot.reviews.gap)
    if isinstance(snapshot.codeowners, Gap):
        blockers.unread(REVIEW, "codeowners", "CODEOWNERS", snapshot.codeowners)
    _judge_change_requests(context)
    _judge_threads(context)
    if snapshot.reviews.gap:
        # An approval that seems to be missing may be among the reviews that were not read.
        return Outcome(states, ownership=(), reviewed_risks=frozenset())

    for reviewer in states.reviewers:
        if reviewer.why:
            blockers.note(REVIEW, f"{reviewer.review.user}: {reviewer.why}.")
    _judge_approval_count(context)
    if demands.last_push:
        _judge_approval_of_last_push(context)
    ownership = code_owners.judge(context)
    if snapshot.extras.decision == "REVIEW_REQUIRED" and not blockers.holds(REVIEW, "needs_review"):
        blockers.add("needs_review", REVIEW, "GitHub says that a review is still required.", "Ask for a review.")

    # These come last, because GitHub's decision knows nothing of the policy's reviewers.
    reviewed_risks = policy_reviewers.judge(context, work_types)
    return Outcome(states, ownership, reviewed_risks)


def _judge_change_requests(context: ReviewContext) -> None:
    blockers = context.blockers
    objectors = [reviewer for reviewer in context.states.reviewers if reviewer.review.state == "CHANGES_REQUESTED"]
    binding = [objector.review.user or "" for objector in objectors if objector.counts]
    if binding or context.snapshot.extras.decision == "CHANGES_REQUESTED":
        who = listing(binding) or "a reviewer"
        remedy = "Make the changes, then ask that reviewer to look again."
        blockers.add("failing", REVIEW, f"Changes are requested by {who}.", remedy)

    for objector in objectors:
        if isinstance(objector.can_write, Gap):
            what = f"{objector.review.user} requests changes, and their write access"
            blockers.unread(REVIEW, "reviews", what, objector.can_write)


def _judge_threads(context: ReviewContext) -> None:
    blockers = context.blockers
    extras = context.snapshot.extras
    if extras.gap:
        blockers.unread(REVIEW, "review_decision", "Threads, linked issues and the review decision", extras.gap)
    else:
        blockers.unread(REVIEW, "review_threads", "Review threads", extras.threads.gap)

    unresolved = [thread for thread in extras.threads.items if not thread.resolved]
    if not unresolved:
        return
    message = f"{count(len(unresolved), 'review thread')} unresolved."
    if context.demands.threads:
        blockers.add("needs_review", REVIEW, message, "Resolve the review threads.")
    else:
        blockers.note(REVIEW, message)


def _judge_approval_count(context: ReviewContext) -> None:
    needed = context.demands.approvals or 0
    valid = [approver for approver in context.states.approvers if approver.counts]
    if len(valid) >= needed:
        return

    access_gaps = _write_access_gaps(context)
    if len(valid) + len(access_gaps) >= needed:
        # There may be enough, depending on what could not be read.
        rule = "the approvers' write access"
        context.leave_to_github_or_report(rule, "reviews", "An approver's write access", access_gaps[0])
        return

    not_counted = [reviewer for reviewer in context.states.reviewers[:_MOST_EXPLAINED] if not reviewer.counts]
    message = f"{len(valid)} of {count(needed, 'required approval')}{reasons_of(not_counted)}."
    context.blockers.add("needs_review", REVIEW, message, "Ask someone with write access for a review.")


def _judge_approval_of_last_push(context: ReviewContext) -> None:
    rule = "approval of the last push"
    valid = [approver for approver in context.states.approvers if approver.counts]
    access_gaps = _write_access_gaps(context)
    if access_gaps and not valid:
        context.leave_to_github_or_report(rule, "reviews", "An approver's write access", access_gaps[0])
        return

    push = context.snapshot.last_push
    pusher = None
    if isinstance(push, Push) and push.actor:
        pusher = push.actor.lower()
    if not any(not approver.outdated and approver.name != pusher for approver in valid):
        message = "The last push needs a later approval from someone other than the person who pushed."
        context.blockers.add("needs_review", REVIEW, message, "Ask someone else to approve the present head.")
    elif isinstance(push, Gap):
        context.leave_to_github_or_report(rule, "last_push", "Who pushed last", push)


def _write_access_gaps(context: ReviewContext) -> list[Gap]:
    """Return a gap for each approver whose write access could not be read."""
    return [approver.can_write for approver in context.states.approvers if isinstance(approver.can_write, Gap)]
