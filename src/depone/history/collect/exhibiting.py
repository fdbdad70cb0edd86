"""Reads the two sides of a local change's files, for its report."""

from depone.check.collect.snapshot import Collected
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.evidence import Assessment
from depone.history.models.review import Exhibits
from depone.history.rules import exhibits
from depone.system.git.repository import Repository


def of(found: Collected, result: Assessment) -> Exhibits:
    """Return the exhibits of a local change, with both sides of each file read from Git."""
    subject = found.snapshot.subject
    old_tree = found.repo.tree(subject.base_sha)
    new_tree = subject.tree or ""

    def read_sides(file: ChangedFile) -> exhibits.Sides | None:
        if file.status == "added":
            # Its added lines are the whole of it, and the snapshot has those.
            return None
        old = _text(found.repo, old_tree, file.paths[0])
        new = _text(found.repo, new_tree, file.path)
        if old is None or new is None:
            return None
        return old, new

    return exhibits.of(found.snapshot, result, found.policy, read_sides)


def _text(repo: Repository, tree: str, path: str) -> str | None:
    """Return a file's text, which is empty if the tree has no such file. Return None if it cannot be read."""
    document = repo.document(tree, path, most=limits.SCANNED_BYTES // 8)
    if document is None:
        return ""
    if document.unread:
        return None
    return document.text
