"""Inspects a local change, for the rules that need whole files or the repository around them."""

from collections.abc import Iterator, Sequence

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.text import decode
from depone.scans.collect import merging
from depone.scans.models import FileVersions, Inspection
from depone.scans.rules import conflicts
from depone.system.git.repository import Repository
from depone.system.git.trees import Delta


def inspect(
    repo: Repository,
    base_tree: str,
    tree: str,
    deltas: Sequence[Delta],
    files: Sequence[ChangedFile],
    *,
    is_work_tree: bool,
) -> Inspection:
    """Inspect the change from `base_tree` to `tree`. `files` describes `deltas`, in the same order.

    Git's state counts only if `is_work_tree`, because it says nothing about a commit that was named.
    """
    changed = list(zip(deltas, files, strict=True))
    marked = [(delta, file) for delta, file in changed if conflicts.may_add_markers(file)]
    markers = []
    for versions in _read_versions(repo, marked):
        markers += conflicts.markers_in_change(versions)
    markers += merging.markers_in_other_files(repo, tree, {file.path for _, file in marked})
    unfinished = None
    if is_work_tree:
        unfinished = merging.unfinished_operation(repo)
    return Inspection(unfinished=unfinished, conflict_markers=tuple(markers))


def _read_versions(repo: Repository, changed: Sequence[tuple[Delta, ChangedFile]]) -> Iterator[FileVersions]:
    """Yield both texts of each text file, holding one file at a time."""
    readable = [(delta, file) for delta, file in changed if file.kind == "text"]
    shas = []
    for delta, _ in readable:
        shas += [entry.sha for entry in (delta.old, delta.new) if entry and entry.mode != "160000"]
    blobs = repo.blobs(shas, limits.SCANNED_BYTES)
    for delta, file in readable:
        texts: list[str | None] = []
        for entry in (delta.old, delta.new):
            if entry and entry.mode != "160000":
                texts.append(decode(next(blobs)[0]))
            else:
                texts.append(None)
        yield FileVersions(file, old=texts[0], new=texts[1])
