"""`pr:metadata`: whether a pull request is open and free of conflicts, and what its labels and links say."""

from depone.core.gap import Gap
from depone.core.text import listing
from depone.github.models import Issue, Pull
from depone.policy.schema import Policy
from depone.pulls.models.gate import LinkedIssue
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules.merge_blockers import METADATA, MergeBlockers


def judge_state(blockers: MergeBlockers, snapshot: PullSnapshot) -> None:
    """Add a blocker for each thing in the pull request's own state that keeps it from merging."""
    pull = snapshot.pull
    if pull.state != "open":
        state = "already merged" if pull.state == "merged" else "closed without being merged"
        blockers.add("failing", METADATA, f"The pull request is {state}.", "Name an open pull request.")
        return
    if is_asked_by_queue(snapshot):
        blockers.note(METADATA, "GitHub has let it into the merge queue, which waits for this job.")
        return
    _judge_mergeability(blockers, pull)
    if pull.draft or pull.merge_state == "draft":
        blockers.add("needs_review", METADATA, "It is a draft.", "Mark it ready for review.")
    _judge_merge_queue(blockers, snapshot.extras.queue)


def is_asked_by_queue(snapshot: PullSnapshot) -> bool:
    """Return whether the asking job is one of the merge queue's checks, which cannot wait for the queue."""
    return snapshot.asked.queue_commit is not None and snapshot.extras.queue in ("QUEUED", "AWAITING_CHECKS")


def _judge_mergeability(blockers: MergeBlockers, pull: Pull) -> None:
    if pull.mergeable is False or pull.merge_state == "dirty":
        blockers.add("failing", METADATA, f"It conflicts with {pull.base_ref}.", "Resolve the conflicts.")
    elif pull.mergeable is None or pull.merge_state in ("unknown", "queued", "checking", "pending"):
        message = "GitHub is still working out whether it can merge."
        blockers.add("pending", METADATA, message, "Ask again in a moment.")
    if pull.merge_state == "behind":
        message = f"It is behind {pull.base_ref}, whose rules want it up to date."
        blockers.add("pending", METADATA, message, "Update the branch, and let the checks run again.")


def _judge_merge_queue(blockers: MergeBlockers, queue_state: str | None) -> None:
    if not queue_state:
        return
    if queue_state == "UNMERGEABLE":
        blockers.add("failing", METADATA, "The merge queue found it unmergeable.", "Read the queue's checks.")
    elif queue_state in ("QUEUED", "AWAITING_CHECKS"):
        message = "It is in the merge queue, which runs the checks again."
        blockers.add("pending", METADATA, message, "Wait for the queue.")
    else:
        blockers.note(METADATA, "It has passed the merge queue's checks.")


def judge_labels(blockers: MergeBlockers, snapshot: PullSnapshot, policy: Policy) -> tuple[str, ...]:
    """Return the pull request's labels that block it, and add a blocker if there are any."""
    named = [*policy.labels.release_blocking, *snapshot.asked.blocking_labels]
    blocking_names = {name.strip().casefold() for name in named}
    blocking = tuple(label for label in snapshot.pull.labels if label.casefold() in blocking_names)
    if blocking:
        message = f"[labels.release_blocking] It carries the blocking label {listing(blocking)}."
        blockers.add("failing", METADATA, message, "Settle what the label stands for, then have it removed.")
    return blocking


def judge_links(blockers: MergeBlockers, snapshot: PullSnapshot, policy: Policy) -> tuple[LinkedIssue, ...]:
    """Return the linked issues, and add a blocker if the policy requires one and none is found."""
    linked = _linked_issues(snapshot)
    # A number that names no issue is no link, and nothing is unknown about it.
    gaps = [item for item in snapshot.mentioned if isinstance(item, Gap) and item.kind != "not_found"]
    if linked or not policy.review.require_issue_link:
        if gaps:
            blockers.note(METADATA, f"A linked issue could not be read: {gaps[0].detail}.")
    elif snapshot.extras.gap or gaps:
        gap = snapshot.extras.gap or gaps[0]
        blockers.unread(METADATA, "linked_issues", "[review.require_issue_link] Links", gap)
    else:
        message = "[review.require_issue_link] The policy requires a linked issue, and there is none."
        blockers.add("needs_review", METADATA, message, "Write 'Closes #N' or 'Part of #N' in the description.")
    return linked


def _linked_issues(snapshot: PullSnapshot) -> tuple[LinkedIssue, ...]:
    """Return the issues that the pull request closes, then those that it only mentions."""
    closed = list(snapshot.extras.closes)
    mentioned = [item for item in snapshot.mentioned if isinstance(item, Issue) and not item.is_pull]
    linked = []
    for issue in closed + mentioned:
        closes = issue in closed
        linked.append(
            LinkedIssue(repo=issue.repo, number=issue.number, title=issue.title, url=issue.url, closes=closes)
        )
    return tuple(linked)
