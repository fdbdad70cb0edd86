"""`review:aggregate`: the approvals that GitHub, CODEOWNERS and the policy ask for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from depone.core.change import ChangedFile, Document
from depone.core.choices import WorkType
from depone.core.evidence import Evidence, rank
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.core.text import count, listing
from depone.github.models import Demands, Push
from depone.guard.paths import Globs
from depone.policy.codeowners import Codeowners
from depone.policy.schema import Policy, ReviewerRule, RiskRule
from depone.pulls.models.gate import Ownership
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules.merge_blockers import REVIEW, MergeBlockers
from depone.pulls.rules.reviewer_states import ReviewerStates
from depone.scans.rules.worktype import matching_risks


@dataclass(frozen=True)
class Outcome:
    """`reviewed` holds the risk rules whose reviewers have all approved this head."""

    reviewer_states: ReviewerStates
    ownership: tuple[Ownership, ...]
    reviewed: frozenset[str]

    def evidence(self, merge_blockers: MergeBlockers, factory: EvidenceFactory) -> Evidence:
        names = [seat.review.user or "" for seat in self.reviewer_states.approvers if seat.counts]
        fine = f"{count(len(names), 'approval')}: {listing(names)}." if names else "No rule waits for a review."
        return merge_blockers.evidence(factory, REVIEW, fine)


def risks_of(policy: Policy, files: Sequence[ChangedFile], types: Collection[WorkType]) -> list[RiskRule]:
    return [rule for rule, _ in matching_risks(policy, files, types)]


def reviewer_rules(policy: Policy, files: Sequence[ChangedFile], risks: Sequence[RiskRule]) -> Iterator[ReviewerRule]:
    for rule in policy.review.required_reviewers:
        globs = Globs(rule.paths)
        by_path = any(globs.matches(path) for file in files for path in file.paths)
        if by_path or any(risk.id in rule.risk_rule_ids for risk in risks):
            yield rule


def owners_of(document: Document | Gap | None, files: Sequence[ChangedFile]) -> dict[tuple[str, ...], list[str]]:
    """Paths by their owners. Those that have none are under the empty tuple."""
    codeowners, owned = Codeowners(document.text if isinstance(document, Document) else ""), defaultdict(list)
    for path in (path for file in files for path in file.paths):
        owned[codeowners.owners(path)].append(path)
    return dict(owned)


def judge(
    merge_blockers: MergeBlockers, snapshot: PullSnapshot, demands: Demands, policy: Policy, types: Collection[WorkType]
) -> Outcome:
    reviewer_states, files = ReviewerStates(snapshot, demands), snapshot.change.files
    merge_blockers.unread(REVIEW, "reviews", "Reviews", snapshot.reviews.gap)
    if isinstance(snapshot.codeowners, Gap):
        merge_blockers.unread(REVIEW, "codeowners", "CODEOWNERS", snapshot.codeowners)
    _objections(merge_blockers, snapshot, reviewer_states)
    _threads(merge_blockers, snapshot, demands)
    if snapshot.reviews.gap:
        return Outcome(reviewer_states, (), frozenset())
    for seat in reviewer_states.seats:
        if seat.why:
            merge_blockers.note(REVIEW, f"{seat.review.user}: {seat.why}.")
    _approvals(merge_blockers, snapshot, demands, reviewer_states)
    ownership = tuple(_owners(merge_blockers, snapshot, demands, policy, reviewer_states))
    if snapshot.extras.decision == "REVIEW_REQUIRED" and not merge_blockers.holds(REVIEW, "needs_review"):
        merge_blockers.add("needs_review", REVIEW, "GitHub says that a review is still required.", "Ask for a review.")
    risks = risks_of(policy, files, types)
    rules = list(reviewer_rules(policy, files, risks))
    met = {rule.id: _named(merge_blockers, snapshot, reviewer_states, rule) for rule in rules}
    reviewed = {risk.id for risk in risks if _risk(merge_blockers, reviewer_states, risk, rules, met)}
    return Outcome(reviewer_states, ownership, frozenset(reviewed))


def _objections(merge_blockers: MergeBlockers, snapshot: PullSnapshot, reviewer_states: ReviewerStates) -> None:
    objectors = [seat for seat in reviewer_states.seats if seat.review.state == "CHANGES_REQUESTED"]
    binding = [seat.review.user or "" for seat in objectors if seat.counts]
    if binding or snapshot.extras.decision == "CHANGES_REQUESTED":
        message = f"Changes are requested by {listing(binding) or 'a reviewer'}."
        merge_blockers.add("failing", REVIEW, message, "Make the changes, then ask that reviewer to look again.")
    for seat in objectors:
        if isinstance(seat.writer, Gap):
            what = f"{seat.review.user} requests changes, and their write access"
            merge_blockers.unread(REVIEW, "reviews", what, seat.writer)


def _threads(merge_blockers: MergeBlockers, snapshot: PullSnapshot, demands: Demands) -> None:
    extras = snapshot.extras
    merge_blockers.unread(REVIEW, "review_decision", "Threads, linked issues and the review decision", extras.gap)
    merge_blockers.unread(REVIEW, "review_threads", "Review threads", None if extras.gap else extras.threads.gap)
    if unresolved := sum(not thread.resolved for thread in extras.threads.items):
        message = f"{count(unresolved, 'review thread')} unresolved."
        if demands.threads:
            merge_blockers.add("needs_review", REVIEW, message, "Resolve the review threads.")
        else:
            merge_blockers.note(REVIEW, message)


def _approvals(
    merge_blockers: MergeBlockers, snapshot: PullSnapshot, demands: Demands, reviewer_states: ReviewerStates
) -> None:
    valid = [seat for seat in reviewer_states.approvers if seat.counts]
    unsure = [seat.writer for seat in reviewer_states.approvers if isinstance(seat.writer, Gap)]
    needed = demands.approvals or 0
    if len(valid) + len(unsure) < needed:
        lapsed = "".join(f" ({seat.review.user}: {seat.why})" for seat in reviewer_states.seats[:20] if not seat.counts)
        message = f"{len(valid)} of {count(needed, 'required approval')}{lapsed}."
        merge_blockers.add("needs_review", REVIEW, message, "Ask someone with write access for a review.")
    elif len(valid) < needed:
        _word_or_gap(
            merge_blockers, snapshot, "the approvers' write access", "reviews", "An approver's write access", unsure[0]
        )
    if not demands.last_push:
        return
    if unsure and not valid:
        _word_or_gap(
            merge_blockers, snapshot, "approval of the last push", "reviews", "An approver's write access", unsure[0]
        )
        return
    push = snapshot.last_push
    pusher = (push.actor or "").lower() if isinstance(push, Push) else None
    if not any(not seat.outdated and seat.name != pusher for seat in valid):
        message = "The last push needs a later approval from someone other than the person who pushed."
        merge_blockers.add("needs_review", REVIEW, message, "Ask someone else to approve the present head.")
    elif isinstance(push, Gap):
        _word_or_gap(merge_blockers, snapshot, "approval of the last push", "last_push", "Who pushed last", push)


def _word_or_gap(
    merge_blockers: MergeBlockers, snapshot: PullSnapshot, rule: str, signal: str, what: str, gap: Gap
) -> None:
    """For one of GitHub's own rules, its decision will do where the token may not see the facts."""
    if gap.hidden and snapshot.extras.decision == "APPROVED":
        merge_blockers.on_word.append(rule)
    else:
        merge_blockers.unread(REVIEW, signal, what, gap)


def _owners(
    merge_blockers: MergeBlockers,
    snapshot: PullSnapshot,
    demands: Demands,
    policy: Policy,
    reviewer_states: ReviewerStates,
) -> Iterator[Ownership]:
    protected = Globs(policy.protected_paths if policy.review.require_code_owners_for_protected_paths else ())
    requested = {f"@{name.lower()}" for name in snapshot.pull.requested}
    rule = "[review.require_codeowners_for_protected_paths] "
    for owners, paths in owners_of(snapshot.codeowners, snapshot.change.files).items():
        guarded = [path for path in paths if protected.matches(path)]
        if not owners:
            if guarded and not isinstance(snapshot.codeowners, Gap):
                message = f"{rule}No code owner exists who could approve {listing(guarded, 5)}."
                merge_blockers.add("policy_gap", REVIEW, message, "Give these paths an owner in the base's CODEOWNERS.")
            continue
        seats = [
            s
            for s in reviewer_states.approvers
            if (s.counts or isinstance(s.writer, Gap)) and not (guarded and s.outdated)
        ]
        answers = [reviewer_states.speaks_for(owner, [seat for seat in seats if seat.counts]) for owner in owners]
        doubts = [*answers, *(seat.writer for seat in seats)]
        gap = next((doubt for doubt in doubts if isinstance(doubt, Gap)), None)
        approved = True if True in answers else None if gap else False
        who = " or ".join(owners)
        if approved is False and (guarded or demands.code_owners):
            lapsed = "".join(map(reviewer_states.lapsed, owners))
            message = rule * bool(guarded) + f"{who} must approve {listing(guarded or paths, 5)}{lapsed}."
            merge_blockers.add("needs_review", REVIEW, message, f"Ask {who} for a review.")
        elif gap and not approved and guarded:
            merge_blockers.unread(REVIEW, "code_owner_review", f"{rule}Whether an approver speaks for {who}", gap)
        elif gap and not approved and demands.code_owners:
            _word_or_gap(
                merge_blockers,
                snapshot,
                f"approval by {who}",
                "code_owner_review",
                f"Whether an approver speaks for {who}",
                gap,
            )
        yield Ownership(
            owners=owners,
            paths=tuple(paths[:100]),
            required=bool(guarded) or demands.code_owners,
            approved=approved,
            requested=any(
                owner.lower() in (*requested, f"@{snapshot.pull.author.lower()}")
                or reviewer_states.speaks_for(owner, reviewer_states.seats) is True
                for owner in owners
            ),
        )


def _named(
    merge_blockers: MergeBlockers, snapshot: PullSnapshot, reviewer_states: ReviewerStates, rule: ReviewerRule
) -> bool:
    """Every reviewer that the rule lists must approve the present head. Being named stands for write access."""
    current = [seat for seat in reviewer_states.approvers if not seat.outdated]
    answers = {who: reviewer_states.speaks_for(who, current) for who in rule.reviewers}
    for who, answer in answers.items():
        if isinstance(answer, Gap):
            merge_blockers.unread(REVIEW, "team_membership", f"[{rule.id}] Who belongs to {who}", answer)
        elif not answer:
            message = f"[{rule.id}] {who} must approve the present head{reviewer_states.lapsed(who)}."
            merge_blockers.add("needs_review", REVIEW, message, f"Ask {who} for a review.")
    if isinstance(push := snapshot.last_push, Gap) and True in answers.values():
        if push.hidden:
            merge_blockers.note(
                REVIEW, "The last push could not be read, so approvals are dated by their commit alone."
            )
        else:
            merge_blockers.unread(REVIEW, "last_push", "The last push", push)
    return all(answer is True for answer in answers.values())


def _risk(
    merge_blockers: MergeBlockers,
    reviewer_states: ReviewerStates,
    risk: RiskRule,
    rules: list[ReviewerRule],
    met: dict[str, bool],
) -> bool:
    """A high risk for which the policy names nobody needs any writer's approval of the present head."""
    if named := [met[rule.id] for rule in rules if risk.id in rule.risk_rule_ids]:
        return all(named)
    current = [seat for seat in reviewer_states.approvers if not seat.outdated and seat.writer is not False]
    if rank(risk.level) >= rank("high") and not any(seat.counts for seat in current):
        if current and isinstance(current[0].writer, Gap):
            merge_blockers.unread(REVIEW, "reviews", "An approver's write access", current[0].writer)
        else:
            message = f"[{risk.id}] A change of {risk.level} risk needs an approval of the present head."
            merge_blockers.add("needs_review", REVIEW, message, "Ask someone with write access for a review.")
    return False
