"""Finds the suites of CTest."""

import re
from collections.abc import Sequence

from depone.guard.paths import inside
from depone.languages.cpp import cmake
from depone.languages.recipes import Call
from depone.languages.suites import Suite, TreeFiles, folders_with, packages_of

MANIFESTS = ("CMakeLists.txt",)

_OTHERS_CODE = re.compile(r"(^|/)(extern(al)?s?|deps|(third|3rd)[-_]?party|contrib|subprojects)/", re.I)
_ENABLES_TESTS = r"^[[:space:]]*(enable_testing|ENABLE_TESTING|(include|INCLUDE) *\( *CTest)"
_TESTS_OPTION = re.compile(r"(\w+_)?(UNIT_?)?TEST(S|ING)?", re.I)
# Options for other kinds of test are off for a reason.
_SPECIAL_TESTS = re.compile(r"fuzz|perf|bench|cuda|gpu|slow|long|stress|network|integration|system|install|extra", re.I)


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if they begin with `ctest`."""
    if list(words[:1]) != ["ctest"]:
        return None
    return Call("ctest", tuple(words[1:]))


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each outermost CMake project that enables testing."""
    folders = {folder for folder in folders_with(files, MANIFESTS) if not _OTHERS_CODE.search(f"{folder}/")}
    if not folders:
        return []
    scripts = files.matching(_ENABLES_TESTS, ["*CMakeLists.txt", "*.cmake"])
    scripts = [path for path in scripts if path in files.paths and not _OTHERS_CODE.search(path)]
    roots = []
    for folder in folders:
        is_outermost = not any(other != folder and inside(folder, other) for other in folders)
        if is_outermost and any(inside(script, folder) for script in scripts):
            roots.append(folder)

    suites = []
    for package in packages_of(files, {root: [] for root in roots}):
        suites.append(package.suite("cpp", "", [], [Call("ctest")]))
    return suites


def options_for_tests(text: str) -> list[str]:
    """Return the arguments that switch on the options by which a CMakeLists.txt leaves its tests out."""
    arguments = []
    for command in cmake.commands_or_nothing(text):
        if command.name != "option" or not command.values:
            continue
        name = command.values[0]
        is_negative = re.search(r"(^|_)(NO|DISABLE|SKIP|WITHOUT)_", name, re.I)
        if _TESTS_OPTION.fullmatch(name) and not is_negative and not _SPECIAL_TESTS.search(name):
            arguments.append(f"-D{name}=ON")
    return arguments
