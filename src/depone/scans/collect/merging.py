"""Reads what is left of a merge: Git's own state, and the markers in files that the change leaves alone."""

from collections.abc import Collection

from depone.core import limits
from depone.languages.roles import role_of
from depone.scans.models import ConflictMarker, UnfinishedOperation
from depone.scans.rules import conflicts
from depone.system.git.repository import Repository, shown

# What Git keeps in its folder while each command is under way. A rebase may itself merge or pick, so it comes first.
_STATE_FILES = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def unfinished_operation(repo: Repository) -> UnfinishedOperation | None:
    """Return what Git is in the middle of in this work tree, or None."""
    operation = _operation_under_way(repo)
    rows = repo.run("ls-files", "--unmerged", "-z").split(b"\0")[:-1]
    # An unmerged path has a row for each side of its conflict.
    unmerged = dict.fromkeys(shown(row.partition(b"\t")[2]) for row in rows)
    if operation is None and not unmerged:
        return None
    return UnfinishedOperation(operation=operation, unmerged=tuple(unmerged))


def _operation_under_way(repo: Repository) -> str | None:
    """Return the Git command that is under way, such as `rebase`, or None."""
    # With the reftable format, some of these are rows of a table and not files.
    has_reftable = (repo.git_dir / "reftable").is_dir()
    for name, operation in _STATE_FILES.items():
        if (repo.git_dir / name).exists():
            return operation
        if has_reftable and name.endswith("_HEAD") and repo.commit(name):
            return operation
    # Between two commits of a series, only the list of those that remain is there.
    remaining = repo.git_dir / "sequencer/todo"
    if not remaining.is_file():
        return None
    if remaining.read_bytes().startswith(b"revert"):
        return "revert"
    return "cherry-pick"


def markers_in_other_files(repo: Repository, tree: str, already_read: Collection[str]) -> list[ConflictMarker]:
    """Return the conflicts that were committed before the change, in every file of `tree` but those already read."""
    paths = [path for path in repo.matching(tree, conflicts.MARKER_PATTERN, ()) if path not in already_read]
    if not paths:
        return []
    markers = []
    for document in repo.documents(repo.entries(tree, *paths[: limits.FINDINGS_PER_RULE])):
        markers += conflicts.markers_on_base(document.path, role_of(document.path), document.text)
    return markers
