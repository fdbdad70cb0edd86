"""Judges a saved snapshot again, offline."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, ValidationError

from depone.check.models.snapshot import Snapshot
from depone.core import limits
from depone.core.base import Value
from depone.core.change import Document
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.history.collect import snapshots
from depone.history.models.saved import Saved
from depone.history.rules import replay as rules
from depone.policy.load import Effective, load
from depone.policy.models import Floor
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull
from depone.pulls.rules.joining import Checked
from depone.signing.models import Shift, Simulation
from depone.system.files import read_json, read_text
from depone.system.git.repository import Repository

_REMEDY = "Name a file that --save-snapshot wrote."


class ReplayRequest(Value):
    file: Path
    policy: Path | None = Field(default=None, description="Judge under this policy instead of the saved one.")
    check: Path | None = Field(default=None, description="A check's snapshot, to join to a pull request's.")


def replay(request: ReplayRequest) -> Assessment:
    """Return the assessment of a snapshot, under its own policy or the one in the request."""
    saved = _read_snapshot(request.file)
    policy = None
    if request.policy:
        policy = _read_policy(request.policy)
    checked = None
    if request.check:
        _pull_snapshot(saved, request.file)
        checked = _read_check(request.check)
    return rules.judge(saved, policy, checked)


def queue_commit(file: Path) -> str | None:
    """Return the merge queue's commit for which a pull request's snapshot was saved, if it was saved for one."""
    return _pull_snapshot(_read_snapshot(file), file).asked.queue_commit


def _pull_snapshot(saved: Saved, file: Path) -> PullSnapshot | UnreadPull:
    """Return the snapshot in a file. Raises DeponeError if it is a check's."""
    if isinstance(saved.snapshot, Snapshot):
        raise DeponeError(f"{file} is not a pull request's snapshot.", "Name one that `depone pr` saved.")
    return saved.snapshot


def _read_check(file: Path) -> Checked:
    """Return a check's snapshot. The clone around this folder tells whether its commit is a test merge."""
    snapshot = _read_snapshot(file).snapshot
    if not isinstance(snapshot, Snapshot):
        raise DeponeError(f"{file} is not a check's snapshot.", "Give --check one that `depone check` saved.")
    clone = Repository.around(Path())
    commit = clone.commit(snapshot.subject.sha) if clone and snapshot.subject.sha else None
    if clone is None or commit is None:
        return Checked(snapshot, parents=())
    return Checked(snapshot, parents=tuple(clone.ask("rev-parse", f"{commit}^@").split()))


def simulate(path: Path, new: Path, given: Sequence[Path], as_floor: bool) -> Simulation:
    """Return the verdicts that the policy in the file `new` would change.

    It replays the `given` snapshots and folders of them, or else those that the repository keeps. With `as_floor`,
    the new policy is laid under each snapshot's own, as an organisation's would be, rather than put in its place.
    """
    proposed = _read_policy(new)
    snapshot_files = _snapshot_files(path, given)
    if not snapshot_files:
        raise DeponeError("There is no snapshot to replay.", "Run `depone check` on some changes, or name snapshots.")
    shifts = []
    unread = []
    for file in snapshot_files:
        try:
            saved = _read_snapshot(file)
        except DeponeError as error:
            unread.append(error.cause)
            continue
        before = rules.judge(saved)
        if as_floor:
            floor = Floor(source=str(new), document=proposed.document)
            after = rules.judge(saved.model_copy(update={"floors": (floor,)}))
        else:
            after = rules.judge(saved, proposed)
        if before.verdict != after.verdict:
            shifts.append(_shift(file, before, after))
    return Simulation(replayed=len(snapshot_files) - len(unread), changed=tuple(shifts), unread=tuple(unread))


def _snapshot_files(path: Path, given: Sequence[Path]) -> Sequence[Path]:
    """Return the given files and those in the given folders, or else the snapshots that the repository keeps."""
    if not given:
        return snapshots.kept(Repository.find(path).state_dir)
    found = []
    for file_or_folder in given:
        if file_or_folder.is_dir():
            found.extend(sorted(file_or_folder.glob("*.json")))
        else:
            found.append(file_or_folder)
    return found


def _shift(file: Path, before: Assessment, after: Assessment) -> Shift:
    """Return how a snapshot's verdict changes, with the first few objections that come or go."""
    old = _objections(before)
    new = _objections(after)
    reasons = [f"New: {objection}" for objection in sorted(new - old)]
    reasons.extend(f"Gone: {objection}" for objection in sorted(old - new))
    return Shift(
        snapshot=str(file),
        subject=after.subject,
        before=before.verdict,
        after=after.verdict,
        reasons=tuple(reasons[:5]),
    )


def _objections(result: Assessment) -> set[str]:
    messages = {finding.message for finding in result.findings}
    unsettled = {item.reason for item in result.evidence if not item.settled}
    return messages | unsettled


def _read_snapshot(file: Path) -> Saved:
    """Return the snapshot in a file. Raises DeponeError if it is none, or one that this release cannot read."""
    data = read_json(file, limits.SNAPSHOT_BYTES, _REMEDY)
    if not isinstance(data, dict) or data.get("kind") != "depone.snapshot":
        raise DeponeError(f"{file} is not a snapshot.", _REMEDY)
    try:
        return Saved.model_validate(data)
    except ValidationError:
        raise DeponeError(
            f"{file} is damaged, or a newer Depone wrote it.", "Upgrade Depone, or save the snapshot again."
        ) from None


def _read_policy(file: Path) -> Effective:
    """Return the policy in a file. Raises DeponeError if it is invalid."""
    effective = load(Document(path=str(file), text=read_text(file, limits.POLICY_BYTES)))
    if effective.problems:
        cause = redact(str(effective.problems[0]))
        raise DeponeError(cause, "Correct it; `depone policy validate FILE` lists every error.")
    return effective
