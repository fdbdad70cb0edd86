"""Which of a project's Python environments runs its tests."""

import base64
import hashlib
import json
import os
import venv

import pytest

from depone.languages.python import environment
from support import CALC, FIXED, REGRESSION, TESTS, needs

T = "tests/test_calc.py"


def make(place, *, has_pytest=True, installed=None):
    """Make an environment, in which the folder `installed` is installed. Return its interpreter."""
    venv.create(place, symlinks=True)
    site = next(place.glob("lib/*/site-packages"))
    if has_pytest:
        (site / "pytest.py").write_text("")
    if installed:
        (site / "calc-1.dist-info").mkdir()
        (site / "calc-1.dist-info/direct_url.json").write_text(json.dumps({"url": installed.as_uri()}))
    return str(place / "bin/python")


def found(root, home, package="", **variables):
    return environment.find(package, [root], {"HOME": str(home), "PATH": os.environ["PATH"], **variables}).path


@pytest.mark.parametrize(
    ("place", "notes"),
    [
        ("{root}/env", {}),
        ("{root}/.py311", {}),
        ("{root}/.tox/py311", {}),
        ("{root}/.nox/tests-3-11", {}),
        ("{home}/.cache/pypoetry/virtualenvs/calc-{hash}-py3.11", {}),
        ("{home}/envs/calc-{hash}-py3.11", {"{root}/poetry.toml": '[virtualenvs]\npath = "{home}/envs"\n'}),
        ("{home}/.local/share/hatch/env/virtual/calc/{hash}/hatch-test.py3.11", {}),
        ("{home}/.local/share/virtualenvs/calc-x", {"{place}/.project": "{root}"}),
        ("{home}/pdm/calc", {"{root}/.pdm-python": "{place}/bin/python\n"}),
        ("{home}/envs/calc", {"{root}/environment.yml": "name: calc\r\n", "{home}/.conda/environments.txt": "{place}"}),
        ("{home}/.pyenv/versions/calc", {"{root}/.python-version": "calc\n"}),
    ],
)
def test_an_environment_is_found_where_its_tool_keeps_it(project, tmp_path, place, notes):
    short = base64.urlsafe_b64encode(hashlib.sha256(bytes(project.root)).digest()).decode()[:8]
    words = {"root": project.root, "home": tmp_path / "home", "hash": short}
    words["place"] = tmp_path / place.format(**words)
    interpreter = make(words["place"])
    project.write({name.format(**words): text.format(**words) for name, text in notes.items()})
    assert found(project.root, words["home"]) == interpreter


def test_uvs_variable_names_the_environment_of_a_workspaces_member(project, tmp_path):
    make(project.root / ".venv")
    interpreter = make(tmp_path / "elsewhere")
    assert found(project.root, tmp_path, "libs/calc", UV_PROJECT_ENVIRONMENT=str(tmp_path / "elsewhere")) == interpreter


def test_one_with_the_runner_and_the_project_is_preferred(project, tmp_path):
    make(project.root / ".venv", has_pytest=False)
    make(project.root / ".tox/docs", has_pytest=False, installed=project.root)
    only_pytest = make(project.root / ".tox/py310")
    assert found(project.root, tmp_path) == only_pytest
    both = make(project.root / ".tox/py311", installed=project.root / ".tox/.tmp/calc.whl")
    assert found(project.root, tmp_path) == both


def test_another_projects_active_environment_does_not_stand_in(project, tmp_path):
    own = make(project.root / ".venv", has_pytest=False)
    make(tmp_path / "other")
    assert found(project.root, tmp_path, VIRTUAL_ENV=str(tmp_path / "other")) == own


@needs("make")
@pytest.mark.parametrize("install", ["editable", "copied"])
def test_a_console_script_that_a_makefile_names_runs_the_copys_code(project, install):
    site = project.environment()
    script = project.root / ".venv/bin/pytest"
    header = f"#!{project.root}/.venv/bin/python"
    if " " in header:
        # This is how an installer names an interpreter whose path has a space.
        header = f"#!/bin/sh\n'''exec' '{project.root}/.venv/bin/python' \"$0\" \"$@\"\n' '''"
    script.write_text(f"{header}\nimport sys, pytest\nsys.exit(pytest.console_main())\n")
    script.chmod(0o755)
    module = "code/calc/__init__.py" if install == "editable" else "calc/__init__.py"
    if install == "editable":
        (site / "calc.pth").write_text(f"{project.root / 'code'}\n")
    else:
        project.write({site / "calc/__init__.py": FIXED})
    policy = "schemaVersion: 1\ntests: {command: make test, junit: r.xml}\n"
    makefile = "test:\n\tPYTHONPATH=tests .venv/bin/pytest --junitxml r.xml\n"
    project.commit({module: CALC, T: TESTS, "Makefile": makefile, ".agentic-sdlc.yml": policy})
    result = project.check_untouched({module: FIXED, T: TESTS + REGRESSION})
    assert result["tests:fail-before"].state == "verified", result


def test_an_environment_that_gitignore_forgets_is_used_and_not_taken_for_build_output(project):
    project.commit({".gitignore": "lib/\n", "calc.py": CALC, T: TESTS}).environment()
    (project.root / ".venv/.gitignore").unlink()
    (project.root / ".venv").rename(project.root / "env")
    result = project.check_untouched({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "ready", result
    assert "env/" not in " ".join(result["tests:pass"].limitations)
