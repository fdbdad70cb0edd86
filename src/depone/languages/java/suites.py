"""Finds the suites of Maven and Gradle."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from depone.guard.paths import inside
from depone.languages.java import pom
from depone.languages.java.traits import JVM_SUFFIXES
from depone.languages.recipes import Call
from depone.languages.roles import role_of
from depone.languages.suites import Suite, TreeFiles, folders_with, packages_of

_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
MANIFESTS = ("pom.xml", *_GRADLE_SETTINGS, *_GRADLE_BUILDS)

_TOOLS = {"mvn": "mvn", "mvnw": "mvn", "gradle": "gradle", "gradlew": "gradle"}
_GOALS = {"mvn": ("test", "verify", "package", "install"), "gradle": ("test", "check", "build")}


def parse_call(words: Sequence[str]) -> Call | None:
    """Return the call that some words make, if they start Maven or Gradle with a goal that runs the tests."""
    if not words or words[0] not in _TOOLS:
        return None
    tool = _TOOLS[words[0]]
    if not any(word.rpartition(":")[2] in _GOALS[tool] for word in words[1:]):
        return None
    return Call(tool, tuple(words[1:]))


def find_suites(files: TreeFiles) -> list[Suite]:
    """Return a suite for each build that has test files. One build covers all its modules."""
    maven = _maven_roots(files)
    roots = maven | _gradle_roots(files)
    tests = _tests_by_root(files, roots)
    suites = []
    for package in packages_of(files, tests):
        tool = "mvn" if package.root in maven else "gradle"
        declared = package.calls_in_makefile(parse_call)
        suites.append(package.suite("java", "", declared, [Call(tool, ("test",))]))
    return suites


def _tests_by_root(files: TreeFiles, roots: set[str]) -> dict[str, list[str]]:
    """Return the test code of each build. A test class may lie in a file of any name, in any language of the JVM."""
    tests = defaultdict(list)
    for path in files.paths:
        if not path.endswith(JVM_SUFFIXES) or role_of(path) not in ("test", "support"):
            continue
        around = [root for root in roots if inside(path, root)]
        if around:
            tests[max(around, key=len)].append(path)
    return tests


def _maven_roots(files: TreeFiles) -> set[str]:
    """Return the folders of the POMs that no other lists as a module."""
    folders = folders_with(files, ["pom.xml"])
    modules = set()
    for folder in folders:
        for module in pom.modules(files.texts[posixpath.join(folder, "pom.xml")]):
            modules.add(posixpath.normpath(posixpath.join(folder, module)))
    # A POM among another project's sources is a sample or a template.
    return {folder for folder in folders - modules if "/src/" not in f"/{folder}"}


def _gradle_roots(files: TreeFiles) -> set[str]:
    """Return the folders that have a settings script, and those with a build script that lie in none of them."""
    with_settings = folders_with(files, _GRADLE_SETTINGS)
    roots = set(with_settings)
    for folder in folders_with(files, _GRADLE_BUILDS):
        if not any(folder == other or inside(folder, other) for other in with_settings):
            roots.add(folder)
    return roots
