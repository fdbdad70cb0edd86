"""Keeps what a check or a pull request showed: the result, a revision of its review record, and its snapshot."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from depone.check.models.snapshot import Snapshot
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.history.collect import reviews, snapshots
from depone.history.models.review import Revision
from depone.history.rules import remembering
from depone.history.rules.sealing import seal
from depone.ledger import store
from depone.policy import layers
from depone.policy.load import Effective
from depone.policy.models import Overrides
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull


def keep(
    state_dir: Path,
    result: Assessment,
    snapshot: Snapshot | PullSnapshot | UnreadPull,
    effective: Effective,
    seconds: float | None,
    warn: Callable[[str], None],
) -> Revision | None:
    """The same result again makes no new revision."""
    local, name = isinstance(snapshot, Snapshot), result.subject.tree or result.subject.sha or ""
    store.record(state_dir, "check" if local else "pr", name, result, warn)
    if isinstance(snapshot, UnreadPull) or not snapshot.change.files:
        return None
    if snapshots.is_small(snapshot.change):
        snapshots.keep(state_dir, name, seal(snapshot, effective, result.collected_at))
    task, overrides = (snapshot.remit, snapshot.overrides) if isinstance(snapshot, Snapshot) else (None, Overrides())
    key, files = remembering.key_of(result.subject, task.task if task else None), snapshot.change.files
    with suppress(DeponeError):  # The warning above has told of a ledger that does not work.
        last = next(iter(reviews.revisions(state_dir, key, 1)), None)
        if last is None or last.content_digest != result.content_digest:
            whole = all(item.completeness == "complete" and item.state != "unverified" for item in result.evidence)
            last = Revision(
                number=last.number + 1 if last else 1,
                at=result.collected_at,
                subject=result.subject,
                verdict=result.verdict,
                coverage="complete" if whole else "limited",
                content_digest=result.content_digest,
                findings=remembering.observed(result.findings, files, last),
                profile=layers.profile_of((file.path for file in files), effective.policy, overrides),
                seconds=seconds and round(seconds, 2),
            )
            store.append(state_dir, kind="review", subject=key, body=last.model_dump_json(), at=last.at)
        return remembering.disposed(last, reviews.rulings(state_dir, key))
    return None
