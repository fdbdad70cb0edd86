"""The judges of the rows on how an agent answers the client's requests. Each row has a case of its own."""

from typing import Any

from depone.agents.models import Line, Trial
from depone.agents.rules import rows, shapes
from depone.agents.rules.results import Result, Trials, answered, not_shown, update_kind
from depone.agents.rules.shapes import at

_METHOD_NOT_FOUND = -32601
_UPDATE = {"sessionId": str, "update": {"sessionUpdate": str}}
# These belong to a turn, so they must come before its answer. Other updates may come at any time.
_UPDATES_OF_A_TURN = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")


def request(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge a request that only needs a result of the right shape."""
    return answered(trial, method, trial.last(method))


def initialize(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge initialize, which must agree on version 1."""
    version = at(trial.result(method), "protocolVersion")
    complaint = ""
    if version != 1:
        complaint = f"It offers version {version}, not 1."
    return answered(trial, method, trial.last(method), complaint)


def version_negotiation(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge the answer to a version that does not exist, which must name one that does."""
    version = at(trial.result("initialize"), "protocolVersion")
    complaint = ""
    if version in (None, rows.NO_SUCH_VERSION):
        complaint = f"Asked for version {rows.NO_SUCH_VERSION}, it did not answer with one that it has."
    return answered(trial, "initialize", trial.last("initialize"), complaint, check_shape=False)


def unknown_method(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge the answer to a method that does not exist, which must be "method not found"."""
    complaint = f"An unknown method got a result, and not the error {_METHOD_NOT_FOUND}."
    return _not_found_or_answered(trial, rows.NO_SUCH_METHOD, complaint)


def unknown_extension(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge the answer to an unknown extension, which may also be a result."""
    return _not_found_or_answered(trial, rows.EXTENSION, "")


def _not_found_or_answered(trial: Trial, method: str, complaint: str) -> Result:
    exchange = trial.last(method)
    if exchange and at(exchange.error, "code") == _METHOD_NOT_FOUND:
        return Result("PASS", "", trial, (exchange.request, exchange.response))
    return answered(trial, method, exchange, complaint, check_shape=False)


def meta(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge whether the agent accepts requests that carry `_meta`."""
    return _all_accepted(trial, "initialize", "session/new", "session/prompt")


def additional_directories(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge whether the agent accepts a session with more folders than its own."""
    return _all_accepted(trial, "session/new")


def mcp_server(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge whether the agent accepts an MCP server, and really starts it."""
    result = _all_accepted(trial, "session/new")
    if result.status != "PASS":
        return result
    if not trial.facts.get("greeted"):
        return not_shown("It took the server, and did not speak to it during one turn.", trial, result.lines)
    if trial.facts.get("header lost"):
        return Result(
            "FAIL", "It spoke to the server without the header that it was given.", trial, result.lines, "mcp"
        )
    return result


def system_prompt(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge whether the agent takes a system prompt in a mode that it advertises, and refuses an unknown mode."""
    method = "session/new"
    known_mode = None
    unknown_mode = None
    for exchange in trial.exchanges(method):
        if at(exchange.request.message, "params", "systemPrompt", "mode") == rows.NO_SUCH_MODE:
            unknown_mode = unknown_mode or exchange
        else:
            known_mode = exchange
    result = answered(trial, method, known_mode, check_shape=False)
    if result.status != "PASS":
        return result
    if unknown_mode is None or unknown_mode.response is None:
        return not_shown("It did not answer a request for an unknown mode.", trial, result.lines)
    lines = [*result.lines, unknown_mode.request, unknown_mode.response]
    if unknown_mode.error is None:
        return Result("FAIL", "It opened a session with a mode that does not exist.", trial, lines, method)
    if not trial.facts.get("followed"):
        # The fault may be the model's, so this is no failure of the agent.
        return Result("PASS", "It took the system prompt, but its reply did not follow it.", trial, lines)
    return Result("PASS", "", trial, lines)


def _all_accepted(trial: Trial, *methods: str) -> Result:
    """Return whether each request got a result. The shapes of these results have rows of their own."""
    lines: list[Line | None] = []
    for method in methods:
        result = answered(trial, method, trial.last(method), check_shape=False)
        if result.status != "PASS":
            return result
        lines.extend(result.lines)
    return Result("PASS", "", trial, lines)


def updates(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge a turn's updates: there are some, they are well formed, and they come before the turn's answer."""
    turn = trial.last("session/prompt")
    if turn is None or turn.response is None or turn.error:
        return Result("MISSING", "No turn came to an end.", trial)
    session_id = at(trial.result("session/new"), "sessionId")
    during = _updates_between(trial, turn.request, turn.response)
    for line in during:
        complaint = _complaint_about_update(line, session_id)
        if complaint:
            return Result("FAIL", complaint, trial, [line], method)
    for line in _updates_between(trial, turn.response, None):
        if update_kind(line) in _UPDATES_OF_A_TURN:
            return Result("FAIL", "Part of the turn came after its answer.", trial, [turn.response, line], method)
    if not during:
        return Result("FAIL", "The turn brought no update.", trial, [turn.request, turn.response], method)
    return Result("PASS", "", trial, during[:3])


def _complaint_about_update(line: Line, session_id: Any) -> str:
    """Return what is wrong with one update, or nothing."""
    params = at(line.message, "params")
    flaw = shapes.flaw(params, _UPDATE)
    if flaw:
        return f"In an update, {flaw}."
    if params["sessionId"] != session_id:
        return "An update names another session."
    kind = update_kind(line)
    is_extension = kind.startswith("_")
    if kind not in shapes.UPDATES and not is_extension:
        return f"ACP has no update of the kind {kind}."
    return ""


def _updates_between(trial: Trial, after: Line, before: Line | None) -> list[Line]:
    """Return the updates between two lines, or up to the end if there is no second line."""
    later = [line for line in trial.sent("session/update") if line.number > after.number]
    if before is None:
        return later
    return [line for line in later if line.number < before.number]


def cancel(method: str, trials: Trials) -> Result:
    """Judge every cancel: in the middle of a turn, right after its prompt, and after a time-out in any other case."""
    results = []
    for trial in trials.values():
        described = "A turn that was cancelled"
        may_have_crossed = False
        if trial.id == "cancel-at-once":
            described += " at once"
            # An agent that is too quick to be cancelled midway may have answered before it read the cancel.
            is_quick = "running" not in trials["cancel"].facts
            may_have_crossed = is_quick and trial.facts.get("may have crossed", False)
        result = _cancelled_turn(method, trial, described, may_have_crossed=may_have_crossed)
        if result is None:
            continue
        if result.status == "FAIL":
            return result
        results.append(result)
    if results:
        return results[0]
    if "cancel" not in trials:
        return Result("MISSING", "It was not tried, because the handshake failed.")
    return not_shown("No turn lasted long enough to be cancelled.", trials["cancel"])


def _cancelled_turn(method: str, trial: Trial, described: str, *, may_have_crossed: bool) -> Result | None:
    """Judge how one cancelled turn ended. Return None if the trial shows nothing about it."""
    turn = trial.last("session/prompt")
    cancels = trial.sent(method, "client")
    if turn is None or not cancels:
        return None
    if turn.response and turn.response.number < cancels[0].number:
        # The turn had ended before the cancel could arrive.
        return None
    lines = (turn.request, cancels[0], turn.response)
    ending = at(turn.result, "stopReason")
    if ending == "cancelled":
        return Result("PASS", "", trial, lines)
    if turn.response is None:
        return Result("FAIL", f"{described} got no answer.", trial, lines, method)
    if may_have_crossed:
        return None
    if turn.error:
        ending = f"the error {turn.error}"
    return Result("FAIL", f"{described} ended with {ending}, and not with cancelled.", trial, lines, method)


def reopen(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge session/load or session/resume. A load must replay the conversation before it answers."""
    exchange = trial.last(method)
    replayed = []
    if exchange:
        replayed = _updates_between(trial, exchange.request, exchange.response)
    has_messages = any(str(update_kind(line)).endswith("_message_chunk") for line in replayed)
    complaint = ""
    if method == "session/load" and not has_messages:
        complaint = "It replayed nothing of the conversation before it answered."
    result = answered(trial, method, exchange, complaint)
    if result.status != "PASS":
        return result
    note = ""
    if "in memory" in trial.facts:
        note = "Only while its process lives: after a restart, it did not know the session."
    return Result("PASS", note, trial, list(result.lines) + replayed[:2])


def session_list(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge session/list, which must name the open session unless more pages follow."""
    sessions = at(trial.result(method), "sessions")
    open_id = at(trial.result("session/new"), "sessionId")
    is_listed = isinstance(sessions, list) and any(at(session, "sessionId") == open_id for session in sessions)
    has_more_pages = bool(at(trial.result(method), "nextCursor"))
    complaint = ""
    if not is_listed and not has_more_pages:
        complaint = "The list lacks the open session."
    return answered(trial, method, trial.last(method), complaint)


def config_option(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge the setting of an option. Boolean options have one row, and the others have another."""
    method = "session/set_config_option"
    wants_boolean = key == "configOptions.boolean"
    for exchange in trial.exchanges(method):
        is_boolean = at(exchange.request.message, "params", "type") == "boolean"
        if is_boolean == wants_boolean:
            return answered(trial, method, exchange)
    return answered(trial, method, None)


def prompt_content(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge the prompt that ends with an image, a sound or a file, as the row's key says."""
    block_type = key.removeprefix("promptCapabilities.")
    if block_type == "embeddedContext":
        block_type = "resource"
    for turn in trial.exchanges("session/prompt"):
        blocks = at(turn.request.message, "params", "prompt")
        if blocks[-1]["type"] == block_type:
            return answered(trial, "session/prompt", turn, check_shape=False)
    return answered(trial, "session/prompt", None)
