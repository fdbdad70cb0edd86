"""How the probe judges an agent's answers to the client's requests."""

import pytest

from depone.agents.rules.rows import EXTENSION, NO_SUCH_METHOD, NO_SUCH_MODE, NO_SUCH_VERSION
from probe_transcripts import (
    CANCEL,
    CANCELLED,
    CHUNK,
    ENDED,
    INITIALIZED,
    PROMPT,
    SESSION,
    TEXT,
    TURN,
    answer,
    answered,
    capable,
    handshake,
    refused,
    request,
    row,
    says,
    trial,
    update,
)

ERROR = says("agent", id=1, error={"code": -32603})
OPENED = answered("session/new", SESSION)
SELECT = {"id": "model", "name": "Model", "type": "select", "currentValue": "small"}
BOOLEAN = {"id": "fast", "name": "Fast", "type": "boolean", "currentValue": False}


@pytest.mark.parametrize(
    ("response", "trouble", "expected"),
    [
        (answer(INITIALIZED), "", ("PASS", "", [1, 2])),
        (answer({"protocolVersion": 2}), "", ("FAIL", "It offers version 2, not 1.", [1, 2])),
        (answer(None), "", ("FAIL", "In its answer, protocolVersion is missing.", [1, 2])),
        (ERROR, "", ("FAIL", "It answered with the error {'code': -32603}.", [1, 2])),
        ([], "", ("FAIL", "There was no answer.", [1])),
        ([], "It exited with 1.", ("FAIL", "It exited with 1.", [1])),
    ],
)
def test_initialize_must_agree_on_version_1(response, trouble, expected):
    assert row("initialize", trial("handshake", request("initialize") + response, trouble=trouble)) == expected


def test_a_request_that_was_never_sent_is_missing_with_the_reason():
    stopped = trial("handshake", answered("initialize", INITIALIZED), trouble="It exited.")
    assert row("session/new", stopped) == ("MISSING", "The case did not get as far as session/new. It exited.", [])


@pytest.mark.parametrize(
    ("result", "status"),
    [
        (INITIALIZED, "PASS"),
        (INITIALIZED | {"agentInfo": "a flaw that the row of initialize reports"}, "PASS"),
        ({"protocolVersion": NO_SUCH_VERSION}, "FAIL"),
        ({}, "FAIL"),
    ],
)
def test_an_unknown_version_must_get_one_that_exists(result, status):
    assert row("version-negotiation", trial("version", answered("initialize", result)))[0] == status


@pytest.mark.parametrize(
    ("key", "case", "messages", "status"),
    [
        ("errors", "errors", refused(NO_SUCH_METHOD, -32601), "PASS"),
        ("errors", "errors", refused(NO_SUCH_METHOD, -32603), "FAIL"),
        ("errors", "errors", answered(NO_SUCH_METHOD, {}), "FAIL"),
        ("errors", "errors", [], "MISSING"),
        ("extension-methods", "extensions", refused(EXTENSION, -32601), "PASS"),
        ("extension-methods", "extensions", answered(EXTENSION, "anything"), "PASS"),
        ("extension-methods", "extensions", request(EXTENSION), "FAIL"),
    ],
)
def test_an_unknown_method_must_be_not_found_but_an_extension_may_get_a_result(key, case, messages, status):
    assert row(key, trial(case, messages))[0] == status


def test_meta_must_be_accepted_in_every_request_whatever_the_shape_of_the_results():
    opening = answered("initialize", {}) + OPENED
    assert row("_meta", trial("meta", opening + answered("session/prompt", {}))) == ("PASS", "", [1, 2, 3, 4, 5, 6])
    assert row("_meta", trial("meta", opening + refused("session/prompt")))[::2] == ("FAIL", [5, 6])


@pytest.mark.parametrize(("messages", "status"), [(OPENED, "PASS"), (refused("session/new"), "FAIL")])
def test_additional_directories_must_be_accepted(messages, status):
    first = capable(sessionCapabilities={"additionalDirectories": {}})
    assert row("sessionCapabilities.additionalDirectories", first, trial("directories", messages))[0] == status


@pytest.mark.parametrize(
    ("messages", "facts", "status", "words"),
    [
        (OPENED, {"greeted": True}, "PASS", ""),
        (OPENED, {}, "MISSING", "did not speak to it"),
        (OPENED, {"greeted": True, "header lost": True}, "FAIL", "without the header"),
        (refused("session/new"), {}, "FAIL", "the error"),
    ],
)
def test_an_mcp_server_must_be_greeted_with_its_header(messages, facts, status, words):
    found, note, lines = row("mcp.stdio", trial("mcp", messages, facts))
    assert (found, lines) == (status, [1, 2])
    assert words in note


UNKNOWN_MODE = {"systemPrompt": {"mode": NO_SUCH_MODE}}
MODE_REFUSED = refused("session/new", params=UNKNOWN_MODE)


@pytest.mark.parametrize(
    ("messages", "followed", "status", "words"),
    [
        (MODE_REFUSED + OPENED, True, "PASS", ""),
        (MODE_REFUSED + answered("session/new", {}), True, "PASS", ""),
        (MODE_REFUSED + OPENED, False, "PASS", "did not follow it"),
        (answered("session/new", SESSION, UNKNOWN_MODE) + OPENED, True, "FAIL", "a mode that does not exist"),
        (MODE_REFUSED + refused("session/new"), True, "FAIL", "the error"),
        (OPENED + request("session/new", UNKNOWN_MODE), True, "MISSING", "an unknown mode"),
        (OPENED, True, "MISSING", "an unknown mode"),
    ],
)
def test_a_system_prompt_is_taken_in_a_known_mode_and_refused_in_another(messages, followed, status, words):
    tried = trial("system-prompt", messages, {"followed": followed})
    found, note, _ = row("sessionCapabilities.systemPrompt", capable(sessionCapabilities={"systemPrompt": {}}), tried)
    assert (found, bool(note)) == (status, bool(words))
    assert words in note


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        (TURN, ("PASS", "", [6])),
        (PROMPT + update("_mine") + answer(ENDED), ("PASS", "", [6])),
        (TURN + update("usage_update"), ("PASS", "", [6])),
        (TURN + CHUNK, ("FAIL", "Part of the turn came after its answer.", [7, 8])),
        (CHUNK + PROMPT + answer(ENDED), ("FAIL", "The turn brought no update.", [6, 7])),
        (PROMPT + update("mine") + answer(ENDED), ("FAIL", "ACP has no update of the kind mine.", [6])),
        (PROMPT + update("plan", "other") + answer(ENDED), ("FAIL", "An update names another session.", [6])),
        (PROMPT + update(7) + answer(ENDED), ("FAIL", "In an update, update.sessionUpdate is not text.", [6])),
        (PROMPT + CHUNK + ERROR, ("MISSING", "No turn came to an end.", [])),
        (PROMPT + CHUNK, ("MISSING", "No turn came to an end.", [])),
        ([], ("MISSING", "No turn came to an end.", [])),
    ],
)
def test_a_turn_brings_well_formed_updates_before_its_answer(turn, expected):
    assert row("session/update", handshake(turn=turn)) == expected


OBEYED = PROMPT + CANCEL + answer(CANCELLED)
IGNORED = PROMPT + CANCEL + answer(ENDED)


@pytest.mark.parametrize(
    ("messages", "status", "words", "lines"),
    [
        (OBEYED, "PASS", "", [1, 2, 3]),
        (IGNORED, "FAIL", "A turn that was cancelled ended with end_turn, and not with cancelled.", [1, 2, 3]),
        (PROMPT + CANCEL + ERROR, "FAIL", "ended with the error {'code': -32603}", [1, 2, 3]),
        (PROMPT + CANCEL, "FAIL", "got no answer", [1, 2]),
        (PROMPT + answer(ENDED) + CANCEL, "MISSING", "No turn lasted long enough", []),
        (TURN, "MISSING", "No turn lasted long enough", []),
        (CANCEL, "MISSING", "No turn lasted long enough", []),
    ],
)
def test_a_cancelled_turn_must_end_as_cancelled(messages, status, words, lines):
    found, note, shown = row("session/cancel", trial("cancel", messages))
    assert (found, shown) == (status, lines)
    assert words in note


def test_one_ignored_cancel_fails_whatever_the_other_cases_gave():
    assert row("session/cancel", trial("cancel", OBEYED), trial("write", IGNORED))[0] == "FAIL"


@pytest.mark.parametrize(
    ("midway", "at_once", "status"),
    [
        ({}, {"may have crossed": True}, "PASS"),
        ({}, {}, "FAIL"),
        ({"running": True}, {"may have crossed": True}, "FAIL"),
    ],
)
def test_only_a_quick_agent_may_answer_before_it_reads_an_immediate_cancel(midway, at_once, status):
    found, note, _ = row("session/cancel", trial("cancel", OBEYED, midway), trial("cancel-at-once", IGNORED, at_once))
    assert found == status
    assert ("cancelled at once ended with end_turn" in note) == (status == "FAIL")


def test_a_cancel_is_missing_if_its_case_was_not_tried():
    assert row("session/cancel") == ("MISSING", "It was not tried, because the handshake failed.", [])


LOAD = request("session/load")
NOT_REPLAYED = "It replayed nothing of the conversation before it answered."


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (LOAD + CHUNK + answer(None), ("PASS", "", [1, 2, 3])),
        (LOAD + answer({}) + CHUNK, ("FAIL", NOT_REPLAYED, [1, 2])),
        (CHUNK + LOAD + answer({}), ("FAIL", NOT_REPLAYED, [2, 3])),
        (LOAD + update("plan") + answer({}), ("FAIL", NOT_REPLAYED, [1, 3])),
        ([], ("MISSING", "The case did not get as far as session/load.", [])),
    ],
)
def test_a_load_replays_the_conversation_before_it_answers(messages, expected):
    assert row("session/load", capable(loadSession=True), trial("load", messages)) == expected


def test_a_resume_replays_nothing_and_says_if_it_works_only_in_memory():
    first = capable(sessionCapabilities={"resume": {}})
    resumed = answered("session/resume", {})
    assert row("session/resume", first, trial("resume", resumed)) == ("PASS", "", [1, 2])
    status, note, _ = row("session/resume", first, trial("resume", resumed, {"in memory": True}))
    assert status == "PASS"
    assert note.startswith("Only while its process lives")


OTHER_SESSION = {"sessionId": "other", "cwd": "/project"}


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ({"sessions": [OTHER_SESSION, {"sessionId": "s", "cwd": "/project"}]}, ("PASS", "")),
        ({"sessions": [OTHER_SESSION], "nextCursor": "2"}, ("PASS", "")),
        ({"sessions": [OTHER_SESSION]}, ("FAIL", "The list lacks the open session.")),
        ({"sessions": 3}, ("FAIL", "In its answer, sessions is not a list.")),
    ],
)
def test_a_list_names_the_open_session_unless_more_pages_follow(listed, expected):
    tried = trial("list", OPENED + answered("session/list", listed))
    assert row("session/list", capable(sessionCapabilities={"list": {}}), tried)[:2] == expected


def test_boolean_options_and_the_others_each_have_their_own_row():
    method = "session/set_config_option"
    first = handshake(session={"configOptions": [SELECT, BOOLEAN]})
    selected = answered(method, {"configOptions": [SELECT]})
    both = trial("settings", selected + refused(method, params={"type": "boolean"}))
    assert row(method, first, both) == ("PASS", "", [1, 2])
    assert row("configOptions.boolean", first, both)[::2] == ("FAIL", [3, 4])
    assert row("configOptions.boolean", first, trial("settings", selected))[0] == "MISSING"


@pytest.mark.parametrize(
    ("capability", "expected"),
    [("image", ("FAIL", [1, 2])), ("embeddedContext", ("PASS", [3, 4])), ("audio", ("MISSING", []))],
)
def test_each_kind_of_content_is_judged_by_its_own_prompt(capability, expected):
    messages = refused("session/prompt", params={"prompt": [TEXT, {"type": "image"}]})
    messages += answered("session/prompt", {}, {"prompt": [TEXT, {"type": "resource"}]})
    first = capable(promptCapabilities={capability: True})
    assert row(f"promptCapabilities.{capability}", first, trial("content", messages))[::2] == expected
