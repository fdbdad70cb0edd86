"""Runs the four-way check on a pull request's head. Its objects are fetched, and no ref or file is touched."""

import os
from pathlib import Path

from depone.check.collect.snapshot import collect
from depone.check.models.snapshot import Snapshot
from depone.core.errors import DeponeError
from depone.github import host as hosts
from depone.pulls.models.snapshots import PullSnapshot
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import Progress


def run(folder: Path, snapshot: PullSnapshot, progress: Progress) -> Snapshot:
    repo, pull = Repository.find(folder), snapshot.pull
    if missing := [sha for sha in (pull.base_sha, pull.head_sha) if not repo.commit(sha)]:
        progress("Fetching the pull request")
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        repo.run("fetch", *quietly, "--end-of-options", _remote(repo, snapshot.repo), *missing)
    found = collect(
        folder,
        base=pull.base_sha,
        head=pull.head_sha,
        run=True,
        fresh=False,
        scan=False,
        progress=progress,
        sandbox=True,
    )
    return found.snapshot


def _remote(repo: Repository, name: str) -> str:
    host = hosts.Host.of(os.environ)
    for remote in repo.ask("remote").split():
        if (hosts.from_remote(repo.ask("config", f"remote.{remote}.url"), host) or "").casefold() == name.casefold():
            return remote
    raise DeponeError(
        f"The pull request's commits are not here, and no remote is {name}.", "Run this in a clone of it."
    )
