import os
import subprocess
from pathlib import Path

import pytest
import yaml

from support import PYPROJECT, SEARCHED, needs

SOURCE = "git+https://git.example/depone@abc"
WORKFLOW = ".github/workflows/depone.yml"


@pytest.mark.parametrize(
    ("files", "install"),
    [
        (
            {"pyproject.toml": PYPROJECT + "[project.optional-dependencies]\ntest = []\n", "requirements/dev.txt": ""},
            "python3 -m venv .venv && .venv/bin/pip install -e '.[test]' -r requirements/dev.txt pytest",
        ),
        ({"pyproject.toml": PYPROJECT, "uv.lock": ""}, "pipx install uv\nuv sync --all-extras"),
        ({"package.json": "{}", "package-lock.json": "{}", "packages/a/package.json": "{}"}, "npm ci"),
        ({"my api/go.mod": "module a\n", "examples/a/go.mod": ""}, "(cd './my api' && go mod download)"),
    ],
)
def test_the_workflow_installs_the_project_that_is_found(project, depone, files, install):
    project.commit(files)
    depone(f"init --ci github --source {SOURCE}")
    steps = yaml.safe_load((project.root / WORKFLOW).read_text())["jobs"]["depone"]["steps"]
    assert (steps[1]["env"]["DEPONE_SOURCE"], steps[2]["run"].strip()) == (SOURCE, install)
    action = (project.root / steps[3]["uses"] / "action.yml").read_text()
    assert action == (Path(__file__).parents[2] / "action.yml").read_text()


@needs("actionlint")
def test_actionlint_accepts_the_workflow_and_an_edited_one_stays(project, depone):
    project.commit({"README.md": ""})
    depone("init --ci github", "No command that installs this project was found")
    done = subprocess.run(["actionlint"], cwd=project.root, env=os.environ | {"PATH": SEARCHED}, capture_output=True)
    assert done.returncode == 0, done.stdout
    project.write({WORKFLOW: "mine"})
    depone("init --ci github", "unchanged")
    assert (project.root / WORKFLOW).read_text() == "mine"


def test_gitlabs_job_is_added_to_the_file_as_it_was_saved(project, depone):
    saved = "\ufeff# 构建\r\nstages: [build, ship]\r\nbuild:\r\n  script: !reference [.a, script]".encode()
    project.commit({".gitlab-ci.yml": saved, "package.json": "{}"})
    depone(f"init --ci gitlab --source {SOURCE}", "GITLAB_TOKEN")
    depone("init --ci gitlab", "unchanged")
    before, kept, added = (project.root / ".gitlab-ci.yml").read_bytes().partition(saved)
    assert (before, kept, added.count(b"\n")) == (b"", saved, added.count(b"\r\n"))
    job = yaml.safe_load(added)["depone"]
    assert (job["stage"], job["image"][:5], job["variables"]["DEPONE_SOURCE"]) == ("build", "node:", SOURCE)
    assert job["script"][0].endswith("\nnpm install\n")


@pytest.mark.parametrize("text", ["a: [", "- a\n", "{a: {script: b}}\n"])
def test_a_file_that_cannot_take_the_job_is_left_alone(project, depone, text):
    project.commit({".gitlab-ci.yml": text})
    depone("init --ci gitlab", "left alone", status=2)
    assert (project.root / ".gitlab-ci.yml").read_text() == text
