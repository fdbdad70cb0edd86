"""Snapshots of a pull request, an issue and a release. Judging one needs nothing else but a policy and a time."""

# These are stored, and a stored one must replay to the same digest, so only optional fields may be added.

from pydantic import Field, StrictBool

from depone.check.models.snapshot import Snapshot
from depone.core.base import Value
from depone.core.change import Change, Document
from depone.core.choices import Standard, WorkType
from depone.core.gap import Gap
from depone.github.models import (
    AlertSource,
    Checks,
    Extras,
    Issue,
    Listing,
    OwnJob,
    Protection,
    Pull,
    Push,
    Review,
    SecurityAlert,
)
from depone.scans.models import Inspection, Scan
from depone.signing.models import Attested


class Asked(Value):
    """What the caller chose. None of it can lower what GitHub or the policy demands.

    With `own_status`, Depone's commit status is left out of the gate. `queue_commit` is the merge queue's commit, if
    the asking job runs on one.
    """

    standard: Standard = "basic"
    work_type: WorkType | None = None
    blocking_labels: tuple[str, ...] = ()
    own_job: OwnJob | None = None
    own_status: bool = False
    queue_commit: str | None = None


class PullSnapshot(Value):
    """`again` is the pull request as read at the end. `teams` holds, for each team, the reviewers who are in it.

    `local` is the four-way run of its head, if one was asked for. `claims` are its commits' `Test-Change:` trailers.
    `doubted_waivers` says, by a waiver's id, why GitHub does not confirm its approver.
    """

    repo: str
    asked: Asked
    pull: Pull
    again: Pull | Gap
    change: Change
    files_gap: Gap | None = None
    checks: Checks
    merge_checks: Checks | None = None
    protection: Protection
    reviews: Listing[Review]
    extras: Extras
    writers: dict[str, bool | Gap] = {}
    teams: dict[str, tuple[str, ...] | Gap] = {}
    last_push: Push | Gap | None = None
    mentioned: tuple[Issue | Gap, ...] = ()
    codeowners: Document | Gap | None = None
    base_workflows: tuple[Document, ...] = ()
    scans: tuple[Scan, ...] = ()
    inspection: Inspection = Inspection()
    local: Snapshot | None = None
    attested: Attested | None = None
    claims: tuple[str, ...] = ()
    doubted_waivers: dict[str, str] = {}


class UnreadPull(Value):
    """GitHub did not give the pull request itself."""

    repo: str
    number: int
    asked: Asked
    gap: Gap


class Rollback(Value):
    """What a caller says about a rollback plan."""

    reference: str = Field(min_length=1, max_length=500)
    tested: StrictBool


class CommitSnapshot(Value):
    """`again` is the commit that `ref` named at the end."""

    repo: str
    ref: str
    sha: str
    url: str
    again: str | Gap
    checks: Checks
    protection: Protection


class ReleaseSnapshot(CommitSnapshot):
    """`pull` is set when the release is a pull request."""

    pull: PullSnapshot | None = None
    blockers: Listing[Issue]
    paperwork: Listing[str]
    alerts: dict[AlertSource, Listing[SecurityAlert]]
    rollback: Rollback | None = None
