"""Judges a saved snapshot again, offline."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, ValidationError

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
from depone.signing.models import Shift, Simulation
from depone.system.files import read_json, read_text
from depone.system.git.repository import Repository

_REMEDY = "Name a file that --save-snapshot wrote."


class ReplayRequest(Value):
    file: Path
    policy: Path | None = Field(default=None, description="Judge under this policy instead of the saved one.")


def replay(request: ReplayRequest) -> Assessment:
    return rules.judge(_saved(request.file), _policy(request.policy) if request.policy else None)


def simulate(path: Path, new: Path, given: Sequence[Path], as_floor: bool) -> Simulation:
    proposed = _policy(new)
    named = [file for one in given for file in (sorted(one.glob("*.json")) if one.is_dir() else [one])]
    if not (stored := named if given else snapshots.kept(Repository.find(path).state_dir)):
        raise DeponeError("There is no snapshot to replay.", "Run `depone check` on some changes, or name snapshots.")
    shifts, unread = [], []
    for file in stored:
        try:
            saved = _saved(file)
        except DeponeError as error:
            unread.append(error.cause)
            continue
        floors = {"floors": (Floor(source=str(new), document=proposed.document),)}
        before = rules.judge(saved)
        after = rules.judge(saved.model_copy(update=floors)) if as_floor else rules.judge(saved, proposed)
        if before.verdict != after.verdict:
            old, now = (
                {f.message for f in one.findings} | {e.reason for e in one.evidence if not e.settled}
                for one in (before, after)
            )
            reasons = [*(f"New: {one}" for one in sorted(now - old)), *(f"Gone: {one}" for one in sorted(old - now))]
            shifts.append(
                Shift(
                    snapshot=str(file),
                    subject=after.subject,
                    before=before.verdict,
                    after=after.verdict,
                    reasons=tuple(reasons[:5]),
                )
            )
    return Simulation(replayed=len(stored) - len(unread), changed=tuple(shifts), unread=tuple(unread))


def _saved(file: Path) -> Saved:
    data = read_json(file, limits.SNAPSHOT_BYTES, _REMEDY)
    if not isinstance(data, dict) or data.get("kind") != "depone.snapshot":
        raise DeponeError(f"{file} is not a snapshot.", _REMEDY)
    try:
        return Saved.model_validate(data)
    except ValidationError:
        raise DeponeError(
            f"{file} is damaged, or a newer Depone wrote it.", "Upgrade Depone, or save the snapshot again."
        ) from None


def _policy(file: Path) -> Effective:
    effective = load(Document(path=str(file), text=read_text(file, limits.POLICY_BYTES)))
    if effective.problems:
        raise DeponeError(
            redact(str(effective.problems[0])), "Correct it; `depone policy validate FILE` lists every error."
        )
    return effective
