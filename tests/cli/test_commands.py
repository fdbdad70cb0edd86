import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from depone.cli.commands import app
from support import BROKEN, FIXED, REGRESSION, TESTS, cli

ROOT = Path(__file__).parents[2]


def test_exit_codes_and_the_api_agree(project):
    project.calc().write({"calc.py": BROKEN})
    done = project.cli("check", "--no-scan", "--format", "json")
    digest = project.check(behaviour=True).assessment.content_digest
    assert (done.returncode, json.loads(done.stdout)["contentDigest"]) == (0, digest)
    assert project.cli("check", "--no-scan", "--enforce").returncode == 1
    project.write({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION})
    assert project.cli("check", "--no-scan", "--enforce").returncode == 0
    assert project.write({".agentic-sdlc.yml": "x"}).cli("check", "--no-run", "--no-scan", "--enforce").returncode == 3


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["check", "--base", "nope"], "names no commit"),
        (["check", "--head=--output=x"], "names no commit"),
        (["check", "--format", "xml"], "sarif"),
        (["check", "--no-rn"], "--no-run"),
        (["check", "--output", "a"], "never overwrites"),
        (["policy", "validate", "missing.yml"], "cannot be read"),
        (["chek"], "check"),
    ],
)
def test_bad_input_exits_2_with_a_cause(project, args, says):
    done = project.commit({"a": "1"}).cli(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr
    assert "Traceback" not in done.stderr


def test_outside_a_repository(project, tmp_path):
    assert "not inside a Git repository" in project.cli("check", cwd=tmp_path).stderr


def test_output_goes_to_a_new_file(project, tmp_path):
    done = project.commit().cli("check", "--format", "markdown", "--output", tmp_path / "报告.md")
    assert (done.stdout, (tmp_path / "报告.md").read_text()[:20]) == ("", "## Depone: attention")


def test_demo(project):
    changes = json.loads(project.cli("demo", "--format", "json").stdout)["changes"]
    assert [change["assessment"]["verdict"] for change in changes] == ["ready", "blocked"]


def test_doctor(project):
    assert "none found" in project.commit().cli("doctor").stdout
    report = json.loads(project.calc().cli("doctor", "--format", "json").stdout)
    found = {check["name"]: check["found"] for check in report["checks"]}
    assert (report["ok"], found["test command"]) == (True, "pytest")
    assert found["interpreter"].startswith(str(project.root / ".venv"))


def test_policy_commands(project):
    project.write({".agentic-sdlc.yml": "schemaVersion: 1\nprotectedPaths: [a]\n"})
    assert project.cli("policy", "validate").returncode == 0
    assert 'paths.protected = ["a"]  (.agentic-sdlc.yml:2)' in project.cli("policy", "show").stdout
    assert "riskRules" in json.loads(project.cli("policy", "schema").stdout)["properties"]
    done = project.write({".agentic-sdlc.yml": "schemaVersion: 1\nlabel: {}\n"}).cli("policy", "validate")
    assert (done.returncode, done.stdout) == (1, ".agentic-sdlc.yml:2: unknown key 'label'; did you mean 'labels'?\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_copy(project, tmp_path, number):
    pid, temporary = tmp_path / "pid", tmp_path / "tmp"
    temporary.mkdir()
    hang = (
        "import os, time\ndef test_hang():\n"
        f"    print(os.getpid(), file=open({str(pid)!r}, 'w'), flush=True)\n    time.sleep(600)\n"
    )
    project.calc().write({"tests/test_hang.py": hang})
    command, env = [sys.executable, "-m", "depone", "check"], os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=project.root, env=env, stderr=subprocess.PIPE, text=True) as depone:
        while depone.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        depone.send_signal(number)
        assert "Traceback" not in depone.communicate()[1]
    assert (depone.returncode, list(temporary.iterdir())) == (128 + number, [])
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_the_generated_docs_are_current():
    done = subprocess.run([sys.executable, ROOT / "scripts/reference.py", "--check"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_help_fits_one_screen_and_the_long_help_gives_every_command_a_line():
    short = cli("--help").stdout.splitlines()
    assert (len(short) <= 24, short[3].split()[0]) == (True, "check")
    assert ("fleet" in " ".join(short), "depone help --all" in " ".join(short)) == (False, True)
    lines = cli("help", "--all").stdout.splitlines()
    assert max(map(len, short + lines)) <= 80
    described = {line.split()[0] for line in lines if line.startswith("  ") and line.endswith(".")}
    script = cli("completion", "bash").stdout
    assert subprocess.run(["bash", "-n"], input=script, text=True).returncode == 0
    for name in set(app) - {"hook", "assess-pr", "-h", "--help", "--version"}:
        assert (name in described, name in script) == (True, True), name
