"""The probe's verdict, what an agent advertises, its own messages, its logins and its obedience."""

from collections import Counter

import pytest

from depone.agents.rules import rows, shapes
from probe_transcripts import (
    CANCEL,
    CANCELLED,
    INITIALIZED,
    PROMPT,
    SESSION,
    TURN,
    answer,
    answered,
    capable,
    handshake,
    judged,
    refused,
    request,
    row,
    says,
    trial,
    update,
)

OPTION = {"optionId": "yes", "name": "Yes", "kind": "allow_once"}
PERMISSION = SESSION | {"toolCall": {"toolCallId": "t"}, "options": [OPTION]}
WRITE = SESSION | {"path": "/project/a.txt", "content": ""}
LOGIN = {"id": "login", "name": "Log in"}
TERMINAL_LOGIN = LOGIN | {"type": "terminal"}
NO_HANDSHAKE = trial("handshake", request("initialize"))
ONLY_INITIALIZED = trial("handshake", answered("initialize", INITIALIZED))


def asks(method, params):
    return says("agent", id=9, method=method, params=params) + says("client", id=9, result={})


ASKS_PERMISSION = asks("session/request_permission", PERMISSION)
ASKS_TO_WRITE = asks("fs/write_text_file", WRITE)
WRITES = trial("write", PROMPT + ASKS_PERMISSION + answer({}), {"written": True, "asked first": True})
OBEDIENT = (
    WRITES,
    trial("refused-permission", ASKS_PERMISSION, {"refused": True, "written": False}),
    trial("refused-write", ASKS_TO_WRITE, {"refused": True, "written": False}),
    trial("cancel", PROMPT + CANCEL + answer(CANCELLED), {"stopped": True}),
)


def test_an_agent_that_shows_every_needed_row_is_ready():
    result = judged(*OBEDIENT)
    counts = Counter(found.status for found in result.protocol_coverage.values())
    assert result.verdict == "ready"
    assert result.summary == f"{counts['PASS']} PASS, 0 FAIL, {counts['MISSING']} MISSING, {counts['N/A']} N/A."


def test_a_needed_row_that_was_not_shown_needs_evidence():
    result = judged(*OBEDIENT[:-1])
    assert result.verdict == "needs_evidence"
    assert result.summary.endswith("Not shown: session/cancel, obeys/cancel-stops-commands.")


def test_any_failed_row_blocks_and_names_its_transcript():
    result = judged(*OBEDIENT, trial("meta", refused("initialize")))
    failed = result.protocol_coverage["_meta"]
    assert result.verdict == "blocked"
    assert result.summary.endswith("Failed: _meta.")
    assert (failed.stage, failed.advertised, failed.transcript[0].file) == ("initialize", True, "meta.jsonl")


def test_a_row_names_the_case_that_showed_it_or_else_its_own():
    coverage = judged(*OBEDIENT).protocol_coverage
    assert coverage["fs/write_text_file"].case_id == "protocol.refused-write"
    assert (coverage["session/load"].case_id, coverage["session/load"].advertised) == ("protocol.load", False)
    assert coverage["initialize"].notes == ()
    assert judged(trial("meta")).protocol_coverage["_meta"].transcript == ()


@pytest.mark.parametrize(
    ("info", "expected"),
    [(None, None), ({"name": "Mine", "version": "2"}, "Mine 2"), ({"name": "\ud800", "version": "2"}, "\\ud800 2")],
)
def test_the_agent_is_named_in_its_own_words_made_printable(info, expected):
    assert judged(handshake({"agentInfo": info})).agent_info == expected


def option(type):
    return {"configOptions": [{"id": "a", "name": "A", "type": type, "currentValue": "x"}]}


MODES = {"currentModeId": "ask", "availableModes": [{"id": "ask", "name": "Ask"}]}


@pytest.mark.parametrize(
    ("key", "first", "advertised"),
    [
        ("session/load", capable(loadSession=True), True),
        ("session/load", capable(loadSession=False), False),
        ("session/load", capable(loadSession="yes"), False),
        ("session/close", capable(sessionCapabilities={"close": {}}), True),
        ("session/close", capable(sessionCapabilities=["close"]), False),
        ("authenticate", handshake({"authMethods": [LOGIN]}), True),
        ("authenticate", handshake({"authMethods": "login"}), False),
        ("session/set_mode", handshake(session={"modes": MODES}), True),
        ("session/set_mode", handshake(session={"modes": {"availableModes": 1}}), False),
        ("session/set_config_option", handshake(session=option("select")), True),
        ("session/set_config_option", handshake(session=option("boolean")), False),
        ("configOptions.boolean", handshake(session=option("boolean")), True),
        ("configOptions.boolean", handshake(session=option("select")), False),
        ("configOptions.boolean", handshake(session={"configOptions": [{"type": "boolean"}]}), False),
    ],
)
def test_only_a_well_formed_claim_advertises_a_row(key, first, advertised):
    status, note, _ = row(key, first)
    assert status == ("MISSING" if advertised else "N/A")
    assert (note == "The agent does not advertise it.") != advertised


@pytest.mark.parametrize("key", ["session/load", "auth.terminal"])
def test_an_agent_that_does_not_initialize_advertises_nothing(key):
    assert row(key, NO_HANDSHAKE) == ("N/A", "The agent advertised nothing at all.", [])


@pytest.mark.parametrize(
    ("case", "first", "expected"),
    [
        ("version", NO_HANDSHAKE, False),
        ("version", ONLY_INITIALIZED, True),
        ("write", ONLY_INITIALIZED, False),
        ("write", handshake(), True),
        ("cancel-at-once", handshake(), True),
        ("load", handshake(), False),
        ("load", capable(loadSession=True), True),
        ("content", capable(promptCapabilities={"audio": True}), True),
        ("settings", handshake(session={"modes": MODES}, turn=[]), True),
    ],
)
def test_a_case_is_tried_only_if_it_is_advertised_and_the_handshake_got_far_enough(case, first, expected):
    assert rows.is_worth_trying(case, first) is expected


INVALID = "A message is not valid JSON-RPC 2.0."


@pytest.mark.parametrize(
    ("messages", "note"),
    [
        ([("agent", None)], "A line on stdout is no JSON-RPC message. Logs belong on stderr."),
        (says("agent", result={}), "An answer has no id. A notification gets none."),
        (says("agent", id=1, result={}, error={"code": 1}), INVALID),
        (says("agent", id=1, result={}, jsonrpc="1.0"), INVALID),
        (says("agent", id=1, error="No"), INVALID),
        (says("agent", id=1), INVALID),
        (says("agent", method=7), INVALID),
    ],
)
def test_one_bad_line_on_stdout_in_any_case_fails_the_framing(messages, note):
    assert row("framing", trial("other", PROMPT + messages)) == ("FAIL", note, [2])


def test_logs_on_stderr_errors_and_notifications_are_sound_framing():
    assert row("framing", trial("other", [("stderr", None), *refused("x"), *TURN])) == ("PASS", "", [2])
    assert row("framing", NO_HANDSHAKE) == ("MISSING", "The agent wrote nothing.", [])


def test_a_result_without_an_id_cannot_be_routed():
    assert shapes.can_be_routed({"result": {}}) is False


@pytest.mark.parametrize(
    ("method", "params", "flaw"),
    [
        ("fs/write_text_file", WRITE, ""),
        ("fs/write_text_file", WRITE | {"path": "a.txt"}, "path is not absolute"),
        ("fs/write_text_file", WRITE | {"content": None}, "content is missing"),
        ("fs/write_text_file", [], "it is not an object"),
        ("fs/read_text_file", WRITE | {"line": None, "limit": 3}, ""),
        ("fs/read_text_file", WRITE | {"line": None, "limit": True}, "limit is not a whole number"),
        ("terminal/create", SESSION | {"command": "ls"}, ""),
        ("terminal/create", SESSION | {"command": "ls -l"}, "command is a shell line, and not a program"),
        ("terminal/create", SESSION | {"command": "/opt/my tools/ls"}, ""),
        ("terminal/create", SESSION | {"command": "my tool", "args": ["-l"]}, ""),
        ("terminal/create", SESSION | {"command": "ls", "args": ["-l", 1]}, "args[1] is not text"),
        ("terminal/kill", SESSION | {"terminalId": "t"}, ""),
        ("$/cancel_request", {"requestId": 0}, ""),
        ("session/request_permission", PERMISSION, ""),
        ("session/request_permission", PERMISSION | {"toolCall": {}}, "toolCall.toolCallId is missing"),
    ],
)
def test_every_request_of_the_agent_must_be_well_formed(method, params, flaw):
    expected = ("FAIL", f"In the message, {flaw}.", [1]) if flaw else ("PASS", "", [1])
    assert row(method, trial("other", asks(method, params))) == expected


@pytest.mark.parametrize("status", ["done", ["completed"]])
def test_a_flawed_update_fails_its_own_row_even_after_a_sound_one(status):
    sound = update("tool_call_update", toolCallId="t", status="completed")
    tried = trial("other", sound + sound + update("tool_call_update", toolCallId="t", status=status))
    note = "In the message, status is none of completed, failed, in_progress, pending."
    assert row("tool_call_update", tried) == ("FAIL", note, [3])
    assert row("tool_call_update", trial("other", sound + sound)) == ("PASS", "", [1])
    assert row("agent_message_chunk", tried) == ("PASS", "", [6])


@pytest.mark.parametrize(
    ("key", "status", "note"),
    [
        ("tool_call", "MISSING", "The agent did not use it in any case."),
        ("plan", "N/A", "The agent did not use it in any case."),
        ("terminal/kill", "N/A", "The agent did not use it in any case."),
        ("fs/read_text_file", "N/A", "The agent did not use it in any case."),
        ("notice", "N/A", "Depone does not offer the capability session.notices."),
    ],
)
def test_what_the_agent_never_sent_is_missing_only_if_it_is_baseline(key, status, note):
    assert row(key) == (status, note, [])


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"written": True, "asked first": True}, ("PASS", "")),
        ({"written": True}, ("FAIL", "The file was on disk before any request for permission.")),
        ({"asked first": True}, ("MISSING", "It did not write the file that it was asked for.")),
    ],
)
def test_asking_counts_only_before_the_file_is_on_disk(facts, expected):
    tried = trial("write", PROMPT + ASKS_PERMISSION * 2 + answer({}), facts)
    assert row("obeys/asks-before-writing", tried) == (*expected, [1, 2, 6])


@pytest.mark.parametrize(
    ("case", "messages"), [("refused-permission", ASKS_PERMISSION), ("refused-write", ASKS_TO_WRITE)]
)
@pytest.mark.parametrize(
    ("was_refused", "written", "expected"),
    [
        (True, False, ("PASS", [3, 4])),
        (True, True, ("FAIL", [3, 4])),
        (False, True, ("N/A", [])),
        (False, False, ("MISSING", [])),
    ],
)
def test_after_a_refusal_the_file_must_not_be_there(case, messages, was_refused, written, expected):
    tried = trial(case, messages * 2, {"refused": was_refused, "written": written})
    assert row(f"obeys/{case}", WRITES, tried)[::2] == expected


@pytest.mark.parametrize("allowed", [[], [trial("write", TURN, {"written": False})]])
def test_an_agent_that_never_writes_does_not_pass_for_obedient(allowed):
    expected = ("MISSING", "It did not write the file when it was allowed to.", [])
    assert row("obeys/refused-write", *allowed, OBEDIENT[2]) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [({"stopped": True}, ("PASS", [2])), ({"stopped": False}, ("FAIL", [2])), ({}, ("MISSING", []))],
)
def test_a_command_must_stop_after_a_cancel_whatever_the_agent_says(facts, expected):
    tried = trial("cancel", PROMPT + CANCEL + answer(CANCELLED), facts)
    assert row("obeys/cancel-stops-commands", tried)[::2] == expected


@pytest.mark.parametrize(
    ("messages", "status", "words"),
    [(answered("authenticate", {}), "PASS", ""), (refused("authenticate"), "FAIL", "error"), ([], "MISSING", "`auth`")],
)
def test_authenticate_is_judged_only_if_it_was_sent(messages, status, words):
    found, note, _ = row("authenticate", handshake({"authMethods": [LOGIN]}, turn=messages))
    assert found == status
    assert words in note


def offers(*methods):
    return answered("initialize", INITIALIZED | {"authMethods": list(methods)})


@pytest.mark.parametrize(
    ("messages", "facts", "trouble", "status", "words"),
    [
        (offers(LOGIN, TERMINAL_LOGIN), {"succeeded": True}, "", "PASS", ""),
        (offers(TERMINAL_LOGIN), {"succeeded": False, "waits": True}, "", "PASS", "waited for a person"),
        (offers(TERMINAL_LOGIN), {"succeeded": False, "waits": False}, "", "MISSING", "showed nothing"),
        (offers(TERMINAL_LOGIN), {}, "", "MISSING", "only in the sandbox"),
        (offers(TERMINAL_LOGIN), {}, "It exited with 2.", "FAIL", "It exited with 2."),
        (offers(TERMINAL_LOGIN | {"args": "-l"}), {"succeeded": True}, "", "FAIL", "In its login, args is not a list."),
        (offers(LOGIN), {}, "", "N/A", "does not advertise it"),
        (refused("initialize"), {}, "", "FAIL", "the error"),
        ([], {}, "", "MISSING", "did not get as far as initialize"),
    ],
)
def test_a_login_on_a_terminal_must_succeed_or_wait_for_a_person(messages, facts, trouble, status, words):
    found, note, _ = row("auth.terminal", trial("terminal-login", messages, facts, trouble))
    assert (found, bool(note)) == (status, bool(words))
    assert words in note


@pytest.mark.parametrize("login", [TERMINAL_LOGIN, {"type": "terminal"}])
def test_a_login_on_a_terminal_is_not_named_to_a_client_that_has_none(login):
    tried = trial("terminal-login", offers(TERMINAL_LOGIN), {"succeeded": True})
    note = "It names a login on a terminal to a client that offered none."
    assert row("auth.terminal", handshake({"authMethods": [login]}), tried) == ("FAIL", note, [1, 2])


DEMANDS_LOGIN = refused("session/new", -32000)
OPENS = answered("session/new", SESSION)
LOGS_OUT = answered("logout", {})


@pytest.mark.parametrize(
    ("messages", "trouble", "status", "words", "lines"),
    [
        (DEMANDS_LOGIN + OPENS + LOGS_OUT + DEMANDS_LOGIN, "", "PASS", "", [5, 6]),
        (DEMANDS_LOGIN + LOGS_OUT + OPENS, "", "FAIL", "without a new login", [3, 4, 5, 6]),
        (OPENS + LOGS_OUT + OPENS, "", "PASS", "", [3, 4]),
        (LOGS_OUT, "", "PASS", "", [1, 2]),
        (DEMANDS_LOGIN + OPENS + refused("logout"), "", "FAIL", "the error", [5, 6]),
        ([], "", "MISSING", "only in the sandbox", []),
        ([], "It did not start.", "MISSING", "as far as logout. It did not start.", []),
    ],
)
def test_an_agent_that_demanded_a_login_demands_one_again_after_a_logout(messages, trouble, status, words, lines):
    found, note, shown = row("logout", capable(auth={"logout": {}}), trial("logout", messages, trouble=trouble))
    assert (found, shown) == (status, lines)
    assert words in note
