"""What macOS is like, as far as Linux can be made to look so."""

import json
import os
import subprocess
import sys

import pytest

from support import BROKEN, FIXED, REGRESSION, TESTS, Project

FIX = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
# psutil and the standard library choose their code when they are imported, so they come first.
AS_DARWIN = (
    "import sys, asyncio, psutil, subprocess, sysconfig, urllib.request; sysconfig.get_config_vars(); "
    "sys.platform = 'darwin'; from depone.cli import main; sys.exit(main())"
)


@pytest.fixture
def behind_links(tmp_path):
    """A project and a TMPDIR that are reached through a link, as all below /var and /tmp is."""
    (tmp_path / "private/var/T").mkdir(parents=True)
    (tmp_path / "var").symlink_to("private/var")
    return Project(tmp_path / "var/project").calc()


def as_darwin(project, *args):
    env = os.environ | {"TMPDIR": f"{project.root.parent}/T/", "PWD": str(project.root), "DEPONE_NO_SCAN": "1"}
    command = [sys.executable, "-c", AS_DARWIN, *args, "--format", "json"]
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_a_check_needs_neither_the_launcher_nor_overlays_and_overlooks_the_finders_files(behind_links):
    result = as_darwin(behind_links.write(FIX | {"tests/.DS_Store": b"\0\0\0\1Bud1"}), "check")
    assert (result["verdict"], result["changedFiles"]) == ("ready", 2)

    hidden = {"calc.py": BROKEN, "tests/test_calc.py": TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")}
    assert as_darwin(behind_links.write(hidden), "check")["verdict"] == "blocked"
    assert list((behind_links.root.parent / "T").iterdir()) == []


def test_no_one_is_told_to_install_a_sandbox_that_their_system_cannot_have(behind_links):
    result = as_darwin(behind_links.write(FIX), "check", "--sandbox")
    report = as_darwin(behind_links, "doctor", "--no-run")
    said = json.dumps([result, report])
    assert result["verdict"] == "attention"
    assert said.count("the sandbox needs Linux") == 2
    assert "Install bubblewrap" not in said
