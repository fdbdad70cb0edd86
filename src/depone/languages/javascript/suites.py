"""Finds the suites of JavaScript and TypeScript packages."""

import re
from collections.abc import Sequence
from dataclasses import replace

from depone.guard.paths import inside
from depone.languages.javascript.package import read_package, scripts_of
from depone.languages.recipes import Call, call_in, steps
from depone.languages.suites import Package, Suite, TreeFiles, folders_with, packages_of, tests_by_root

MANIFESTS = ("package.json",)
# The frameworks that are installed as packages. Where a project depends on several, the first is taken.
_PACKAGES = ("vitest", "jest", "mocha")
_RUNNER_BY_PROGRAM = {"vitest": "vitest", "jest": "jest", "jest.js": "jest", "mocha": "mocha", "_mocha": "mocha"}


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if the first is a runner."""
    program, *arguments = words
    if program == "node" and "--test" in arguments:
        return Call("node", tuple(word for word in arguments if word != "--test"))
    if program in _RUNNER_BY_PROGRAM:
        return Call(_RUNNER_BY_PROGRAM[program], tuple(arguments))
    return None


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each package that has a test script, a framework or test files."""
    roots = folders_with(files, MANIFESTS, lambda text: bool(_test_script(text) or _frameworks_in(text)))
    tests = tests_by_root(files, "javascript", roots)
    # A script may run tests that have unusual names.
    without_files = [root for root in roots if not any(inside(other, root) for other in tests)]
    tests |= {root: [] for root in without_files}

    suites = [_suite_of(package) for package in packages_of(files, tests)]
    return [suite for suite in suites if suite.calls or suite.unknown]


def _suite_of(package: Package) -> Suite:
    manifest = package.text(*MANIFESTS)
    scripts = scripts_of(read_package(manifest))
    calls = []
    for step in steps(f"{scripts.get('pretest', '')} ; {scripts.get('test', '')}", scripts):
        call = call_in(step, parse_call)
        if call:
            calls.append(call)

    declared = calls or package.calls_in_makefile(parse_call)
    suite = package.suite("javascript", manifest, declared, _customary_calls(package, manifest))
    if not suite.calls and package.tests:
        return replace(suite, unknown=_test_script(manifest))
    return suite


def _customary_calls(package: Package, manifest: str) -> list[Call]:
    frameworks = _frameworks_in(manifest)
    # Mocha is often a dependency of a script that starts it in a browser, or with files that only the script knows.
    if frameworks and (frameworks[0] != "mocha" or not _test_script(manifest)):
        return [Call(frameworks[0])]
    has_files_for_node = any(re.search(r"[._-]test\.[cm]?js$", path) for path in package.tests)
    if has_files_for_node and not _test_script(manifest):
        return [Call("node")]
    return []


def _test_script(manifest: str) -> str:
    """Return a package's test script, unless it is the one that `npm init` writes."""
    script = scripts_of(read_package(manifest)).get("test", "")
    return "" if "no test specified" in script else script


def _frameworks_in(manifest: str) -> list[str]:
    return [name for name in _PACKAGES if re.search(rf'"{name}"\s*:', manifest)]
