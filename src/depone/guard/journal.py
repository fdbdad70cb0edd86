"""What the guard leaves behind. The hook cannot afford to open the ledger, so the ledger collects it from an inbox."""

import json
import os
import time

from depone.guard.decide import Guard, Ruling
from depone.guard.effects import RUN, UNSEEN
from depone.guard.workspace import INBOX


def record(guard: Guard, rulings: list[Ruling], client: str, *, asked: bool = False) -> None:
    """Note the files that the guard let the open task write, and leave each ruling in the ledger's inbox.

    `asked` says that the client puts the rulings to its user, where it would otherwise refuse.
    """
    workspace = guard.workspace
    if not workspace.git_dir:
        return
    if guard.written and guard.standing.task:
        with open(workspace.seen_file, "ab") as stream:
            stream.write(b"".join(os.fsencode(path) + b"\0" for path in guard.written))
    for ruling in rulings:
        entry = _entry_for(ruling, guard.standing.task, client)
        if asked and not ruling.grant:
            entry["outcome"] = "asked"
        _leave_in(os.path.join(workspace.state_dir, INBOX), entry)


def _entry_for(ruling: Ruling, task: str, client: str) -> dict[str, str | None]:
    """Return the fields of a ruling as the ledger stores them."""
    target = ruling.effect.target
    if ruling.effect.kind == RUN:
        # A command's later words may hold a secret, so only its first are kept.
        target = " ".join(target.split()[:3])
    outcome = "allowed" if ruling.grant else "refused"
    return {
        "at": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime()),
        "outcome": outcome,
        "rule": ruling.rule,
        "effect": ruling.effect.kind,
        "target": target.replace(UNSEEN, "…")[:500],
        "grant": ruling.grant or None,
        "task": task or None,
        "client": client,
    }


def _leave_in(inbox: str, entry: dict[str, str | None]) -> None:
    os.makedirs(inbox, exist_ok=True)
    file = os.path.join(inbox, f"{time.time_ns()}-{os.urandom(4).hex()}")
    # The ledger takes only `.json` files, so it never sees half an entry.
    with open(file + ".part", "wb") as stream:
        stream.write(json.dumps(entry).encode())
    os.replace(file + ".part", file + ".json")
