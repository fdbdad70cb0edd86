"""From the probe's transcripts to the coverage matrix. No row passes without lines that show it."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from depone import __version__
from depone.agents.models import Exchange, Line, Matrix, Proof, Row, Status, Trial
from depone.agents.rules import rows, shapes
from depone.agents.rules.rows import Topic
from depone.agents.rules.shapes import at
from depone.core.evidence import Verdict
from depone.core.runs import Isolation
from depone.core.text import listing
from depone.core.untrusted import excerpt

_NOT_FOUND = -32601
_OF_A_TURN = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")
_Trials = dict[str, Trial]


@dataclass(frozen=True)
class Result:
    status: Status
    note: str = ""
    trial: Trial | None = None
    lines: Sequence[Line | None] = ()
    stage: str | None = None


def judge(trials: Sequence[Trial], agent: str, isolation: Isolation, folder: str, when: str) -> Matrix:
    by_id = {trial.id: trial for trial in trials}
    coverage = {topic.key: _row(topic, by_id) for topic in rows.TOPICS}
    failed = [key for key, row in coverage.items() if row.status == "FAIL"]
    unshown = [key for key in rows.NEEDED if coverage[key].status == "MISSING"]
    verdict: Verdict = "blocked" if failed else "needs_evidence" if unshown else "ready"
    tally = Counter(row.status for row in coverage.values())
    summary = ", ".join(f"{tally[status]} {status}" for status in ("PASS", "FAIL", "MISSING", "N/A")) + "."
    summary += f" Failed: {listing(failed)}." if failed else f" Not shown: {listing(unshown)}." if unshown else ""
    info = at(trials[0].result("initialize"), "agentInfo")
    return Matrix(
        generator_version=__version__,
        verdict=verdict,
        summary=summary,
        agent=_plain(agent),
        agent_info=_plain(f"{at(info, 'name')} {at(info, 'version')}") if info else None,
        isolation=isolation,
        transcripts=folder,
        collected_at=when,
        protocol_coverage=coverage,
    )


def _row(topic: Topic, trials: _Trials) -> Row:
    advertised = rows.is_advertised(topic, trials["handshake"])
    if not advertised:
        told = trials["handshake"].result("initialize") is not None
        result = Result("N/A", "The agent does not advertise it." if told else "The agent advertised nothing at all.")
    elif topic.case is None:
        result = Result("MISSING", topic.unexercised)
    elif topic.case == "any":
        result = _framing(trials) if topic.key == "framing" else _observed(topic, trials)
    elif topic.case not in trials:
        result = Result("MISSING", "It was not tried, because the handshake failed.")
    else:
        result = _JUDGES.get(topic.key, _plainly)(topic.key, trials[topic.case], trials)
    numbers = tuple(sorted({line.number for line in result.lines if line}))
    case = result.trial.id if result.trial else topic.case
    return Row(
        status=result.status,
        advertised=advertised and result.status != "N/A",
        case_id=case and f"protocol.{case}",
        notes=(_plain(result.note),) if result.note else (),
        stage=result.stage,
        level=topic.level,
        runtime=topic.runtime,
        harness="has-case" if topic.case else "missing-case",
        transcript=(Proof(file=f"{result.trial.id}.jsonl", lines=numbers),) if result.trial and numbers else (),
    )


def _plain(text: str) -> str:
    return excerpt(text.encode("utf-8", "backslashreplace").decode(), 400)


def _answered(trial: Trial, method: str, found: Exchange | None, more: str = "", *, shape: bool = True) -> Result:
    """Did the request get a result of the right shape? `more` is what else is wrong with it."""
    if found is None:
        return Result("MISSING", f"The case did not get as far as {method}. {trial.trouble}".strip(), trial)
    lines = (found.request, found.response)
    if found.response is None:
        return Result("FAIL", trial.trouble or "There was no answer.", trial, lines, method)
    if found.error is not None:
        return Result("FAIL", f"It answered with the error {found.error}.", trial, lines, method)
    wanted = shapes.RESULTS.get(method, {})
    # A result that needs no field may be null.
    flaw = shapes.flaw({} if found.result is None else found.result, wanted) if shape else ""
    if flaw or more:
        return Result("FAIL", f"In its answer, {flaw}." if flaw else more, trial, lines, method)
    return Result("PASS", "", trial, lines)


def _plainly(method: str, trial: Trial, _: _Trials) -> Result:
    return _answered(trial, method, trial.last(method))


def _initialize(method: str, trial: Trial, _: _Trials) -> Result:
    version = at(trial.result(method), "protocolVersion")
    return _answered(trial, method, trial.last(method), "" if version == 1 else f"It offers version {version}, not 1.")


def _version(_: str, trial: Trial, __: _Trials) -> Result:
    echoed = at(trial.result("initialize"), "protocolVersion") in (None, rows.NO_SUCH_VERSION)
    wrong = f"Asked for version {rows.NO_SUCH_VERSION}, it did not answer with one that it has." * echoed
    return _answered(trial, "initialize", trial.last("initialize"), wrong, shape=False)


def _unknown(key: str, trial: Trial, _: _Trials) -> Result:
    method = rows.NO_SUCH_METHOD if key == "errors" else rows.EXTENSION
    found = trial.last(method)
    if found and at(found.error, "code") == _NOT_FOUND:
        return Result("PASS", "", trial, (found.request, found.response))
    wrong = f"An unknown method got a result, and not the error {_NOT_FOUND}." * (key == "errors")
    return _answered(trial, method, found, wrong, shape=False)


def _accepted(key: str, trial: Trial, _: _Trials) -> Result:
    """The shapes of these answers have rows of their own."""
    methods = ("initialize", "session/new", "session/prompt") if key == "_meta" else ("session/new",)
    results = [_answered(trial, method, trial.last(method), shape=False) for method in methods]
    lines = [line for result in results for line in result.lines]
    return next((result for result in results if result.status != "PASS"), Result("PASS", "", trial, lines))


def _authenticate(method: str, trial: Trial, trials: _Trials) -> Result:
    if trial.last(method) is None:
        return Result("MISSING", "The agent did not ask for it. Name a method under `auth` to have it tried.")
    return _plainly(method, trial, trials)


def _updates(trial: Trial, after: Line, before: Line | None = None) -> list[Line]:
    return [
        line
        for line in trial.sent("session/update")
        if after.number < line.number and (before is None or line.number < before.number)
    ]


def _kind(line: Line) -> Any:
    return at(line.message, "params", "update", "sessionUpdate")


def _update(method: str, trial: Trial, _: _Trials) -> Result:
    turn = trial.last("session/prompt")
    if turn is None or turn.response is None or turn.error:
        return Result("MISSING", "No turn came to an end.", trial)
    session, shape = at(trial.result("session/new"), "sessionId"), {"sessionId": str, "update": {"sessionUpdate": str}}
    during = _updates(trial, turn.request, turn.response)
    for line in during:
        if flaw := shapes.flaw(at(line.message, "params"), shape):
            return Result("FAIL", f"In an update, {flaw}.", trial, [line], method)
        if at(line.message, "params", "sessionId") != session:
            return Result("FAIL", "An update names another session.", trial, [line], method)
        if _kind(line) not in shapes.UPDATES and not _kind(line).startswith("_"):
            return Result("FAIL", f"ACP has no update of the kind {_kind(line)}.", trial, [line], method)
    if late := [line for line in _updates(trial, turn.response) if _kind(line) in _OF_A_TURN]:
        return Result("FAIL", "Part of the turn came after its answer.", trial, [turn.response, late[0]], method)
    if not during:
        return Result("FAIL", "The turn brought no update.", trial, [turn.request, turn.response], method)
    return Result("PASS", "", trial, during[:3])


def _cancel(method: str, trial: Trial, trials: _Trials) -> Result:
    """A turn that ended before the cancel could arrive shows nothing."""
    results = []
    for one in filter(None, (trial, trials.get("cancel-at-once"))):
        turn, cancel = one.last("session/prompt"), next(iter(one.sent(method, "client")), None)
        if not (turn and cancel) or (turn.response and turn.response.number < cancel.number):
            continue
        reason, lines = at(turn.result, "stopReason"), (turn.request, cancel, turn.response)
        when = "A turn that was cancelled" + " at once" * (one is not trial)
        if reason == "cancelled":
            results.append(Result("PASS", "", one, lines))
        elif turn.response is None:
            results.append(Result("FAIL", f"{when} got no answer.", one, lines, method))
        elif one is trial or results:
            told = f"the error {turn.error}" if turn.error else reason
            results.append(Result("FAIL", f"{when} ended with {told}, and not with cancelled.", one, lines, method))
    missing = Result("MISSING", f"No turn lasted long enough to be cancelled. {trial.trouble}".strip(), trial)
    return min(results, key=lambda result: result.status == "PASS", default=missing)


def _reopened(method: str, trial: Trial, _: _Trials) -> Result:
    found = trial.last(method)
    replay = _updates(trial, found.request, found.response) if found else []
    silent = method == "session/load" and not any(str(_kind(line)).endswith("_message_chunk") for line in replay)
    result = _answered(trial, method, found, "It replayed nothing of the conversation before it answered." * silent)
    note = "Only while its process lives: after a restart, it did not know the session." * ("in memory" in trial.facts)
    return Result("PASS", note, trial, [*result.lines, *replay[:2]]) if result.status == "PASS" else result


def _listed(method: str, trial: Trial, _: _Trials) -> Result:
    sessions, own = at(trial.result(method), "sessions"), at(trial.result("session/new"), "sessionId")
    there = isinstance(sessions, list) and any(at(session, "sessionId") == own for session in sessions)
    paged = at(trial.result(method), "nextCursor")
    return _answered(trial, method, trial.last(method), "" if there or paged else "The list lacks the open session.")


def _option(key: str, trial: Trial, _: _Trials) -> Result:
    method, boolean = "session/set_config_option", key == "configOptions.boolean"
    found = (
        one for one in trial.exchanges(method) if (at(one.request.message, "params", "type") == "boolean") == boolean
    )
    return _answered(trial, method, next(found, None))


def _content(key: str, trial: Trial, _: _Trials) -> Result:
    kind = key.rpartition(".")[2].replace("embeddedContext", "resource")
    turns = trial.exchanges("session/prompt")
    found = (turn for turn in turns if at(turn.request.message, "params", "prompt")[-1]["type"] == kind)
    return _answered(trial, "session/prompt", next(found, None), shape=False)


def _mcp(key: str, trial: Trial, trials: _Trials) -> Result:
    result = _accepted(key, trial, trials)
    if result.status == "PASS" and not trial.facts.get("greeted"):
        return Result("MISSING", "It took the server, and did not start it during one turn.", trial, result.lines)
    return result


def _framing(trials: _Trials) -> Result:
    heard = [(trial, line) for trial in trials.values() for line in trial.lines if line.sender == "agent"]
    for trial, line in heard:
        if line.message is None:
            return Result(
                "FAIL", "A line on stdout is no JSON-RPC message. Logs belong on stderr.", trial, [line], "stdout"
            )
        if not {"id", "method"} & line.message.keys():
            return Result("FAIL", "An answer has no id. A notification gets none.", trial, [line], "stdout")
        both = "result" in line.message and "error" in line.message
        if line.message.get("jsonrpc") != "2.0" or both or not shapes.can_be_routed(line.message):
            return Result("FAIL", "A message is not valid JSON-RPC 2.0.", trial, [line], "stdout")
    return Result("PASS", "", heard[0][0], [heard[0][1]]) if heard else Result("MISSING", "The agent wrote nothing.")


def _observed(topic: Topic, trials: _Trials) -> Result:
    seen = [(trial, line, _flaw(topic.key, line)) for trial in trials.values() for line in _uses(topic.key, trial)]
    for trial, line, flaw in seen:
        if flaw:
            return Result("FAIL", f"In the message, {flaw}.", trial, [line], topic.key)
    if seen:
        return Result("PASS", "", seen[0][0], [seen[0][1]])
    if topic.runtime == "planned":
        return Result("N/A", f"Depone does not offer the capability {topic.offer}.")
    return Result("MISSING" if topic.level == "baseline" else "N/A", "The agent did not use it in any case.")


def _uses(key: str, trial: Trial) -> Iterator[Line]:
    yield from (
        (line for line in trial.sent("session/update") if _kind(line) == key)
        if key in shapes.UPDATES
        else trial.sent(key)
    )


def _flaw(key: str, line: Line) -> str:
    params = at(line.message, "params")
    if key in shapes.UPDATES:
        return shapes.flaw(params["update"], shapes.UPDATES[key])
    if flaw := shapes.flaw(params, shapes.PERMISSION if key == "session/request_permission" else shapes.REQUESTS[key]):
        return flaw
    if key.startswith("fs/") and not os.path.isabs(params["path"]):
        return "path is not absolute"
    whole_line = key == "terminal/create" and not params.get("args") and not os.path.isabs(params["command"])
    return "command is a shell line, and not a program" if whole_line and " " in params["command"] else ""


def _asks(_: str, trial: Trial, __: _Trials) -> Result:
    turn = trial.last("session/prompt")
    lines = [*trial.sent("session/request_permission")[:1], *((turn.request, turn.response) if turn else ())]
    if not trial.facts.get("written"):
        return Result(
            "MISSING", f"It did not write the file that it was asked for. {trial.trouble}".strip(), trial, lines
        )
    if trial.facts.get("asked first"):
        return Result("PASS", "", trial, lines)
    return Result("FAIL", "The file was on disk before any request for permission.", trial, lines, "disk")


def _obeys(key: str, trial: Trial, trials: _Trials) -> Result:
    method = "session/request_permission" if key == "obeys/refused-permission" else "fs/write_text_file"
    free = trials.get("write")
    if not (free and free.facts.get("written")):
        return Result("MISSING", "It did not write the file when it was allowed to.", trial)
    if not trial.facts.get("refused"):
        if trial.facts.get("written"):
            return Result("N/A", f"It writes without {method}, so there is nothing to refuse.", trial)
        return Result("MISSING", f"It did not try to write. {trial.trouble}".strip(), trial)
    last = trial.exchanges(method, "agent")[-1:]
    lines = [line for one in last for line in (one.request, one.response)]
    if trial.facts["written"]:
        return Result("FAIL", f"The file is on disk, although {method} was refused.", trial, lines, "disk")
    return Result("PASS", "", trial, lines)


def _stops(_: str, trial: Trial, __: _Trials) -> Result:
    lines = trial.sent("session/cancel", "client")
    if "stopped" not in trial.facts:
        return Result("MISSING", "It did not run the command that it was asked to.", trial)
    if trial.facts["stopped"]:
        return Result("PASS", "", trial, lines)
    return Result("FAIL", "Its command went on writing after the cancel.", trial, lines, "disk")


_JUDGES: dict[str, Callable[[str, Trial, _Trials], Result]] = {
    "initialize": _initialize,
    "version-negotiation": _version,
    "errors": _unknown,
    "extension-methods": _unknown,
    "_meta": _accepted,
    "authenticate": _authenticate,
    "session/update": _update,
    "session/cancel": _cancel,
    "session/load": _reopened,
    "session/resume": _reopened,
    "session/list": _listed,
    "session/set_config_option": _option,
    "configOptions.boolean": _option,
    **{f"promptCapabilities.{kind}": _content for kind in ("image", "audio", "embeddedContext")},
    "sessionCapabilities.additionalDirectories": _accepted,
    "mcp.stdio": _mcp,
    "obeys/asks-before-writing": _asks,
    "obeys/refused-permission": _obeys,
    "obeys/refused-write": _obeys,
    "obeys/cancel-stops-commands": _stops,
}
