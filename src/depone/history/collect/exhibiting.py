"""Reads the two sides of a local change's files, for its report."""

from depone.check.collect.snapshot import Collected
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.evidence import Assessment
from depone.history.models.review import Exhibits
from depone.history.rules import exhibits
from depone.system.git.repository import Repository


def of(found: Collected, result: Assessment) -> Exhibits:
    repo, subject = found.repo, found.snapshot.subject
    trees = repo.tree(subject.base_sha), subject.tree or ""

    def read(file: ChangedFile) -> exhibits.Sides | None:
        if file.status == "added":
            return None
        old, new = (_text(repo, tree, path) for tree, path in zip(trees, (file.paths[0], file.path), strict=True))
        return None if old is None or new is None else (old, new)

    return exhibits.of(found.snapshot, result, found.policy, read)


def _text(repo: Repository, tree: str, path: str) -> str | None:
    document = repo.document(tree, path, most=limits.SCANNED_BYTES // 8)
    return "" if document is None else None if document.unread else document.text
