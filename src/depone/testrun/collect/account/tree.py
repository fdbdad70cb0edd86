"""The files of the change's tree, sorted into packages."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from depone.languages import ecosystems
from depone.languages.ecosystems import Ecosystem
from depone.languages.edits import outline
from depone.languages.outline import Definition
from depone.languages.roles import in_test_folder, unit_of
from depone.system.git.repository import Entry, Repository, shown


class Package(NamedTuple):
    """The code of one ecosystem below one of its manifests. What lies below none has the empty root."""

    ecosystem: Ecosystem
    root: str


class Tree:
    """One Git tree. Each part is read when it is first needed, and only once."""

    def __init__(self, repo: Repository, sha: str) -> None:
        self._repo = repo
        self._sha = sha
        self._texts: dict[str, str] = {}
        self._matches: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self._tests: dict[str, list[Definition]] = {}

    @cached_property
    def paths(self) -> dict[str, Entry]:
        """Every file, by its path."""
        return {shown(entry.path): entry for entry in self._repo.entries(self._sha)}

    @cached_property
    def manifests(self) -> dict[Package, list[str]]:
        """The paths of each package's manifests."""
        found = defaultdict(list)
        for path in self.paths:
            ecosystem = ecosystems.ecosystem_of_manifest(path)
            # A manifest among the tests lists what they need, or belongs to a fixture.
            if ecosystem and (ecosystem.has_test_packages or not in_test_folder(path)):
                found[Package(ecosystem, posixpath.dirname(path))].append(path)
        return dict(found)

    @cached_property
    def test_files(self) -> list[str]:
        """The files that are named and placed like tests."""
        return [path for path in self.paths if ecosystems.may_be_test_file(path)]

    @cached_property
    def _test_files_by_class(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.test_files:
            class_name = posixpath.splitext(posixpath.basename(path))[0]
            if class_name[:1].isupper():
                found[class_name].append(path)
        return dict(found)

    def test_file_named(self, class_name: str) -> str | None:
        """Return the test file that is named after a class, if there is just one."""
        paths = self._test_files_by_class.get(class_name, [])
        if len(paths) != 1:
            return None
        return paths[0]

    @cached_property
    def go_tests(self) -> dict[str, list[str]]:
        """Go's test files, by the folder under which their tests are reported."""
        found = defaultdict(list)
        for path in self.paths:
            if path.endswith("_test.go"):
                found[unit_of(path)].append(path)
        return dict(found)

    def package_of(self, path: str) -> Package | None:
        """Return the package of a file of code, or of a manifest."""
        ecosystem = ecosystems.ecosystem_of(path) or ecosystems.ecosystem_of_manifest(path)
        if ecosystem is None:
            return None
        return self.package_at(ecosystem, posixpath.dirname(path))

    def package_at(self, ecosystem: Ecosystem, folder: str) -> Package:
        """Return the package of one ecosystem in which a folder lies."""
        while folder and Package(ecosystem, folder) not in self.manifests:
            folder = posixpath.dirname(folder)
        return Package(ecosystem, folder)

    def packages_around(self, path: str) -> list[Package]:
        """Return the packages, of any ecosystem, whose manifests lie nearest above a file."""
        folder = path
        while folder:
            folder = posixpath.dirname(folder)
            candidates = [Package(ecosystem, folder) for ecosystem in ecosystems.ECOSYSTEMS]
            packages = [package for package in candidates if package in self.manifests]
            if packages:
                return packages
        return []

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the texts of those among some paths that are files."""
        present = [path for path in paths if path in self.paths]
        unread = [self.paths[path] for path in present if path not in self._texts]
        if unread:
            self._texts.update((document.path, document.text) for document in self._repo.documents(unread))
        return {path: self._texts.get(path, "") for path in present}

    def text(self, path: str) -> str:
        """Return a file's text, or nothing if there is no such file."""
        return self.texts([path]).get(path, "")

    def tests_in(self, path: str) -> list[Definition]:
        """Return the tests of a file. One in a language that Depone does not read has none."""
        if path not in self._tests:
            definitions = outline(path, self.text(path)).definitions
            self._tests[path] = [definition for definition in definitions if definition.is_test]
        return self._tests[path]

    def mentioning(self, words: Iterable[str]) -> list[str]:
        """Return the text files that hold any of some words."""
        wanted = sorted(word for word in words if word)
        if not wanted:
            return []
        return self._repo.mentioning(self._sha, wanted)

    def matching(self, pattern: str, globs: tuple[str, ...]) -> list[str]:
        """Return the files among some globs that have a line which matches an extended regular expression."""
        if (pattern, globs) not in self._matches:
            self._matches[pattern, globs] = self._repo.matching(self._sha, pattern, globs)
        return self._matches[pattern, globs]
