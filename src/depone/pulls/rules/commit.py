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


def ci_of(merge_blockers: MergeBlockers, snapshot: CommitSnapshot, policy: Policy) -> ci.Outcome:
    """A check that the branch requires may be one that runs only on pull requests; the policy can spare it."""
    aside, spared = MergeBlockers(), {name.casefold() for name in policy.optional_checks}
    demanded = protection.judge(aside, snapshot.protection, None).demands.checks
    outcome = ci.judge(
        merge_blockers, snapshot.checks, [c for c in demanded if c.name.casefold() not in spared], policy
    )
    if not protection.shows_checks(snapshot.protection):
        merge_blockers.obstacles += [obstacle.model_copy(update={"evidence": CI}) for obstacle in aside.obstacles]
    return outcome


def moved(merge_blockers: MergeBlockers, snapshot: CommitSnapshot, evidence: str) -> bool:
    if isinstance(snapshot.again, Gap):
        merge_blockers.unread(evidence, "head", f"At the end of collection, {snapshot.ref}", snapshot.again)
    elif snapshot.again != snapshot.sha:
        merge_blockers.add("pending", evidence, f"{snapshot.ref} moved while the evidence was collected.", "Ask again.")
    return merge_blockers.holds(evidence, "pending")


def gate_of(snapshot: CommitSnapshot, effective: Effective) -> CommitGate:
    merge_blockers = MergeBlockers()
    outcome = ci_of(merge_blockers, snapshot, effective.policy)
    moved(merge_blockers, snapshot, COLLECTION)
    merge_blockers.broken_policy(effective)
    result = CommitGate(
        repo=snapshot.repo,
        ref=snapshot.ref,
        sha=snapshot.sha,
        gate=merge_blockers.gate(
            checks=outcome.results, required_checks=outcome.required, missing_checks=outcome.missing
        ),
        policy_digest=effective.digest,
        policy_sources=effective.sources,
        policy=summary.standing(effective),
    )
    return scrub(result)
