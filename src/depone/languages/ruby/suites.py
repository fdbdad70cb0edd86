"""Finds the suites of RSpec, minitest and test-unit."""

import posixpath
import re
from collections.abc import Sequence

from depone.languages.imports import folders_above
from depone.languages.recipes import Call
from depone.languages.suites import Package, Suite, TreeFiles, folders_with, packages_of, tests_by_root

MANIFESTS = ("Gemfile", "Rakefile", ".rspec")
_TEST_FILES = "'{test,spec}/**/{test_*,spec_*,*_test,*_spec}.rb', '{test_*,*_test}.rb'"
_LOAD_EACH_FILE = f"Dir[{_TEST_FILES}].sort.each {{ |file| require File.expand_path(file) }}"

_TEST_TASK = re.compile(r"""TestTask\b|\bHoe\.spec\b|\btask[ (]+(:test\b|["']test["']|test:)""")


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if they start RSpec or a task that runs the tests."""
    if list(words[:2]) == ["bundle", "exec"]:
        words = words[2:]
    if list(words[:1]) == ["rspec"]:
        return Call("rspec", tuple(words[1:]))
    if list(words[:2]) in (["rake", "test"], ["rake", "spec"], ["rails", "test"]):
        return Call(words[0], tuple(words[1:]))
    return None


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each project that has test files."""
    roots = folders_with(files, MANIFESTS)
    suites = []
    for package in packages_of(files, tests_by_root(files, "ruby", roots)):
        declared = package.calls_in_makefile(parse_call)
        customary = _customary_calls(package)
        if declared or customary:
            suites.append(package.suite("ruby", "", declared, customary))
    return suites


def _customary_calls(package: Package) -> list[Call]:
    own = [path for path in package.tests if not _has_its_own_bundle(package, path)]
    tests = [posixpath.relpath(path, package.root or ".") for path in own]
    specs = [path for path in tests if path.startswith("spec/")]
    others = [path for path in tests if path.startswith("test/") or "/" not in path]
    calls = []
    if specs and _uses_rspec(package):
        calls.append(Call("rspec"))
    else:
        others.extend(specs)
    if not others:
        return calls

    if posixpath.join(package.root, "bin/rails") in package.files.paths:
        calls.append(Call("rails", ("test",)))
    elif _TEST_TASK.search(package.text("Rakefile")):
        calls.append(Call("rake", ("test",)))
    else:
        # No task runs the tests, so Ruby loads their files itself.
        calls.append(Call("ruby", ("-Ilib", "-Itest", "-Ispec", "-e", _LOAD_EACH_FILE)))
    return calls


def _has_its_own_bundle(package: Package, test: str) -> bool:
    """Return whether a test lies below a Gemfile among the tests, as one of a sample or an acceptance suite does."""
    if package.text(*MANIFESTS).strip():
        return False
    below_the_root = [folder for folder in folders_above(test) if len(folder) > len(package.root)]
    return any(posixpath.join(folder, "Gemfile") in package.files.paths for folder in below_the_root)


def _uses_rspec(package: Package) -> bool:
    """Return whether the files in spec/ are for RSpec. minitest has specs too."""
    if posixpath.join(package.root, ".rspec") in package.files.paths:
        return True
    specs = [posixpath.join(package.root, "spec")]
    if package.files.matching("RSpec|rspec", specs):
        return True
    return not package.files.matching("minitest", specs)
