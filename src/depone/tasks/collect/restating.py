"""Restates a saved work tree for what has come from elsewhere since, so that undo leaves that alone."""

import os
import posixpath
from dataclasses import replace

from depone.system.git import trees
from depone.system.git.exact import Layout
from depone.system.git.repository import EXECUTABLE, PLAIN_FILE, Entry, Repository
from depone.system.git.trees import Delta
from depone.tasks.collect.undo_state import Present

_USUAL_FOLDER = 0o755


def paths_only(repo: Repository, exact: str, deltas: list[Delta]) -> str:
    """Return a saved tree with some changes, in the bytes that Git records. It tells which files should exist."""
    old_entries = [delta.old for delta in deltas if delta.old]
    return trees.mix(repo, exact, old_entries, [delta.new for delta in deltas if delta.new])


def restated(
    repo: Repository, exact: str, layout: Layout | None, deltas: list[Delta], present: Present
) -> tuple[str, Layout | None]:
    """Return a saved tree and its layout with some changes, in the bytes that a checkout gives their files."""
    if not deltas:
        return exact, layout
    recorded = set(repo.entries(present.plain))
    on_disk = {entry.path: entry for entry in repo.entries(present.saved.tree)}
    entries = []
    for delta in deltas:
        if delta.new in recorded:
            entries.append(on_disk[delta.new.path])
        elif delta.new:
            entries.append(_as_checked_out(repo, delta.new))
    tree = trees.mix(repo, exact, [delta.old for delta in deltas if delta.old], entries)
    if layout is None:
        return tree, None

    now = present.saved.layout
    changed = {os.fsdecode(side.path) for delta in deltas for side in (delta.old, delta.new) if side}
    untouched = {os.fsdecode(delta.new.path) for delta in deltas if delta.new in recorded}
    permissions = {path: bits for path, bits in layout.permissions.items() if path not in changed}
    permissions |= {path: bits for path, bits in now.permissions.items() if path in untouched}
    in_lfs = [path for path in layout.in_lfs if path not in changed]
    in_lfs += [path for path in now.in_lfs if path in untouched]

    old_folders = _folders_of(repo, exact)
    new_folders = _folders_of(repo, tree)
    emptied = old_folders - new_folders
    folders = {
        folder: bits for folder, bits in layout.folders.items() if folder not in emptied or folder in now.folders
    }
    for folder in new_folders - old_folders:
        folders[folder] = now.folders.get(folder, _USUAL_FOLDER)
    return tree, replace(layout, folders=folders, permissions=permissions, in_lfs=in_lfs)


def _as_checked_out(repo: Repository, entry: Entry) -> Entry:
    """Return an entry with the bytes that Git's filters and line ends make of it."""
    if entry.mode not in (PLAIN_FILE, EXECUTABLE):
        return entry
    data = repo.run("cat-file", "--filters", f"--path={os.fsdecode(entry.path)}", entry.sha)
    return replace(entry, sha=trees.store(repo, data))


def _folders_of(repo: Repository, tree: str) -> set[str]:
    folders = set()
    for entry in repo.entries(tree):
        folder = posixpath.dirname(os.fsdecode(entry.path))
        while folder and folder not in folders:
            folders.add(folder)
            folder = posixpath.dirname(folder)
    return folders
