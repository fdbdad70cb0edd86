"""The merge gate: every signal is filed in one list of blockers, and GitHub's own merge state is the cross-check."""

from collections.abc import Collection
from dataclasses import dataclass

from depone.core.choices import WorkType
from depone.core.evidence import Evidence, Finding
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.core.text import count, listing
from depone.github.models import Issue
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.pulls.models.gate import BranchProtection, Gate, LinkedIssue
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules import ci, protection, results, reviews
from depone.pulls.rules.merge_blockers import CI, COLLECTION, FILES, METADATA, PROTECTION, REVIEW, MergeBlockers

_ALLOWED = ("clean", "has_hooks", "unstable")


@dataclass(frozen=True)
class Judged:
    """`moved` says how the pull request changed while it was being read."""

    gate: Gate
    evidence: list[Evidence]
    findings: list[Finding]
    reviewed_risks: frozenset[str]
    moved: str | None


def judge(
    factory: EvidenceFactory, snapshot: PullSnapshot, effective: Effective, types: Collection[WorkType]
) -> Judged:
    merge_blockers, pull, policy = MergeBlockers(), snapshot.pull, effective.policy
    moved = _moved(merge_blockers, snapshot)
    _standing(merge_blockers, snapshot)
    labels = _labels(merge_blockers, snapshot, policy)
    linked = _linked(merge_blockers, snapshot, policy)
    guard = protection.judge(merge_blockers, snapshot.protection, snapshot.extras.classic)
    checked = ci.judge(
        merge_blockers,
        snapshot.checks,
        guard.demands.checks,
        policy,
        merge=snapshot.merge_checks,
        own=snapshot.asked.own_job,
        github_allows=pull.merge_state in _ALLOWED,
    )
    reviewed = reviews.judge(merge_blockers, snapshot, guard.demands, policy, types)
    merge_blockers.unread(FILES, "changed_files", "Some changed files", snapshot.files_gap)
    merge_blockers.broken_policy(effective)
    unconfirmed = _cross_check(merge_blockers, snapshot, guard, checked)
    _branch(merge_blockers, snapshot, guard)
    evidence = [
        merge_blockers.evidence(factory, METADATA, "Open, not a draft, and free of conflicts."),
        checked.evidence(merge_blockers, factory),
        reviewed.evidence(merge_blockers, factory),
        merge_blockers.evidence(factory, PROTECTION, _protected(pull.base_ref, guard)),
        merge_blockers.evidence(factory, FILES, f"{count(len(snapshot.change.files), 'changed file')}, all listed."),
    ]
    if merge_blockers.holds(COLLECTION):
        evidence.append(merge_blockers.evidence(factory, COLLECTION, ""))
    if unconfirmed:
        reason = f"GitHub will not say until this job ends whether these are met: {listing(merge_blockers.on_word)}."
        action = "Look at the pull request's merge box once this job has ended."
        evidence.append(factory.evidence("policy:github-rules", "unverified", reason, required=False, actions=[action]))
    gate = merge_blockers.gate(
        checks=checked.results,
        required_checks=checked.required,
        missing_checks=checked.missing,
        reviews=tuple(seat.standing for seat in reviewed.reviewer_states.seats),
        review_decision=snapshot.extras.decision,
        ownership=reviewed.ownership,
        protection=guard,
        blocking_labels=labels,
        linked_issues=linked,
    )
    return Judged(gate, evidence, list(checked.findings), reviewed.reviewed, moved)


def _moved(merge_blockers: MergeBlockers, snapshot: PullSnapshot) -> str | None:
    pull, again = snapshot.pull, snapshot.again
    if isinstance(again, Gap):
        merge_blockers.unread(COLLECTION, "head", "At the end of collection, the head", again)
        return None
    ends = (
        ("head", pull.head_sha[:12], again.head_sha[:12], pull.head_sha != again.head_sha),
        ("base", pull.base_sha[:12], again.base_sha[:12], pull.base_sha != again.base_sha),
        ("base", pull.base_ref, again.base_ref, pull.base_ref != again.base_ref),
    )
    for end, before, after, differs in ends:
        if differs:
            moved = f"The {end} moved from {before} to {after} while the evidence was collected."
            merge_blockers.add("pending", COLLECTION, moved, "Ask again.")
            return moved
    return None


def _standing(merge_blockers: MergeBlockers, snapshot: PullSnapshot) -> None:
    pull, queue = snapshot.pull, snapshot.extras.queue
    if pull.state != "open":
        told = "already merged" if pull.state == "merged" else "closed without being merged"
        merge_blockers.add("failing", METADATA, f"The pull request is {told}.", "Name an open pull request.")
        return
    if pull.mergeable is False or pull.merge_state == "dirty":
        merge_blockers.add("failing", METADATA, f"It conflicts with {pull.base_ref}.", "Resolve the conflicts.")
    elif pull.mergeable is None or pull.merge_state in ("unknown", "queued", "checking", "pending"):
        merge_blockers.add(
            "pending", METADATA, "GitHub is still working out whether it can merge.", "Ask again in a moment."
        )
    if pull.merge_state == "behind":
        message = f"It is behind {pull.base_ref}, whose rules want it up to date."
        merge_blockers.add("pending", METADATA, message, "Update the branch, and let the checks run again.")
    if pull.draft or pull.merge_state == "draft":
        merge_blockers.add("needs_review", METADATA, "It is a draft.", "Mark it ready for review.")
    if queue == "UNMERGEABLE":
        merge_blockers.add("failing", METADATA, "The merge queue found it unmergeable.", "Read the queue's checks.")
    elif queue in ("QUEUED", "AWAITING_CHECKS"):
        merge_blockers.add(
            "pending", METADATA, "It is in the merge queue, which runs the checks again.", "Wait for the queue."
        )
    elif queue:
        merge_blockers.note(METADATA, "It has passed the merge queue's checks.")


def _labels(merge_blockers: MergeBlockers, snapshot: PullSnapshot, policy: Policy) -> tuple[str, ...]:
    names = {name.strip().casefold() for name in (*policy.labels.release_blocking, *snapshot.asked.blocking_labels)}
    blocking = tuple(label for label in snapshot.pull.labels if label.casefold() in names)
    if blocking:
        message = f"[labels.release_blocking] It carries the blocking label {listing(blocking)}."
        merge_blockers.add("failing", METADATA, message, "Settle what the label stands for, then have it removed.")
    return blocking


def _linked(merge_blockers: MergeBlockers, snapshot: PullSnapshot, policy: Policy) -> tuple[LinkedIssue, ...]:
    closes = snapshot.extras.closes
    others = [item for item in snapshot.mentioned if isinstance(item, Issue) and not item.is_pull]
    linked = tuple(
        LinkedIssue(repo=issue.repo, number=issue.number, title=issue.title, url=issue.url, closes=issue in closes)
        for issue in (*closes, *others)
    )
    gaps = [item for item in snapshot.mentioned if isinstance(item, Gap) and item.kind != "not_found"]
    if linked or not policy.review.require_issue_link:
        for gap in gaps[:1]:
            merge_blockers.note(METADATA, f"A linked issue could not be read: {gap.detail}.")
    elif gaps or snapshot.extras.gap:
        merge_blockers.unread(
            METADATA, "linked_issues", "[review.require_issue_link] Links", snapshot.extras.gap or gaps[0]
        )
    else:
        message = "[review.require_issue_link] The policy requires a linked issue, and there is none."
        merge_blockers.add("needs_review", METADATA, message, "Write 'Closes #N' or 'Part of #N' in the description.")
    return linked


def _cross_check(
    merge_blockers: MergeBlockers, snapshot: PullSnapshot, guard: BranchProtection, checked: ci.Outcome
) -> bool:
    """Holds GitHub's merge state against the evidence. Returns whether rules on its word stay unconfirmed."""
    state = snapshot.pull.merge_state
    merge_blockers.on_word[:0] = guard.demands.others
    explained = any(
        obstacle.evidence in (METADATA, CI, REVIEW, PROTECTION) and obstacle.conclusion != "no_evidence"
        for obstacle in merge_blockers.obstacles
    )
    if state in _ALLOWED and merge_blockers.on_word:
        merge_blockers.note(
            PROTECTION, f"These rest on GitHub's word that it can merge: {listing(merge_blockers.on_word)}."
        )
    elif merge_blockers.on_word:
        merge_blockers.note(PROTECTION, f"Only GitHub can judge these: {listing(merge_blockers.on_word)}.")
    if explained or guard.demands.locked or state in ("clean", "has_hooks"):
        return False
    if state == "blocked" and checked.waits_for_own_job:
        return bool(merge_blockers.on_word)
    if state == "unstable" and _something_not_green(snapshot):
        return False
    causes = [*merge_blockers.on_word, "a blocking review on another pull request with this head"] * (
        state == "blocked"
    )
    message = f"GitHub says {state}, and no evidence explains it." + f" It may be: {listing(causes)}." * bool(causes)
    merge_blockers.add("policy_gap", PROTECTION, message, "Look at the pull request's merge box on GitHub.")
    return False


def _something_not_green(snapshot: PullSnapshot) -> bool:
    """An optional check, a superseded run or the asking job makes GitHub say unstable."""
    sides = [checks for checks in (snapshot.checks, snapshot.merge_checks) if checks]
    runs = (results.state_of(run) in ("failing", "pending") for checks in sides for run in checks.runs.items)
    return any(runs) or any(status.state != "success" for checks in sides for status in checks.statuses.items)


def _branch(merge_blockers: MergeBlockers, snapshot: PullSnapshot, guard: BranchProtection) -> None:
    name = snapshot.pull.base_ref
    if guard.demands.locked:
        merge_blockers.add("failing", PROTECTION, f"The branch {name} is locked.", "Ask an administrator to unlock it.")
    if guard.state == "unprotected":
        message = f"No rule on {name} requires a check or a review, so there is no gate to pass."
        merge_blockers.add(
            "policy_gap", PROTECTION, message, f"Add a ruleset that requires checks or reviews on {name}."
        )


def _protected(name: str, guard: BranchProtection) -> str:
    if guard.state == "unavailable":
        return "No rules can exist: this private repository's plan does not offer them."
    by = ["a classic rule"] * bool(guard.classic) + ["rulesets"] * bool(guard.rule_types)
    wants = f"{count(len(guard.demands.checks), 'check')} and {count(guard.demands.approvals or 0, 'approval')}"
    return f"{name} is protected by {' and '.join(by)}: {wants} required."
