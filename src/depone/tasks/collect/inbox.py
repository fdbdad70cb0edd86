"""The work inbox. Each step reads and writes in one transaction of the ledger, so two claims cannot meet."""

import os
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from depone.core import clock
from depone.ledger import store
from depone.tasks.models.inbox import InboxReport, Item

_ITEMS = "SELECT body, max(seq) FROM entries WHERE kind = 'item' AND body IS NOT NULL {} GROUP BY subject ORDER BY 2"


class Inbox:
    """The time is read only once the transaction has begun, since one may have to wait for it."""

    def __init__(self, state_dir: Path, now: Callable[[], str] = clock.now) -> None:
        self._state_dir, self._now = state_dir, now

    def add(self, id: str, text: str) -> InboxReport:
        with store.writing(self._state_dir) as db:
            if known := next(self._items(db, id), None):
                return InboxReport(message=f"{id} is known already, so nothing was added.", item=known)
            return self._put(db, Item(id=id, text=text), "added")

    def claim(self, seconds: float) -> InboxReport:
        with store.writing(self._state_dir) as db:
            if (item := next((one for one in self._items(db) if one.state == "pending"), None)) is None:
                store.insert(db, "heartbeat", "", "{}", self._now())
                return InboxReport(message="Nothing is waiting.")
            until = clock.stamp(datetime.fromisoformat(self._now()) + timedelta(seconds=seconds))
            lease = {"state": "claimed", "token": uuid.uuid4().hex, "holder": os.getppid(), "lease_until": until}
            return self._put(db, item.model_copy(update=lease), "claimed")

    def end(self, id: str, token: str | None, state: Literal["done", "pending"]) -> InboxReport:
        """Without a token, the caller counts as the holder, unless one whose lease ran out may be calling."""
        with store.writing(self._state_dir) as db:
            item = next(self._items(db, id), None)
            if item is None or item.state != "claimed":
                why = (
                    "is not in the inbox"
                    if item is None
                    else "is done"
                    if item.state == "done"
                    else "has no live lease"
                )
                return InboxReport(ok=False, message=f"{id} {why}.", item=item)
            if not (token == item.token if token else not item.lapsed or item.holder == os.getppid()):
                return InboxReport(ok=False, message=f"Another lease holds {id}. If it is yours, give its --token.")
            after = Item(id=id, text=item.text, state=state, lapsed=item.lapsed)
            return self._put(db, after, "done" if state == "done" else "released")

    def listed(self) -> InboxReport:
        rows = store.rows(self._state_dir, _ITEMS.format(""))
        items = tuple(self._aged(row[0]).model_copy(update={"token": None}) for row in rows)
        return InboxReport(
            message=f"{sum(one.state == 'pending' for one in items):,} of {len(items):,} pending.", items=items
        )

    def _items(self, db: sqlite3.Connection, *id: str) -> Iterator[Item]:
        return (self._aged(row[0]) for row in db.execute(_ITEMS.format("AND subject = ?" * len(id)), id).fetchall())

    def _aged(self, body: str) -> Item:
        item = Item.model_validate_json(body)
        ran_out = item.lease_until is not None and item.lease_until <= self._now()
        return Item(id=item.id, text=item.text, lapsed=item.lapsed + 1) if ran_out else item

    def _put(self, db: sqlite3.Connection, item: Item, event: str) -> InboxReport:
        store.insert(db, "item", item.id, item.model_dump_json(), self._now())
        return InboxReport(message=f"{item.id} is {event}.", item=item)
