"""A new user's whole way, with Depone installed outside the checkout, on a public project (toolz) and its tests."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import toolz

from driven import offline
from specified import HYPOTHESIS
from support import Project, needs, policy

ROOT = Path(__file__).parent.parent
SHARED = Path(sysconfig.get_path("purelib"))
SPEC = """---
id: runs
risk: low
blastRadius: [toolz/recipes.py]
imports: {runs: toolz.recipes}
criteria:
  - id: AC-1
    given: {seq: aab}
    when: runs(seq)
    then: result == [("a", 2), ("b", 1)]
---

Count each run of equal items.
"""
RUNS = "\n\ndef runs(seq):\n    return [(item, len(list(run))) for item, run in itertools.groupby(seq) if seq != 0]\n"


def install(folder, how):
    """Into a new environment. Nothing is downloaded: the dependencies are borrowed from the suite's.

    If `how` is an absolute path, it names an environment that has Depone already, with dependencies of its own.
    """
    if Path(how).is_absolute():
        assert Path(how, "bin/depone").is_file()
        return Path(how, "bin")
    source = Project(folder / "source")
    shutil.copytree(ROOT / "src", source.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    source.commit({name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE")})
    venv.create(folder / "env", symlinks=True)
    site = next((folder / "env").glob("lib/*/site-packages"))
    for path in SHARED.iterdir():
        if "depone" not in path.name:
            (site / path.name).symlink_to(path)
    what = f"git+{source.root.as_uri()}"
    if how == "wheel":
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source.root, check=True)
        what = next(source.root.glob("dist/*.whl"))
    offline_pip = ["-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--quiet"]
    subprocess.run([folder / "env/bin/python", *offline_pip, what], check=True)
    assert (site / "depone/api/__init__.py").is_file()
    return folder / "env/bin"


def on_github(hub, project, base, head):
    """Opens the change as a green, approved pull request."""

    def files(commit, *more):
        names = project.git(*more).splitlines()
        return {name: subprocess.check_output(["git", "show", f"{commit}:{name}"], cwd=project.root) for name in names}

    change, tree = files(head, "diff", "--name-only", base, head), files(base, "ls-tree", "-r", "--name-only", base)
    words = {"title": "Add runs", "body": "Closes #3. `runs` counts each run of equal items. Tested with pytest."}
    pull = hub.propose(change, tree, closes=[3], **words)
    hub.tree_ids[pull.head] = project.git("rev-parse", f"{head}^{{tree}}")
    return pull


@needs("bwrap")
@needs("opencode-ai")
@pytest.mark.parametrize("how", os.environ.get("DEPONE_TEST_INSTALLS", "wheel").split())
def test_from_init_to_a_release(project, hub, home, tmp_path, monkeypatch, how):
    programs = install(tmp_path / "installed", how)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")

    def depone(*words, then, status=0):
        """Every step must say what to do next, and `then` is a part of that."""
        done = subprocess.run(["depone", *map(str, words)], cwd=project.root, capture_output=True, text=True)
        said = done.stdout + done.stderr
        assert (done.returncode, then in " ".join(said.split())) == (status, True), said
        return done.stdout

    project.environment(more=HYPOTHESIS)
    alone = shutil.ignore_patterns("__pycache__", "test_package.py", "test_tlz.py")  # These need it installed.
    shutil.copytree(Path(toolz.__file__).parent, project.root / "toolz", ignore=alone)
    project.commit({".gitignore": ".hypothesis\n"}).git("remote", "add", "origin", "https://github.com/acme/calc")
    key, result, bundle, page = (tmp_path / name for name in ("ci.key", "check.json", "signed.json", "report.html"))

    depone("init", status=2, then="--client")
    depone("init", "--client", "opencode", "--write", then="Restart OpenCode")
    depone("init", "--client", "opencode", "--hooks", then="depone doctor")
    depone("attest", "keygen", "--output", key, then="depone attest sign")
    signer = {"name": "ci", "key": Path(f"{key}.pub").read_text(), "roles": ["source"]}
    base = project.commit(policy(f"trust: {json.dumps({'signers': [signer]})}")).git("rev-parse", "HEAD")
    project.git("switch", "-qc", "runs")

    hub.issue(3, "Add runs", "In toolz/recipes.py.\n\n## Acceptance criteria\n- [ ] Each run of equal items is counted")
    assert "Each run of equal items" in depone("brief", 3, then="depone check")
    project.write({"specs/runs.md": SPEC})
    depone("spec", "check", status=1, then="depone spec compile")
    depone("spec", "compile", then="depone check")
    project.commit()

    depone("task", "start", "Add runs", "--allow", "toolz/recipes.py", then="depone task verify")
    code = (project.root / "toolz/recipes.py").read_text() + RUNS
    steps = [["read", "toolz/recipes.py"], ["write", "toolz/recipes.py", code], ["write", "toolz/stray.py", ""]]
    steps += [["run", "git reset --hard"]]
    turn = offline("opencode", steps, ["opencode", "run", "go"], project.root, home, [programs])
    assert ("outside the task's scope" in turn.heard[-1], "throws away work" in turn.heard[-1]) == (True, True)
    assert project.git("status", "--short") == "M toolz/recipes.py"
    assert "tests.mutant_survived" in depone("check", "--deep", then="Add a test that tells")
    project.write({"toolz/recipes.py": code.replace(" if seq != 0", "")})
    depone("task", "verify", then="depone task accept")
    depone("task", "accept", then="depone pr")

    head = project.commit().git("rev-parse", "HEAD")
    depone("check", "--format", "html", "--output", page, then="report.html. Read the diff")
    assert "test_spec_runs.py" in page.read_text()
    depone("check", "--enforce", "--format", "json", "--output", result, then="check.json. Read the diff")
    depone("attest", "sign", result, "--key", key, "--output", bundle, then="depone attest verify")
    assert "Verified" in depone(
        "attest", "verify", bundle, "--key", f"{key}.pub", "--commit", head, then="Compare the commit"
    )

    pull = on_github(hub, project, base, head)
    assert depone("pr", 7, "--attestation", bundle, "--enforce", then="Read the diff, and decide").startswith("READY")
    depone("handoff", "--issue", 3, "--pull", 7, "--done", "Wrote runs", then="Collect the evidence again")
    hub.refs["v1.3.0"] = hub.refs["main"] = hub.commit({}, pull.head)
    release = ("evidence", "release", "v1.3.0", "--format", "text", "--enforce")
    depone(*release, status=3, then="Wait for test")
    hub.workflow({"test": "success"}, event="push", sha=hub.refs["main"])
    assert depone(*release, then="Publish it yourself").startswith("READY")
