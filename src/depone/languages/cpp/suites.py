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
_CACHE_ENTRY = re.compile(r"^([\w.-]+):(\w+)=([^\r\n]*)", re.MULTILINE)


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
    commands = [command for command in cmake.commands_or_nothing(text) if command.values]
    names = [command.values[0] for command in commands if command.name == "option"]
    # A script may ask for a variable that it never declares.
    assigned = {command.values[0] for command in commands if command.name == "set"}
    for command in commands:
        if command.name == "if" and len(command.values) == 1 and command.values[0] not in assigned:
            names.append(command.values[0])
    return [f"-D{name}=ON" for name in dict.fromkeys(names) if _switches_tests_on(name)]


def _switches_tests_on(name: str) -> bool:
    is_negative = re.search(r"(^|_)(NO|DISABLE|SKIP|WITHOUT)_", name, re.I)
    return bool(_TESTS_OPTION.fullmatch(name)) and not is_negative and not _SPECIAL_TESTS.search(name)


def options_in_cache(text: str) -> dict[str, str]:
    """Return the settings in a CMakeCache.txt that the user has chosen, and those that switch tests on.

    CMake marks a variable from the command line only while no script declares it. Any other value may be an old
    default, and would hide a change of that default.
    """
    options = {}
    for name, kind, value in _CACHE_ENTRY.findall(text):
        is_for_tests = kind == "BOOL" and "TEST" in name.upper() and value.upper() in ("ON", "1", "TRUE", "YES")
        if kind == "UNINITIALIZED" or (is_for_tests and not name.startswith("CMAKE_")):
            options[name] = value
    return options
