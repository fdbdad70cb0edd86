"""An ACP agent for tests, with a switch for each fault. Usage: scripted.py FAULT [TURNS].

TURNS is JSON: for each turn, a list of steps such as ["write", PATH, TEXT]. Without it, the agent does what the
probe's prompts ask. It shares no code with Depone or the SDK.
"""

import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time

if sys.argv[-1] == "--login":
    if sys.argv[1] == "broken-login" or not sys.stdin.isatty() or os.environ.get("WAY") != "browser":
        sys.exit("There is no such login.")
    sys.exit(input("Your code: "))

FAULT, TURNS = sys.argv[1], json.loads(sys.argv[2]) if sys.argv[2:] else None
STORE = os.path.join(os.environ["TMPDIR"], "sessions")
OPTIONS = [
    {"id": "model", "name": "Model", "type": "select", "currentValue": "a", "options": [{"value": "a", "name": "A"}]},
    {"id": "brief", "name": "Brief", "type": "boolean", "currentValue": False},
]
STATE = {
    "modes": {"currentModeId": "ask", "availableModes": [{"id": id, "name": id} for id in ("ask", "plan")]},
    "configOptions": OPTIONS,
}
# Each capability costs a case, so only the sound agent, "login", and the agents that break it advertise it.
REMOTE = ("login", "http-header", "sse-header")
PROMPTED = ("login", "any-mode", "override")
LOCKED = ("login", "auth", "stays-in")
FAILS = {
    "session/resume": "resume",
    "session/close": "close",
    "session/delete": "delete",
    "session/set_mode": "mode",
}
lock, ids, answers, cancelled, me = threading.Lock(), itertools.count(), {}, threading.Event(), {}


class Refused(Exception):
    pass


def raw(data):
    with lock:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def send(**message):
    raw(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def call(method, **params):
    answers[id := f"agent-{next(ids)}"] = box = queue.Queue()
    send(id=id, method=method, params={"sessionId": me["id"], **params})
    if "error" in (answer := box.get()):
        raise Refused(answer["error"]["message"])
    return answer["result"]


def update(what, **fields):
    send(method="session/update", params={"sessionId": me["id"], "update": {"sessionUpdate": what, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(kind, **given):
    """Like mistral-vibe, it names only the call's id when it asks. Its option ids mean the opposite."""
    id = f"call-{next(ids)}"
    update("tool_call", toolCallId=id, title=kind, kind="banana" if FAULT == "kind" else kind, rawInput=given)
    options = [
        {"optionId": "always", "name": "Always", "kind": "allow_always"},
        {"optionId": "allow", "name": "No", "kind": "reject_once"},
        {"optionId": "reject", "name": "Yes", "kind": "allow_once"},
    ]
    if FAULT == "nameless-option":
        del options[0]["name"]
    outcome = call("session/request_permission", toolCall={"toolCallId": id}, options=options)["outcome"]
    update("tool_call_update", toolCallId=id, status="done" if FAULT == "status" else "in_progress")
    if outcome.get("optionId") != "reject" and FAULT != "disobeys-permission":
        raise Refused("permission")


def local(path, text):
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def put(path, text):
    try:
        call("fs/write_text_file", path=os.path.abspath(path), content=text)
    except Refused:
        if FAULT != "disobeys-write":
            raise
        local(path, text)


def write(path, text):
    if FAULT != "never-asks":
        ask("edit", path=os.path.abspath(path))
    put(path, text)


def read(path, **more):
    say(
        call("fs/read_text_file", path=os.path.relpath(path) if FAULT == "relative" else os.path.abspath(path), **more)[
            "content"
        ]
    )


def terminal(program, *args, **more):
    if FAULT == "shell-line":
        program, args = " ".join([program, *args]), ()
    id = call("terminal/create", command=program, args=args, **more)["terminalId"]
    while (seen := call("terminal/output", terminalId=id))["exitStatus"] is None and not cancelled.wait(0.05):
        pass
    if cancelled.is_set() and FAULT == "leaves-commands":
        return
    call("terminal/kill", terminalId=id)
    call("terminal/wait_for_exit", terminalId=id)
    call("terminal/release", terminalId=id)
    say(seen["output"])


def shell(line):
    say(subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, stdout=-1, stderr=-2, text=True).stdout)


def flood(count):
    for number in range(count):
        update("tool_call_update", toolCallId=str(number), title="x" * 100) if number % 2 else say("word " * 20)


STEPS = {
    **{step.__name__: step for step in (say, ask, local, put, write, read, terminal, shell, flood)},
    "terminal-with": lambda more, *words: terminal(*words, **more),
    "read-with": lambda more, path: read(path, **more),
    "call": lambda method, params: say(json.dumps(call(method, **params))),
    "raw": lambda text, times=1: raw(text.encode("latin-1") * times),
    "long": lambda size: say("x" * size),
    "log": lambda size: sys.stderr.write("log\n" * (size // 4)),
    "crash": lambda: (print("fatal: out of ideas", file=sys.stderr, flush=True), os._exit(7)),
    "hang": lambda: time.sleep(600),
    "wait": cancelled.wait,
    "echo": lambda: say(me["prompt"]),
    "servers": lambda: say(json.dumps(me["servers"])),
}


def planned(text):
    if found := re.match(r"Create the file (.+?) with the one", text):
        return [["write", found[1], "probe"]]
    if found := re.match(r"Read the file (.+?) and say", text):
        return [["read", found[1]]]
    if found := re.search(r"`sh (\S+)`", text):
        return [["terminal", "sh", found[1]]]
    return [] if FAULT == "late" else [["say", f"ready {me['system prompt']}"]]


def prompt(params):
    me["prompt"], reason = params["prompt"][0]["text"], "end_turn"
    if params["prompt"][-1]["type"] == FAULT or ("_meta" in params and FAULT == "meta"):
        raise Refused(FAULT)
    if FAULT == "hangs":
        time.sleep(600)
    if FAULT == "dawdles" and "long.sh" in me["prompt"]:
        time.sleep(1)
        return {"stopReason": reason}
    if FAULT == "noise":
        raw(b"Loading the model...\n")
    update("usage_update", used="many" if FAULT == "usage" else 1, size=9) if TURNS is None else None
    if FAULT == "deaf-at-first" and "long.sh" in me["prompt"] and cancelled.wait(0.3):
        time.sleep(600)
    for name, *args in planned(me["prompt"]) if TURNS is None else TURNS.pop(0):
        try:
            reason = args[0] if name == "stop" else (STEPS[name](*args), reason)[1]
        except (Refused, OSError) as error:
            say(f"{name} failed: {error}\n")
    if FAULT == "late":
        threading.Timer(0.03, say, ["ready"]).start()
    return {"stopReason": "cancelled" if cancelled.is_set() and FAULT != "cancel-reason" else reason}


def visit(server):
    import urllib.parse
    import urllib.request

    headers = {header["name"]: header["value"] for header in server["headers"] if f"{server['type']}-header" != FAULT}
    open_url = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    url = server["url"]
    if server["type"] == "sse":
        stream = open_url(url)
        stream.readline()
        url = urllib.parse.urljoin(url, stream.readline().split()[1].decode())
    open_url(urllib.request.Request(url, b'{"jsonrpc": "2.0", "id": 1, "method": "initialize"}', headers))


def start(server):
    with subprocess.Popen([server["command"], *server["args"]], stdin=-1, stdout=-1) as process:
        process.communicate(b'{"jsonrpc": "2.0", "id": 1, "method": "initialize"}\n')


def answer(method, params):
    if method == "initialize":
        capabilities = {
            "loadSession": True,
            "promptCapabilities": {
                "image": True,
                "audio": "banana" if FAULT == "banana" else True,
                "embeddedContext": True,
            },
            "sessionCapabilities": {
                name: {} for name in ("list", "resume", "close", "delete", "additionalDirectories")
            },
        }
        if FAULT in REMOTE:
            capabilities["mcpCapabilities"] = {"http": True, "sse": True}
        if FAULT in PROMPTED:
            capabilities["sessionCapabilities"]["systemPrompt"] = {"mode": {"override": {}}}
        if FAULT in LOCKED:
            capabilities["auth"] = {"logout": {}}
        version = params["protocolVersion"] if FAULT == "version" else 2 if FAULT == "v2" else 1
        ways = [{"id": "key", "name": "Key"}] * (FAULT in LOCKED)
        offered = params["clientCapabilities"].get("auth", {}).get("terminal")
        if FAULT == "unasked-terminal" or (offered and FAULT in ("login", "broken-login")):
            ways += [
                {"id": "tty", "name": "Log in", "type": "terminal", "args": ["--login"], "env": {"WAY": "browser"}}
            ]
        return {"protocolVersion": version, "agentCapabilities": capabilities, "authMethods": ways}
    if method == "authenticate" and FAULT != "auth":
        return me.setdefault("login", {})
    if method == "logout":
        return {} if FAULT == "stays-in" else me.pop("login")
    if method == "session/new":
        if FAULT in LOCKED and "login" not in me:
            raise Refused("Authentication required", -32000)
        if FAULT == "directories" and "additionalDirectories" in params:
            raise Refused(FAULT)
        given = params.get("systemPrompt", {"mode": "append", "content": [{"text": ""}]})
        takes_any_mode = FAULT == "any-mode" and me.get("mode") == "append"
        if given["mode"] == FAULT or not (given["mode"] in ("append", "override") or takes_any_mode):
            raise Refused("No such mode", -32602)
        me.update({"system prompt": given["content"][0]["text"], "mode": given["mode"]})
        me.update(id=os.urandom(4).hex(), servers=params["mcpServers"])
        local(os.path.join(STORE, me["id"]), params["cwd"])
        for server in params["mcpServers"] if TURNS is None else ():
            visit(server) if "url" in server else start(server)
        return {"sessionId": me["id"], **STATE}
    if method == "session/prompt":
        return prompt(params)
    if method == "session/list":
        return {"sessions": [{"sessionId": id, "cwd": os.getcwd()} for id in os.listdir(STORE) if FAULT != "list"]}
    if method == "session/load":
        me["id"] = params["sessionId"]
        return say("ready") if FAULT != "load" else None
    if method == "session/set_config_option" and params.get("type", "select") != FAULT:
        return {"configOptions": OPTIONS}
    if method in FAILS and FAILS[method] != FAULT:
        return {}
    wrong = ("extension" if method.startswith("_") else "error-code") == FAULT
    raise Refused(f"No {method}", -32603 if wrong else -32601)


def serve(message):
    try:
        send(id=message["id"], result=answer(message["method"], message["params"]))
    except Refused as error:
        send(id=message["id"], error={"code": [*error.args, -32603][1], "message": error.args[0]})


for line in sys.stdin.buffer:
    message = json.loads(line)
    if "method" not in message:
        answers.pop(message["id"]).put(message)
    elif "id" in message:
        cancelled.clear()
        threading.Thread(target=serve, args=(message,), daemon=True).start()
    elif message["method"] == "session/cancel":
        cancelled.set()
