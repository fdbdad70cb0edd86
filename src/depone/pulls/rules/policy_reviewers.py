"""The approvals that the policy asks for: by the reviewers that it names, and for a high risk by any writer."""

from collections.abc import Collection, Sequence

from depone.core.change import ChangedFile
from depone.core.choices import WorkType
from depone.core.evidence import rank
from depone.core.gap import Gap
from depone.guard.paths import Globs
from depone.policy.schema import Policy, ReviewerRule, RiskRule
from depone.pulls.rules.merge_blockers import REVIEW
from depone.pulls.rules.review_context import ReviewContext
from depone.scans.rules.worktype import matching_risks


def risks_of(policy: Policy, files: Sequence[ChangedFile], work_types: Collection[WorkType]) -> list[RiskRule]:
    """Return the policy's risk rules that a change matches."""
    return [rule for rule, _ in matching_risks(policy, files, work_types)]


def matching_rules(policy: Policy, files: Sequence[ChangedFile], risks: Sequence[RiskRule]) -> list[ReviewerRule]:
    """Return the policy's reviewer rules that apply, because of a changed path or because of a risk."""
    paths: list[str] = []
    for file in files:
        paths.extend(file.paths)

    matching = []
    for rule in policy.review.required_reviewers:
        globs = Globs(rule.paths)
        by_path = any(globs.matches(path) for path in paths)
        by_risk = any(risk.id in rule.risk_rule_ids for risk in risks)
        if by_path or by_risk:
            matching.append(rule)
    return matching


def judge(context: ReviewContext, work_types: Collection[WorkType]) -> frozenset[str]:
    """Add a blocker for each missing approval, and return the ids of the risks whose reviewers have all approved."""
    files = context.snapshot.change.files
    risks = risks_of(context.policy, files, work_types)
    rules = matching_rules(context.policy, files, risks)
    is_met = {}
    for rule in rules:
        is_met[rule.id] = _judge_named_reviewers(context, rule)

    reviewed = set()
    for risk in risks:
        its_rules = [rule for rule in rules if risk.id in rule.risk_rule_ids]
        if not its_rules:
            _judge_risk_without_reviewers(context, risk)
        elif all(is_met[rule.id] for rule in its_rules):
            reviewed.add(risk.id)
    return frozenset(reviewed)


def _judge_named_reviewers(context: ReviewContext, rule: ReviewerRule) -> bool:
    """Return whether every reviewer of a rule has approved the present head, and add a blocker for each who has not."""
    blockers = context.blockers
    states = context.states
    # Being named in the policy stands for write access.
    current = [approver for approver in states.approvers if not approver.outdated]
    answers = {who: states.speaks_for(who, current) for who in rule.reviewers}
    for who, answer in answers.items():
        if isinstance(answer, Gap):
            blockers.unread(REVIEW, "team_membership", f"[{rule.id}] Who belongs to {who}", answer)
        elif not answer:
            message = f"[{rule.id}] {who} must approve the present head{states.why_not_counted(who)}."
            blockers.add("needs_review", REVIEW, message, f"Ask {who} for a review.")

    if True in answers.values() and context.report_undated_approvals():
        return False
    return all(answer is True for answer in answers.values())


def _judge_risk_without_reviewers(context: ReviewContext, risk: RiskRule) -> None:
    """Add a blocker if a high risk, for which the policy names nobody, lacks a writer's approval of the head."""
    if rank(risk.level) < rank("high"):
        return
    current = []
    for approver in context.states.approvers:
        if not approver.outdated and approver.can_write is not False:
            current.append(approver)
    if any(approver.counts for approver in current):
        context.report_undated_approvals()
        return

    if current and isinstance(current[0].can_write, Gap):
        context.blockers.unread(REVIEW, "reviews", "An approver's write access", current[0].can_write)
    else:
        message = f"[{risk.id}] A change of {risk.level} risk needs an approval of the present head."
        context.blockers.add("needs_review", REVIEW, message, "Ask someone with write access for a review.")
