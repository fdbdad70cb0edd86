"""Finds the suites of `go test`."""

from collections.abc import Sequence

from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles, folders_with, packages_of, tests_by_root

MANIFESTS = ("go.mod",)


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if they begin with `go test`."""
    if list(words[:2]) != ["go", "test"]:
        return None
    return Call("go", tuple(words[2:]))


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each module that has test files."""
    modules = folders_with(files, MANIFESTS)
    tests = {root: found for root, found in tests_by_root(files, "go", modules).items() if root in modules}
    suites = []
    for package in packages_of(files, tests):
        declared = package.calls_in_makefile(parse_call)
        suites.append(package.suite("go", package.text(*MANIFESTS), declared, [Call("go", ("./...",))]))
    return suites
