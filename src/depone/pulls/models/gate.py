"""The merge gate of a pull request: what stands in the way, and the facts behind it."""

# These are printed as JSON and stored, so only optional fields may be added to them.

from typing import Literal

from depone.core.base import Value
from depone.core.briefing import PolicyStanding
from depone.core.choices import Standard
from depone.core.evidence import Assessment, PolicySource
from depone.github.models import Demands, NeededCheck, Pull

# In order: the first that holds wins.
Conclusion = Literal["failing", "pending", "needs_review", "policy_gap", "no_evidence", "passing"]
CheckState = Literal["passing", "failing", "pending", "skipped"]
Coverage = Literal["adequate", "missing", "not_required", "insufficient_evidence"]


class Obstacle(Value):
    """One reason why the gate is not passing. `signal` names what could not be read, if that is the reason."""

    conclusion: Conclusion
    evidence: str
    message: str
    remedy: str
    signal: str | None = None

    @property
    def rule(self) -> str | None:
        """Return the policy's rule behind it, which its message names in brackets."""
        if not self.message.startswith("["):
            return None
        return self.message[1:].partition("]")[0]


class CheckResult(Value):
    """A check run, commit status or jobless workflow that counts. `status` and `conclusion` are GitHub's words."""

    name: str
    source: Literal["check_run", "commit_status", "check_suite"]
    state: CheckState
    status: str | None = None
    conclusion: str | None = None
    app_id: int | None = None
    id: int | None = None
    url: str | None = None
    required: bool = False
    optional: bool = False


class ReviewStanding(Value):
    """A reviewer's last word. `why` says why it does not count, or does not for every rule."""

    reviewer: str
    state: Literal["approved", "changes_requested", "dismissed"]
    counts: bool
    why: str | None = None


class Ownership(Value):
    """Changed paths, of whose `owners` any one suffices. `approved` is null if that could not be told."""

    owners: tuple[str, ...]
    paths: tuple[str, ...]
    required: bool
    approved: bool | None
    requested: bool


class LinkedIssue(Value):
    repo: str
    number: int
    title: str
    url: str
    closes: bool


class BranchProtection(Value):
    """`demands` is the strictest of the classic rule and the rulesets, as far as they could be read."""

    state: Literal["protected", "unprotected", "unavailable", "unknown"]
    classic: bool | None
    rule_types: tuple[str, ...]
    demands: Demands


class ScannerSignal(Value):
    """A check that is named after a secret scanner. `doubt` says why it cannot be trusted."""

    provider: str
    check: CheckResult
    doubt: str | None


class TestChanges(Value):
    """What the diff does to the tests. `written` counts those that are new or edited."""

    written: int
    removed: int
    coverage: Coverage


class Gate(Value):
    """`secretScanners` is null unless the standard is security-focused."""

    conclusion: Conclusion
    blockers: tuple[Obstacle, ...] = ()
    warnings: tuple[str, ...] = ()
    unverified_signals: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    required_checks: tuple[NeededCheck, ...] = ()
    missing_checks: tuple[str, ...] = ()
    reviews: tuple[ReviewStanding, ...] = ()
    review_decision: str | None = None
    ownership: tuple[Ownership, ...] = ()
    protection: BranchProtection | None = None
    blocking_labels: tuple[str, ...] = ()
    linked_issues: tuple[LinkedIssue, ...] = ()
    secret_scanners: tuple[ScannerSignal, ...] | None = None


class PullAssessment(Assessment):
    """An assessment, with the gate. `pull` is null if GitHub did not give it, and has no description."""

    pull: Pull | None = None
    codeowners_found: bool = False
    lockfile_changed: bool = False
    policy: PolicyStanding
    standard: Standard
    gate: Gate
    tests: TestChanges


class CommitGate(Value):
    """CI on one commit, with no pull request."""

    repo: str
    ref: str
    sha: str
    gate: Gate
    policy_digest: str
    policy_sources: tuple[PolicySource, ...]
    policy: PolicyStanding
