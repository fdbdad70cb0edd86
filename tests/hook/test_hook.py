import json
import subprocess
import sys
import time

import pytest

from depone.core.errors import DeponeError
from depone.ledger import store
from depone.setup.collect.hooks import FILES
from depone.setup.commands.doctor import DoctorRequest, doctor
from depone.setup.commands.init import InitRequest, init
from depone.tasks.commands import allow, task
from guarded import at_terminal, hook, refusal, shell, start, step, write
from support import FIXED, REGRESSION, TESTS, Project, policy

pytestmark = pytest.mark.usefixtures("home")
NESTED = ("hookSpecificOutput", "permissionDecision")
# Each client's call of an edit tool on PATH, and where its reply says no.
CLIENTS = {
    "claude": (
        {"hook_event_name": "PreToolUse", "tool_name": "NotebookEdit", "tool_input": {"notebook_path": "PATH"}},
        NESTED,
    ),
    "codex": (
        {"tool_name": "apply_patch", "tool_input": {"command": "*** Begin Patch\n*** Add File: PATH\n+x"}},
        NESTED,
    ),
    "cursor": ({"cursor_version": "3", "tool_name": "Shell", "tool_input": {"command": "touch PATH"}}, ("permission",)),
    "copilot": ({"toolName": "create", "toolArgs": '{"path": "PATH"}'}, ("permissionDecision",)),
    "vscode": (
        {
            "hookEventName": "PreToolUse",
            "tool_name": "multi_replace_string_in_file",
            "tool_input": {"replacements": [{"filePath": "PATH"}]},
        },
        NESTED,
    ),
    "gemini": (
        {"hook_event_name": "BeforeTool", "tool_name": "replace", "tool_input": {"file_path": "PATH"}},
        ("decision",),
    ),
    "qwen": (
        {"tool_name": "run_shell_command", "tool_input": {"command": "touch ../PATH", "directory": "src"}},
        NESTED,
    ),
    "opencode": ({"tool": "write", "args": {"filePath": "PATH"}}, ("decision",)),
}


def decisions(project):
    return [json.loads(body) for body in store.current(project.root / ".git/depone", "guard")]


def edit(client, path):
    return json.loads(json.dumps(CLIENTS[client][0]).replace("PATH", path))


def test_each_client_gets_silence_or_a_refusal_in_its_own_format_and_the_ledger_gets_each_refusal(project):
    start(project.commit({"src/a.py": ""}), "Add a greeting", "src/**")
    for client, (_, place) in CLIENTS.items():
        fine = hook(project, client, edit(client, "src/b.py"))
        assert (fine.returncode, fine.stdout, fine.stderr) == (0, b"", b""), client
        for called in {client, "claude" if client in ("cursor", "copilot", "vscode") else client}:
            refused = hook(project, called, edit(client, "lib/b.py"))
            reply = json.loads(refused.stdout)
            assert (reply[place[0]][place[1]] if place[1:] else reply[place[0]]) == "deny"
            assert (refused.returncode, b"depone task ask" in refused.stdout) == (2 * (client == "opencode"), True)
    assert [one["rule"] for one in decisions(project)] == ["task.out_of_scope"] * 11


def test_a_payload_that_cannot_be_read_refuses_and_so_does_a_crash(project):
    events = [b"", b"{", b"[]", b"\xff", b" " * (17 << 20), {}, {"tool_name": "Write", "tool_input": {}}]
    for event in [*events, {"tool_name": "Bash"}, {"tool_name": "Bash", "cwd": 7}]:
        assert b'"deny"' in hook(project, "claude", event).stdout, event
    assert len(decisions(project)) == 9
    assert hook(project, "claude", b"{", "stop").stdout == b""


@pytest.mark.usefixtures("unmeasured")
def test_an_edit_loads_nothing_heavy_and_a_lost_or_outdated_rule_file_is_made_again(project):
    start(project.commit({"src/a.py": ""}), "Add a greeting", "src/**")
    code = "import sys; from depone.hook import main; sys.argv[1:] = ['gemini']; main(); print(*sys.modules)"
    data = json.dumps(edit("gemini", "src/a.py"))
    loaded = subprocess.check_output([sys.executable, "-Ic", code], cwd=project.root, input=data, text=True).split()
    assert not {"pydantic", "yaml", "sqlite3", "subprocess", "tree_sitter", "depone.core"} & set(loaded)
    (project.root / ".git/depone/guard.json").write_text("{")
    assert b"outside the task" in hook(project, "gemini", edit("gemini", "b.py")).stdout
    task.close(project.root)
    project.write(policy("guard: {forbid: [vendor]}"))
    assert b".agentic-sdlc.yml:2" in hook(project, "gemini", edit("gemini", "vendor/b.py")).stdout
    project.write(policy("guard: {forbid: 7}"))
    assert (write(project, "a.py"), shell(project, "ls")) == ("policy.invalid", None)


def test_an_undeclared_tool_is_refused_only_under_the_strict_profiles_and_a_declared_one_by_its_effects(project):
    assert refusal(project, "mcp__db__query", sql="x") is None
    assert refusal(project, "mcp__files__write_file", path="/etc/hosts") == "boundary.outside"
    assert refusal(project, "WebFetch", url="https://example.com/a?b=c") == "boundary.network"
    project.write(
        policy("profile: guarded\nguard:\n  domains: ['*.Example.com']\n  tools: [{name: mcp__x__*, effects: [write]}]")
    )
    calls = ("mcp__db__query", "mcp__x__put", "mcp__depone__task_step", "TodoWrite")
    assert [refusal(project, tool, path="/etc/hosts") for tool in calls] == [
        "tool.undeclared",
        "boundary.outside",
        None,
        None,
    ]
    assert refusal(project, "WebFetch", url="https://docs.example.com/a") is None


def test_break_glass_needs_a_terminal_is_narrow_is_recorded_and_ends(project):
    words = ("allow", "--command", "git  reset --hard", "--reason", "A broken merge", "--format", "json")
    assert (project.cli(*words).returncode, shell(project, "git reset --hard")) == (2, "boundary.discard")
    granted = json.loads(at_terminal(project, *words).stdout)["grants"][0]
    assert (shell(project, "git reset --hard"), shell(project, "git reset --hard x")) == (None, "boundary.discard")
    assert [one["outcome"] for one in decisions(project)] == ["refused", "allowed", "refused"]
    assert allow.listed(project.root).grants[0].uses == 1
    allow.revoke(project.root, granted["id"])
    assert shell(project, "git reset --hard") == "boundary.discard"
    allow.grant(project.root, "path", "**", "Setting up", "1s")
    assert (write(project, ".env"), write(project, ".agentic-sdlc.yml")) == (None, "boundary.own")
    time.sleep(1)
    assert write(project, ".env") == "boundary.credential"
    allow.grant(project.root, "domain", "a.example", "Docs", "1h")
    project.write(policy("guard: {breakGlass: false}"))
    assert shell(project, "curl a.example") == "boundary.network"
    with pytest.raises(DeponeError, match="no exceptions"):
        allow.grant(project.root, "domain", "a.example", "Docs", "1h")


@pytest.mark.parametrize("client", CLIENTS)
def test_the_hook_is_installed_once_stops_the_canary_and_is_removed_without_a_trace(project, client):
    theirs = '\ufeff{\r\n  // mine\r\n  "version": 1,\r\n'
    theirs += '  "hooks": {\r\n    "Stop": [\r\n      {"command": "x"}\r\n    ]\r\n  }\r\n}\r\n'
    before = {".git/hooks/pre-push": "#!/bin/sh\n", **({} if client == "opencode" else {FILES[client]: theirs})}
    request = InitRequest(client=client, path=project.write(before).root, hooks=True)
    assert [[file.state for file in init(request).files] for _ in range(2)] == [["written"] * 2, ["present"] * 2]
    assert [c.status for c in doctor(DoctorRequest(path=project.root)).checks if c.name == "guard"] == ["ok"]
    init(request.model_copy(update={"remove": True}))
    assert {name: (project.root / name).read_bytes().decode() for name in before} == before
    assert (project.root / FILES[client]).exists() == (client != "opencode")


def test_doctor_notices_a_hook_that_does_not_block(project):
    init(InitRequest(client="claude", path=project.root, hooks=True))
    file = project.root / FILES["claude"]
    file.write_text(file.read_text().replace("depone-hook", f"{project.root}/gone/depone-hook"))
    assert [c.status for c in doctor(DoctorRequest(path=project.root)).checks if c.name == "guard"] == ["problem"]


def test_doctor_reports_a_handler_that_names_the_hook_but_runs_something_else(project):
    handler = {"type": "command", "bash": "true", "powershell": "depone-hook copilot"}
    project.write({FILES["copilot"]: json.dumps({"version": 1, "hooks": {"preToolUse": [handler]}})})
    assert [c.status for c in doctor(DoctorRequest(path=project.root)).checks if c.name == "guard"] == ["problem"]


def test_the_pre_push_hook_stops_stray_and_unchecked_work_and_keeps_the_users_own_hook(project, tmp_path):
    remote = Project(tmp_path / "remote")
    project.calc().write({".git/hooks/pre-push": "#!/bin/sh\ncat > .git/theirs\n"})
    (project.root / ".git/hooks/pre-push").chmod(0o755)
    init(InitRequest(client="claude", path=project.root, hooks=True))
    start(project.commit(), "Keep halves exact", "calc.py", "tests/**")

    def push():
        done = subprocess.run(
            ["git", "push", remote.root, "HEAD:refs/heads/x"], cwd=project.root, capture_output=True, text=True
        )
        return done.stderr if done.returncode else None

    project.commit({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION, "stray.py": ""})
    assert "stray.py is outside" in push()
    assert "No check has run" in (project.commit({"stray.py": None}) and push())
    step(project, "verify")
    assert (push(), "refs/heads/x" in (project.root / ".git/theirs").read_text()) == (None, True)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("send_to_terminal", {"id": "1", "command": "cat .env"}),
        ("create_and_run_task", {"task": {"label": "a", "type": "shell", "command": "cat", "args": [".env"]}}),
        ("write_bash", {"shellId": "1", "input": "cat .env{enter}"}),
        ("Grep", {"pattern": "KEY", "glob": ".env"}),
        ("Grep", {"pattern": "KEY", "path": "src", "glob": "**/{a.py,.env*}"}),
        ("grep_search", {"query": "KEY", "includePattern": "**/.env"}),
    ],
)
def test_every_way_to_type_a_command_or_to_choose_files_is_judged(project, tool, arguments):
    project.commit({"src/a.py": ""})
    assert refusal(project, tool, **arguments)
    assert not refusal(project, tool, **json.loads(json.dumps(arguments).replace(".env", "a.txt")))


def test_copilots_hook_only_warns_where_depone_is_not_installed(project):
    init(InitRequest(client="copilot", hooks=True, path=project.commit().root))
    command = json.loads((project.root / FILES["copilot"]).read_text())["hooks"]["preToolUse"][0]["bash"]
    event = json.dumps(edit("copilot", ".git/config"))
    run = {"input": event, "cwd": project.root, "shell": True, "capture_output": True, "text": True}
    assert '"deny"' in subprocess.run(command, **run).stdout
    absent = subprocess.run(command, env={"PATH": str(project.root)}, **run)
    assert (absent.returncode, absent.stdout, "guard is off" in absent.stderr) == (0, "", True)
