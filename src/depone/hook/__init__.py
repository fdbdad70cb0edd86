"""`depone-hook CLIENT`: answers an agent's client at a prompt, before each tool call, and when the agent wants to stop.

Most clients carry on if a hook crashes or is slow, so before a tool call both end in a refusal here.
"""

import json
import os
import sys

from depone.guard import boundary, journal, tools, utf8
from depone.guard.decide import Guard, Ruling
from depone.guard.effects import HIDDEN_WRITE, WIPE, WRITE, WRITE_ALL, Effect, Unreadable
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace
from depone.hook import clients, outside
from depone.hook.sessions import Session

PAYLOAD_BYTES = 16 << 20
_SECONDS = 20
_USAGE = f"""Usage: depone-hook CLIENT [prompt | stop]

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
    moment = clients.TOOL_CALL
    if arguments in ([clients.PROMPT], [clients.STOP]):
        moment = arguments[0]
    status = _answer(clients.Event(client, moment))
    if status:
        sys.exit(status)


def _answer(event: clients.Event) -> int:
    """Read an event and answer it. Return the exit status."""
    try:
        outside.limit_time(_SECONDS)
        event.read(_read_payload())
    except Exception as error:
        return _refuse_after_failure(event, error) if event.moment == clients.TOOL_CALL else 0
    if event.needs_no_answer:
        return 0
    try:
        if event.moment == clients.TOOL_CALL:
            return _answer_tool_call(event, _workspace(event))
        _answer_end_of_turn(event, _workspace(event))
    except Exception as error:
        if event.moment == clients.TOOL_CALL:
            return _refuse_after_failure(event, error)
        # An objection that the agent cannot mend would only keep it going, and a prompt must never be lost.
        if event.moment == clients.STOP:
            event.tell_user([f"This turn's change was not checked. {_cause_of(error)} Run `depone check`."])
    return 0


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


def _answer_end_of_turn(event: clients.Event, workspace: Workspace) -> None:
    from depone.hook import turn  # A tool call does not pay for loading it.

    if not workspace.git_dir:
        return
    if event.moment == clients.PROMPT:
        turn.on_prompt(event, workspace)
    else:
        outside.limit_time(0)  # The check keeps to the client's own limit.
        turn.on_stop(event, workspace)


def _answer_tool_call(event: clients.Event, workspace: Workspace) -> int:
    """Judge a tool call, record the rulings, and print any refusal or question. Return the exit status."""
    rules = outside.load_rules(workspace)
    guard = Guard(workspace, rules, lambda words: outside.git(workspace, words))
    effects = []
    try:
        effects = tools.effects_of(
            event.tool,
            event.arguments,
            event.cwd,
            rules.tools,
            annotations=event.annotations,
            wants_bounds=bool(rules.task),
        )
        rulings = guard.judge(effects)
    except Unreadable as error:
        rulings = [_unreadable_ruling(event, str(error))]
    objections = [ruling for ruling in rulings if not ruling.grant]
    if objections and not (event.can_ask and objections[0].question):
        guard.written.clear()
        journal.record(guard, objections[:1], event.client)
        return event.refuse(objections[0].reason)
    journal.record(guard, rulings, event.client, asked=True)
    _note_call(event, guard, effects)
    if objections:
        event.ask(" ".join(dict.fromkeys(ruling.question for ruling in objections)))
    return 0


def _note_call(event: clients.Event, guard: Guard, effects: list[Effect]) -> None:
    """Tell the session of a call that may run."""
    if not guard.workspace.git_dir:
        return
    writes = [effect for effect in effects if effect.kind in (WRITE, WRITE_ALL, WIPE, HIDDEN_WRITE)]
    may_write = not all(boundary.is_device(effect.target) for effect in writes)
    try:
        Session(guard.workspace, event.session).note_call(guard.written if may_write else None)
    except (OSError, Unreadable):
        return  # That is no reason to refuse the call. The stop hook then checks more than this turn's change.


def _refuse_after_failure(event: clients.Event, error: Exception) -> int:
    """Refuse a tool call that could not be judged, and return the exit status."""
    from contextlib import suppress  # Only a failure pays for loading this.

    # The refusal must reach the client even if it cannot be recorded.
    with suppress(Exception):
        guard = Guard(_workspace(event), GuardRules(), lambda _: "")
        journal.record(guard, [_unreadable_ruling(event, "")], event.client)
    reason = f"{_cause_of(error)} So it refuses. If this goes on, have the user run `depone doctor`."
    return event.refuse(reason, failed=True)


def _cause_of(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    return f"The guard failed ({type(error).__name__})."


def _unreadable_ruling(event: clients.Event, reason: str) -> Ruling:
    return Ruling(Effect("unknown", event.tool), "guard.unreadable", reason)
