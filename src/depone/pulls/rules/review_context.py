"""What every rule about reviews works with."""

from dataclasses import dataclass

from depone.core.gap import Gap
from depone.github.models import Demands
from depone.policy.schema import Policy
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules.merge_blockers import REVIEW, MergeBlockers
from depone.pulls.rules.reviewer_states import ReviewerStates


@dataclass(frozen=True)
class ReviewContext:
    """A pull request with its reviewers, what its branch and the policy demand, and the list to add blockers to."""

    blockers: MergeBlockers
    snapshot: PullSnapshot
    demands: Demands
    policy: Policy
    states: ReviewerStates

    def leave_to_github_or_report(self, rule: str, signal: str, what: str, gap: Gap) -> None:
        """Deal with one of GitHub's own rules, for which `what` could not be read.

        Where the token may not see the facts, GitHub's approval will do. Otherwise the gap is a blocker.
        """
        if gap.hidden and self.snapshot.extras.decision == "APPROVED":
            self.blockers.left_to_github.append(rule)
        else:
            self.blockers.unread(REVIEW, signal, what, gap)

    def report_undated_approvals(self) -> bool:
        """Add a blocker if the time of the last push is not known, and return whether that is so.

        GitHub can move an approval to a newer head, so its commit alone does not show what was approved.
        """
        push = self.snapshot.last_push
        if not isinstance(push, Gap):
            return False
        self.blockers.unread(REVIEW, "last_push", "An approval must follow the last push, and the last push", push)
        return True
