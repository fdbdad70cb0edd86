"""The work inbox. Each step reads and writes in one transaction of the ledger, so two claims cannot meet."""

import os
import sqlite3
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from depone.core import clock
from depone.ledger import store
from depone.tasks.models.inbox import InboxReport, Item

# The newest entry of each item, in the order of those entries. `{}` is the place for a further condition.
_ITEMS = "SELECT body, max(seq) FROM entries WHERE kind = 'item' AND body IS NOT NULL {} GROUP BY subject ORDER BY 2"


class Inbox:
    """The items of one repository.

    `now` tells the time. It is asked only once a transaction has begun, since one may have to wait for that.
    """

    def __init__(self, state_dir: Path, now: Callable[[], str] = clock.now) -> None:
        self._state_dir = state_dir
        self._now = now

    def add(self, id: str, text: str) -> InboxReport:
        """Add an item, unless one with that id is known."""
        with store.writing(self._state_dir) as db:
            known = self._find(db, id)
            if known:
                return InboxReport(message=f"{id} is known already, so nothing was added.", item=known)
            return self._put(db, Item(id=id, text=text), "added")

    def claim(self, seconds: float) -> InboxReport:
        """Lease the first pending item for some seconds. If there is none, record only that somebody asked."""
        with store.writing(self._state_dir) as db:
            item = self._first_pending(db)
            if item is None:
                store.insert(db, "heartbeat", "", "{}", self._now())
                return InboxReport(message="Nothing is waiting.")
            until = clock.stamp(datetime.fromisoformat(self._now()) + timedelta(seconds=seconds))
            # The holder is the process that ran this command, since this one ends at once.
            lease = {"state": "claimed", "token": uuid.uuid4().hex, "holder": os.getppid(), "lease_until": until}
            return self._put(db, item.model_copy(update=lease), "claimed")

    def end(self, id: str, token: str | None, state: Literal["done", "pending"]) -> InboxReport:
        """End the caller's lease of an item, and leave the item in `state`."""
        with store.writing(self._state_dir) as db:
            item = self._find(db, id)
            if item is None:
                return InboxReport(ok=False, message=f"{id} is not in the inbox.", item=None)
            if item.state == "done":
                return InboxReport(ok=False, message=f"{id} is done.", item=item)
            if item.state == "pending":
                return InboxReport(ok=False, message=f"{id} has no live lease.", item=item)
            if not _caller_holds(item, token):
                return InboxReport(ok=False, message=f"Another lease holds {id}. If it is yours, give its --token.")
            event = "done" if state == "done" else "released"
            return self._put(db, Item(id=id, text=item.text, state=state, lapsed=item.lapsed), event)

    def listed(self) -> InboxReport:
        """Return every item, without the token of its lease."""
        items = []
        for body, _ in store.rows(self._state_dir, _ITEMS.format("")):
            items.append(self._as_of_now(body).model_copy(update={"token": None}))
        pending = [item for item in items if item.state == "pending"]
        return InboxReport(message=f"{len(pending):,} of {len(items):,} pending.", items=tuple(items))

    def _find(self, db: sqlite3.Connection, id: str) -> Item | None:
        rows = db.execute(_ITEMS.format("AND subject = ?"), (id,)).fetchall()
        if not rows:
            return None
        body, _ = rows[0]
        return self._as_of_now(body)

    def _first_pending(self, db: sqlite3.Connection) -> Item | None:
        for body, _ in db.execute(_ITEMS.format("")).fetchall():
            item = self._as_of_now(body)
            if item.state == "pending":
                return item
        return None

    def _as_of_now(self, body: str) -> Item:
        """Return a stored item. One whose lease has run out is pending again."""
        item = Item.model_validate_json(body)
        if item.lease_until is not None and item.lease_until <= self._now():
            return Item(id=item.id, text=item.text, lapsed=item.lapsed + 1)
        return item

    def _put(self, db: sqlite3.Connection, item: Item, event: str) -> InboxReport:
        store.insert(db, "item", item.id, item.model_dump_json(), self._now())
        return InboxReport(message=f"{item.id} is {event}.", item=item)


def _caller_holds(item: Item, token: str | None) -> bool:
    """Return whether the caller holds the lease of a claimed item."""
    if token:
        return token == item.token
    if item.lapsed:
        # The caller may be one whose lease ran out, so it has to be the process that made the present claim.
        return item.holder == os.getppid()
    return True
