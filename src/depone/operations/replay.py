"""Judges a saved snapshot again, offline."""

from pathlib import Path

from pydantic import Field, ValidationError

from depone.ledger.files import read_json, read_text
from depone.model import limits
from depone.model.base import Value
from depone.model.change import Document
from depone.model.errors import DeponeError
from depone.model.evidence import Assessment
from depone.model.saved import Saved
from depone.policy.load import Effective, load
from depone.rules import replay as rules
from depone.rules.credentials import redact

_REMEDY = "Name a file that --save-snapshot wrote."


class ReplayRequest(Value):
    file: Path
    policy: Path | None = Field(default=None, description="Judge under this policy instead of the saved one.")


def replay(request: ReplayRequest) -> Assessment:
    data = read_json(request.file, limits.SNAPSHOT_BYTES, _REMEDY)
    if not isinstance(data, dict) or data.get("kind") != "depone.snapshot":
        raise DeponeError(f"{request.file} is not a snapshot.", _REMEDY)
    try:
        saved = Saved.model_validate(data)
    except ValidationError:
        raise DeponeError(
            f"{request.file} is damaged, or a newer Depone wrote it.", "Upgrade Depone, or save the snapshot again."
        ) from None
    return rules.judge(saved, _policy(request.policy) if request.policy else None)


def _policy(file: Path) -> Effective:
    effective = load(Document(path=str(file), text=read_text(file, limits.POLICY_BYTES)))
    if effective.problems:
        raise DeponeError(
            redact(str(effective.problems[0])), "Correct it; `depone policy validate FILE` lists every error."
        )
    return effective
