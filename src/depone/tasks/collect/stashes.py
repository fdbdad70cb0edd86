"""What Git's stash holds of the user's work, and of a task's files."""

import re
from collections.abc import Iterable

from depone.check.models.task import Task
from depone.core import limits
from depone.system.git import trees
from depone.system.git.repository import Repository, shown


def listed(repo: Repository) -> tuple[str, ...]:
    """Return the commits of the newest stashes, as `git stash list` orders them."""
    log = repo.run("log", "--walk-reflogs", "--format=%H", f"-{limits.STASHES}", "refs/stash", "--", ok=(0, 128))
    return tuple(log.decode().split())


def versions_in(repo: Repository, stashes: Iterable[str]) -> set[tuple[str, str]]:
    """Return the path and blob of each file that some stashes change. A deletion has an empty blob."""
    versions = set()
    for stash in stashes:
        if not repo.commit(stash):
            continue  # It was dropped, and Git has cleared it away.
        for delta in trees.compare(repo, f"{stash}^", stash, renames=False):
            versions.add((delta.path, delta.new.sha if delta.new else ""))
        # The third parent holds the untracked files.
        if repo.commit(f"{stash}^3"):
            versions.update((shown(entry.path), entry.sha) for entry in repo.entries(f"{stash}^3"))
    return versions


def holding(repo: Repository, task: Task) -> int | None:
    """Return the number of the stash that holds a task's present files, if there is one."""
    path = f"{task.folder}/task.md"
    for number, stash in enumerate(listed(repo)):
        for commit in filter(repo.commit, (stash, f"{stash}^3")):
            document = repo.document(commit, path)
            if document and re.search(rf"^stage_epoch: {task.stage_epoch}$", document.text, re.M):
                return number
    return None
