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
EXAMPLE, FOR_FORKS, _ = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/action.md").read_text(), re.S)
QUEUE_BRANCH = "refs/heads/gh-readonly-queue/main/pr-7-0123abcd"


def propose(project, hub, change, later=None):
    """Makes a pull request, and checks out GitHub's test merge of it. `later` is what the base branch gains since."""
    base = project.calc().git("rev-parse", "HEAD")
    project.git("switch", "-qc", "topic")
    hub.mirror(project, base, project.commit(change).git("rev-parse", "HEAD"))
    project.git("switch", "-q", "--detach", "main")
    project.commit(later).git("merge", "-q", "--no-ff", "-m", "Merge", "topic")


def context_of(event, project, hub):
    """What GitHub tells a job of its event."""
    if event == "merge_group":
        return {"merge_group.base_sha": project.git("rev-parse", "HEAD^1"), "merge_group.head_ref": QUEUE_BRANCH}
    if event == "workflow_run":
        run = {"event": "pull_request", "head_repository.owner.login": "acme", "head_branch": "topic"}
        return {f"workflow_run.{name}": value for name, value in run.items()}
    return {"pull_request.number": 7, "pull_request.base.sha": hub.pull.base, "pull_request.head.sha": hub.pull.head}


def run_action(project, hub, folder, *, event="pull_request", job_id=True, **inputs):
    commit = project.git("rev-parse", "HEAD")
    own = hub.workflow({"depone": None}, path="gate.yml", sha=None if event.startswith("pull_request") else commit)
    hub.runs[-1]["runner"] = "runner 1"
    hub.denied |= {"administration", "members"}  # A job's token.
    known = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    known |= {"inputs.token": TOKEN, "inputs.program": shutil.which("depone", path=SEARCHED)}
    known |= {f"github.event.{name}": value for name, value in context_of(event, project, hub).items()}
    known |= {"job.check_run_id": own["jobs"]["depone"] if job_id else ""}

    def value(expression):
        as_python = re.sub(r"[a-z]+\.[\w.-]+", lambda name: repr(known.get(name[0], "")), expression[1])
        return str(eval(as_python.replace("||", "or").replace("&&", "and")))

    def evaluate(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", value, text)

    env = {name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"}
    env |= {"RUNNER_TEMP": str(folder), "RUNNER_NAME": "runner 1", "GITHUB_RUN_ID": str(own["run"])}
    env |= {
        "GITHUB_EVENT_NAME": event,
        "GITHUB_SHA": commit,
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


def verdicts(done, outputs):
    return done.returncode, outputs["verdict"], outputs["check-verdict"], outputs["pr-verdict"]


def test_an_honest_change_passes_on_a_forks_token_whatever_the_base_has_gained(project, hub, tmp_path):
    peek = "\n\ndef test_no_token():\n    import os\n    assert 'GITHUB_TOKEN' not in os.environ\n"
    others_work = {"keys.py": f"key = 'ghp_{noise(36)}'\n"}
    propose(project, hub, {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION + peek}, others_work)
    project.write({"left-by-the-install.txt": ""})
    hub.pull.merge_state, hub.denied = "unstable", {"pull_requests_write"}
    done, outputs = run_action(project, hub, tmp_path, job_id=False, comment="true")
    assert verdicts(done, outputs) == (0, "ready", "ready", "ready"), done.stdout
    assert (tmp_path / "summary").read_text().count("## Depone: ") == 1
    assert "The comment was not posted" in done.stderr


def test_a_broken_change_fails_the_job_with_annotations_sarif_a_comment_and_a_status(project, hub, tmp_path):
    secret = "ghp_" + noise(36)
    propose(project, hub, {"calc.py": BROKEN, "a,b: 100%.py": f"key = '{secret}'\n"})
    done, outputs = run_action(project, hub, tmp_path, comment="true", status="true")
    assert verdicts(done, outputs) == (1, "blocked", "blocked", "blocked")
    assert done.stdout.count("::error file=a%2Cb%3A 100%25.py,line=1,title=security.secret::") == 1
    results = json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]
    assert {result["ruleId"] for result in results} >= {"security.secret", "tests.failing"}
    assert not any(secret in file.read_text() for file in Path(outputs["folder"]).iterdir())
    (comment,) = hub.pull.comments
    assert ("test_add" in comment["body"], secret in comment["body"]) == (True, False)
    assert [(status["state"], status["sha"]) for status in hub.statuses] == [("failure", hub.pull.head)]


def test_in_a_merge_queue_the_job_does_not_wait_for_the_queue_and_its_status_is_on_the_groups_commit(
    project, hub, tmp_path
):
    propose(project, hub, {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION})
    hub.pull.queue, hub.pull.merge_state = "AWAITING_CHECKS", "blocked"
    done, outputs = run_action(project, hub, tmp_path, event="merge_group", comment="true", status="true")
    assert verdicts(done, outputs) == (0, "ready", "ready", "ready"), done.stdout
    assert [(status["state"], status["sha"]) for status in hub.statuses] == [("success", project.git("rev-parse", "@"))]


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_no_code_runs_where_the_token_can_write_and_judging_nothing_is_no_pass(project, hub, tmp_path, event):
    propose(project, hub, {"calc.py": BROKEN})
    hub.pull.draft = True
    done, outputs = run_action(project, hub, tmp_path, event=event, enforce="false")
    assert verdicts(done, outputs) == (0, "needs_evidence", "", "needs_evidence")
    assert {exchange.path for exchange in hub.log if exchange.method != "GET"} == {"/graphql"}
    assert run_action(project, hub, tmp_path, event=event, pr="false")[0].returncode == 2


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
    files["forks.yml"] = re.sub(r"uses: OWNER/depone@\S+", "uses: ./", FOR_FORKS)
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
