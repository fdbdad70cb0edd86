"""Builds the two mixed trees of the four-way run."""

from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.change import ChangedFile
from depone.languages import settings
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


def cross(repo: Repository, old: str, new: str, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> Trees:
    old_tests: list[Entry] = []
    new_tests: list[Entry] = []
    into_old: list[Entry] = []
    into_new: list[Entry] = []
    for delta, file in zip(deltas, files, strict=True):
        if settings.is_mixed(file.path) and file.role not in TEST_SIDE and settings.touches_settings(file):
            if delta.old and delta.new and file.old is not None and file.new is not None:
                into_old.append(_blended(repo, delta.old, settings.blend(file.path, file.old, file.new)))
                into_new.append(_blended(repo, delta.new, settings.blend(file.path, file.new, file.old)))
            elif delta.new:
                into_old.append(delta.new)
                into_new.append(_blended(repo, delta.new, settings.blend(file.path, file.new or "", "")))
            elif delta.old:
                into_new.append(delta.old)
            continue
        if delta.old and (file.old_role or file.role) in TEST_SIDE:
            old_tests.append(delta.old)
        if delta.new and file.role in TEST_SIDE:
            new_tests.append(delta.new)
    return Trees(
        old_old=old,
        old_new=trees.mix(repo, old, old_tests, [*new_tests, *into_old]),
        new_old=trees.mix(repo, new, new_tests, [*old_tests, *into_new]),
        new_new=new,
    )


def _blended(repo: Repository, entry: Entry, text: str) -> Entry:
    return Entry(entry.path, entry.mode, trees.store(repo, text))
