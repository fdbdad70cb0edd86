"""Collects what the review rules need to know about people: write access, teams, and who pushed last."""

from collections.abc import Sequence
from typing import get_args

from depone.config.collect.documents import Found
from depone.core.change import ChangedFile
from depone.core.choices import WorkType
from depone.core.gap import Gap
from depone.github.client import each
from depone.github.models import Demands, Extras, Listing, Protection, Pull, Push, Review
from depone.github.repository import Hosted
from depone.policy.layers import DEMANDS
from depone.policy.schema import Policy
from depone.pulls.rules import code_owners, policy_reviewers
from depone.pulls.rules.reviewer_states import latest_opinions

# For each team, named `org/slug`, the reviewers who are in it.
Teams = dict[str, tuple[str, ...] | Gap]


async def write_access(hosted: Hosted, reviews: Listing[Review], extras: Extras) -> dict[str, bool | Gap]:
    """Return whether each reviewer has write access, for those of whom GraphQL did not say."""
    unknown = [name for name in latest_opinions(reviews.items) if name not in extras.writers]
    return await each(unknown, hosted.can_write)


async def teams(
    hosted: Hosted, reviews: Listing[Review], codeowners: Found, files: Sequence[ChangedFile], policy: Policy
) -> Teams:
    """Return each team that may have a say, with only those of its members who reviewed."""
    reviewers = set(latest_opinions(reviews.items))
    if not reviewers:
        return {}

    async def members_who_reviewed(team: str) -> tuple[str, ...] | Gap:
        members = await hosted.members(team)
        if members.gap:
            return members.gap
        logins = {name.lower() for name in members.items}
        return tuple(sorted(reviewers & logins))

    return await each(_teams_with_a_say(codeowners, files, policy), members_who_reviewed)


def _teams_with_a_say(codeowners: Found, files: Sequence[ChangedFile], policy: Policy) -> list[str]:
    """Return the teams that CODEOWNERS or the policy names for these files, as `org/slug` in lower case."""
    names: list[str] = []
    for owners in code_owners.paths_by_owners(codeowners, files):
        names.extend(owners)
    # The work type is not known yet, so the risk rules of every type are taken.
    risks = policy_reviewers.risks_of(policy, files, get_args(WorkType))
    for rule in policy_reviewers.matching_rules(policy, files, risks):
        names.extend(rule.reviewers)
    return [name.lower().removeprefix("@") for name in names if name.startswith("@") and "/" in name]


async def last_push(
    hosted: Hosted, pull: Pull, reviews: Listing[Review], protection: Protection, policy: Policy
) -> Push | Gap | None:
    """Return the push that made the head, or None if no rule needs to know of it."""
    if not _needs_approval_of_head(protection, policy):
        return None
    if not any(review.state == "APPROVED" for review in reviews.items):
        return None
    if pull.head_repo is None:
        return Gap(kind="not_found", detail="the head's repository is gone")
    head_repo = Hosted(hosted.client, pull.head_repo)
    return await head_repo.last_push(pull.head_ref, pull.head_sha)


def _needs_approval_of_head(protection: Protection, policy: Policy) -> bool:
    """Return whether a rule of GitHub's or of the policy may want an approval that follows the last push."""
    if any(rule.demands.last_push for rule in protection.rules.items):
        return True
    if isinstance(protection.classic, Demands) and protection.classic.last_push:
        return True
    profiles = [policy.profile, *(rule.profile for rule in policy.path_rules)]
    if any(profile and DEMANDS[profile].claim_approval for profile in profiles):
        return True
    review = policy.review
    return bool(review.required_reviewers or review.require_code_owners_for_protected_paths or policy.risk_rules)
