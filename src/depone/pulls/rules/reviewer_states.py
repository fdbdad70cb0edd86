"""Where each reviewer stands, and why a review does or does not count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from depone.core.gap import Gap
from depone.github.models import Demands, Push, Review
from depone.pulls.models.gate import ReviewStanding
from depone.pulls.models.snapshots import PullSnapshot


def last_words(reviews: Sequence[Review]) -> dict[str, Review]:
    """Each reviewer's last approval, change request or dismissal. A comment changes nothing."""
    opinions = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    ordered = sorted(reviews, key=lambda review: (review.submitted_at or "", review.id))
    return {review.user.lower(): review for review in ordered if review.user and review.state in opinions}


@dataclass(frozen=True)
class Seat:
    """`outdated` says why an approval is not one of the present head."""

    name: str
    review: Review
    writer: bool | Gap
    outdated: str | None
    counts: bool
    why: str | None

    @property
    def standing(self) -> ReviewStanding:
        return ReviewStanding.model_validate(
            {"reviewer": self.review.user, "state": self.review.state.lower(), "counts": self.counts, "why": self.why}
        )


class ReviewerStates:
    def __init__(self, snapshot: PullSnapshot, demands: Demands) -> None:
        self._snapshot, self._demands = snapshot, demands
        self.seats = [self._seat(name, review) for name, review in sorted(last_words(snapshot.reviews.items).items())]
        author = snapshot.pull.author.lower()
        self.approvers = [seat for seat in self.seats if seat.review.state == "APPROVED" and seat.name != author]

    def speaks_for(self, who: str, seats: Iterable[Seat]) -> bool | Gap:
        """Whether one of `seats` is `@user`, or in `@org/team`."""
        names, wanted = {seat.name for seat in seats}, who.lower().removeprefix("@")
        if not names or (who.startswith("@") and "/" not in wanted):
            return wanted in names
        if not who.startswith("@"):
            return Gap(kind="not_found", detail="GitHub does not say whose an email address is", remedy="Use @names.")
        unasked = Gap(kind="not_collected", detail="the snapshot does not hold it", remedy="Run `depone pr` again.")
        members = self._snapshot.teams.get(wanted, unasked)
        return members if isinstance(members, Gap) else not names.isdisjoint(members)

    def lapsed(self, who: str) -> str:
        """Why a review by `who` stopped counting, as a clause to append."""
        seats = [seat for seat in self.seats if seat.why and self.speaks_for(who, [seat]) is True]
        return "".join(f" ({seat.review.user}: {seat.why})" for seat in seats[:3])

    def _seat(self, name: str, review: Review) -> Seat:
        snapshot = self._snapshot
        unasked = Gap(kind="not_collected", detail="it was not asked for")
        writer = snapshot.extras.writers.get(name, snapshot.writers.get(name, unasked))
        outdated = self._outdated(review) if review.state == "APPROVED" else None
        why = None
        if review.state == "DISMISSED":
            why = "the review was dismissed"
        elif name == snapshot.pull.author.lower():
            why = "authors cannot review their own pull request"
        elif writer is not True:
            why = "the reviewer has no write access" if writer is False else "write access could not be confirmed"
        elif outdated and self._demands.dismiss_stale and snapshot.extras.decision != "APPROVED":
            why = f"{outdated}, and the branch dismisses stale approvals"
        return Seat(name, review, writer, outdated, why is None, why or outdated)

    def _outdated(self, review: Review) -> str | None:
        """GitHub can move an approval to a newer head, so the time of the last push is looked at too."""
        head, push = self._snapshot.pull.head_sha, self._snapshot.last_push
        if review.commit != head:
            return f"approved an older head, {(review.commit or 'since removed')[:8]}, and the head is now {head[:8]}"
        if isinstance(push, Push) and (review.submitted_at or "") < push.at:
            return f"approved before the last push, which made {head[:8]} the head"
        return None
