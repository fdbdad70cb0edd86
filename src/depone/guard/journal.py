"""What the guard leaves behind. The hook cannot afford to open the ledger, so the ledger collects it from an inbox."""

import json
import os
import time

from depone.guard.decide import Guard, Ruling
from depone.guard.effects import RUN, UNSEEN
from depone.guard.workspace import INBOX


def record(guard: Guard, rulings: list[Ruling], client: str) -> None:
    workspace = guard.workspace
    if not workspace.git_dir:
        return
    if guard.written and guard.standing.task:
        with open(workspace.seen_file, "ab") as stream:
            stream.write(b"".join(os.fsencode(path) + b"\0" for path in guard.written))
    for ruling in rulings:
        effect = ruling.effect
        # A command's later words may hold a secret, so only its first are kept.
        target = " ".join(effect.target.split()[:3]) if effect.kind == RUN else effect.target
        entry = {
            "at": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime()),
            "outcome": "allowed" if ruling.grant else "refused",
            "rule": ruling.rule,
            "effect": effect.kind,
            "target": target.replace(UNSEEN, "…")[:500],
            "grant": ruling.grant or None,
            "task": guard.standing.task or None,
            "client": client,
        }
        folder = os.path.join(workspace.state_dir, INBOX)
        os.makedirs(folder, exist_ok=True)
        file = os.path.join(folder, f"{time.time_ns()}-{os.urandom(4).hex()}")
        with open(file + ".part", "wb") as stream:
            stream.write(json.dumps(entry).encode())
        os.replace(file + ".part", file + ".json")
