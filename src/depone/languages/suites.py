"""A test suite, and what the languages share in finding theirs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from depone.guard.paths import inside
from depone.languages import makefile
from depone.languages.recipes import Call, CallReader, call_in, steps
from depone.languages.registry import TRAITS
from depone.languages.roles import role_of

SUFFIXES: dict[str, tuple[str, ...]] = {name: traits.suffixes for name, traits in TRAITS.items()}
# The policy's own command may test files of any kind.
SUFFIXES["command"] = ("",)
_PACKAGE_NAME = re.compile(r'^\s*(?:name\s*=|module\b)\s*"?([\w@/.-]+)|"name"\s*:\s*"([^"]+)"', re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    """`declared`: a Makefile or script spells the calls out. With no calls, `unknown` holds what could not be read."""

    root: str
    language: str
    calls: tuple[Call, ...] = ()
    declared: bool = False
    unknown: str = ""
    names: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    discovery: tuple[tuple[str, str], ...] = ()
    unittest_only: bool = False
    junit: str = ""

    @property
    def runner(self) -> str:
        return self.calls[0].runner if self.calls else "unknown"

    def calling(self, calls: tuple[Call, ...]) -> "Suite":
        return replace(self, calls=calls)

    @property
    def command(self) -> str:
        if self.language == "command":
            return self.calls[0].args[0]
        return " && ".join(map(str, self.calls)) or self.unknown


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
        texts = [self.text(name) for name in makefile.NAMES]
        parsed = makefile.Makefile(next(filter(None, texts), ""))
        lines = parsed.commands("test") or parsed.commands("tests") or parsed.commands("check")
        calls = [call_in(step, read_call, parsed.exports()) for line in lines for step in steps(line)]
        return [call for call in calls if call]

    def suite(self, language: str, manifest: str, declared: Sequence[Call], customary: Sequence[Call]) -> Suite:
        """Return its suite, with the calls that it declares, or else with those that are the language's custom."""
        calls = tuple(dict.fromkeys(declared or customary))
        return Suite(self.root, language, calls, bool(declared), names=self._names(manifest), nested=self.nested)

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
