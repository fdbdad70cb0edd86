"""Reads the project's own rules for some paths from a tree."""

from collections.abc import Sequence

from depone.check.models.task import Task
from depone.core import limits
from depone.core.change import Document
from depone.guard.standing import covers
from depone.policy import layers, project_rules
from depone.policy.project_rules import Found
from depone.system.git.repository import LINK, Repository, shown, split_rows


def for_task(repo: Repository, task: Task, tree: str, changed: Sequence[str] = ()) -> Found:
    """Return the rules for a task's scope and for what it has changed.

    `tree` is its start, so that the agent is not briefed with what it wrote itself.
    """
    entries = {shown(entry.path): entry for entry in repo.entries(tree)}
    paths = list(changed)
    for pattern in task.allow:
        covered = [path for path in entries if covers([pattern], path)]
        # For a place that does not exist yet, its pattern has to do.
        paths += covered or [pattern.replace("**", "_").replace("*", "_")]
    if not task.allow or not any(layers.literal_prefix(pattern) for pattern in task.allow):
        paths = list(changed) or paths or ["_"]
    wanted = [entries[path] for path in project_rules.files_to_read(entries, paths)]
    # CLAUDE.md is often a link to AGENTS.md, which is read anyway.
    documents = repo.documents([entry for entry in wanted if entry.mode != LINK], limits.PROJECT_RULE_BYTES)
    return project_rules.for_paths(list(dict.fromkeys(paths)), documents)


def in_work_tree(repo: Repository, path: str) -> Found:
    """Return the rules that the work tree's files have for one path. A folder stands for the files in it."""
    listed = repo.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = {shown(name) for name in split_rows(listed)}
    paths = [path]
    if (repo.root / path).is_dir():
        paths = [f"{path}/_".lstrip("/")]
    documents = []
    for name in project_rules.files_to_read(files, paths):
        file = repo.root / name
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as stream:
                documents.append(
                    Document.of(name, stream.read(limits.PROJECT_RULE_BYTES + 1), limits.PROJECT_RULE_BYTES)
                )
    return project_rules.for_paths(paths, documents)
