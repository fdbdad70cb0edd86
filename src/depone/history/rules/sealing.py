"""Makes a snapshot safe to keep."""

from depone.check.models.snapshot import Snapshot
from depone.core.credentials import scrub
from depone.history.models.saved import Saved
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.scans.rules import secrets


def seal(snapshot: Snapshot | PullSnapshot | UnreadPull, effective: Effective, at: str) -> Saved:
    """Credentials are taken out, and where they stood is recorded."""
    if not isinstance(snapshot, UnreadPull):
        change, hidden = secrets.sealed(snapshot.change)
        hidden |= secrets.flagged(change.files, next((s for s in snapshot.scans if s.scanner == "kingfisher"), None))
        if isinstance(snapshot, PullSnapshot) and snapshot.local:
            whole, more = secrets.sealed(snapshot.local.change)
            snapshot = snapshot.model_copy(update={"local": snapshot.local.model_copy(update={"change": whole})})
            hidden |= more
        snapshot = scrub(snapshot.model_copy(update={"change": change}), hidden)
    return Saved(
        collected_at=at,
        policy=effective.document,
        policy_ref=effective.ref,
        floors=effective.floors,
        waivers=effective.waivers,
        snapshot=snapshot,
    )
