"""Finds the suites of pytest and unittest."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from depone.languages.recipes import Call
from depone.languages.suites import Package, Suite, TreeFiles, folders_with, packages_of, tests_by_root

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt")
_RUNNER_BY_PROGRAM = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest"}
_NEEDS_PYTEST = r"^(import|from) pytest|^(async )?def (test_|pytest_)|^class Test[A-Za-z0-9_]*:"


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if the first is a runner."""
    if words[0] not in _RUNNER_BY_PROGRAM:
        return None
    return Call(_RUNNER_BY_PROGRAM[words[0]], tuple(words[1:]))


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each package that has test files."""
    suites = []
    for package in packages_of(files, tests_by_root(files, "python", folders_with(files, MANIFESTS))):
        suite = package.suite(
            "python", package.text(*MANIFESTS), package.calls_in_makefile(parse_call), [Call("pytest")]
        )
        # These two say how to run it where pytest is not installed.
        suites.append(replace(suite, discovery=_starts_of_discovery(package), unittest_only=not _needs_pytest(package)))
    return suites


def _starts_of_discovery(package: Package) -> tuple[tuple[str, str], ...]:
    """Return each folder from which unittest finds some of the tests, with the pattern of their names."""
    starts = set()
    for path in package.tests:
        folder = posixpath.dirname(path)
        while folder != package.root and posixpath.join(folder, "__init__.py") in package.files.paths:
            folder = posixpath.dirname(folder)
        pattern = "test*.py" if posixpath.basename(path).startswith("test") else "*_test*.py"
        starts.add((folder, pattern))
    return tuple(sorted(starts))


def _needs_pytest(package: Package) -> bool:
    in_its_style = package.files.matching(_NEEDS_PYTEST, [f"{package.root or '.'}/*test*.py"])
    return any(path in package.tests or path.endswith("conftest.py") for path in in_its_style)
