"""Finds the new imports that a fresh clone could not satisfy: undeclared packages, and files that Git ignores."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from depone.core import limits
from depone.core.text import decode
from depone.languages.generated import says_generated
from depone.languages.imports import Import, Importer
from depone.languages.registry import language_of
from depone.languages.roles import role_of
from depone.scans.models import FileVersions, MissingImport
from depone.system.git.repository import Repository, join_rows, shown, split_rows

_SAMPLES = re.compile(r"(^|/)(docs?|examples?|samples?|templates?|fixtures?|__fixtures__|testdata|data|vendor)/")
_MOST_FILES_SEARCHED = 50


class TreeOnDisk:
    """A tree with the checkout around it, as `languages.imports.Project` describes."""

    def __init__(self, repo: Repository, tree: str) -> None:
        self._repo = repo
        self._tree = tree
        self._cached_text = cache(self._read)

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(shown(entry.path) for entry in self._repo.entries(self._tree))

    @cached_property
    def stems(self) -> frozenset[str]:
        # A file such as `yaml.md` is no module.
        code = [path for path in self.paths if language_of(path)]
        stems = set()
        for path in code:
            for name in path.split("/"):
                stems.add(name.partition(".")[0])
        return frozenset(stems)

    def text(self, path: str) -> str:
        if path not in self.paths:
            return ""
        return self._cached_text(path)

    def files_in(self, folder: str) -> Sequence[str]:
        return self._by_folder.get(folder, [])

    def on_disk(self, pattern: str) -> Sequence[str]:
        root = self._repo.root
        return [path.relative_to(root).as_posix() for path in sorted(root.glob(pattern))]

    def text_on_disk(self, path: str) -> str:
        try:
            with (self._repo.root / path).open("rb") as file:
                return decode(file.read(limits.SCANNED_BYTES))
        except OSError:
            return ""

    def _read(self, path: str) -> str:
        document = self._repo.document(self._tree, path)
        if document is None:
            return ""
        return document.text

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in sorted(self.paths):
            files[posixpath.dirname(path)].append(path)
        return files


@dataclass(frozen=True)
class _Use:
    """One import in one file."""

    path: str
    imported: Import
    importer: Importer


class ImportCheck:
    """Takes the changed files one at a time, and then says which of their new imports would fail."""

    def __init__(self, repo: Repository, base_tree: str, tree: str) -> None:
        self._repo = repo
        self._base_tree = base_tree
        self._tree = tree
        self._project = TreeOnDisk(repo, tree)
        self._new_uses: list[_Use] = []
        self._untracked_by_change: list[str] = []

    def read(self, versions: FileVersions) -> None:
        """Note the imports that one changed file gains."""
        path = versions.file.path
        if versions.new is None:
            if os.path.isfile(self._repo.root / path):
                # The file has left the tree but is still on disk, so old imports of it go on working here.
                self._untracked_by_change.append(path)
            return
        before = {_identity(use) for use in _uses(versions.old_path, versions.old or "")}
        self._new_uses += [use for use in _uses(path, versions.new) if _identity(use) not in before]

    def ignored_files(self) -> list[MissingImport]:
        """Return the new imports of files that lie in the checkout, and that Git ignores."""
        wanted: dict[str, _Use] = {}
        for use in self._new_uses:
            for file in self._files_only_on_disk(use):
                wanted.setdefault(file, use)
        for file in self._untracked_by_change[:_MOST_FILES_SEARCHED]:
            for use in self._uses_that_may_load(file):
                if file in self._files_only_on_disk(use):
                    wanted.setdefault(file, use)

        found = []
        for file, pattern in self._ignoring_patterns(list(wanted)).items():
            use = wanted[file]
            if not self._is_built(file, use.importer):
                found.append(MissingImport(path=use.path, line=use.imported.line, missing=file, decided_by=pattern))
        return found

    def undeclared_packages(self) -> list[MissingImport]:
        """Return the first new import of each package that no manifest declares."""
        found = {}
        settled = set()
        for use in self._new_uses:
            package = use.importer.package_of(use.imported)
            if not package or package in found or _SAMPLES.search(use.path):
                continue
            # Each package is looked up once for each folder.
            question = (package, posixpath.dirname(use.path))
            if question in settled:
                continue
            settled.add(question)
            manifest = use.importer.manifest_lacking(use.imported, use.path, self._project)
            if manifest is None:
                continue
            if self._files_only_on_disk(use):
                continue  # It is a local file after all, and `ignored_files` deals with those.
            if self._base_relies_on(package, use):
                continue
            found[package] = MissingImport(path=use.path, line=use.imported.line, missing=package, decided_by=manifest)
        return list(found.values())

    def _files_only_on_disk(self, use: _Use) -> list[str]:
        """Return the files that an import loads, and that lie in the checkout but not in the tree."""
        files = []
        for candidates in use.importer.files_wanted(use.imported, use.path, self._project):
            inside = [path for path in candidates if not path.startswith(("../", "/"))]
            if not self._project.paths.isdisjoint(inside):
                continue
            for path in inside:
                if os.path.isfile(self._repo.root / path):
                    files.append(path)
                    break
        return files

    def _uses_that_may_load(self, file: str) -> Iterator[_Use]:
        """Yield the imports of the files that mention a file's name or folder, and of the files beside it."""
        folder, name = posixpath.split(file)
        words = [name.partition(".")[0], posixpath.basename(folder)]
        paths = list(self._repo.mentioning(self._tree, [word for word in words if word]))
        paths.extend(self._project.files_in(folder))
        for path in paths[:_MOST_FILES_SEARCHED]:
            yield from _uses(path, self._project.text(path))

    def _ignoring_patterns(self, files: Sequence[str]) -> dict[str, str]:
        """Return the place of the pattern that ignores each file, for those that one does."""
        places = {}
        # Git refuses to answer for a path behind a link, or inside a submodule, so each is asked about alone.
        for file in files[:_MOST_FILES_SEARCHED]:
            question = join_rows([os.fsencode(file)])
            answer = split_rows(self._repo.run("check-ignore", "-v", "-z", "--stdin", stdin=question, ok=(0, 1, 128)))
            if not answer:
                continue
            ignore_file, line, pattern = answer[:3]
            # Git also names a pattern that takes the file back in.
            if not pattern.startswith(b"!"):
                places[file] = f"{shown(ignore_file)}:{shown(line)}"
        return places

    def _is_built(self, file: str, importer: Importer) -> bool:
        """Return whether a build step seems to write a file."""
        if "node_modules/" in file or importer.is_built(file, self._project):
            return True
        if says_generated(self._project.text_on_disk(file)):
            return True
        for path in self._repo.mentioning(self._tree, [posixpath.basename(file)])[:_MOST_FILES_SEARCHED]:
            if role_of(path) == "build" and _names_as_output(file, self._project.text(path)):
                return True
            if re.search(rf"go:generate.*{re.escape(posixpath.basename(file))}", self._project.text(path)):
                return True
        return False

    def _base_relies_on(self, package: str, use: _Use) -> bool:
        """Return whether the base imports a package already, from code that is as widely used as the new import's."""
        is_source = role_of(use.path) == "source"
        base = TreeOnDisk(self._repo, self._base_tree)
        for path in self._repo.mentioning(self._base_tree, [package])[:_MOST_FILES_SEARCHED]:
            if is_source and role_of(path) != "source":
                continue
            for old in _uses(path, base.text(path)):
                if old.importer.package_of(old.imported) != package:
                    continue
                # Where the base declares it, the change has taken that away.
                return old.importer.manifest_lacking(old.imported, path, base) is not None
        return False


def _uses(path: str, text: str) -> list[_Use]:
    """Return the imports of a file that it cannot do without."""
    language = language_of(path)
    if language is None:
        return []
    importer = language.importer()
    if importer is None:
        return []
    return [_Use(path, imported, importer) for imported in importer.imports(path, text) if not imported.is_optional]


def _identity(use: _Use) -> tuple[str, tuple[str, ...]]:
    return use.imported.module, use.imported.members


def _names_as_output(file: str, build_file: str) -> bool:
    """Return whether a build file names a file as a target, after a redirection, or under a key for output."""
    name = rf"[\w./$()-]*{re.escape(posixpath.basename(file))}"
    output_key = r"(>|\s-o|out\w*|write\w*|[-_]file|dest\w*|\b(cp|copy\w*) \S+|open\()"
    return bool(re.search(rf"^{name}\s*:|{output_key}[\s=:\"']*{name}", build_file, re.MULTILINE))
