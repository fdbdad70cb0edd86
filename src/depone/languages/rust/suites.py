"""Finds the suites of `cargo test`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from depone.guard.paths import inside
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles, folders_with, packages_of

MANIFESTS = ("Cargo.toml",)
# A test's attribute, or an example in a doc comment.
_A_TEST = r"#\[[a-z_:]*test|```"


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if they begin with `cargo test`."""
    if list(words[:2]) != ["cargo", "test"]:
        return None
    return Call("cargo", tuple(words[2:]))


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each workspace, and for each crate outside one. Any source file may hold tests."""
    workspaces = folders_with(files, MANIFESTS, lambda text: "[workspace]" in text)
    roots = []
    for root in folders_with(files, MANIFESTS):
        if not any(root != workspace and inside(root, workspace) for workspace in workspaces):
            roots.append(root)
    depended_on = _path_dependencies(files)
    suites = []
    for package in packages_of(files, {root: [] for root in roots}):
        declared = package.calls_in_makefile(parse_call)
        suite = package.suite("rust", package.text(*MANIFESTS), declared, [Call("cargo", ("--workspace",))])
        has_tests = not package.root or bool(files.matching(_A_TEST, [f"{package.root}/*.rs"]))
        # The crates that depend on it compile it, and their tests are all that it has.
        if has_tests or package.root not in depended_on:
            suites.append(replace(suite, has_tests=has_tests))
    return suites


def _path_dependencies(files: TreeFiles) -> set[str]:
    """Return the folders that some manifest names by their path."""
    folders = set()
    for path, text in files.texts.items():
        if posixpath.basename(path) in MANIFESTS:
            for named in re.findall(r'\bpath\s*=\s*"([^"]+)"', text):
                folders.add(posixpath.normpath(posixpath.join(posixpath.dirname(path), named)))
    return folders
