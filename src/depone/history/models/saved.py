"""The file that `--save-snapshot` writes and `replay` reads."""

from typing import Literal

from depone.check.models.snapshot import Snapshot
from depone.core.base import Value
from depone.core.change import Document
from depone.policy.models import Floor
from depone.pulls.models.snapshots import PullSnapshot, UnreadPull


# Stored in snapshot files. Add optional fields only, so that an old one replays to the same digest.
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
