"""Joins the rules that judge an inspection."""

from collections.abc import Iterable

from depone.core.change import ChangedFile
from depone.core.evidence import Finding
from depone.scans.models import FileVersions, Inspection
from depone.scans.rules import conflicts, imports, loosening


def judge(inspection: Inspection) -> list[Finding]:
    """Return the findings for all that an inspection found."""
    return [*conflicts.judge(inspection), *loosening.judge(inspection), *imports.judge(inspection)]


def needs_whole_texts(file: ChangedFile) -> bool:
    """Return whether `inspect_files` has a use for this file."""
    return conflicts.may_add_markers(file) or loosening.may_loosen(file)


def inspect_files(changed: Iterable[FileVersions]) -> Inspection:
    """Return what the changed files alone can show. A pull request has no more to go by."""
    markers = []
    comparison = loosening.Comparison()
    for versions in changed:
        if conflicts.may_add_markers(versions.file):
            markers += conflicts.markers_in_change(versions)
        comparison.read(versions)
    # Without the base's tree, nothing shows that it runs a checker for which it has no settings.
    # A new file of the checker's own is judged all the same, since it may shadow settings that are not in sight.
    loosenings = comparison.loosenings(base_uses=comparison.seems_in_use)
    return Inspection(conflict_markers=tuple(markers), loosenings=tuple(loosenings))
