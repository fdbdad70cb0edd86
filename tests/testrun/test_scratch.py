"""A test can never write to the user's files through the copy, and nothing outlives a check."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from depone.core import limits
from depone.system import disk, overlay
from depone.system.git import trees
from depone.system.git.repository import Repository
from support import FIXED, NODE_MODULES, REGRESSION, TESTS, Project, needs

T = "tests/test_calc.py"
FIX = {"calc.py": FIXED, T: TESTS + REGRESSION}


def with_test(body):
    return {
        "tests/test_more.py": f"import os, shutil, socket, subprocess, sys, tempfile, time\n"
        f"\n\ndef test_more():\n    {body}\n"
    }


@pytest.fixture(params=["overlay", "copy"])
def way(request, monkeypatch, tmp_path):
    if request.param == "copy":
        monkeypatch.setenv("DEPONE_NO_OVERLAY", "1")
    return request.param


def test_a_test_that_empties_a_large_ignored_folder_sees_it_and_harms_nothing(project, way):
    files = {f"data/{number}": "x" for number in range(700)}
    body = "assert len(os.listdir('data')) == 700\n    open('data/1', 'w').write('y')\n    shutil.rmtree('data')"
    result = project.calc({".gitignore": "data/\n", **files, **with_test(body)}).check({"calc.py": FIXED})
    assert result["tests:pass"].state == "verified", result
    assert all((project.root / path).read_text() == "x" for path in files)


def test_a_folder_that_is_too_large_to_copy_is_left_out_and_named(project, monkeypatch):
    monkeypatch.setenv("DEPONE_NO_OVERLAY", "1")
    monkeypatch.setattr(limits, "COPIED_IGNORED_BYTES", limits.MIB)
    project.calc(
        {".gitignore": "data/\n", "data/big": b"0" * 9 * limits.MIB, **with_test("assert not os.path.exists('data')")}
    )
    assert "left out of every run: data." in project.check(FIX)["tests:pass"].limitations[0]


@pytest.mark.parametrize("link", ["tracked", "ignored", "ignored/inner", "node_modules"])
def test_no_link_leads_a_test_to_the_users_files(project, tmp_path, way, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "a").write_text("mine")
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(outside)
    body = f"assert open('{link}/a').read() == 'mine'\n    open('{link}/a', 'w').write('lost')"
    result = project.calc({".gitignore": "ignored\nnode_modules\n", **with_test(body)}).check(FIX)
    assert (result.verdict, (outside / "a").read_text()) == ("ready", "mine"), result


def test_the_environment_is_not_written_through_the_copy(project, way):
    project.calc(with_test("shutil.rmtree('.venv/lib')"))
    assert (project.check(FIX).verdict, len(list(project.root.glob(".venv/lib/*/site-packages/pytest")))) == (
        "ready",
        1,
    )


@needs("vitest")
def test_installed_packages_work_and_stay_whole(project, way):
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    test = "import fs from 'node:fs';\nimport { expect, test } from 'vitest';\n"
    test += "test('a', () => expect(fs.writeFileSync('node_modules/vitest/litter', '')).toBe());\n"
    project.commit({".gitignore": "node_modules\n", "package.json": '{"scripts": {"test": "vitest run"}}'})
    assert (project.check({"a.test.js": test}).verdict, (NODE_MODULES / "vitest/litter").exists()) == ("ready", False)


def test_a_root_with_a_line_break_in_its_name_is_checked(tmp_path):
    assert Project(tmp_path / "two\nlines").calc().check(FIX).verdict == "ready"


@pytest.mark.parametrize("place", ["project/tmp", "x" * 90])
def test_any_temporary_folder_serves_a_test_with_a_socket(tmp_path, place):
    project = Project(tmp_path / "project")
    project.calc(with_test("socket.socket(socket.AF_UNIX).bind(tempfile.mkdtemp() + '/socket')")).write(FIX)
    (tmp_path / place).mkdir()
    done = project.cli("check", "--no-scan", env={"TMPDIR": str(tmp_path / place)})
    assert done.stdout.startswith("READY"), done.stdout


def is_alive(process_id):
    return psutil.pid_exists(process_id) and psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(not overlay.has_launcher(), reason="only Linux lets a process adopt its orphans")
def test_a_daemon_with_its_own_session_and_no_variables_ends_with_the_check(project, tmp_path):
    start = f"setsid env -i sleep 300 >/dev/null 2>&1 & echo $! >> '{tmp_path}/daemons'"
    project.calc(with_test(f"subprocess.run({start!r}, shell=True)")).check(FIX)
    assert [is_alive(int(line)) for line in (tmp_path / "daemons").read_text().split()] == [False]


def test_the_next_check_clears_what_a_killed_one_left(project, tmp_path):
    note = tmp_path / "running"
    hang = (
        f"open('{note}.new', 'w').write(f'{{os.getpid()}} {{os.getcwd()}}')\n"
        f"    os.rename('{note}.new', '{note}')\n    time.sleep(300)"
    )
    project.calc().write(with_test(hang))
    with subprocess.Popen(
        [sys.executable, "-m", "depone", "check", "--no-scan"], cwd=project.root, stderr=subprocess.DEVNULL
    ) as check:
        wait_until(note.exists)
        check.kill()
    process_id, copy = note.read_text().split(" ", 1)
    assert project.check(FIX | {"tests/test_more.py": None}).verdict == "ready"
    assert (is_alive(int(process_id)), os.path.exists(copy)) == (False, False)


def test_a_full_disk_is_named_and_blames_no_code(project, monkeypatch):
    monkeypatch.setattr(disk, "_LITTLE_ROOM_BYTES", 2**62)
    result = project.calc().check(with_test("open('/dev/full', 'wb', buffering=0).write(b'1')"))
    assert (result.verdict, result.rules - {"tests.no_assertion"}) == ("needs_evidence", set())
    assert result["tests:pass"].reason.startswith("The disk that holds /")


@pytest.mark.parametrize(
    "remote",
    ["https://me:s3cret@example.com/acme/calc", "git@example.com:acme/calc.git", "ssh://git@example.com:22/acme/calc"],
)
def test_a_copy_has_the_tags_and_the_origin_of_a_clone_but_cannot_push(project, tmp_path, remote):
    project.commit({"a.txt": "a"}).git("tag", "--annotate", "--message=One", "v1.0")
    project.git("remote", "add", "origin", remote)
    repo = Repository.find(project.root)
    copy = tmp_path / "copy"
    trees.check_out(repo, repo.tree("HEAD"), copy, repo.commit("HEAD"))
    assert Repository.find(copy).ask("describe") == "v1.0"
    assert Repository.find(copy).remote_url() == "https://example.com/acme/calc.git"
    assert Repository.find(copy).ask("remote", "get-url", "--push", "origin") == os.devnull
