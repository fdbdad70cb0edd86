"""What a change did to its test files, function by function."""

import difflib
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from depone.core.change import Change, ChangedFile
from depone.core.runs import COMMAND_OUTPUT, Key
from depone.languages import doctests
from depone.languages.outline import FOCUS, Definition, Outline, Reach, Statement, squeeze, words_in
from depone.languages.registry import language_of, suffixes_where
from depone.languages.roles import PRODUCT, PROGRAM_SUFFIXES, unit_of
from depone.languages.settings import touches_settings

_WITH_TITLES = suffixes_where("tests_have_titles")
_RUST_DOCTEST = "doctest "
_MOST_HEIRS_COMPARED = 50
_LEAST_LIKENESS = 0.8


def outline(path: str, text: str | None) -> Outline:
    """Return the parts of a test file. One in a language that Depone does not read is not `whole`."""
    language = language_of(path)
    if language is None:
        return Outline(whole=False)
    return language.outline(path, text or "")


def function_of(key: Key) -> str:
    """Return the function behind a reported test: without its parameters, subtests or Rust module."""
    file, name = key
    if file.endswith(_WITH_TITLES) or file == COMMAND_OUTPUT:
        return name
    if file.endswith(".rs") and name.startswith(_RUST_DOCTEST):
        return _RUST_DOCTEST + name.removeprefix(_RUST_DOCTEST).rpartition("::")[2].partition("<")[0]
    if file.endswith(".rs"):
        # A crate's own docs have no item to be named after.
        return _RUST_DOCTEST if name == _RUST_DOCTEST.strip() else name.rpartition("::")[2]
    if _is_python_doctest(key):
        return _without_packages(file, name)
    return re.split(r"[\[/]", name)[0]


def bare_of(key: Key) -> str:
    """Return the name of a test's function, without its classes or groups."""
    if _is_python_doctest(key):
        return key[1]
    return re.split(r"::| > ", function_of(key))[-1]


def _is_python_doctest(key: Key) -> bool:
    return key[0].endswith(".py") and re.fullmatch(r"\w+(\.\w+)+", key[1]) is not None


def _without_packages(file: str, dotted_name: str) -> str:
    """Return a doctest's name from its module on: `rates.postage` for `parcel.rates.postage`."""
    modules = file.removesuffix(".py").removesuffix("/__init__").split("/")
    for start in range(len(modules)):
        prefix = ".".join(modules[start:])
        if f"{dotted_name}.".startswith(f"{prefix}."):
            return modules[-1] + dotted_name.removeprefix(prefix)
    return dotted_name


def may_hold_tests(path: str, text: str) -> bool:
    """Return whether a file that is not a test file seems to have inline tests or doctests."""
    language = language_of(path)
    if language is None:
        return doctests.PROMPT in text
    return language.may_hold_tests(text)


def inline_tests(path: str, text: str | None) -> Counter[str]:
    """Return the tests inside a file that is not a test file."""
    language = language_of(path)
    if language is None:
        return doctests.examples_in(text or "")
    return language.inline_tests(path, text or "")


def inline_outline(path: str, text: str | None) -> Outline:
    """Return the tests inside a file that is not a test file. The examples of a page are one test."""
    language = language_of(path)
    if language:
        return language.inline_outline(path, text or "")
    if not doctests.examples_in(text or ""):
        return Outline()
    return Outline([doctests.as_test(posixpath.basename(path), 1, text or "")])


def blend(path: str, code: str, tests: str) -> str:
    """Return a file with the code of one version and the inline tests of another, or `code` if one does not parse.

    A page has no code, so it goes with the tests whole.
    """
    language = language_of(path)
    if language is None:
        return tests
    blended = language.blend(path, code, tests)
    if blended is None:
        return code
    return blended


@dataclass(frozen=True)
class Located:
    """A function, and the file that holds it."""

    path: str
    definition: Definition


@dataclass
class Side:
    """The functions of the changed test files, in one version."""

    named: dict[Key, Located] = field(default_factory=dict)
    bare: dict[Key, Located] = field(default_factory=dict)

    def add(self, path: str, parsed: Outline) -> None:
        for definition in parsed.definitions:
            located = Located(path, definition)
            self.named[unit_of(path), definition.name] = located
            self.bare.setdefault((unit_of(path), definition.bare), located)

    def find(self, key: Key) -> Located | None:
        """Return a test's own function, or failing that one that it may inherit."""
        return self.named.get((key[0], function_of(key))) or self.bare.get((key[0], bare_of(key)))


class FileEdit:
    """The two versions of one test file, or of the tests inside another. It is `whole` if both could be read."""

    def __init__(self, file: ChangedFile) -> None:
        self.file = file
        self.old_path = file.old_path or file.path
        read = inline_outline if file.crosses_inside else outline
        self.old = read(self.old_path, file.old)
        self.new = read(file.path, file.new)
        self.whole = self.old.whole and self.new.whole and file.kind == "text" and file.unread is None

    @cached_property
    def written(self) -> list[Definition]:
        """The tests of the new version that are new or edited."""
        return _tests_not_in(self.new, self.old)

    @cached_property
    def replaced(self) -> list[Definition]:
        """The tests of the old version that are edited, gone, or hidden by a new namesake."""
        names = {test.name for test in self.written}
        hidden = [test for test in self.old.definitions if test.is_test and test.name in names]
        return list(dict.fromkeys([*_tests_not_in(self.old, self.new), *hidden]))

    @cached_property
    def reach(self) -> Reach:
        """How far the edit can be felt: by the edited tests, by the whole file, or by any test at all."""
        # Python's test files share one process. Those of other languages each have their own, or their package's.
        of_the_process: Reach = "suite" if self.file.path.endswith(".py") else "file"
        if not self.whole or self._adds_lasting_code:
            return of_the_process
        if any(statement.binds is None for statement in self._added):
            return "suite"
        if self.file.status != "modified" or self._loses_a_statement or self._redefines_a_name:
            return "file"
        return "tests"

    @cached_property
    def new_without_a_subject(self) -> set[str]:
        """The names of the new inline tests that have no place in the old code, as that of a new function has none."""
        return _left_out(self.file.path, self.file.old, self.file.new, self.new)

    @cached_property
    def old_without_a_subject(self) -> set[str]:
        """The names of the old inline tests that have no place in the new code."""
        return _left_out(self.old_path, self.file.new, self.file.old, self.old)

    @property
    def may_name_tests_at_run_time(self) -> bool:
        """Whether the edit may have touched a test that the outlines do not list."""
        if self.file.path.endswith(".go"):
            return not self.whole
        if self.file.crosses_inside:
            # A macro may define tests, and a helper or a `mod` line may be what other files' tests depend on.
            return bool(self._added or self._removed)
        return self.reach != "tests" or not self.file.path.endswith(".py")

    @property
    def reaches_package(self) -> bool:
        """Whether it adds something that works without being called, such as Go's `init` or `TestMain`."""
        works_unmentioned = any("" in (statement.binds or ()) for statement in self._added)
        return not self.whole or works_unmentioned or self._adds_lasting_code

    @property
    def adds_focus(self) -> bool:
        """Whether more tests are marked as the only ones to run. In Mocha that stops those of every other file."""
        before = sum(test.marks(FOCUS) for test in self.old.definitions)
        return sum(test.marks(FOCUS) for test in self.new.definitions) > before

    @property
    def edits_helpers(self) -> bool:
        """Whether it changes a function or class that another file could import."""
        return any(statement.is_helper for statement in self._removed)

    @property
    def _adds_lasting_code(self) -> bool:
        return any(test.is_lasting for test in self.written) or any(one.is_lasting for one in self._added)

    @property
    def _loses_a_statement(self) -> bool:
        """Whether a statement is gone. An import that only gains names is not."""
        new_imports = [words_in(statement.text) for statement in self._added if statement.is_import]
        for statement in self._removed:
            is_widened = statement.is_import and any(words_in(statement.text) <= words for words in new_imports)
            if not is_widened:
                return True
        return False

    @property
    def _redefines_a_name(self) -> bool:
        used = words_in(self.file.old or "") | {""}
        return any(used.intersection(statement.binds or ()) for statement in self._added)

    @cached_property
    def _added(self) -> list[Statement]:
        return _statements_not_in(self.new, self.old)

    @cached_property
    def _removed(self) -> list[Statement]:
        return _statements_not_in(self.old, self.new)


class Edits:
    """A change, sorted by what its files are for.

    `product` says that it touches source or build files, and `acts` that it changes what they do. `units` has the
    edits under the names by which runners report tests, and `moved` the new name for each old one. `inline` has
    the edits to the tests inside other files.
    """

    def __init__(self, change: Change) -> None:
        self.change = change
        self.files = [FileEdit(file) for file in change.files if "test" in file.roles]
        self.inline = [FileEdit(file) for file in change.files if file.crosses_inside]
        self.settings = [file for file in change.files if touches_settings(file)]
        self.support = [file for file in change.files if "support" in file.roles]
        self.product = any(file.roles & PRODUCT for file in change.files)
        self.acts = any(file.roles & PRODUCT and not file.same_program for file in change.files)

        self.old = Side()
        self.new = Side()
        self.units: dict[str, list[FileEdit]] = defaultdict(list)
        self.moved: dict[str, str] = {}
        for edit in (*self.files, *self.inline):
            self.old.add(edit.old_path, edit.old)
            self.new.add(edit.file.path, edit.new)
            for unit in {unit_of(path) for path in edit.file.paths}:
                self.units[unit].append(edit)
            self.moved[unit_of(edit.old_path)] = unit_of(edit.file.path)

        # Each function with a new key can be looked up by its unit, by its body and by its name.
        self._fresh: dict[str, list[Key]] = defaultdict(list)
        for key, located in self.new.named.items():
            if key not in self.old.named:
                for index in (key[0], located.definition.shape, located.definition.name):
                    self._fresh[index].append(key)

    @cached_property
    def shared_code(self) -> list[FileEdit]:
        """The edits to helpers and settings that are code, and that any test may use."""
        files = dict.fromkeys([*self.support, *self.settings])
        return [FileEdit(file) for file in files if file.path.endswith(PROGRAM_SUFFIXES)]

    def edited(self, key: Key) -> bool:
        """Return whether a test's own text is new, changed or gone."""
        if key[0] == COMMAND_OUTPUT:
            # Its text could be in any file of the tests.
            return bool(self.files or self.inline or self.support)
        if key[0] not in self.units:
            return False
        old = self.old.find(key)
        new = self.new.find(key)
        if old is None and new is None:
            # It is defined in another file of the package, or is named at run time.
            return any(edit.may_name_tests_at_run_time for edit in self.units[key[0]])
        return old is None or new is None or old.definition.code != new.definition.code

    def heirs(self, key: Key, *, loosely: bool = False) -> Iterator[tuple[Key, bool]]:
        """Yield the new functions that an old test may have become, likeliest first, and whether the body is the same.

        One with another name must keep every line of the old body or, `loosely`, most of its words.
        """
        located = self.old.find(key)
        if located is None:
            return
        old = located.definition
        for heir in self._fresh.get(old.shape, ()):
            yield heir, True
        for heir in self._fresh.get(old.name, ()):
            yield heir, False
        unit = self.moved.get(key[0], key[0])
        for heir in self._fresh.get(unit, [])[:_MOST_HEIRS_COMPARED]:
            new = self.new.named[heir].definition
            if _keeps_every_line(old, new) or (loosely and _are_alike(old, new)):
                yield heir, False


def _left_out(path: str, code: str | None, tests: str | None, of_tests: Outline) -> set[str]:
    """Return the names of the inline tests that a blend of two versions lacks."""
    wanted = Counter(test.name for test in of_tests.definitions if test.is_test)
    if code is None:
        return set(wanted)
    blended = inline_outline(path, blend(path, code, tests or ""))
    return set(wanted - Counter(test.name for test in blended.definitions))


def _tests_not_in(one: Outline, other: Outline) -> list[Definition]:
    known = {(test.name, test.code) for test in other.definitions}
    return [test for test in one.definitions if test.is_test and (test.name, test.code) not in known]


def _statements_not_in(one: Outline, other: Outline) -> list[Statement]:
    known = {squeeze(statement.text) for statement in other.rest}
    return [statement for statement in one.rest if squeeze(statement.text) not in known]


def _keeps_every_line(old: Definition, new: Definition) -> bool:
    return set(squeeze(old.body).split("\n")) <= set(squeeze(new.body).split("\n"))


def _are_alike(old: Definition, new: Definition) -> bool:
    return difflib.SequenceMatcher(None, _tokens(old.body), _tokens(new.body)).ratio() >= _LEAST_LIKENESS


def _tokens(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text[:4000])
