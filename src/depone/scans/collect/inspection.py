"""Inspects a local change, for the rules that need whole files or the repository around them."""

from collections.abc import Iterator, Sequence

from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.text import decode
from depone.languages import levels
from depone.languages.checkers import Checker
from depone.languages.registry import language_of
from depone.scans.collect import merging
from depone.scans.collect.imports import ImportCheck
from depone.scans.models import FileVersions, Inspection
from depone.scans.rules import conflicts, inspection, loosening
from depone.system.git.repository import Repository
from depone.system.git.trees import Delta

_SUBMODULE_MODE = "160000"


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
    changed = [(delta, file) for delta, file in zip(deltas, files, strict=True) if _is_worth_reading(file)]
    markers = []
    searched = set()
    comparison = loosening.Comparison()
    import_check = ImportCheck(repo, base_tree, tree)
    for versions in _read_versions(repo, changed):
        if conflicts.may_add_markers(versions.file):
            markers += conflicts.markers_in_change(versions)
            searched.add(versions.file.path)
        comparison.read(versions)
        import_check.read(versions)
    markers += merging.markers_in_other_files(repo, tree, searched)

    def base_uses(checker: Checker) -> bool:
        """Return whether a file of the base that can run a checker names it."""
        programs = [program.split()[0] for program in checker.programs]
        if not programs:
            return False
        return any(levels.may_set_levels(path) for path in repo.mentioning(base_tree, programs))

    unfinished = None
    if is_work_tree:
        unfinished = merging.unfinished_operation(repo)
    return Inspection(
        unfinished=unfinished,
        conflict_markers=tuple(markers),
        loosenings=tuple(comparison.loosenings(base_uses)),
        undeclared_packages=tuple(import_check.undeclared_packages()),
        ignored_files=tuple(import_check.ignored_files()),
    )


def _is_worth_reading(file: ChangedFile) -> bool:
    return inspection.needs_whole_texts(file) or language_of(file.path) is not None or file.status == "deleted"


def _read_versions(repo: Repository, changed: Sequence[tuple[Delta, ChangedFile]]) -> Iterator[FileVersions]:
    """Yield both texts of each text file, holding one file at a time."""
    readable = [(delta, file) for delta, file in changed if file.kind == "text"]
    shas = []
    for delta, _ in readable:
        for entry in (delta.old, delta.new):
            if entry and entry.mode != _SUBMODULE_MODE:
                shas.append(entry.sha)
    # One Git process streams all the blobs, in the order in which they are taken below.
    blobs = repo.blobs(shas, limits.SCANNED_BYTES)
    for delta, file in readable:
        texts: list[str | None] = []
        for entry in (delta.old, delta.new):
            if entry and entry.mode != _SUBMODULE_MODE:
                texts.append(decode(next(blobs)[0]))
            else:
                texts.append(None)
        yield FileVersions(file, old=texts[0], new=texts[1])
