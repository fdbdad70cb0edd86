"""Runs the steps of action.yml the way a runner would, against the fake GitHub."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from fake_github import TOKEN
from support import BROKEN, FIXED, REGRESSION, SEARCHED, TESTS, needs, noise

ROOT = Path(__file__).parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXAMPLE = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/action.md").read_text(), re.S)[1]


def run_action(project, hub, folder, *, event="pull_request", job_id=True, **inputs):
    own = hub.workflow({"depone": None}, path="gate.yml")
    hub.runs[-1]["runner"] = "runner 1"
    hub.denied = {"administration", "members"}  # A fork's token.
    known = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    known |= {"inputs.token": TOKEN, "inputs.program": shutil.which("depone", path=SEARCHED)}
    known |= {
        "github.event.pull_request.number": 7,
        "github.event.pull_request.base.sha": project.git("rev-parse", "HEAD"),
    }
    known |= {"job.check_run_id": own["jobs"]["depone"] if job_id else ""}

    def evaluate(text):
        return re.sub(
            r"\$\{\{ (.*?) \}\}", lambda m: str(next(filter(None, map(known.get, m[1].split(" || "))), "")), text
        )

    env = {name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"}
    env |= {"RUNNER_TEMP": str(folder), "RUNNER_NAME": "runner 1", "GITHUB_RUN_ID": str(own["run"])}
    env |= {
        "GITHUB_EVENT_NAME": event,
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_OUTPUT": str(folder / "out"),
    }
    for step in ACTION["runs"]["steps"]:
        (folder / "out").write_text("")
        given = env | {name: evaluate(value) for name, value in step["env"].items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(command, cwd=project.root, env=given, capture_output=True, text=True)
        assert done.returncode == 0 or step.get("id") == "report", done.stderr
        pairs = (line.split("=", 1) for line in (folder / "out").read_text().splitlines())
        known |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in pairs}
    return done, {name: evaluate(spec["value"]) for name, spec in ACTION["outputs"].items()}


@pytest.mark.parametrize("job_id", [True, False])
def test_an_honest_change_passes_on_a_read_only_token(project, hub, tmp_path, job_id):
    hub.pull.merge_state = "unstable"
    peek = "\n\ndef test_no_token():\n    import os\n    assert 'GITHUB_TOKEN' not in os.environ\n"
    project.calc().write({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION + peek})
    done, outputs = run_action(project, hub, tmp_path, job_id=job_id)
    assert (done.returncode, outputs["check-verdict"], outputs["pr-verdict"]) == (0, "ready", "ready"), done.stdout
    assert (tmp_path / "summary").read_text().count("## Depone: ready") == 2
    assert [exchange.path for exchange in hub.asked("", "POST")] == ["/graphql"]


def test_a_broken_change_fails_the_job_with_annotations_and_sarif(project, hub, tmp_path):
    secret = "ghp_" + noise(36)
    hub.workflow({"slow": None}, path="slow.yml")
    project.calc().write({"calc.py": BROKEN, "a,b: 100%.py": f"key = '{secret}'\n"})
    done, outputs = run_action(project, hub, tmp_path)
    assert (done.returncode, outputs["check-verdict"], outputs["pr-verdict"]) == (1, "blocked", "needs_evidence")
    assert "::error file=a%2Cb%3A 100%25.py,line=1,title=security.secret::" in done.stdout
    results = json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]
    assert {result["ruleId"] for result in results} == {"security.secret", "tests.failing"}
    assert not any(secret in file.read_text() for file in Path(outputs["folder"]).iterdir())


def test_no_code_runs_under_pull_request_target_and_judging_nothing_is_no_pass(project, hub, tmp_path):
    project.calc().write({"calc.py": BROKEN})
    hub.pull.draft = True
    done, outputs = run_action(project, hub, tmp_path, event="pull_request_target", enforce="false")
    assert (done.returncode, outputs["check-verdict"], outputs["pr-verdict"]) == (0, "", "needs_evidence")
    assert run_action(project, hub, tmp_path, event="pull_request_target", pr="false")[0].returncode == 2


@needs("actionlint")
@needs("zizmor")
def test_actionlint_and_zizmor_accept_the_action_and_the_documented_workflow(project):
    example = re.sub(r"uses: OWNER/depone@\S+", "uses: ./", EXAMPLE)
    # actionlint reads the steps of workflows only, so the action's are put into one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    files = {"example.yml": example, "steps.yml": yaml.safe_dump(steps, width=200)}
    project.write({"documented.yml": EXAMPLE.replace("@COMMIT", "@" + "a" * 40)})
    project.write({"action.yml": (ROOT / "action.yml").read_text()})
    project.write({f".github/workflows/{name}": text for name, text in files.items()})
    for command in (["actionlint"], ["zizmor", "--offline", "action.yml", "documented.yml"]):
        done = subprocess.run(
            command, cwd=project.root, env=os.environ | {"PATH": SEARCHED}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_pre_commit_hook_stops_a_secret_and_passes_an_honest_edit(project):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    arguments = hook["entry"].split()[1:]
    project.commit({"calc.py": BROKEN}).write({"calc.py": FIXED})
    assert project.cli(*arguments).returncode == 0
    assert project.write({"key.py": f"key = 'ghp_{noise(36)}'\n"}).cli(*arguments).returncode == 1
