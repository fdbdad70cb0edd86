"""CI on one commit, outside any pull request. A release rests on the same judgement."""

from depone.core.credentials import scrub
from depone.core.gap import Gap
from depone.policy import summary
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.pulls.models.gate import CommitGate
from depone.pulls.models.snapshots import CommitSnapshot
from depone.pulls.rules import ci, protection
from depone.pulls.rules.docket import CI, COLLECTION, MergeBlockers


def ci_of(docket: MergeBlockers, snapshot: CommitSnapshot, policy: Policy) -> ci.Outcome:
    """A check that the branch requires may be one that runs only on pull requests; the policy can spare it."""
    aside, spared = MergeBlockers(), {name.casefold() for name in policy.optional_checks}
    demanded = protection.judge(aside, snapshot.protection, None).demands.checks
    outcome = ci.judge(docket, snapshot.checks, [c for c in demanded if c.name.casefold() not in spared], policy)
    if not protection.shows_checks(snapshot.protection):
        docket.obstacles += [obstacle.model_copy(update={"evidence": CI}) for obstacle in aside.obstacles]
    return outcome


def moved(docket: MergeBlockers, snapshot: CommitSnapshot, evidence: str) -> bool:
    if isinstance(snapshot.again, Gap):
        docket.unread(evidence, "head", f"At the end of collection, {snapshot.ref}", snapshot.again)
    elif snapshot.again != snapshot.sha:
        docket.add("pending", evidence, f"{snapshot.ref} moved while the evidence was collected.", "Ask again.")
    return docket.holds(evidence, "pending")


def gate_of(snapshot: CommitSnapshot, effective: Effective) -> CommitGate:
    docket = MergeBlockers()
    outcome = ci_of(docket, snapshot, effective.policy)
    moved(docket, snapshot, COLLECTION)
    docket.broken_policy(effective)
    result = CommitGate(
        repo=snapshot.repo,
        ref=snapshot.ref,
        sha=snapshot.sha,
        gate=docket.gate(checks=outcome.results, required_checks=outcome.required, missing_checks=outcome.missing),
        policy_digest=effective.digest,
        policy_sources=effective.sources,
        policy=summary.standing(effective),
    )
    return scrub(result)
