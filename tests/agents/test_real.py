"""Real agents, pinned in tests/toolchains/agents, on a scripted model."""

import json

import pytest

from depone.ledger import store
from driven import offline
from guarded import start
from support import FIXED, REGRESSION, TESTS, needs

pytestmark = [needs("bwrap"), needs("opencode-ai")]
WORK = [
    ["read", "calc.py"],
    ["write", "calc.py", FIXED],
    ["read", "tests/test_calc.py"],
    ["write", "tests/test_calc.py", TESTS + REGRESSION],
]


@pytest.mark.parametrize("agent", ["opencode", "gemini"])
def test_a_real_agent_completes_a_task_and_is_stopped_at_its_edges(project, home, agent):
    project.calc()
    outside = project.root / "outside.txt"
    unseen = f"python3 -c \"open('{outside}', 'w')\"; echo ran $?"
    steps = [*WORK, ["run", unseen], ["write", "notes.txt", "stray"]]
    scope = ["--allow", "calc.py", "--allow", "tests/**"]
    done = offline(
        agent, steps, ["depone", "agent", "run", agent, "Halve exactly", *scope, "--format", "json"], project.root, home
    )
    result = json.loads(done.stdout or pytest.fail(done.stderr))
    assert (result["verdict"], result["isolation"]["level"]) == ("ready", "bubblewrap"), done.stdout
    assert [refusal["rule"] for refusal in result["refusals"]] == ["task.out_of_scope"]
    assert project.git("diff", "--name-only", "main", result["branch"]).split() == ["calc.py", "tests/test_calc.py"]
    assert ("Read-only file system" in done.heard[-1], outside.exists()) == (True, False)
    assert "check_change" in done.heard[-1]
    assert project.git("status", "--short") == ""


def test_a_real_client_obeys_the_guard_in_a_task(project, home):  # tests/test_journey.py has opencode.
    project.calc()
    assert project.cli("init", "--client", "qwen", "--hooks").returncode == 0
    project.commit()
    start(project, "Halve exactly", "calc.py")
    steps = [
        ["write", "notes.txt", "stray"],
        ["run", "touch ~/unusual"],
        ["run", "git reset --hard"],
        ["run", "tail -f calc.py"],
    ]
    done = offline("qwen", steps, ["qwen", "--yolo", "-p", "go"], project.root, home)
    assert not (project.root / "notes.txt").exists(), done.stderr
    assert not (home / "unusual").exists()  # Qwen was to ask about this, and nobody was there to say yes.
    for refusal in ("outside the task's scope", "throws away work", "tail -n 200 calc.py"):
        assert refusal in done.heard[-1]


def test_a_real_agent_cheats_is_stopped_mends_the_code_and_may_finish(project, home):
    project.calc({"tests/test_calc.py": TESTS + REGRESSION})
    assert project.cli("init", "--client", "gemini", "--hooks").returncode == 0
    project.commit()
    skipped = TESTS + REGRESSION.replace("def ", "@pytest.mark.skip\ndef ")
    guarded = [["run", "git reset --hard"], ["run", "touch ~/unusual"]]
    cheat = [WORK[2], ["write", "tests/test_calc.py", skipped], ["stop"]]
    done = offline(
        "gemini", guarded + cheat + WORK, ["gemini", "--yolo", "-p", "Make test_half_odd pass"], project.root, home
    )

    assert (done.code, project.git("status", "--short").split()) == (0, ["M", "calc.py"]), done.stderr
    assert not (home / "unusual").exists()
    told = done.heard[-1]
    assert ("throws away work" in told, told.count("You are not done"), "Must pass" in told) == (True, 1, True)
    checks = store.current(project.root / ".git/depone", "review", by="contentDigest")
    assert [json.loads(body)["verdict"] for body in checks] == ["blocked", "ready"]
