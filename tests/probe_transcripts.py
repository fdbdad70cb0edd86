"""Builds the trials of `depone agent probe` from the messages that each side sent."""

from depone.agents.models import Line, Trial
from depone.agents.rules import matrix
from depone.core.runs import Isolation

TEXT = {"type": "text", "text": "Hello"}
INITIALIZED = {"protocolVersion": 1}
SESSION = {"sessionId": "s"}
ENDED = {"stopReason": "end_turn"}
CANCELLED = {"stopReason": "cancelled"}


def says(sender, **fields):
    return [(sender, {"jsonrpc": "2.0", **fields})]


def request(method, params=None):
    return says("client", id=1, method=method, params=params or {})


def answer(result):
    return says("agent", id=1, result=result)


def answered(method, result, params=None):
    return request(method, params) + answer(result)


def refused(method, code=-32603, params=None):
    return request(method, params) + says("agent", id=1, error={"code": code, "message": "No"})


def update(kind, session="s", **fields):
    params = {"sessionId": session, "update": {"sessionUpdate": kind, **fields}}
    return says("agent", method="session/update", params=params)


CHUNK = update("agent_message_chunk", content=TEXT)
PROMPT = request("session/prompt")
CANCEL = says("client", method="session/cancel", params=SESSION)
TURN = PROMPT + CHUNK + answer(ENDED)


def trial(id, messages=(), facts=None, trouble=""):
    lines = [Line(number, sender, message) for number, (sender, message) in enumerate(messages, 1)]
    return Trial(id, lines, facts or {}, trouble)


def handshake(initialized=None, session=None, turn=TURN):
    """Return the first trial. `initialize` is on lines 1 and 2, `session/new` on 3 and 4, and the turn follows."""
    opening = answered("initialize", INITIALIZED | (initialized or {}))
    return trial("handshake", opening + answered("session/new", SESSION | (session or {})) + turn)


def capable(**capabilities):
    return handshake({"agentCapabilities": capabilities})


def judged(*trials):
    """Return the matrix for some trials. A sound handshake goes before them unless they begin with their own."""
    if not trials or trials[0].id != "handshake":
        trials = (handshake(), *trials)
    return matrix.judge(trials, "mine", Isolation(level="none"), "transcripts", "2026-03-02T10:00:00Z")


def row(key, *trials):
    """Return a row's status, its note, and the numbers of the lines that show it."""
    found = judged(*trials).protocol_coverage[key]
    lines = [number for proof in found.transcript for number in proof.lines]
    return found.status, " ".join(found.notes), lines
