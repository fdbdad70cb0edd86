"""Finds the suites of PHPUnit."""

import posixpath
from collections.abc import Sequence

from depone.languages.php import composer
from depone.languages.recipes import Call
from depone.languages.suites import Package, Suite, TreeFiles, folders_with, packages_of, tests_by_root

CONFIGURATIONS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
MANIFESTS = ("composer.json", *CONFIGURATIONS)


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if they start PHPUnit."""
    if list(words[:1]) == ["phpunit"]:
        return Call("phpunit", tuple(words[1:]))
    return None


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each package that has test files."""
    # In a repository of many packages, one configuration at the top often runs the tests of them all.
    roots = folders_with(files, CONFIGURATIONS) or folders_with(files, MANIFESTS)
    tests = {root: found for root, found in tests_by_root(files, "php", roots).items() if root in roots}
    suites = []
    for package in packages_of(files, tests):
        manifest = package.text("composer.json")
        declared = package.calls_in_makefile(parse_call)
        suite = package.suite("php", manifest, declared, [_bare_call(package)])
        has_a_command = suite.declared or bool(suite.script)
        if not has_a_command and "test" in composer.section(manifest, "scripts"):
            suite = suite.through("composer test")
        suites.append(suite)
    return suites


def _bare_call(package: Package) -> Call:
    """Return the call of PHPUnit. Without a configuration, it has to be told where the tests are."""
    if package.text(*CONFIGURATIONS).strip():
        return Call("phpunit")
    folders = {posixpath.relpath(path, package.root or ".").partition("/")[0] for path in package.tests}
    if len(folders) == 1:
        return Call("phpunit", tuple(folders))
    return Call("phpunit", ("tests" if "tests" in folders else ".",))
