"""The file that `--save-snapshot` writes and `replay` reads."""

from typing import Literal

from depone.model.base import Value
from depone.model.change import Document
from depone.model.remote import PullSnapshot, UnreadPull
from depone.model.signed import Floor
from depone.model.snapshot import Snapshot


class Saved(Value):
    """`policy` is the base's file, as it was read at `policy_ref`."""

    kind: Literal["depone.snapshot"] = "depone.snapshot"
    schema_version: Literal["1.0"] = "1.0"
    collected_at: str
    policy: Document | None
    policy_ref: str | None
    floors: tuple[Floor, ...] = ()
    waivers: Document | None = None
    snapshot: Snapshot | PullSnapshot | UnreadPull
