"""Where each reviewer stands, and why a review does or does not count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from depone.core.gap import Gap
from depone.github.models import Demands, Push, Review
from depone.pulls.models.gate import ReviewStanding
from depone.pulls.models.snapshots import PullSnapshot

_OPINIONS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
_MOST_EXPLAINED = 3


def latest_opinions(reviews: Sequence[Review]) -> dict[str, Review]:
    """Return each reviewer's last approval, change request or dismissal, by login in lower case.

    A review that only comments changes nothing.
    """
    latest = {}
    for review in sorted(reviews, key=lambda review: (review.submitted_at or "", review.id)):
        if review.user and review.state in _OPINIONS:
            latest[review.user.lower()] = review
    return latest


@dataclass(frozen=True)
class Reviewer:
    """One person, with their latest opinion."""

    # The login in lower case. `review.user` has it as GitHub spells it.
    name: str
    review: Review
    can_write: bool | Gap
    # Why an approval is not one of the present head.
    outdated: str | None
    # Whether GitHub counts the review.
    counts: bool
    # Why the review does not count, or does not for every rule.
    why: str | None

    @property
    def standing(self) -> ReviewStanding:
        return ReviewStanding.model_validate(
            {"reviewer": self.review.user, "state": self.review.state.lower(), "counts": self.counts, "why": self.why}
        )


def reasons_of(reviewers: Iterable[Reviewer]) -> str:
    """Return " (login: why)" for each reviewer, to append to a message."""
    return "".join(f" ({reviewer.review.user}: {reviewer.why})" for reviewer in reviewers)


class ReviewerStates:
    """The `reviewers` of a pull request, sorted by name. `approvers` are those who approve, except the author."""

    def __init__(self, snapshot: PullSnapshot, demands: Demands) -> None:
        self._snapshot = snapshot
        self._demands = demands
        self._author = snapshot.pull.author.lower()
        opinions = latest_opinions(snapshot.reviews.items)
        self.reviewers = [self._reviewer(name, opinions[name]) for name in sorted(opinions)]
        self.approvers = [
            reviewer
            for reviewer in self.reviewers
            if reviewer.review.state == "APPROVED" and reviewer.name != self._author
        ]

    def speaks_for(self, who: str, reviewers: Iterable[Reviewer]) -> bool | Gap:
        """Return whether one of `reviewers` is `@user`, or is in `@org/team`, or why that cannot be told."""
        names = {reviewer.name for reviewer in reviewers}
        if not names:
            return False
        if not who.startswith("@"):
            return Gap(kind="not_found", detail="GitHub does not say whose an email address is", remedy="Use @names.")
        user_or_team = who.lower().removeprefix("@")
        if "/" not in user_or_team:
            return user_or_team in names

        members = self._snapshot.teams.get(user_or_team)
        if members is None:
            return Gap(kind="not_collected", detail="the snapshot does not hold it", remedy="Run `depone pr` again.")
        if isinstance(members, Gap):
            return members
        return not names.isdisjoint(members)

    def person_who_approved_head(self) -> str | None:
        """Return the login of a person with write access, other than the author, who approved after the last push."""
        if self._snapshot.reviews.gap or not isinstance(self._snapshot.last_push, Push):
            return None
        for approver in self.approvers:
            if approver.counts and not approver.outdated and not approver.name.endswith("[bot]"):
                return approver.review.user
        return None

    def why_not_counted(self, who: str) -> str:
        """Return why the reviews by a user or team fall short, as clauses to append to a message."""
        falling_short = []
        for reviewer in self.reviewers:
            if reviewer.why and self.speaks_for(who, [reviewer]) is True:
                falling_short.append(reviewer)
        return reasons_of(falling_short[:_MOST_EXPLAINED])

    def _reviewer(self, name: str, review: Review) -> Reviewer:
        can_write = self._can_write(name)
        outdated = self._why_outdated(review)
        void = self._why_void(name, review, can_write, outdated)
        return Reviewer(name, review, can_write, outdated, counts=void is None, why=void or outdated)

    def _can_write(self, name: str) -> bool | Gap:
        """Return whether a reviewer has write access, as GraphQL says or else REST."""
        if name in self._snapshot.extras.writers:
            return self._snapshot.extras.writers[name]
        return self._snapshot.writers.get(name, Gap(kind="not_collected", detail="it was not asked for"))

    def _why_outdated(self, review: Review) -> str | None:
        """Return why a review is an approval of something other than the present head."""
        if review.state != "APPROVED":
            return None
        head = self._snapshot.pull.head_sha
        if review.commit != head:
            approved = review.commit[:8] if review.commit else "since removed"
            return f"approved an older head, {approved}, and the head is now {head[:8]}"
        # GitHub can move an approval to a newer head, so the time of the last push is looked at too.
        push = self._snapshot.last_push
        if isinstance(push, Push) and (review.submitted_at or "") < push.at:
            return f"approved before the last push, which made {head[:8]} the head"
        return None

    def _why_void(self, name: str, review: Review, can_write: bool | Gap, outdated: str | None) -> str | None:
        """Return why a review does not count under GitHub's rules."""
        if review.state == "DISMISSED":
            return "the review was dismissed"
        if name == self._author:
            return "authors cannot review their own pull request"
        if isinstance(can_write, Gap):
            return "write access could not be confirmed"
        if not can_write:
            return "the reviewer has no write access"
        # GitHub keeps an approval if a push leaves the diff as it was, so its own decision comes first.
        if outdated and self._demands.dismiss_stale and self._snapshot.extras.decision != "APPROVED":
            return f"{outdated}, and the branch dismisses stale approvals"
        return None
