"""Parses the changed code, and applies the heuristics that need whole files and the repository around them."""

import os
import posixpath
import tempfile
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from depone.core import limits
from depone.core.change import ChangedFile, Document
from depone.languages.idioms import Idioms
from depone.languages.imports import folders_above
from depone.languages.registry import language_of
from depone.languages.roles import TEST_SIDE, role_of
from depone.languages.sketch import Sketch
from depone.system import environment, process
from depone.system.git.repository import Entry, Repository, shown
from depone.system.git.trees import Delta
from depone.testrun.models import CodeSigns
from depone.testrun.rules.heuristics import table

_MOST_SEARCHED_WORDS = 500
_MOST_PACKAGE_FILES = 2_000
_MOST_PACKAGE_BYTES = 32 * limits.MIB


def code_signs(repo: Repository, tree: str, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> CodeSigns:
    """Return what the heuristics notice. A file that is too large, or does not parse, is not among the `paths`."""
    code = _ChangedCode(repo, tree, deltas, files)
    findings = [finding for heuristic in table.HEURISTICS for finding in heuristic.judge(code)]
    paths = [version.path for version in code.sources if version.new is not None]
    return CodeSigns(paths=tuple(paths), findings=tuple(findings))


def _idioms_of(path: str) -> Idioms | None:
    language = language_of(path)
    return language.idioms() if language else None


def _sketch(document: Document | None) -> Sketch | None:
    if document is None or document.unread:
        return None
    idioms = _idioms_of(document.path)
    if idioms is None:
        return None
    try:
        return idioms.sketch(document.path, document.text)
    except RecursionError:
        # Only generated code nests this deeply.
        return None


class _Version:
    """One changed file, before and after."""

    def __init__(self, path: str, idioms: Idioms, old: Document | None, new: Document | None) -> None:
        self.path = path
        self.idioms = idioms
        self._old = old
        self._new = new

    @cached_property
    def old(self) -> Sketch | None:
        return _sketch(self._old)

    @cached_property
    def new(self) -> Sketch | None:
        return _sketch(self._new)


class _ChangedCode:
    """The repository, as `heuristics.code.ChangedCode` describes it."""

    def __init__(self, repo: Repository, tree: str, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> None:
        self._repo = repo
        self._tree = tree
        self._roles = {file.path: file.role for file in files}
        self._sketches: dict[str, Sketch | None] = {}
        self._answers: dict[tuple[str, ...], str] = {}
        self.sources: list[_Version] = []
        self.tests: list[_Version] = []

        wanted = [(delta, file) for delta, file in zip(deltas, files, strict=True) if _is_code(file)]
        wanted = wanted[: limits.SKETCHED_FILES]
        entries = [entry for delta, _ in wanted for entry in (delta.old, delta.new) if entry]
        documents = dict(zip(entries, repo.documents(entries, limits.SKETCHED_BYTES), strict=True))
        for delta, file in wanted:
            idioms = _idioms_of(file.path)
            assert idioms
            old, new = (documents[entry] if entry else None for entry in (delta.old, delta.new))
            side = self.sources if file.role == "source" else self.tests
            side.append(_Version(file.path, idioms, old, new))

    def mentioning(self, words: Collection[str], *, tests: bool) -> Sequence[Document]:
        if not words:
            return []
        paths = self._repo.mentioning(self._tree, sorted(words)[:_MOST_SEARCHED_WORDS])
        wanted = [path for path in paths if _idioms_of(path) and self._is_test_side(path) == tests]
        entries = [self._entries[path] for path in wanted[: limits.RELATED_TEST_FILES] if path in self._entries]
        return self._repo.documents(entries, limits.SKETCHED_BYTES)

    def _is_test_side(self, path: str) -> bool:
        """Return whether a file belongs with the tests. A changed file's role comes from its users, not its name."""
        role = self._roles.get(path) or role_of(path)
        return role in TEST_SIDE

    def paths_named(self, name: str) -> Sequence[str]:
        return self._paths_by_name.get(name, [])

    def sketch(self, path: str) -> Sketch | None:
        for version in (*self.sources, *self.tests):
            if version.path == path:
                return version.new
        if path not in self._sketches:
            self._sketches[path] = _sketch(self._repo.document(self._tree, path, most=limits.SKETCHED_BYTES))
        return self._sketches[path]

    def installed(self, near: str, patterns: Sequence[str]) -> Mapping[str, bytes] | None:
        for checkout in self._repo.checkouts():
            for folder in folders_above(near):
                for pattern in patterns:
                    package = next((checkout / folder).glob(pattern), None)
                    if package is not None:
                        return _files_of(package)
        return None

    def ask(self, command: Sequence[str]) -> str:
        key = tuple(command)
        if key not in self._answers:
            with tempfile.TemporaryDirectory(prefix="depone-") as folder:
                env = environment.without_credentials(())
                finished = process.run(command, cwd=Path(folder), env=env, seconds=20, stderr=False)
            self._answers[key] = finished.output.strip() if finished.code == 0 else ""
        return self._answers[key]

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {shown(entry.path): entry for entry in self._repo.entries(self._tree)}

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._entries:
            paths[posixpath.basename(path)].append(path)
        return paths


def _is_code(file: ChangedFile) -> bool:
    if file.kind != "text" or file.same_program or file.role not in ("source", *TEST_SIDE):
        return False
    return _idioms_of(file.path) is not None


def _files_of(package: Path) -> dict[str, bytes] | None:
    """Return the contents of an installed package by path, or None if it is too large to search."""
    files: dict[str, bytes] = {}
    size = 0
    for folder, _, names in os.walk(package):
        for name in names:
            path = Path(folder, name)
            if name.endswith((".pyc", ".map")) or not path.is_file():
                continue
            size += path.stat().st_size
            if size > _MOST_PACKAGE_BYTES or len(files) == _MOST_PACKAGE_FILES:
                return None
            files[path.relative_to(package).as_posix()] = path.read_bytes()
    return files
