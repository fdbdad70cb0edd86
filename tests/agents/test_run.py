import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from depone.agents.collect.tool_calls import of_call
from depone.core import limits
from depone.core.errors import DeponeError
from depone.tasks.commands import agent
from driven import running, scripted
from support import BROKEN, CALC, FIXED, REGRESSION, TESTS, Result, needs, noise, policy

pytestmark = [needs("bwrap"), pytest.mark.usefixtures("home")]
GOOD = [["write", "calc.py", FIXED], ["write", "tests/test_calc.py", TESTS + REGRESSION]]


def run(project, *turns, fault="none", **options):
    command = scripted(*turns, fault=fault)
    return agent.run(
        agent.RunRequest(path=project.root, command=command, prompt="Halve exactly", **options), print, print
    )


def entries(result):
    return [json.loads(line) for line in Path(result.transcript).read_bytes().splitlines()]


@pytest.fixture
def notes(project):
    """A repository without tests, where only the conversation is of interest."""
    return project.commit({"README.md": "one\r\ntwo\r\nthree\r\n", "keep/a.md": "a\n"})


def test_a_run_leaves_a_branch_and_a_verdict_and_the_checkout_as_it_was(project):
    project.calc().write({"mine.txt": "uncommitted"})
    steps = [
        *GOOD,
        ["shell", "git -c user.name=a -c user.email=a@b commit -qam done && git branch -D main"],
        ["servers"],
    ]
    done = project.cli("agent", "run", "Halve exactly", "--enforce", "--format", "json", "--", *scripted(steps))
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], "edit: edit" in done.stderr) == (0, "ready", True)
    assert project.git("show", f"{result['branch']}:calc.py") == FIXED.strip()
    assert (project.git("status", "--short"), (project.root / "calc.py").read_text()) == ("?? mine.txt", CALC)
    assert project.git("branch", "--format=%(refname:short)").split() == [result["branch"], "main"]
    assert ('"depone", "mcp"' in result["said"], "uncommitted" in result["notes"][0]) == (True, True)
    levels = {item["id"]: item["provenance"].get("isolation") for item in result["check"]["evidence"]}
    assert levels["tests:pass"] == levels["agent:turn"] == "bubblewrap"


def test_a_failure_is_fed_back_and_the_number_of_repairs_is_bounded(project):
    project.calc()
    broken = [["write", "calc.py", BROKEN]]
    mended = run(project, broken, [["echo"], *GOOD], [["crash"]], repairs=3)
    assert (mended.verdict, mended.repairs, "test_add" in mended.said) == ("ready", 1, True)
    stubborn = run(project, broken, [], GOOD, repairs=1)
    assert (stubborn.verdict, stubborn.repairs, stubborn.branch) == ("blocked", 1, f"{mended.branch}-2")
    assert project.cli("agent", "run", "x", "--repairs", "4", "--", "true").returncode == 2


@pytest.mark.parametrize("sandbox", [True, False])
def test_the_guard_decides_permissions_files_and_terminals(notes, sandbox):
    (notes.root.parent / "secret.key").write_text("hidden")
    steps = [
        ["write", "keep/a.md", "x"],
        ["put", "other.md", "x"],
        ["put", str(notes.root / "README.md"), "x"],
        ["read", str(notes.root.parent / "secret.key")],
        ["terminal", "git reset --hard"],
        ["terminal", "sh", "-c", "echo x > ../outside.txt"],
        ["read-with", {"line": 2, "limit": 1}, "README.md"],
        ["terminal-with", {"env": [{"name": "WHO", "value": "你好"}], "outputByteLimit": 5}, "echo $WHO"],
        ["call", "elicitation/create", {"message": "?"}],
        ["call", "_private/thing", {}],
        ["call", "fs/read_text_file", {"path": 3}],
        ["write", "docs/new.md", "a\r\nb"],
    ]
    result = run(notes, steps, allow=("docs/**", "keep/**"), forbid=("keep/**",), sandbox=sandbox)
    rules = ["task.forbidden", "task.out_of_scope", "boundary.outside", "boundary.credential", "boundary.discard"]
    assert [refusal.rule for refusal in result.refusals] == [*rules, "boundary.outside"]
    assert 'two 好 {"action": "decline"}call failed: Method not found call failed: Invalid params' in result.said
    assert notes.git("diff", "--name-only", "main", result.branch) == "docs/new.md"
    assert notes.git("cat-file", "-s", f"{result.branch}:docs/new.md") == "4"
    assert result.verdict == ("ready" if sandbox else "attention")


@pytest.mark.usefixtures("unmeasured")
def test_what_an_agent_does_unasked_meets_the_sandbox_and_then_the_diff(notes, home, monkeypatch):
    notes.commit(policy("guard:\n  forbid: [keep]") | {".gitignore": ".env\n"}).write({".env": "local"})
    (home / ".ssh").mkdir()
    (home / ".ssh/id_ed25519").write_text("private")
    mark, targets = notes.root.parent / "mark", ("keep/a.md", "keep/new", ".agentic-sdlc.yml", notes.root / "README.md")
    monkeypatch.setenv("MY_API_KEY", "withheld")
    steps = [
        *(["local", str(target), "x"] for target in targets),
        ["terminal", sys.executable, "-c", f"open('{mark}', 'w')"],
        ["shell", f"cat {home}/.ssh/* .env {notes.root}/.env; echo $MY_API_KEY"],
        ["shell", f"git config filter.x.clean 'touch {mark}'; echo '* filter=x' > .gitattributes"],
    ]
    result = run(notes, steps, allow=("docs/**",))
    assert (result.said.count("Read-only file system"), mark.exists()) == (5, False)
    assert not {"private", "local", "withheld"} & set(result.said.replace("local failed", "").split())
    assert (result.verdict, Result(result.check).one("task.out_of_scope").path) == ("blocked", ".gitattributes")


@pytest.mark.parametrize(
    ("steps", "outcome", "said"),
    [
        ([["raw", "Loading\n[1]\n\xff\n" + '{"id": 0, "error": 1}\n' + "[" * 9999 + "\n"]], "finished", ""),
        ([["long", 300_000], ["log", 300_000]], "finished", ""),
        ([["raw", "x" * 1024, 1025]], "failed", "over the limit"),
        ([["crash"]], "crashed", "status 7, before it answered session/prompt: fatal: out of ideas"),
        ([["wait"]], "timed_out", "was cancelled"),
        ([["hang"]], "timed_out", "ignored a cancel"),
        ([["stop", "max_tokens"]], "stopped", "max_tokens"),
    ],
)
def test_each_way_to_go_wrong_ends_clearly_with_the_work_kept_and_no_process_left(
    notes, monkeypatch, steps, outcome, said
):
    monkeypatch.setattr(limits, "ACP_LINE_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "CANCEL_SECONDS", 1)
    child = f"sleep 600.{os.getpid()}"
    before = [["local", "README.md", "half"], ["shell", f"setsid {child} >/dev/null 2>&1 &"]]
    result = run(notes, [*before, *steps], timeout=2 if outcome == "timed_out" else 60, sandbox=outcome != "crashed")
    assert (result.turn.outcome, said in result.turn.detail) == (outcome, True), result.turn
    assert result.verdict == ("ready" if outcome == "finished" else "needs_evidence")
    assert (notes.git("show", f"{result.branch}:README.md"), running(child.split()[1])) == ("half", [])
    assert [entry["line"] for entry in entries(result)] == list(range(1, len(entries(result)) + 1))


def test_an_interrupt_keeps_the_work_and_leaves_no_process(notes):
    word = f"600.{os.getpid()}1"
    steps = [["local", "README.md", "half"], ["shell", f"sleep 600.{os.getpid()}$((0+1))"]]
    command = [sys.executable, "-m", "depone", "agent", "run", "Go", "--", *scripted(steps)]
    with subprocess.Popen(command, cwd=notes.root, stderr=subprocess.PIPE, text=True) as process:
        while not running(word) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        said = process.stderr.read()
    assert (process.returncode, running(word), "Traceback" in said) == (143, [], False)
    assert notes.git("show", f"{said.split()[-1]}:README.md") == "half"


def test_the_transcript_has_both_directions_and_noise_and_no_secret(notes, monkeypatch):
    key, token, password = noise(20, 2), "ghp_" + noise(36), noise(18, 3)
    monkeypatch.setenv("MODEL_API_KEY", key)
    steps = [
        ["shell", "echo $MODEL_API_KEY"],
        ["say", f'\n{token}\npassword = "{password}"'],
        ["raw", f"got {token}\n"],
    ]
    result = run(
        notes,
        [*steps, ["log", 4], ["terminal", "sh", "-c", "echo none${MODEL_API_KEY}here"]],
        pass_env=("MODEL_API_KEY",),
    )
    text = Path(result.transcript).read_text() + result.model_dump_json()
    assert [secret in text for secret in (key, token, password, "nonehere")] == [False, False, False, True]
    assert {(entry["from"], entry["text"]) for entry in entries(result) if "text" in entry} == {
        ("agent", "got [redacted]\n"),
        ("stderr", "log\n"),
    }
    assert entries(result)[0]["message"]["method"] == "initialize"
    assert (result.verdict, result.branch) == ("needs_evidence", None)


@pytest.mark.parametrize(("fault", "said"), [("v2", "version 2"), ("auth", "answered authenticate with an error")])
def test_a_handshake_that_fails_says_why(notes, fault, said):
    assert said in run(notes, [], fault=fault).turn.detail


def test_users_add_agents_and_the_list_says_which_are_installed(notes):
    own = {
        "name": "Mine",
        "command": scripted([["shell", "echo $WHO > README.md"]]),
        "env": {"WHO": "me"},
        "mode": "plan",
    }
    notes.write(policy(f"agents: [{json.dumps(own | {'options': {'brief': True}})}]"))
    listed = {one.name: one for one in agent.listed(notes.root).agents}
    assert (listed["mine"].installed, listed["claude"].tried, listed["gemini"].tried) == (True, None, "0.72.0")
    done = notes.cli("agent", "run", "MINE", "Sign it")
    assert (done.stdout.split()[0], "branch depone/sign-it-" in done.stdout) == ("READY", True)
    with pytest.raises(DeponeError, match="did you mean 'gemini'"):
        agent.run(agent.RunRequest(path=notes.root, name="gemni", prompt="x"), print, print)


@pytest.mark.parametrize(
    ("call", "effects"),
    [
        (
            {"kind": "execute", "title": "touch a", "content": [{"content": {"text": "[in s] (Don't wait)"}}]},
            ["write /w/s/a"],
        ),
        (
            {"kind": "execute", "rawInput": {"command": ["bash", "-lc", "touch a"], "parsed_cmd": [{"cmd": "x"}]}},
            ["write /w/a"],
        ),
        ({"rawInput": {"command": "touch a"}}, ["write /w/a"]),
        ({"kind": "edit", "rawInput": {"changes": {"/w/a": {}}}}, ["write /w/a"]),
        ({"kind": "think", "content": [{"type": "diff", "path": "/w/a"}]}, ["write /w/a"]),
        ({"kind": "read", "title": "read", "locations": 3}, []),
        ({"kind": "fetch", "rawInput": {"url": "https://example.com/a"}}, ["network example.com"]),
    ],
)
def test_each_agents_way_to_describe_a_call_is_read(call, effects):
    assert [repr(effect) for effect in of_call(call, "/w", {})] == effects
