"""CI on one commit, outside any pull request. A release rests on the same judgement."""

from depone.core.credentials import scrub
from depone.core.gap import Gap
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.pulls.models.gate import CommitGate
from depone.pulls.models.snapshots import CommitSnapshot
from depone.pulls.rules import ci, protection
from depone.pulls.rules.merge_blockers import CI, COLLECTION, MergeBlockers


def ci_of(blockers: MergeBlockers, snapshot: CommitSnapshot, policy: Policy) -> ci.Outcome:
    """Judge a commit's checks against those that its branch and the policy require, and add to `blockers`."""
    # Of the branch's protection only the required checks matter here, so its blockers are kept apart.
    protection_blockers = MergeBlockers()
    branch = protection.judge(protection_blockers, snapshot.protection, None)
    # A check that the branch requires may be one that runs only on pull requests, so the policy can spare it.
    optional_names = {name.casefold() for name in policy.optional_checks}
    required = [check for check in branch.demands.checks if check.name.casefold() not in optional_names]
    outcome = ci.judge(blockers, snapshot.checks, required, policy)

    if not protection.shows_checks(snapshot.protection):
        for obstacle in protection_blockers.obstacles:
            blockers.obstacles.append(obstacle.model_copy(update={"evidence": CI}))
    return outcome


def moved(blockers: MergeBlockers, snapshot: CommitSnapshot, evidence: str) -> bool:
    """Return whether the ref moved during collection. If it did, or that is unknown, add a blocker under `evidence`."""
    if isinstance(snapshot.again, Gap):
        blockers.unread(evidence, "head", f"At the end of collection, {snapshot.ref}", snapshot.again)
    elif snapshot.again != snapshot.sha:
        blockers.add("pending", evidence, f"{snapshot.ref} moved while the evidence was collected.", "Ask again.")
    return blockers.holds(evidence, "pending")


def gate_of(snapshot: CommitSnapshot, effective: Effective) -> CommitGate:
    """Return the gate of one commit, with credentials taken out of its texts."""
    blockers = MergeBlockers()
    outcome = ci_of(blockers, snapshot, effective.policy)
    moved(blockers, snapshot, COLLECTION)
    blockers.broken_policy(effective)
    result = CommitGate(
        repo=snapshot.repo,
        ref=snapshot.ref,
        sha=snapshot.sha,
        gate=blockers.gate(checks=outcome.results, required_checks=outcome.required, missing_checks=outcome.missing),
        policy_digest=effective.digest,
        policy_sources=effective.sources,
        policy=summary.standing(effective),
    )
    return scrub(result)
