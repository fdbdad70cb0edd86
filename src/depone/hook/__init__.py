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
    """Answer the event on standard input. No output and a status of 0 mean that there is no objection."""
    utf8.restart_if_ascii()
    client, *arguments = sys.argv[1:] or [""]
    if client == "pre-push":
        sys.exit(outside.pre_push())
    if client in ("-h", "--help"):
        print(_USAGE)
        sys.exit(0)
    if client not in clients.NAMES:
        print(_USAGE, file=sys.stderr)
        sys.exit(2)
    event = clients.Event(client, stopping=arguments == ["stop"])
    try:
        outside.limit_time(_SECONDS)
        event.read(_read_payload())
        reason = _objection(event)
        if reason:
            sys.exit(event.answer(reason))
    except Exception as error:
        if event.stopping:
            return  # An objection that the agent cannot mend would only keep it going.
        sys.exit(_refuse_after_failure(event, error))


def _read_payload() -> object:
    """Return the JSON on standard input. Raises Unreadable if it is too large, or is not JSON."""
    data = sys.stdin.buffer.read(PAYLOAD_BYTES + 1)
    if len(data) > PAYLOAD_BYTES:
        raise Unreadable(f"The event is larger than the limit of {PAYLOAD_BYTES >> 20} MiB.")
    try:
        return json.loads(data)
    except ValueError:
        raise Unreadable("The event is not JSON.") from None


def _workspace(event: clients.Event) -> Workspace:
    """Return the workspace whose rules apply to an event."""
    workspace = Workspace.around(event.cwd)
    if workspace is None:
        # The client starts the hook in its project, which still counts once the agent has left every repository.
        workspace = Workspace.around(os.getcwd())
    return workspace or Workspace(event.cwd)


def _objection(event: clients.Event) -> str:
    """Return why the agent may not do what an event asks for, or an empty string."""
    if event.needs_no_answer:
        return ""
    workspace = _workspace(event)
    rules = outside.load_rules(workspace)
    if not event.stopping:
        return _objection_to_tool_call(event, workspace, rules)
    if rules.task:
        return outside.ask_depone(workspace, "stop")
    return ""


def _objection_to_tool_call(event: clients.Event, workspace: Workspace, rules: GuardRules) -> str:
    """Judge a tool call and record the rulings. Return the reason for a refusal, or an empty string."""
    guard = Guard(workspace, rules, lambda words: outside.git(workspace, words))
    try:
        effects = tools.effects_of(event.tool, event.arguments, event.cwd, rules.tools)
        rulings = guard.judge(effects)
    except Unreadable as error:
        rulings = [_unreadable_ruling(event, str(error))]
    journal.record(guard, rulings, event.client)
    return "".join(ruling.reason for ruling in rulings if not ruling.grant)


def _refuse_after_failure(event: clients.Event, error: Exception) -> int:
    """Refuse a tool call that could not be judged, and return the exit status."""
    from contextlib import suppress  # Only a failure pays for loading this.

    if isinstance(error, Unreadable):
        cause = str(error)
    else:
        cause = f"The guard failed ({type(error).__name__})."
    # The refusal must reach the client even if it cannot be recorded.
    with suppress(Exception):
        guard = Guard(_workspace(event), GuardRules(), lambda _: "")
        journal.record(guard, [_unreadable_ruling(event, "")], event.client)
    return event.answer(f"{cause} So it refuses. If this goes on, have the user run `depone doctor`.", failed=True)


def _unreadable_ruling(event: clients.Event, reason: str) -> Ruling:
    return Ruling(Effect("unknown", event.tool), "guard.unreadable", reason)
