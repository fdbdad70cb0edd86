"""`depone-hook CLIENT`: answers an agent's client before each tool call, and when the agent wants to stop.

Most clients carry on if a hook crashes or is slow, so both end in a refusal here.
"""

import json
import os
import sys

from depone.guard import journal, tools, utf8
from depone.guard.decide import Guard, Ruling
from depone.guard.effects import Effect, Unreadable
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace
from depone.hook import clients, outside

PAYLOAD_BYTES = 16 << 20
_SECONDS = 20
_USAGE = f"""Usage: depone-hook CLIENT [stop]

Reads an event of {", ".join(clients.NAMES)} on standard input.
Install it with `depone init --client CLIENT --hooks`."""


def main() -> None:
    utf8.restart_if_ascii()
    client, *more = sys.argv[1:] or [""]
    if client == "pre-push":
        sys.exit(outside.pre_push())
    if client not in clients.NAMES:
        asked = client in ("-h", "--help")
        print(_USAGE, file=sys.stdout if asked else sys.stderr)
        sys.exit(0 if asked else 2)
    event = clients.Event(client, stopping=more == ["stop"])
    try:
        outside.limit(_SECONDS)
        event.read(_payload())
        if reason := _objection(event):
            sys.exit(event.answer(reason))
    except Exception as error:
        if not event.stopping:  # An objection that the agent cannot mend would only keep it going.
            told = str(error) if isinstance(error, Unreadable) else f"The guard failed ({type(error).__name__})."
            _note_unreadable(event)
            sys.exit(
                event.answer(f"{told} So it refuses. If this goes on, have the user run `depone doctor`.", failed=True)
            )


def _payload() -> object:
    data = sys.stdin.buffer.read(PAYLOAD_BYTES + 1)
    if len(data) > PAYLOAD_BYTES:
        raise Unreadable(f"The event is larger than the limit of {PAYLOAD_BYTES >> 20} MiB.")
    try:
        return json.loads(data)
    except ValueError:
        raise Unreadable("The event is not JSON.") from None


def _workspace(event: clients.Event) -> Workspace:
    """The client starts the hook in its project, which still counts once the agent has left every repository."""
    return Workspace.around(event.cwd) or Workspace.around(os.getcwd()) or Workspace(event.cwd)


def _objection(event: clients.Event) -> str:
    if event.is_idle:
        return ""
    workspace = _workspace(event)
    standing = outside.standing(workspace)
    if event.stopping:
        return outside.ask_depone(workspace, "stop") if standing.task else ""
    guard = Guard(workspace, standing, lambda words: outside.git(workspace, words))
    try:
        rulings = guard.judge(tools.effects_of(event.tool, event.arguments, event.cwd, standing.tools))
    except Unreadable as doubt:
        rulings = [Ruling(Effect("unknown", event.tool), "guard.unreadable", str(doubt))]
    journal.record(guard, rulings, event.client)
    return "".join(ruling.reason for ruling in rulings if not ruling.grant)


def _note_unreadable(event: clients.Event) -> None:
    from contextlib import suppress

    with suppress(Exception):
        guard = Guard(_workspace(event), GuardRules(), lambda _: "")
        journal.record(guard, [Ruling(Effect("unknown", event.tool), "guard.unreadable", "")], event.client)
