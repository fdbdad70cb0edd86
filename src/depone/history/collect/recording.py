"""Keeps what a check or a pull request showed: the result, a revision of its review record, and its snapshot."""

from collections.abc import Callable
from pathlib import Path

from depone.check.models.snapshot import Snapshot
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.history.collect import reviews, snapshots
from depone.history.models.review import Revision
from depone.history.rules import remembering
from depone.history.rules.sealing import seal
from depone.ledger import store
from depone.policy.load import Effective
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull


def keep(
    state_dir: Path,
    result: Assessment,
    snapshot: Snapshot | PullSnapshot | UnreadPull,
    effective: Effective,
    seconds: float | None,
    warn: Callable[[str], None],
) -> Revision | None:
    """Record a result, and return the newest revision of its review record, with what people have said of it.

    Return None if there is no change to review, or if the ledger does not work.
    """
    kind = "check" if isinstance(snapshot, Snapshot) else "pr"
    name = result.subject.tree or result.subject.sha or ""
    store.record(state_dir, kind, name, result, warn)
    if isinstance(snapshot, UnreadPull):
        return None
    if snapshot.change.files and snapshots.is_small(snapshot.change):
        snapshots.keep(state_dir, name, seal(snapshot, effective, result.collected_at))
    try:
        return _revise(state_dir, result, snapshot, effective, seconds)
    except DeponeError:
        # The warning above has told of a ledger that does not work.
        return None


def _revise(
    state_dir: Path, result: Assessment, snapshot: Snapshot | PullSnapshot, effective: Effective, seconds: float | None
) -> Revision | None:
    """Add a revision to the change's review record, and return it. The same result again makes no new one."""
    task = None
    if isinstance(snapshot, Snapshot) and snapshot.remit:
        task = snapshot.remit.task
    key = remembering.key_of(result.subject, task)
    known = reviews.revisions(state_dir, key, most=1)
    newest = known[0] if known else None
    if not snapshot.change.files and not _was_taken_back(newest, result):
        return None
    if newest is None or newest.content_digest != result.content_digest:
        # Only a revision with a time counts in the dashboard, and an empty change must not.
        time_taken = seconds if snapshot.change.files else None
        newest = remembering.next_revision(newest, result, snapshot, effective.policy, time_taken)
        store.append(state_dir, kind="review", subject=key, body=newest.model_dump_json(), at=newest.at)
    return remembering.disposed(newest, reviews.rulings(state_dir, key))


def _was_taken_back(last: Revision | None, empty_result: Assessment) -> bool:
    """Return whether a change that had findings is gone, and was not committed to its base."""
    if last is None or last.subject.base_sha != empty_result.subject.base_sha:
        return False
    return any(noted.observation != "not_observed" for noted in last.findings)
