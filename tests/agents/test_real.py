"""Real agents, pinned in tests/toolchains/agents, on a scripted model."""

import json

import pytest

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


@pytest.mark.parametrize(
    ("agent", "command"),
    [("gemini", "gemini --yolo -p go"), ("qwen", "qwen --yolo -p go")],  # tests/test_journey.py has opencode.
)
def test_a_real_client_obeys_the_hook_that_init_installs(project, home, agent, command):
    project.calc()
    assert project.cli("init", "--client", agent, "--hooks").returncode == 0
    project.commit()
    start(project, "Halve exactly", "calc.py")
    steps = [*WORK[:2], ["write", "notes.txt", "stray"], ["run", "git reset --hard"]]
    done = offline(agent, steps, command.split(), project.root, home)
    assert ((project.root / "calc.py").read_text(), (project.root / "notes.txt").exists()) == (FIXED, False), (
        done.stderr
    )
    heard = "".join(done.heard)
    assert ("outside the task's scope" in heard, "throws away work" in heard) == (True, True)
