"""Why something could not be read."""

from typing import Literal

from depone.core.base import Value

GapKind = Literal[
    "unauthenticated",
    "forbidden",
    "not_found",
    "disabled",
    "rate_limited",
    "timed_out",
    "cut_short",
    "malformed",
    "unavailable",
    "not_collected",
]


# Stored in snapshots.
class Gap(Value):
    """Why something could not be read. `detail` completes "X could not be read: …"."""

    kind: GapKind
    detail: str
    remedy: str = "Try again."
    status: int | None = None

    @property
    def hidden(self) -> bool:
        """Whether the token does not get to see it, so that asking again would change nothing."""
        return self.kind in ("forbidden", "not_found")
