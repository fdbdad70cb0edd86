"""Finds the suites of pytest, unittest and Django."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from depone.languages.python import task_runners
from depone.languages.recipes import Call, call_in, steps
from depone.languages.suites import Package, Suite, TreeFiles, folders_with, packages_of, tests_by_root

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt", "manage.py")
_RUNNER_BY_PROGRAM = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest"}
_ASKS_FOR_DOCTESTS = re.compile(r"--doctest-(modules|glob)|-m doctest")
_PYTEST_KNOWS_DJANGO = re.compile(r"^\s*DJANGO_SETTINGS_MODULE\s*=|--ds[= ]", re.MULTILINE)
_NEEDS_PYTEST = r"^(import|from) pytest|^(async )?def (test_|pytest_)|^class Test[A-Za-z0-9_]*:"


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if the first is a runner."""
    if list(words[:2]) == ["manage.py", "test"]:
        return Call("django", tuple(words[2:]))
    if list(words[:2]) in (["django", "test"], ["django-admin", "test"]):
        return Call("django-admin", tuple(words[2:]))
    if words[0] not in _RUNNER_BY_PROGRAM:
        return None
    return Call(_RUNNER_BY_PROGRAM[words[0]], tuple(words[1:]))


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each package that has test files, or that has pytest run its doctests."""
    tests = tests_by_root(files, "python", folders_with(files, MANIFESTS))
    for root in _roots_with_doctests(files, is_alone=not tests):
        tests.setdefault(root, [])
    return [_suite_of(package) for package in packages_of(files, tests)]


def _roots_with_doctests(files: TreeFiles, *, is_alone: bool) -> set[str]:
    names = (*MANIFESTS, *task_runners.MANIFESTS, "Makefile")
    roots = folders_with(files, names, lambda text: bool(_ASKS_FOR_DOCTESTS.search(text)))
    if is_alone and "" in folders_with(files, MANIFESTS) and files.matching(r"^ *>>> ", ["*.py"]):
        roots.add("")
    return roots


def _suite_of(package: Package) -> Suite:
    declared = package.calls_in_makefile(parse_call)
    suite = package.suite("python", package.text(*MANIFESTS), declared, _customary_calls(package))
    unittest_only = bool(package.tests) and not _needs_pytest(package)
    suite = replace(suite, discovery=_starts_of_discovery(package), unittest_only=unittest_only)
    if package.makefile_mentions(r"\b(tox|nox|hatch)\b") and not declared:
        # The Makefile only hands the tests on, to a tool that would install.
        suite = replace(suite, script="")
    if suite.script or declared:
        return suite

    found = task_runners.test_steps(package)
    if found is None:
        return suite
    line = found.line
    calls = [call_in(step, parse_call) for step in steps(line)]
    suite = suite.calling(tuple(call for call in calls if call) or suite.calls)
    return replace(suite.through(line), task_runner=found.tool, environments=found.environments)


def _customary_calls(package: Package) -> list[Call]:
    settings = package.text(*MANIFESTS, *task_runners.MANIFESTS)
    if "django" in package.text("manage.py").lower():
        return _calls_for_django(package, settings)
    if not package.tests and not _ASKS_FOR_DOCTESTS.search(settings):
        return [Call("pytest", ("--doctest-modules",))]
    return [Call("pytest")]


def _calls_for_django(package: Package, settings: str) -> list[Call]:
    """Return the calls that reach all of a Django project's tests. pytest passes a `tests.py` by, unless it is told."""
    conftests = package.files.matching("DJANGO_SETTINGS_MODULE|django", [posixpath.join(package.root, "*conftest.py")])
    if conftests or _PYTEST_KNOWS_DJANGO.search(settings):
        has_unseen_files = "python_files" not in settings and any(path.endswith("/tests.py") for path in package.tests)
        if has_unseen_files:
            return [Call("pytest"), Call("django", ("--pattern=tests.py",))]
        return [Call("pytest")]

    for_pytest = [posixpath.relpath(path, package.root or ".") for path in _in_pytests_style(package)]
    if for_pytest:
        return [Call("django"), Call("pytest", tuple(for_pytest))]
    return [Call("django")]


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
    matching = package.files.matching(_NEEDS_PYTEST, [f"{package.root or '.'}/*test*.py"])
    return any(path in package.tests or path.endswith("conftest.py") for path in matching)


def _in_pytests_style(package: Package) -> list[str]:
    matching = package.files.matching(_NEEDS_PYTEST, [f"{package.root or '.'}/*test*.py"])
    return [path for path in matching if path in package.tests]
