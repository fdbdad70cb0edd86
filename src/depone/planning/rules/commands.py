"""The packages of a repository, each with the commands that install, build, test and lint it.

A folder is named by its path in the repository, and the root's name is empty.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from depone.github.models import Checkout
from depone.guard.paths import inside
from depone.languages import manifests, registry
from depone.languages.manifests import Folder
from depone.languages.models import Command, Language, Purpose
from depone.languages.roles import in_test_folder, is_workflow
from depone.planning.models.project import Package
from depone.planning.rules import ci_commands

# A manifest in one of these folders is no package of the project's own.
_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages|examples?|docs?|templates?|\.[^/]+)/")
_LIKELY_CI = re.compile(r"ci\b|test|lint|build")
_MOST_WORKFLOWS = 8
_MOST_PER_PURPOSE = 3


def files_to_read(paths: Iterable[str], under: Iterable[str] | None) -> list[str]:
    """Return the files that declare commands: the root's manifests, some workflows, and the other packages' manifests.

    With `under`, only the packages that hold one of those paths, or lie in one, count beside the root.
    """
    present = set(paths)
    root_manifests = []
    other_manifests = []
    for folder in _chosen_folders(present, under):
        for name in manifests.READ:
            path = posixpath.join(folder, name)
            if path not in present:
                continue
            if "/" in path:
                other_manifests.append(path)
            else:
                root_manifests.append(path)
    workflow_files = sorted(filter(is_workflow, present), key=_likely_ci_first)
    return root_manifests + workflow_files[:_MOST_WORKFLOWS] + other_manifests


def _likely_ci_first(path: str) -> tuple[bool, str]:
    return not _LIKELY_CI.search(path), path


def packages(checkout: Checkout, under: Iterable[str] | None = None) -> tuple[Package, ...]:
    """Return the packages that have any command. `under` narrows them as it does for `files_to_read`."""
    in_ci = defaultdict(list)
    for path in filter(is_workflow, checkout.documents):
        for folder_name, command in ci_commands.in_workflow(path, checkout.text(path)):
            in_ci[folder_name].append(command)

    paths = frozenset(checkout.paths)
    found = []
    for folder_name, languages in _chosen_folders(paths, under).items():
        folder = Folder(checkout, paths, folder_name)
        candidates = list(manifests.make(folder))
        for language in languages:
            candidates.extend(registry.project_commands(language, folder))
        candidates.extend(in_ci[folder_name])
        commands = _best_commands(candidates)
        if commands:
            found.append(Package(path=folder_name or ".", languages=tuple(languages), commands=commands))
    return tuple(found)


def _package_folders(paths: Iterable[str]) -> dict[str, list[Language]]:
    """Return each folder that is a package, with its languages, the shallowest first. The root is always one."""
    languages: dict[str, set[Language]] = {"": set()}
    for path in paths:
        folder, name = posixpath.split(path)
        for language, traits in registry.TRAITS.items():
            if name in traits.package_markers and not _FOREIGN.search(path) and not in_test_folder(path):
                languages.setdefault(folder, set()).add(language)
    ordered = sorted(languages, key=lambda folder: (folder.count("/"), folder))
    return {folder: sorted(languages[folder]) for folder in ordered}


def _chosen_folders(paths: Iterable[str], under: Iterable[str] | None) -> dict[str, list[Language]]:
    """Return the packages' folders. With `under`, these are the root and those that overlap one of those paths."""
    folders = _package_folders(paths)
    if under is None:
        return folders
    wanted = [path.strip("/") for path in under]
    chosen = {}
    for folder, languages in folders.items():
        if folder == "" or any(inside(path, folder) or inside(folder, path) for path in wanted):
            chosen[folder] = languages
    return chosen


def _best_commands(candidates: list[Command]) -> tuple[Command, ...]:
    """Return a few commands for each purpose. A customary one is offered only where the repository declares none."""
    best = []
    for purpose in get_args(Purpose):
        fitting = [command for command in candidates if command.purpose == purpose]
        declared = [command for command in fitting if command.verified]
        best.extend(_distinct(declared or fitting)[:_MOST_PER_PURPOSE])
    return tuple(best)


def _distinct(commands: list[Command]) -> list[Command]:
    """Return the commands without repeats. `npm run test` repeats `npm test`."""
    by_spelling: dict[str, Command] = {}
    for command in commands:
        by_spelling.setdefault(command.command.replace(" run ", " "), command)
    return list(by_spelling.values())
