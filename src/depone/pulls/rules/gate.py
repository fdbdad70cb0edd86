"""The merge gate: every signal is filed in one list of blockers, and GitHub's own merge state is the cross-check."""

from collections.abc import Collection
from dataclasses import dataclass

from depone.core.choices import WorkType
from depone.core.evidence import Evidence, Finding
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.core.text import count, listing
from depone.github.models import Checks, Pull
from depone.policy.load import Effective
from depone.pulls.models.gate import BranchProtection, Gate
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules import ci, metadata, protection, results, reviews
from depone.pulls.rules.merge_blockers import CI, COLLECTION, FILES, METADATA, PROTECTION, REVIEW, MergeBlockers

# The merge states in which GitHub allows the merge. In "unstable", a check that is not required is not passing.
_MERGE_ALLOWED = ("clean", "has_hooks", "unstable")


@dataclass(frozen=True)
class Outcome:
    gate: Gate
    evidence: list[Evidence]
    # The item of `evidence` that is about CI.
    ci_evidence: Evidence
    findings: list[Finding]
    # The ids of the risk rules whose reviewers have all approved this head.
    reviewed_risks: frozenset[str]
    # The head or base changed while the pull request was being read.
    moved: bool
    # A person, other than the author, who approved the present head.
    head_approver: str | None


def judge(
    factory: EvidenceFactory,
    snapshot: PullSnapshot,
    effective: Effective,
    work_types: Collection[WorkType],
    *,
    tests_ran: bool = False,
) -> Outcome:
    """Return the gate of a pull request, with its evidence. The risk rules of `work_types` apply.

    With `tests_ran`, a check is joined to the gate, so it needs no check of CI's to have passed.
    """
    pull = snapshot.pull
    policy = effective.policy
    blockers = MergeBlockers()

    moved = _judge_movement(blockers, snapshot)
    metadata.judge_state(blockers, snapshot)
    blocking_labels = metadata.judge_labels(blockers, snapshot, policy)
    linked_issues = metadata.judge_links(blockers, snapshot, policy)
    branch = protection.judge(blockers, snapshot.protection, snapshot.extras.classic)
    checked = ci.judge(
        blockers,
        snapshot.checks,
        branch.demands.checks,
        policy,
        merge=snapshot.merge_checks,
        own_job=snapshot.asked.own_job,
        own_status=results.status_name(pull.base_ref) if snapshot.asked.own_status else None,
        github_allows=pull.merge_state in _MERGE_ALLOWED,
        tests_ran=tests_ran,
    )
    reviewed = reviews.judge(blockers, snapshot, branch.demands, policy, work_types)
    blockers.unread(FILES, "changed_files", "Some changed files", snapshot.files_gap)
    blockers.broken_policy(effective)

    # The cross-check reads the blockers that are filed so far, so its place in this order matters.
    _note_rules_left_to_github(blockers, pull, branch)
    has_unconfirmed_rules = _cross_check(blockers, snapshot, branch, checked)
    _judge_branch(blockers, pull.base_ref, branch)

    ci_evidence = checked.evidence(blockers, factory)
    evidence = [
        blockers.evidence(factory, METADATA, "Open, not a draft, and free of conflicts."),
        ci_evidence,
        reviewed.evidence(blockers, factory),
        blockers.evidence(factory, PROTECTION, _describe_protection(pull.base_ref, branch)),
        blockers.evidence(factory, FILES, f"{count(len(snapshot.change.files), 'changed file')}, all listed."),
    ]
    if blockers.holds(COLLECTION):
        evidence.append(blockers.evidence(factory, COLLECTION, ""))
    if has_unconfirmed_rules:
        evidence.append(_unconfirmed_rules(factory, blockers.left_to_github))

    gate = blockers.gate(
        checks=checked.results,
        required_checks=checked.required,
        missing_checks=checked.missing,
        reviews=tuple(reviewer.standing for reviewer in reviewed.states.reviewers),
        review_decision=snapshot.extras.decision,
        ownership=reviewed.ownership,
        protection=branch,
        blocking_labels=blocking_labels,
        linked_issues=linked_issues,
    )
    approver = reviewed.states.person_who_approved_head()
    return Outcome(gate, evidence, ci_evidence, list(checked.findings), reviewed.reviewed_risks, moved, approver)


def _judge_movement(blockers: MergeBlockers, snapshot: PullSnapshot) -> bool:
    """Return whether the head or base moved during collection. If it did, or that is unknown, add a blocker."""
    if isinstance(snapshot.again, Gap):
        blockers.unread(COLLECTION, "head", "At the end of collection, the head", snapshot.again)
        return False
    movement = _describe_movement(snapshot.pull, snapshot.again)
    if movement is None:
        return False
    blockers.add("pending", COLLECTION, f"{movement} while the evidence was collected.", "Ask again.")
    return True


def _describe_movement(before: Pull, after: Pull) -> str | None:
    if before.head_sha != after.head_sha:
        return f"The head moved from {before.head_sha[:12]} to {after.head_sha[:12]}"
    if before.base_sha != after.base_sha:
        return f"The base moved from {before.base_sha[:12]} to {after.base_sha[:12]}"
    if before.base_ref != after.base_ref:
        return f"The base moved from {before.base_ref} to {after.base_ref}"
    return None


def _note_rules_left_to_github(blockers: MergeBlockers, pull: Pull, branch: BranchProtection) -> None:
    """Add the branch's rules that only GitHub can judge to those left to it, and note them all."""
    blockers.left_to_github = list(branch.demands.others) + blockers.left_to_github
    if not blockers.left_to_github:
        return
    rules = listing(blockers.left_to_github)
    if pull.merge_state in _MERGE_ALLOWED:
        blockers.note(PROTECTION, f"These rest on GitHub's word that it can merge: {rules}.")
    else:
        blockers.note(PROTECTION, f"Only GitHub can judge these: {rules}.")


def _cross_check(
    blockers: MergeBlockers, snapshot: PullSnapshot, branch: BranchProtection, checked: ci.Outcome
) -> bool:
    """Add a blocker if GitHub's merge state is not clean, and no evidence says why.

    Return whether rules that are left to GitHub stay unconfirmed, because it waits for the job that is asking.
    """
    state = snapshot.pull.merge_state
    if state in ("clean", "has_hooks") or metadata.is_asked_by_queue(snapshot):
        return False
    if branch.demands.locked or _has_blocker_that_github_may_see(blockers):
        return False
    if state == "blocked" and checked.waits_for_own_job:
        return bool(blockers.left_to_github)
    if state == "unstable" and (_is_unstable(snapshot.checks) or _is_unstable(snapshot.merge_checks)):
        return False

    message = f"GitHub says {state}, and no evidence explains it."
    if state == "blocked":
        causes = [*blockers.left_to_github, "a blocking review on another pull request with this head"]
        message += f" It may be: {listing(causes)}."
    blockers.add("policy_gap", PROTECTION, message, "Look at the pull request's merge box on GitHub.")
    return False


def _has_blocker_that_github_may_see(blockers: MergeBlockers) -> bool:
    for obstacle in blockers.obstacles:
        if obstacle.evidence in (METADATA, CI, REVIEW, PROTECTION) and obstacle.conclusion != "no_evidence":
            return True
    return False


def _is_unstable(checks: Checks | None) -> bool:
    """Return whether anything is not green. GitHub counts an optional check, a superseded run and the asking job."""
    if checks is None:
        return False
    if any(results.state_of(run) in ("failing", "pending") for run in checks.runs.items):
        return True
    return any(status.state != "success" for status in checks.statuses.items)


def _unconfirmed_rules(factory: EvidenceFactory, rules: list[str]) -> Evidence:
    reason = f"GitHub will not say until this job ends whether these are met: {listing(rules)}."
    action = "Look at the pull request's merge box once this job has ended."
    return factory.evidence("policy:github-rules", "unverified", reason, required=False, actions=[action])


def _judge_branch(blockers: MergeBlockers, name: str, branch: BranchProtection) -> None:
    """Add a blocker if the base branch is locked, or has no rules at all."""
    if branch.demands.locked:
        blockers.add("failing", PROTECTION, f"The branch {name} is locked.", "Ask an administrator to unlock it.")
    if branch.state == "unprotected":
        message = f"No rule on {name} requires a check or a review, so there is no gate to pass."
        blockers.add("policy_gap", PROTECTION, message, f"Add a ruleset that requires checks or reviews on {name}.")


def _describe_protection(name: str, branch: BranchProtection) -> str:
    """Return a sentence that says what protects a branch, and what that requires."""
    if branch.state == "unavailable":
        return "No rules can exist: this private repository's plan does not offer them."
    means = []
    if branch.classic:
        means.append("a classic rule")
    if branch.rule_types:
        means.append("rulesets")
    checks = count(len(branch.demands.checks), "check")
    approvals = count(branch.demands.approvals or 0, "approval")
    return f"{name} is protected by {' and '.join(means)}: {checks} and {approvals} required."
