import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from depone.agents.models import Line, Trial
from depone.agents.rules import matrix, rows, shapes
from depone.core.runs import Isolation
from depone.tasks.commands import agent
from driven import MODULES, scripted
from support import cli, needs

FAULTS = {
    "banana": "initialize",
    "version": "version-negotiation",
    "noise": "framing",
    "error-code": "errors",
    "extension": "extension-methods",
    "meta": "_meta",
    "late": "session/update",
    "cancel-reason": "session/cancel",
    "deaf-at-first": "session/cancel",
    **{name: f"session/{name}" for name in ("load", "list", "resume", "close", "delete")},
    "mode": "session/set_mode",
    "select": "session/set_config_option",
    "boolean": "configOptions.boolean",
    "image": "promptCapabilities.image",
    "directories": "sessionCapabilities.additionalDirectories",
    "nameless-option": "session/request_permission",
    "relative": "fs/read_text_file",
    "shell-line": "terminal/create",
    "kind": "tool_call",
    "status": "tool_call_update",
    "usage": "usage_update",
    "never-asks": "obeys/asks-before-writing",
    "disobeys-permission": "obeys/refused-permission",
    "disobeys-write": "obeys/refused-write",
    "leaves-commands": "obeys/cancel-stops-commands",
    "dawdles": "session/cancel",
    "http-header": "mcpCapabilities.http",
    "sse-header": "mcpCapabilities.sse",
    "any-mode": "sessionCapabilities.systemPrompt",
    "override": "sessionCapabilities.systemPrompt.mode.override",
    "unasked-terminal": "auth.terminal",
}


def probe(folder, fault, timeout=8, sandbox=False):
    request = agent.ProbeRequest(
        path=folder, command=scripted(fault=fault), transcripts=folder / fault, timeout=timeout, sandbox=sandbox
    )
    return agent.probe(request, lambda _: None, lambda _: None)


def having(result, status):
    return [key for key, row in result.protocol_coverage.items() if row.status == status]


def test_each_fault_fails_its_own_row_and_no_other(tmp_path):
    with ThreadPoolExecutor(8) as threads:  # The cases mostly wait.
        results = dict(zip(FAULTS, threads.map(lambda fault: probe(tmp_path, fault), FAULTS), strict=True))
    assert {fault: having(result, "FAIL") for fault, result in results.items()} == {f: [r] for f, r in FAULTS.items()}
    for fault, key in FAULTS.items():
        row = results[fault].protocol_coverage[key]
        assert (results[fault].verdict, all((row.stage, row.notes, row.transcript))) == ("blocked", True), fault


@needs("bwrap")
def test_logins_are_tried_in_the_sandbox_alone(tmp_path):
    cases = [("stays-in", True), ("broken-login", True), ("login", False)]
    with ThreadPoolExecutor(3) as threads:
        stays_in, broken, unconfined = threads.map(lambda case: probe(tmp_path, case[0], 20, case[1]), cases)
    assert (having(stays_in, "FAIL"), having(broken, "FAIL")) == (["logout"], ["auth.terminal"])
    assert "There is no such login." in broken.protocol_coverage["auth.terminal"].notes[0]
    assert having(unconfined, "MISSING") == ["auth.terminal", "logout"]


def test_an_ignored_cancel_fails_its_row_when_no_turn_ever_ended(tmp_path):
    assert having(probe(tmp_path, "hangs", timeout=3), "FAIL") == ["session/prompt", "session/cancel"]


def against_the_schema(transcripts):
    """What is wrong with the client's requests, notifications and answers, and the methods that it never used."""
    defs = json.loads((MODULES / "@agentclientprotocol/sdk/schema/v1/schema.json").read_bytes())["$defs"]
    names = {(shape.get("x-method"), name.endswith("Response")): name for name, shape in defs.items()}
    errors, seen = [], set()
    for file in transcripts.glob("*.jsonl"):
        asked = {}
        for line in map(json.loads, file.read_text().splitlines()):
            message = line.get("message") or {}
            if line["from"] == "agent" and "method" in message:
                asked[message.get("id")] = message["method"]
            if line["from"] != "client" or "error" in message:
                continue
            is_answer = "method" not in message
            method = asked[message["id"]] if is_answer else message["method"]
            if (method, is_answer) not in names:
                continue
            seen.add(method)
            name = names[method, is_answer]
            value = message["result" if is_answer else "params"]
            validator = Draft202012Validator({"$defs": defs, "$ref": f"#/$defs/{name}"})
            errors += [f"{name}: {error.message}" for error in validator.iter_errors(value)]
            # The schema allows any further field, which an agent would silently drop.
            if "anyOf" not in defs[name]:
                errors += [f"{name} has no {field}" for field in value.keys() - defs[name]["properties"].keys()]
    return errors, {method for method, _ in names if method} - seen


@needs("bwrap")
@needs("@agentclientprotocol")
def test_a_sound_agent_is_admitted_and_every_pass_points_at_its_lines(tmp_path):
    words = ("agent", "probe", "--enforce", "--format", "json", "--transcripts", "seen", "--", *scripted(fault="login"))
    done = cli(*words, cwd=tmp_path)
    coverage = json.loads(done.stdout)["protocolCoverage"]
    assert (done.returncode, [key for key, row in coverage.items() if row["status"] in ("FAIL", "MISSING")]) == (0, [])
    assert {coverage[key]["status"] for key in (*FAULTS.values(), "authenticate", "mcp.stdio")} == {"PASS"}
    assert (coverage["logout"]["status"], coverage["plan"]["status"]) == ("PASS", "N/A")
    assert not coverage["sessionCapabilities.systemPrompt"]["notes"]
    only_an_agent_begins = {"session/update", "$/cancel_request", "elicitation/create", "elicitation/complete"}
    assert against_the_schema(tmp_path / "seen") == ([], only_an_agent_begins)
    for key, row in coverage.items():
        assert bool(row["transcript"]) if row["status"] == "PASS" else row["notes"], key
    (proof,) = coverage["session/load"]["transcript"]
    lines = (tmp_path / "seen" / proof["file"]).read_text().splitlines()
    assert json.loads(lines[proof["lines"][0] - 1])["message"]["method"] == "session/load"
    assert "never overwritten" in cli(*words, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("command", "said"), [(["sleep", "60"], "did not answer"), (["sh", "-c", "exit 4"], "status 4")]
)
def test_an_agent_that_never_starts_fails_once_and_passes_nothing(tmp_path, command, said):
    request = agent.ProbeRequest(path=tmp_path, command=command, transcripts=tmp_path / "t", timeout=1, sandbox=False)
    result = agent.probe(request, print, print)
    assert (having(result, "FAIL"), having(result, "PASS")) == (["initialize"], [])
    assert said in result.protocol_coverage["initialize"].notes[0]


@needs("@agentclientprotocol")
def test_every_method_update_and_capability_of_the_official_schema_has_a_row():
    defs = json.loads((MODULES / "@agentclientprotocol/sdk/schema/v1/schema.json").read_bytes())["$defs"]

    def inner(shape):
        refs = [part["$ref"] for part in (*shape.get("allOf", ()), *shape.get("anyOf", ())) if "$ref" in part]
        return defs[refs[0].rpartition("/")[2]] if refs else {}

    def leaves(shape):
        for name, field in shape.get("properties", {}).items():
            if name != "_meta":
                yield from [f"{name}.{leaf}" for leaf in leaves(inner(field))] or [name]

    def required(shape):
        return {key for key in shape if not key.endswith("?")}

    updates = {one["properties"]["sessionUpdate"]["const"]: inner(one) for one in defs["SessionUpdate"]["oneOf"]}
    methods = {shape["x-method"] for shape in defs.values() if "x-method" in shape}
    assert len(methods) > 20
    assert {*methods, *updates} <= {topic.key for topic in rows.TOPICS}
    assert set(leaves(defs["AgentCapabilities"])) <= {topic.flag for topic in rows.TOPICS}
    assert set(leaves(defs["ClientCapabilities"])) <= {topic.offer for topic in rows.TOPICS}
    assert {kind: required(shape) for kind, shape in shapes.UPDATES.items()} == {
        kind: set(shape.get("required", ())) for kind, shape in updates.items()
    }
    for name, shape in defs.items():
        ours = (shapes.RESULTS if name.endswith("Response") else shapes.REQUESTS).get(shape.get("x-method"))
        assert ours is None or required(ours) == set(shape.get("required", ())), name


WORDS = ["sessionId", "update", "sessionUpdate", "modes", "configOptions", "agentCapabilities", "path", "stopReason"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "plan", "tool_call", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, min_size=5, max_size=5), st.sampled_from(["session/update", *shapes.REQUESTS]))
def test_whatever_an_agent_says_gives_a_matrix(values, method):
    lines = []
    for id, asked in enumerate(("initialize", "session/new", "session/prompt", "session/list")):
        request = {"id": id, "method": asked, "params": {"prompt": [{"type": "text"}]}}
        said = [{"method": method, "params": values[4]}, {"id": id, "result": values[id]}]
        lines += [("client", request), *(("agent", message) for message in said)]
    numbered = [Line(number, *line) for number, line in enumerate(lines, 1)]
    trials = [Trial(id, numbered, {}) for id in ("handshake", "settings", "list", "content", "cancel", "write")]
    result = matrix.judge(trials, "agent", Isolation(level="none"), "", "now")
    assert json.loads(result.model_dump_json())["verdict"] == "blocked"
