"""Work that waits for an agent."""

from typing import Literal

from depone.core.base import Value


# Stored: the ledger has an entry of the kind `item` for each change of one.
class Item(Value):
    """`token` names the present lease. `lapsed` counts those that ran out."""

    id: str
    text: str
    state: Literal["pending", "claimed", "done"] = "pending"
    token: str | None = None
    holder: int | None = None
    lease_until: str | None = None
    lapsed: int = 0


class InboxReport(Value):
    ok: bool = True
    message: str
    item: Item | None = None
    items: tuple[Item, ...] = ()


class Claimed(Value):
    item: Item | None
