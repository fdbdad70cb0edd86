"""Builds the two mixed trees of the four-way run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from depone.core.change import ChangedFile
from depone.languages import settings
from depone.languages.edits import blend
from depone.languages.registry import language_of
from depone.languages.roles import TEST_SIDE
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.system.git.trees import Delta


@dataclass(frozen=True)
class Trees:
    """Named code first and tests second."""

    old_old: str
    old_new: str
    new_old: str
    new_new: str


@dataclass
class _Swap:
    """What one side's tree loses and gains, so that it has the other side's tests."""

    removed: list[Entry] = field(default_factory=list)
    put: list[Entry] = field(default_factory=list)


def cross(repo: Repository, old: str, new: str, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> Trees:
    """Return the base's tree and the change's, and each of them with the other's tests."""
    in_old = _Swap()
    in_new = _Swap()
    for delta, file in zip(deltas, files, strict=True):
        if settings.is_mixed(file.path) and file.role not in TEST_SIDE and settings.touches_settings(file):
            _swap_settings(repo, delta, file, in_old, in_new)
        elif file.crosses_inside and language_of(file.path):
            _swap_inline_tests(repo, delta, file, in_old, in_new)
        else:
            _swap_whole_file(delta, file, in_old, in_new)
    return Trees(
        old_old=old,
        old_new=trees.mix(repo, old, in_old.removed, in_old.put),
        new_old=trees.mix(repo, new, in_new.removed, in_new.put),
        new_new=new,
    )


def _swap_whole_file(delta: Delta, file: ChangedFile, in_old: _Swap, in_new: _Swap) -> None:
    """Swap each version of a file that belongs with the tests, as a page of doctests does."""
    if delta.old and (file.crosses_inside or (file.old_role or file.role) in TEST_SIDE):
        in_old.removed.append(delta.old)
        in_new.put.append(delta.old)
    if delta.new and (file.crosses_inside or file.role in TEST_SIDE):
        in_new.removed.append(delta.new)
        in_old.put.append(delta.new)


def _swap_settings(repo: Repository, delta: Delta, file: ChangedFile, in_old: _Swap, in_new: _Swap) -> None:
    """Swap the test settings of a file that has build settings too."""
    if delta.old and delta.new and file.old is not None and file.new is not None:
        in_old.put.append(_with_text(repo, delta.old, settings.blend(file.path, file.old, file.new)))
        in_new.put.append(_with_text(repo, delta.new, settings.blend(file.path, file.new, file.old)))
    elif delta.new:
        in_old.put.append(delta.new)
        in_new.put.append(_with_text(repo, delta.new, settings.blend(file.path, file.new or "", "")))
    elif delta.old:
        in_new.put.append(delta.old)


def _swap_inline_tests(repo: Repository, delta: Delta, file: ChangedFile, in_old: _Swap, in_new: _Swap) -> None:
    """Swap the tests inside a source file. Those of a file that only one side has stay where they are."""
    if not (delta.old and delta.new):
        return
    old_text = file.old or ""
    new_text = file.new or ""
    in_old.put.append(_with_text(repo, delta.old, blend(file.path, old_text, new_text)))
    in_new.put.append(_with_text(repo, delta.new, blend(file.path, new_text, old_text)))


def _with_text(repo: Repository, entry: Entry, text: str) -> Entry:
    return Entry(entry.path, entry.mode, trees.store(repo, text))
