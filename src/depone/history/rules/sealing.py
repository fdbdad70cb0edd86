"""Makes a snapshot safe to keep."""

from collections.abc import Sequence

from depone.check.models.snapshot import Snapshot
from depone.core.change import ChangedFile
from depone.core.credentials import scrub
from depone.history.models.saved import Saved
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.scans.rules import secrets


def seal(snapshot: Snapshot | PullSnapshot | UnreadPull, effective: Effective, at: str) -> Saved:
    """Return a snapshot without its credentials, together with the policy that it was judged under."""
    if not isinstance(snapshot, UnreadPull):
        snapshot = _without_credentials(snapshot)
    return Saved(
        collected_at=at,
        policy=effective.document,
        policy_ref=effective.ref,
        floors=effective.floors,
        waivers=effective.waivers,
        snapshot=snapshot,
    )


def flagged_by_kingfisher(files: Sequence[ChangedFile], snapshot: Snapshot | PullSnapshot) -> set[str]:
    """Return the words that may be secrets on the lines of `files` that the snapshot's Kingfisher scan names."""
    for scan in snapshot.scans:
        if scan.scanner == "kingfisher":
            return secrets.flagged(files, scan)
    return set()


def _without_credentials(snapshot: Snapshot | PullSnapshot) -> Snapshot | PullSnapshot:
    """Take the credentials out of a snapshot. Where they stood is recorded, so a replay finds the same leaks."""
    change, hidden = secrets.sealed(snapshot.change)
    hidden |= flagged_by_kingfisher(change.files, snapshot)
    if isinstance(snapshot, PullSnapshot) and snapshot.local:
        local_change, local_secrets = secrets.sealed(snapshot.local.change)
        hidden |= local_secrets
        local = snapshot.local.model_copy(update={"change": local_change})
        snapshot = snapshot.model_copy(update={"local": local})
    snapshot = snapshot.model_copy(update={"change": change})
    # A secret of the diff can also stand elsewhere, as in a test's output.
    return scrub(snapshot, hidden)
