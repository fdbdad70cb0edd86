"""Answers the two ends of an agent's turn. A turn that changed nothing loads none of the rest of Depone."""

import json
import os
import time

from depone.guard.workspace import Workspace
from depone.hook import clients, outside, prompts, transcripts
from depone.hook.sessions import Mark, Session


def on_prompt(event: clients.Event, workspace: Workspace) -> None:
    """Note where a turn begins, and the tests that its prompt may name."""
    session = Session(workspace, event.session)
    # Some clients also report a tool's result as an empty prompt, and the stop hook's own objection as the next one.
    if not event.prompt.strip() or event.prompt.lstrip().startswith(clients.PREFIX):
        return
    _note_names(session, event.prompt)
    # The work of a turn that was interrupted has yet to be checked, so that turn goes on.
    if not session.is_at_work():
        session.begin_turn()


def on_stop(event: clients.Event, workspace: Workspace) -> None:
    """Have the turn's change checked, if it has one. Then send the agent back, or tell its user, or say nothing."""
    began = time.time()
    if _is_answered_elsewhere(event, workspace):
        return
    session = Session(workspace, event.session)
    if not session.may_have_written():
        session.end_turn()
        return
    start = session.turn() or session.last()
    is_unchecked = not os.path.exists(session.file("job"))
    if start and is_unchecked and start.stamp == Mark.now(workspace).stamp:
        session.end_turn()
        return
    if not os.path.exists(session.file("names")):
        # No prompt was reported, as with the hooks of an earlier release. Gemini repeats it here.
        prompt = event.prompt or transcripts.last_prompt(event.transcript)
        if not prompt.startswith(clients.PREFIX):
            _note_names(session, prompt)
    request = {"client": event.named_client, "session": session.id, "began": began, "isFinal": event.is_final}
    answer = json.loads(outside.ask_depone(workspace, "stop", json.dumps(request)))
    if answer["toAgent"]:
        event.send_back(answer["toAgent"])
    elif answer["toUser"]:
        event.tell_user(answer["toUser"])


def _note_names(session: Session, prompt: str) -> None:
    session.note("names", [*prompts.test_names(prompt)])


def _is_answered_elsewhere(event: clients.Event, workspace: Workspace) -> bool:
    """Return whether the client has found this hook in another client's settings, and has it in its own as well."""
    own_settings = os.path.join(workspace.root, clients.SETTINGS[event.client])
    if event.client == event.named_client or not os.path.isfile(own_settings):
        return False
    with open(own_settings, "rb") as stream:
        return b"depone-hook" in stream.read()
