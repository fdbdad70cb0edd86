"""Runs the four-way check on a pull request's head. Its objects are fetched, and no ref or file is touched."""

import os
from collections.abc import Sequence
from pathlib import Path

from depone.check.collect.snapshot import collect
from depone.check.models.snapshot import Snapshot
from depone.core.errors import DeponeError
from depone.github import host as hosts
from depone.pulls.models.snapshots import PullSnapshot
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import Progress

# A fetch that brings objects and leaves everything else in the user's repository as it is.
_FETCH_OPTIONS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")


def run(folder: Path, snapshot: PullSnapshot, progress: Progress) -> Snapshot:
    """Run the pull request's tests in a sandbox, from the clone around `folder`, and return what they showed."""
    repo = Repository.find(folder)
    pull = snapshot.pull
    fetch(repo, snapshot.repo, (pull.base_sha, pull.head_sha), progress)
    collected = collect(
        folder,
        base=pull.base_sha,
        head=pull.head_sha,
        run=True,
        fresh=False,
        scan=False,
        progress=progress,
        sandbox=True,
        is_binding=True,
    )
    return collected.snapshot


def fetch(repo: Repository, name: str, commits: Sequence[str], progress: Progress) -> None:
    """Bring those of some commits that a clone lacks from the repository `OWNER/NAME`."""
    missing = [sha for sha in commits if not repo.commit(sha)]
    if missing:
        progress("Fetching the pull request")
        repo.run("fetch", *_FETCH_OPTIONS, "--end-of-options", _remote_for(repo, name), *missing)


def _remote_for(repo: Repository, name: str) -> str:
    """Return the Git remote that points at `OWNER/NAME`. Raises DeponeError if there is none."""
    host = hosts.Host.of(os.environ)
    for remote in repo.ask("remote").split():
        url = repo.ask("config", f"remote.{remote}.url")
        remote_name = hosts.from_remote(url, host) or ""
        if remote_name.casefold() == name.casefold():
            return remote
    raise DeponeError(
        f"The pull request's commits are not here, and no remote is {name}.", "Run this in a clone of it."
    )
