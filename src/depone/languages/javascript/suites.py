"""Finds the suites of JavaScript and TypeScript packages."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from depone.guard.paths import inside
from depone.languages.javascript.package import is_member, read_package, scripts_of
from depone.languages.recipes import Call, call_in, is_one_plain_call, steps
from depone.languages.suites import Package, Suite, TreeFiles, folders_with, packages_of, tests_by_root

MANIFESTS = ("package.json",)
# The frameworks that are installed as packages. Where a project depends on several, the first is taken.
_RUNNER_BY_PACKAGE = {
    "vitest": "vitest",
    "jest": "jest",
    "mocha": "mocha",
    "ava": "ava",
    "@playwright/test": "playwright",
}
_RUNNER_BY_PROGRAM = {
    "vitest": "vitest",
    "jest": "jest",
    "jest.js": "jest",
    "mocha": "mocha",
    "_mocha": "mocha",
    "ava": "ava",
}
_MANAGER_BY_LOCK = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# A package without `test` often has one of these.
_SCRIPT_NAMES = ("test", "test:unit", "test:run", "test:ci")
# Such a script only starts `test` in each package, so running the affected packages one by one is the same.
_ONLY_STARTS_THE_PACKAGES = re.compile(
    r"npm (run )?test (--workspaces|-ws)( --if-present)?|npm (--workspaces|-ws) (run )?test( --if-present)?"
    r"|pnpm (run )?(-r|--recursive)( --[\w-]+| --workspace-concurrency[= ]\d+)* (run )?test"
    r"|yarn workspaces (run|foreach( -[\w-]+)* run) test"
)
_CALLS_A_SCRIPT = re.compile(r"(?:^|&&)\s*npm run ([\w:-]+)\s*(?=&&|$)")


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if the first is a runner."""
    program, *arguments = words
    if program in ("node", "tsx") and "--test" in arguments:
        options = [word for word in arguments if word != "--test"]
        if program == "tsx":
            options.insert(0, "--import=tsx")
        return Call("node", tuple(options))
    if program in ("bun", "playwright") and arguments[:1] == ["test"]:
        return Call(program, tuple(arguments[1:]))
    if program in _RUNNER_BY_PROGRAM:
        return Call(_RUNNER_BY_PROGRAM[program], tuple(arguments))
    return None


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each package that has a test script, a framework or test files."""
    roots = folders_with(files, MANIFESTS, lambda text: bool(_test_script_name(text) or _runners_in(text)))
    roots -= {root for root in roots if _is_left_to_an_outer_script(files, root, roots)}
    tests = tests_by_root(files, "javascript", roots)
    for root in roots - tests.keys():
        has_tests_below = any(inside(other, root) for other in tests)
        # A script may run tests that have unusual names, or take steps of its own around those of its packages.
        if not has_tests_below or _test_script_name(files.texts[posixpath.join(root, "package.json")]):
            tests[root] = []

    packages = packages_of(files, tests)
    homes = [package.root for package in packages if _only_starts_its_packages(package)]
    suites = []
    for package in packages:
        suite = _suite_of(package)
        if suite is not None and package.root not in homes:
            suites.append(replace(suite, is_started_from_above=_is_started_from(homes, package)))
    return suites


def _is_left_to_an_outer_script(files: TreeFiles, root: str, roots: Collection[str]) -> bool:
    """Return whether a package's test script cannot work, while a package around it has one that enters each member."""
    manifest = files.texts[posixpath.join(root, "package.json")]
    called = {name for line in _lines_of_test_script(manifest) for name in _CALLS_A_SCRIPT.findall(line)}
    if called <= scripts_of(read_package(manifest)).keys():
        return False
    for outer in roots:
        scripts = scripts_of(read_package(files.texts[posixpath.join(outer, "package.json")]))
        enters_each = "test" in scripts and any("--workspaces" in script for script in scripts.values())
        if outer != root and inside(root, outer) and enters_each:
            return True
    return False


def _only_starts_its_packages(package: Package) -> bool:
    lines = _lines_of_test_script(package.text(*MANIFESTS))
    return bool(package.nested and len(lines) == 1 and _ONLY_STARTS_THE_PACKAGES.fullmatch(lines[0].strip()))


def _is_started_from(homes: Sequence[str], package: Package) -> bool:
    """Return whether a package has a `test` script, and belongs to a workspace in one of some folders."""
    if _test_script_name(package.text(*MANIFESTS)) != "test":
        return False
    return any(is_member(lambda path: package.files.texts.get(path, ""), package.root, home) for home in homes)


def _lines_of_test_script(manifest: str) -> list[str]:
    """Return the test script between its `pre` and `post` scripts."""
    name = _test_script_name(manifest)
    scripts = scripts_of(read_package(manifest))
    return [scripts[key] for key in (f"pre{name}", name, f"post{name}") if key in scripts]


def _suite_of(package: Package) -> Suite | None:
    manifest = package.text(*MANIFESTS)
    name = _test_script_name(manifest)
    if not name:
        declared = package.calls_in_makefile(parse_call)
        suite = package.suite("javascript", manifest, declared, _customary_calls(package, manifest))
        return suite if suite.calls else None

    scripts = scripts_of(read_package(manifest))
    lines = _lines_of_test_script(manifest)
    found = [call_in(step, parse_call) for step in steps(" ; ".join(lines), scripts)]
    calls = [call for call in found if call]

    declared = calls or package.calls_in_makefile(parse_call)
    suite = package.suite("javascript", manifest, declared, _customary_calls(package, manifest))
    is_make_outermost = suite.script and not any(re.search(r"\b(make|just|task)\b", line) for line in lines)
    if is_make_outermost and package.makefile_mentions(r"\b(npm|pnpm|yarn|bun) (run )?test\b"):
        return suite
    if len(lines) == 1 and is_one_plain_call(lines[0], parse_call) and not _has_runner_settings(package):
        return replace(suite, script="")
    return suite.through(_command_for(package, name))


def _has_runner_settings(package: Package) -> bool:
    """Return whether the package manager may start a script in another way than a shell would."""
    return any(_file_above(package, name) for name in (".npmrc", ".yarnrc.yml"))


def _command_for(package: Package, script: str) -> str:
    manager = "npm"
    for lock, name in _MANAGER_BY_LOCK.items():
        if _file_above(package, lock):
            manager = name
    # `bun test` is Bun's own runner, and not the script.
    if script == "test" and manager != "bun":
        return f"{manager} test"
    return f"{manager} run {script}"


def _file_above(package: Package, name: str) -> bool:
    """Return whether a file lies in the package's folder, or in one above it."""
    folder = package.root
    while posixpath.join(folder, name) not in package.files.paths:
        if not folder:
            return False
        folder = posixpath.dirname(folder)
    return True


def _customary_calls(package: Package, manifest: str) -> list[Call]:
    if package.nested and not package.tests:
        return []
    runners = _runners_in(manifest)
    has_script = bool(_test_script_name(manifest))
    # Mocha is often a dependency of a script that starts it in a browser, or with files that only the script knows.
    if runners and (runners[0] != "mocha" or not has_script):
        return [Call(runners[0])]
    if has_script:
        return []
    if package.tests and package.files.matching("bun:test", [package.root or "."]):
        return [Call("bun")]
    if any(re.search(r"[._-]test\.[cm]?js$", path) for path in package.tests):
        return [Call("node")]
    return []


def _test_script_name(manifest: str) -> str:
    """Return the name of a package's test script. The one that `npm init` writes does not count."""
    scripts = scripts_of(read_package(manifest))
    for name in _SCRIPT_NAMES:
        if scripts.get(name) and "no test specified" not in scripts[name]:
            return name
    return ""


def _runners_in(manifest: str) -> list[str]:
    return [runner for name, runner in _RUNNER_BY_PACKAGE.items() if re.search(rf'"{name}"\s*:', manifest)]
