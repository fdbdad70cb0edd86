"""A test suite, and what the languages share in finding theirs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from depone.guard.paths import inside
from depone.languages import makefile, own_command
from depone.languages.recipes import Call, CallReader, call_in, steps
from depone.languages.registry import TRAITS
from depone.languages.roles import role_of

SUFFIXES: dict[str, tuple[str, ...]] = {name: traits.suffixes for name, traits in TRAITS.items()}
# The policy's own command may test files of any kind.
SUFFIXES["command"] = ("",)
_PACKAGE_NAME = re.compile(r'^\s*(?:name\s*=|module\b)\s*"?([\w@/.-]+)|"name"\s*:\s*"([^"]+)"', re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    """One package's tests, and how they are run.

    `script` is the project's own command, where that is more than a bare call of a runner. `calls` are the bare calls
    that it makes, as far as its text shows, or else those that are the language's custom. `declared` says that they
    are spelt out. `inner` are the other suites in and below its folder, which the script may run too.
    """

    root: str
    language: str
    calls: tuple[Call, ...] = ()
    declared: bool = False
    script: str = ""
    inner: tuple["Suite", ...] = ()
    # The names by which other packages may refer to this one, and the folders of the packages inside it.
    names: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    # More paths whose change affects the suite, as globs.
    paths: tuple[str, ...] = ()
    # These two say how to run Python's tests where pytest is not installed.
    discovery: tuple[tuple[str, str], ...] = ()
    unittest_only: bool = False
    # The tool whose steps the script repeats in the project's own environment, such as tox.
    task_runner: str = ""
    # What that tool runs in each environment of its default run: a pattern for the environment's name, and its steps.
    environments: tuple[tuple[str, str], ...] = ()
    # A command of the project's that Depone does not run, and why.
    not_run: str = ""
    # The user has asked for this very command, or has allowed installing.
    may_install: bool = False
    # The test command of the workspace around it runs it, whatever its folder is called.
    is_started_from_above: bool = False
    # A crate is a suite even without tests, since it has to compile.
    has_tests: bool = True
    junit: str = ""

    @property
    def runner(self) -> str:
        return self.calls[0].runner if self.calls else "unknown"

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the files that its tests can have."""
        if self.script and self.inner:
            return SUFFIXES["command"]
        return SUFFIXES[self.language]

    def calling(self, calls: tuple[Call, ...]) -> "Suite":
        return replace(self, calls=calls)

    def through(self, script: str) -> "Suite":
        """Return the suite as a command of the project's runs it."""
        return replace(self, script=script, calls=self.calls or (Call("script", (script,)),))

    @property
    def command(self) -> str:
        if self.script:
            return self.script
        if self.language == "command":
            return self.calls[0].args[0]
        return " && ".join(map(str, self.calls))


class TreeFiles(Protocol):
    """The files of one tree, without those of other people's packages."""

    @property
    def paths(self) -> Collection[str]:
        """The path of every file."""

    @property
    def texts(self) -> dict[str, str]:
        """The texts of the manifests and Makefiles, by path."""

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        """Return the files among some globs that have a line which matches an extended regular expression."""


@dataclass(frozen=True)
class Package:
    """A folder that may have a suite. `tests` are its own test files, and `nested` the packages inside it."""

    files: TreeFiles
    root: str
    tests: list[str]
    nested: tuple[str, ...]

    def text(self, *names: str) -> str:
        """Return the texts of some of its manifests, one after the other."""
        return "\n".join(self.files.texts.get(posixpath.join(self.root, name), "") for name in names)

    def calls_in_makefile(self, read_call: CallReader) -> list[Call]:
        """Return the calls of a runner that its Makefile's test target makes."""
        target = self._test_target
        if target is None:
            return []
        calls = []
        for line in target.lines:
            for step in steps(line):
                call = call_in(step, read_call, target.variables)
                if call:
                    calls.append(call)
        return calls

    def makefile_mentions(self, pattern: str) -> bool:
        """Return whether a line that its Makefile's test target runs matches a regular expression."""
        target = self._test_target
        return target is not None and any(re.search(pattern, line) for line in target.lines)

    def suite(self, language: str, manifest: str, declared: Sequence[Call], customary: Sequence[Call]) -> Suite:
        """Return its suite, with the calls that it declares, or else with those that are the language's custom."""
        calls = tuple(dict.fromkeys(declared or customary))
        suite = Suite(self.root, language, calls, bool(declared), names=self._names(manifest), nested=self.nested)
        if not calls:
            return suite
        return own_command.applied_to(suite, self.files)

    @cached_property
    def _test_target(self) -> makefile.TestTarget | None:
        return own_command.test_target(self.files, self.root)

    def _names(self, manifest: str) -> tuple[str, ...]:
        """Return the names by which other packages may refer to it."""
        names = [posixpath.basename(self.root)]
        declared = _PACKAGE_NAME.search(manifest)
        if declared:
            names.append(declared[1] or declared[2])
        spellings = {spelling for name in names if name for spelling in (name, name.replace("-", "_"))}
        return tuple(sorted(spellings))


def folders_with(files: TreeFiles, names: Collection[str], holds: Callable[[str], bool] = lambda _: True) -> set[str]:
    """Return the folders that have a manifest with one of some names, for whose text `holds` is true."""
    manifests = [path for path, text in files.texts.items() if posixpath.basename(path) in names and holds(text)]
    return {posixpath.dirname(path) for path in manifests}


def tests_by_root(files: TreeFiles, language: str, roots: Collection[str]) -> dict[str, list[str]]:
    """Return a language's test files under the nearest of `roots`. Those that lie in none come under the empty one."""
    tests = defaultdict(list)
    for path in files.paths:
        if path.endswith(SUFFIXES[language]) and role_of(path) == "test":
            folder = posixpath.dirname(path)
            while folder and folder not in roots:
                folder = posixpath.dirname(folder)
            tests[folder].append(path)
    return dict(tests)


def packages_of(files: TreeFiles, tests: dict[str, list[str]]) -> list[Package]:
    """Return a package for each root, in order."""
    packages = []
    for root in sorted(tests):
        nested = tuple(other for other in sorted(tests) if other != root and inside(other, root))
        packages.append(Package(files, root, tests[root], nested))
    return packages
