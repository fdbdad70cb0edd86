"""Tells whether the product or only the tests use a file of one tree, from who imports or reads it.

Two searches answer that. For a file that lies among the tests, one follows the imports of the product files that name
its folder. For a file that lies in the source, the other goes back through its users until it meets the product.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property

from depone.core import limits
from depone.core.change import Role
from depone.languages import settings
from depone.languages.edits import blend, outline
from depone.languages.imports import Importer
from depone.languages.registry import language_of
from depone.languages.roles import PRODUCT, PROGRAM_SUFFIXES, TEST_SIDE
from depone.languages.tokens import texts_of, tokens_of
from depone.scans.collect.imports import TreeOnDisk
from depone.system.git.repository import Entry, Repository, shown
from depone.testrun.collect import looks
from depone.testrun.collect.looks import Look

_MOST_SEARCHES = 100
_MOST_USERS_READ = 300
_READ_AT_ONCE = 20


class Users(Enum):
    """Who uses a file. `SETTINGS` says that only the test runner's settings name it."""

    PRODUCT = auto()
    TESTS = auto()
    SETTINGS = auto()
    NOBODY = auto()
    # The search reached a limit.
    UNKNOWN = auto()


@dataclass(frozen=True)
class _References:
    """What some code refers to. `names` are the parts of the paths in its strings, and `words` those of dotted ones."""

    files: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()


class Usage(TreeOnDisk):
    """One tree, as `languages.imports.Tree` describes. `guess` gives the role of a path."""

    def __init__(self, repo: Repository, tree: str, guess: Callable[[str], Role]) -> None:
        super().__init__(repo, tree)
        self._guess = guess
        self._texts: dict[str, str] = {}
        self._searches: dict[str, list[str] | None] = {}
        self._references = cache(self._read_references)
        self._reached_through = cache(self._follow_the_product)
        self._look = cache(lambda path: looks.of(path, self.text(path)))

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self._entries)

    def text(self, path: str) -> str:
        self.load([path])
        return self._texts.get(path, "")

    def load(self, paths: Iterable[str]) -> None:
        """Read several files with one call of Git."""
        entries = [self._entries[path] for path in paths if path in self._entries and path not in self._texts]
        if entries:
            for document in self._repo.documents(entries, limits.SKETCHED_BYTES):
                self._texts[document.path] = document.text

    def ending_with(self, tail: str) -> list[str]:
        return [path for path in self._by_name.get(posixpath.basename(tail), ()) if f"/{path}".endswith(f"/{tail}")]

    def look_of(self, path: str) -> Look:
        """Return how much a file in the source looks like test material."""
        return self._look(path)

    def holds_tests(self, path: str) -> bool:
        """Return whether a file defines a test."""
        return any(definition.is_test for definition in outline(path, self.text(path)).definitions)

    def is_product(self, path: str) -> bool:
        """Return whether a file that is named like a test, or lies among the tests, belongs to the product."""
        if self._is_test_file(path):
            return False
        if self._is_public(path):
            return True
        return path in self._reached_through(looks.word_that_says_tests(path))

    def _is_test_file(self, path: str) -> bool:
        """Return whether a file is a test whoever imports it. In Rust a module of the product has tests too."""
        importer = _importer_of(path)
        if self._guess(path) != "test" or (importer and importer.declares_every_file):
            return False
        return importer is None or self.holds_tests(path)

    def users_of(self, path: str) -> Users:
        """Return who uses a file that lies in the source, directly or through other test material."""
        found = set()
        seen = {path}
        pending = [path]
        while pending:
            file = pending.pop()
            importer = _importer_of(file)
            if importer and importer.is_entry_point(file, self):
                return Users.PRODUCT
            # A framework may load such a user although nothing names it, as Django does its settings.
            needs_a_user = file != path and self.look_of(file) is Look.DOUBTFUL
            for user, use in self._uses_of(file):
                needs_a_user = False
                if use is not Users.PRODUCT:
                    found.add(use)
                elif not self._may_be_material(user):
                    return Users.PRODUCT
                elif user not in seen:
                    seen.add(user)
                    pending.append(user)
            if needs_a_user:
                return Users.PRODUCT
        for users in (Users.UNKNOWN, Users.TESTS, Users.SETTINGS):
            if users in found:
                return users
        return Users.NOBODY

    def _may_be_material(self, path: str) -> bool:
        return self._guess(path) == "source" and bool(_importer_of(path)) and self.look_of(path) is not Look.PRODUCT

    def _uses_of(self, path: str) -> Iterator[tuple[str, Users]]:
        """Yield each user of a file, and on whose behalf it uses it. The likeliest product files come first."""
        candidates = self._possible_users(path)
        if candidates is None:
            yield path, Users.UNKNOWN
            return
        candidates.sort(key=lambda user: (self._guess(user) != "source", -len(posixpath.commonpath([user, path]))))
        for index, user in enumerate(candidates[:_MOST_USERS_READ]):
            if index % _READ_AT_ONCE == 0:
                self.load(candidates[index : index + _READ_AT_ONCE])
            use = self._use(user, path)
            if use is not Users.NOBODY:
                yield user, use
        if len(candidates) > _MOST_USERS_READ:
            yield path, Users.UNKNOWN

    def _possible_users(self, path: str) -> list[str] | None:
        """Return the files that may use one, or None past the limit on searches."""
        importer = _importer_of(path)
        candidates = importer.only_importers(path, self) if importer else None
        if candidates is None:
            words = "|".join(map(_escaped, looks.words_that_name(path)))
            candidates = self._search(f"(^|[^[:alnum:]_])({words})([^[:alnum:]_]|$)")
        if candidates is None:
            return None
        if importer and importer.joins_folders:
            candidates = [*candidates, *self.files_in(posixpath.dirname(path))]
        return sorted(set(candidates) - {path})

    def _use(self, user: str, path: str) -> Users:
        """Return on whose behalf one file uses another. It is `PRODUCT` for a user that lies in the source."""
        role = self._guess(user)
        text = self.text(user)
        if settings.is_mixed(user) or role == "settings":
            return self._use_by_settings(user, path)
        if not user.endswith(PROGRAM_SUFFIXES):
            if role == "docs" and looks.is_documented(path, text):
                return Users.PRODUCT
            if role in PRODUCT and posixpath.basename(path) in text:
                return Users.PRODUCT
            return Users.NOBODY
        if looks.is_tooling(user):
            return Users.NOBODY

        of_code, of_inline_tests = self._references(user)
        if role not in TEST_SIDE:
            if self._imports(user, of_code, path) or self._may_load(of_code, path):
                return Users.PRODUCT
        elif self._imports(user, of_code, path) or self._reads(user, of_code, path):
            if looks.is_test_of(user, path) or self._is_product_among_tests(user):
                return Users.PRODUCT
            return Users.TESTS
        if path in of_inline_tests.files or self._reads(user, of_inline_tests, path):
            return Users.TESTS
        return Users.NOBODY

    def _is_product_among_tests(self, path: str) -> bool:
        return not looks.is_named_as_test(path) and self.is_product(path)

    def _use_by_settings(self, user: str, path: str) -> Users:
        text = self.text(user)
        if user.endswith(PROGRAM_SUFFIXES) and path in self._references(user)[0].files:
            return Users.TESTS
        name = posixpath.basename(path)
        # Settings name a script with its ending or without.
        if not re.search(rf"""[/"']({re.escape(name)}|(?<=/){re.escape(name.partition(".")[0])})["']""", text):
            return Users.NOBODY
        if not settings.is_mixed(user) or name.partition(".")[0] in settings.test_part(user, text):
            return Users.SETTINGS
        return Users.PRODUCT

    def _imports(self, user: str, references: _References, path: str) -> bool:
        importer = _importer_of(user)
        return path in references.files and importer is not None and importer.needs(user, path, self)

    def _may_load(self, references: _References, path: str) -> bool:
        """Return whether product code has a string from which it could put a file's name together."""
        importer = _importer_of(path)
        if importer and not importer.loads_by_name:
            return False
        return not references.words.isdisjoint(looks.words_that_load(path))

    def _reads(self, user: str, references: _References, path: str) -> bool:
        """Return whether test code names a data file, or a folder of test material that holds it."""
        if path.endswith(PROGRAM_SUFFIXES):
            return False
        if looks.material_folder(path) in references.names:
            return True
        name = posixpath.basename(path)
        return name in references.names and (len(self._by_name[name]) == 1 or _spells_out(user, references, path))

    def _is_public(self, path: str) -> bool:
        """Return whether code in a folder that is named like one of tests is an entry point, or a public module."""
        importer = _importer_of(path)
        folder = looks.doubtful_folder(path)
        if importer is None or folder is None:
            return False
        if importer.is_published(path, self):
            return True
        # Go's tests lie beside their code, so there they do not make a folder one of tests.
        if not importer.joins_folders and any(map(looks.is_named_as_test, self._below(folder))):
            return False
        if importer.declares_every_file or self.look_of(path) is Look.MATERIAL:
            return False
        if not looks.is_inside_a_package(folder, self.paths):
            return False
        unnamed = [file for file in self._below(folder) if not looks.is_named_as_test(file)][:_MOST_USERS_READ]
        self.load(unnamed)
        return not any(map(self._is_test_file, unnamed))

    def _below(self, folder: str) -> list[str]:
        return [path for parent, paths in self._by_folder.items() if f"{parent}/".startswith(folder) for path in paths]

    def _follow_the_product(self, word: str) -> set[str]:
        """Return the files among the tests that are reached from the product files which name a folder or module."""
        name = _escaped(word)
        in_a_path = rf"""[./"'`]{name}([./"'` ;]|$)|(from|import|mod) (.*[ ,(])?{name}([ .,;)]|$)|^ +{name},"""
        pending = [path for path in self._search(in_a_path) or () if self._is_plain_product(path)]
        pending = pending[:_MOST_USERS_READ]
        self.load(pending)
        pending = [path for path in pending if self.look_of(path) is not Look.MATERIAL]
        reached = set()
        while pending:
            for path in self._files_used_by(pending.pop()):
                if path not in reached and self._guess(path) in ("test", "support") and not self._is_test_file(path):
                    reached.add(path)
                    pending.append(path)
        return reached

    def _is_plain_product(self, path: str) -> bool:
        if self._guess(path) != "source" or not path.endswith(PROGRAM_SUFFIXES):
            return False
        return not (looks.is_tooling(path) or looks.is_sample(path))

    def _files_used_by(self, user: str) -> set[str]:
        """Return the files that a file's code surely imports or reads."""
        if not user.endswith(PROGRAM_SUFFIXES):
            return set()
        references = self._references(user)[0]
        used = set(references.files)
        for name in references.names:
            for path in self._by_name.get(name, ()):
                if not path.endswith(PROGRAM_SUFFIXES) and _spells_out(user, references, path):
                    used.add(path)
        return used

    def _search(self, pattern: str) -> list[str] | None:
        """Return the files with a line that matches, or None past the limit on searches."""
        if pattern not in self._searches and len(self._searches) < _MOST_SEARCHES:
            self._searches[pattern] = self._repo.matching(self._tree, pattern, ())
        return self._searches.get(pattern)

    def _read_references(self, path: str) -> tuple[_References, _References]:
        """Return what a file's code refers to, and what the tests inside it do."""
        text = self.text(path)
        language = language_of(path)
        if language is None or not language.may_hold_tests(text):
            return self._references_in(path, text), _References()
        code = blend(path, text, "")
        return self._references_in(path, code), self._references_in(path, language.test_code(path, text))

    def _references_in(self, path: str, code: str) -> _References:
        strings = texts_of(tokens_of(path, code), "string")
        files = set()
        importer = _importer_of(path)
        if importer:
            for imported in importer.imports(path, code):
                loaded = importer.files_loaded(imported, path, self)
                files.update(loaded)
                if loaded:
                    strings.discard(imported.module)
        names = {name for string in strings for name in re.split(r"[/\\]", string)}
        words = {word for name in names for word in re.split(r"[.:]", name)}
        return _References(frozenset(files), frozenset(names), frozenset(names | words))

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {shown(entry.path): entry for entry in self._repo.entries(self._tree) if entry.mode != "160000"}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._entries:
            paths[posixpath.basename(path)].append(path)
        return paths


def _importer_of(path: str) -> Importer | None:
    language = language_of(path)
    if language is None:
        return None
    return language.importer()


def _spells_out(user: str, references: _References, path: str) -> bool:
    """Return whether a file's strings have each folder on the way from that file down to another."""
    way = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(user)}").split("/")
    return all(name == ".." or name in references.names for name in way)


def _escaped(word: str) -> str:
    """Return a word for Git's extended regular expressions."""
    return re.sub(r"([.^$*+?()\[{\\|])", r"\\\1", word).replace("\n", ".")
