"""Snapshots of a changing file do not fill the object store, and cost the user no object."""

import random
import subprocess
import sys

import pytest

from depone.core import limits
from depone.system.git import trees, worktree
from depone.system.git.repository import Repository

SIZE = limits.LARGE_BLOB_BYTES + 1000


@pytest.fixture
def repo(project, monkeypatch):
    monkeypatch.setattr(limits, "OLD_BLOBS_BYTES", SIZE // 2)
    return Repository.find(project.commit({"a": "1"}).root)


def change(project, version):
    """Give the large file new bytes, and return their id."""
    project.write({"dump.bin": random.Random(version).randbytes(SIZE)})
    return project.git("hash-object", "dump.bin")


def churn(project, repo, times=4):
    blobs = []
    for version in range(100, 100 + times):
        blobs.append(change(project, version))
        worktree.snapshot(repo)
    return blobs


def stored(project):
    return set(project.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


def test_only_the_last_two_versions_stay_and_the_repository_is_sound(project, repo):
    blobs = churn(project, repo, 10)
    assert stored(project) & set(blobs) == set(blobs[-2:])
    change(project, 100)
    assert repo.document(worktree.snapshot(repo), "dump.bin").blob_sha == blobs[0]
    project.git("fsck", "--full")
    project.git("gc", "-q")


def test_a_blob_that_anyone_else_wants_stays(project, repo):
    stored_before = change(project, 1)
    project.git("hash-object", "-w", "dump.bin")
    worktree.snapshot(repo)
    stored_since = change(project, 2)
    worktree.snapshot(repo)
    project.git("hash-object", "-w", "dump.bin")
    under_a_ref = change(project, 3)
    trees.keep(repo, worktree.snapshot(repo))
    in_the_index = change(project, 4)
    worktree.snapshot(repo)
    project.git("update-index", "--add", "--cacheinfo", f"100644,{in_the_index},other.bin")
    project.git("update-index", "--skip-worktree", "other.bin")
    churn(project, repo)
    assert {stored_before, stored_since, under_a_ref, in_the_index} <= stored(project)


def test_a_blob_stays_while_another_process_may_read_it(project, repo):
    blob = change(project, 1)
    program = (
        "import pathlib; from depone.system.git import repository, worktree; "
        "print(worktree.snapshot(repository.Repository.find(pathlib.Path())), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=project.root, **pipes) as other:
        other.stdout.readline()
        churn(project, repo)
        assert blob in stored(project)
        other.communicate(b"\n")
    worktree.snapshot(repo)
    assert blob not in stored(project)
