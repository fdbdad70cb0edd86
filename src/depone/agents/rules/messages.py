"""The judges of the rows that have no case of their own: they read what the agent sent in all of them."""

import os
from typing import Any

from depone.agents.models import Line, Trial
from depone.agents.rules import shapes
from depone.agents.rules.results import Result, Trials, update_kind
from depone.agents.rules.rows import Topic
from depone.agents.rules.shapes import at


def framing(trials: Trials) -> Result:
    """Judge whether every line on the agent's standard output is a JSON-RPC message."""
    first_pass = None
    for trial in trials.values():
        for line in trial.lines:
            if line.sender != "agent":
                continue
            complaint = _complaint_about_framing(line.message)
            if complaint:
                return Result("FAIL", complaint, trial, [line], "stdout")
            if first_pass is None:
                first_pass = Result("PASS", "", trial, [line])
    return first_pass or Result("MISSING", "The agent wrote nothing.")


def _complaint_about_framing(message: dict[str, Any] | None) -> str:
    if message is None:
        return "A line on stdout is no JSON-RPC message. Logs belong on stderr."
    if "id" not in message and "method" not in message:
        return "An answer has no id. A notification gets none."
    is_ambiguous = "result" in message and "error" in message
    if message.get("jsonrpc") != "2.0" or is_ambiguous or not shapes.can_be_routed(message):
        return "A message is not valid JSON-RPC 2.0."
    return ""


def observed(topic: Topic, trials: Trials) -> Result:
    """Judge every use that the agent made of one request, or of one kind of update."""
    first_pass = None
    for trial in trials.values():
        for line in _uses(topic.key, trial):
            flaw = _flaw(topic.key, at(line.message, "params"))
            if flaw:
                return Result("FAIL", f"In the message, {flaw}.", trial, [line], topic.key)
            if first_pass is None:
                first_pass = Result("PASS", "", trial, [line])
    if first_pass:
        return first_pass
    if topic.runtime == "planned":
        return Result("N/A", f"Depone does not offer the capability {topic.offer}.")
    unused = "The agent did not use it in any case."
    if topic.level == "baseline":
        return Result("MISSING", unused)
    return Result("N/A", unused)


def _uses(key: str, trial: Trial) -> list[Line]:
    if key in shapes.UPDATES:
        return [line for line in trial.sent("session/update") if update_kind(line) == key]
    return trial.sent(key)


def _flaw(key: str, params: Any) -> str:
    """Return what is wrong with the parameters of a request or an update, or nothing."""
    if key in shapes.UPDATES:
        return shapes.flaw(params["update"], shapes.UPDATES[key])
    if key == "session/request_permission":
        return shapes.flaw(params, shapes.PERMISSION)
    flaw = shapes.flaw(params, shapes.REQUESTS[key])
    if flaw:
        return flaw
    if key.startswith("fs/") and not os.path.isabs(params["path"]):
        return "path is not absolute"
    if key == "terminal/create" and _is_shell_line(params):
        return "command is a shell line, and not a program"
    return ""


def _is_shell_line(params: dict[str, Any]) -> bool:
    # An absolute path may have a space in it, and still be a program.
    if params.get("args") or os.path.isabs(params["command"]):
        return False
    return " " in params["command"]
