"""What a change did to its test files, function by function."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from depone.core.change import Change, ChangedFile
from depone.core.runs import Key
from depone.languages import braces
from depone.languages.outline import FOCUS, Definition, Outline, Reach, Statement, squeeze
from depone.languages.python import outline as python
from depone.languages.roles import PRODUCT, PROGRAM_SUFFIXES, SCRIPT_SUFFIXES, unit_of
from depone.languages.settings import touches_settings

_LASTING = re.compile(r"(?<![\w.])setattr\(|\bpatch.*\.start\(\)|\bsys\.modules\b|\bos\.(chdir|_exit)\(")
_FILE_WIDE = re.compile(r"process\.exit|\b(vi|jest)\.(mock|doMock|spyOn|stub\w+)\(|\bmock\.(method|module)\(")
_STORE = re.compile(r"^[ \t]*(\w+)[.\[][\w.\[\]'\"]*[ \t]*[-+|]?=(?!=)", re.M)
_DOCTEST = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:$|>>> |\"\"\"|''')).*)*", re.M)
_RUST_DOCTEST = re.compile(r"^[ \t]*//[/!] ```.*\n(?:[ \t]*//[/!](?! ```).*\n)+", re.M)


def outline(path: str, text: str | None) -> Outline:
    if path.endswith(".py"):
        return python.outline(text or "")
    if path.endswith(".go"):
        return braces.go(text or "")
    if path.endswith(".rs"):
        return braces.rust(text or "")
    return braces.script(text or "") if path.endswith(SCRIPT_SUFFIXES) else Outline(whole=False)


def function_of(key: Key) -> str:
    """The function behind a reported test: without its parameters, subtests or Rust module."""
    file, name = key
    if file.endswith(SCRIPT_SUFFIXES):
        return name
    if file.endswith(".rs"):
        return name.rpartition("::")[2]
    return re.split(r"[\[/]", name)[0]


def bare_of(key: Key) -> str:
    return re.split(r"::| > ", function_of(key))[-1]


def may_hold_tests(path: str, text: str) -> bool:
    """Whether a file that is not a test file has inline tests or doctests."""
    if path.endswith(".rs"):
        return "test]" in text or "/// ```" in text or "//! ```" in text
    return ">>> " in text


def inline_tests(path: str, text: str | None) -> Counter[str]:
    if not path.endswith(".rs"):
        return Counter(squeeze(example) for example in _DOCTEST.findall(text or ""))
    _, marker, module = (text or "").partition("#[cfg(test)]")
    parsed = braces.rust(module if marker else text or "")
    pieces = [test.code for test in parsed.definitions if test.is_test] if parsed.whole else [module]
    pieces += [statement.text for statement in parsed.rest if marker and not statement.is_import]
    return Counter([*pieces, *_RUST_DOCTEST.findall(text or "")])


@dataclass(frozen=True)
class Located:
    path: str
    definition: Definition


@dataclass
class Side:
    """The functions of the changed test files, in one version."""

    named: dict[Key, Located] = field(default_factory=dict)
    bare: dict[Key, Located] = field(default_factory=dict)

    def add(self, path: str, parsed: Outline) -> None:
        for definition in parsed.definitions:
            self.named[unit_of(path), definition.name] = Located(path, definition)
            self.bare.setdefault((unit_of(path), definition.bare), Located(path, definition))

    def find(self, key: Key) -> Located | None:
        """A test's own function, or failing that one that it may inherit."""
        return self.named.get((key[0], function_of(key))) or self.bare.get((key[0], bare_of(key)))


class FileEdit:
    def __init__(self, file: ChangedFile) -> None:
        self.file = file
        self.old_path = file.old_path or file.path
        self.old = outline(self.old_path, file.old)
        self.new = outline(file.path, file.new)
        self.whole = self.old.whole and self.new.whole and file.kind == "text" and file.unread is None

    @cached_property
    def written(self) -> list[Definition]:
        """Tests of the new version that are new or edited."""
        return _not_in(self.new, self.old)

    @cached_property
    def replaced(self) -> list[Definition]:
        """Tests of the old version that are edited, gone, or hidden by a new namesake."""
        names = {test.name for test in self.written}
        hidden = [test for test in self.old.definitions if test.is_test and test.name in names]
        return list(dict.fromkeys([*_not_in(self.old, self.new), *hidden]))

    @cached_property
    def reach(self) -> Reach:
        """How far the edit can be felt: by the edited tests, by the whole file, or by any test at all."""
        if not self.whole:
            return "suite" if self.file.path.endswith(".py") else "file"
        added, removed = self._rest_changes
        code = [piece.text for piece in added if not piece.is_import] + [test.text for test in self.written]
        if any(statement.binds is None for statement in added) or any(map(self._outlasts_its_test, code)):
            return "suite"
        imports = [_words(statement.text) for statement in added if statement.is_import]
        lost = [s for s in removed if not (s.is_import and any(_words(s.text) <= words for words in imports))]
        used = _words(self.file.old or "") | {""}
        clash = any(name in used for statement in added for name in statement.binds or ())
        focused = any(FOCUS.search(text) or _FILE_WIDE.search(text) for text in code) or self._sets_package_state
        return "file" if lost or clash or focused or self.file.status != "modified" else "tests"

    @property
    def may_name_tests_at_run_time(self) -> bool:
        if self.file.path.endswith(".go"):
            return not self.whole
        return self.reach != "tests" or not self.file.path.endswith(".py")

    @property
    def reaches_package(self) -> bool:
        """Whether it adds something that works without being called, such as Go's `init` or `TestMain`."""
        implicit = any("" in (statement.binds or ()) for statement in self._rest_changes[0])
        return not self.whole or implicit or self._sets_package_state

    @property
    def _sets_package_state(self) -> bool:
        """Whether a Go test assigns to a variable that it did not declare."""
        for test in self.written if self.file.path.endswith(".go") else ():
            declared = _words(" ".join(line for line in test.text.split("\n") if re.search(r":=|\b(var|func)\b", line)))
            if set(re.findall(r"^[ \t]*+(\w++)[\w.]*+ = ", test.text, re.M)) - declared - {"_"}:
                return True
        return False

    @property
    def edits_helpers(self) -> bool:
        """Whether it changes a function or class that another file could import."""
        return any(
            re.match(r"(\w+::)*\s*(@|def |async |class )", statement.text) for statement in self._rest_changes[1]
        )

    @cached_property
    def _rest_changes(self) -> tuple[list[Statement], list[Statement]]:
        old, new = ({squeeze(statement.text): statement for statement in side.rest} for side in (self.old, self.new))
        return [new[text] for text in new if text not in old], [old[text] for text in old if text not in new]

    def _outlasts_its_test(self, code: str) -> bool:
        """Python tests share a process, so one that changes an imported module changes it for the others."""
        if not self.file.path.endswith(".py"):
            return False
        return bool(_LASTING.search(code)) or not self._imported.isdisjoint(_STORE.findall(code))

    @cached_property
    def _imported(self) -> set[str]:
        return _words(" ".join(re.findall(r"\bimport\s+(\([^()]*\)|.*)", self.file.new or "")))


class Edits:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.files = [FileEdit(file) for file in change.files if "test" in file.roles]
        self.settings = [file for file in change.files if touches_settings(file)]
        self.support = [file for file in change.files if "support" in file.roles]
        self.product = any(file.roles & PRODUCT for file in change.files)
        self.acts = any(file.roles & PRODUCT and not file.same_program for file in change.files)
        self.old, self.new = Side(), Side()
        self.units: dict[str, list[FileEdit]] = defaultdict(list)
        self.moved: dict[str, str] = {}
        for edit in self.files:
            self.old.add(edit.old_path, edit.old)
            self.new.add(edit.file.path, edit.new)
            for unit in {unit_of(path) for path in edit.file.paths}:
                self.units[unit].append(edit)
            self.moved[unit_of(edit.old_path)] = unit_of(edit.file.path)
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
        """Whether a test's own text is new, changed or gone."""
        if key[0] not in self.units:
            return False
        old, new = self.old.find(key), self.new.find(key)
        if old is None and new is None:  # Defined in another file of the package, or named at run time.
            return any(edit.may_name_tests_at_run_time for edit in self.units[key[0]])
        return old is None or new is None or old.definition.code != new.definition.code

    def heirs(self, key: Key, *, loosely: bool = False) -> Iterator[tuple[Key, bool]]:
        """New functions that an old test may have become, likeliest first, and whether the body is the same.

        One with another name must keep every line of the old body or, `loosely`, most of its words.
        """
        if located := self.old.find(key):
            old = located.definition
            yield from ((heir, True) for heir in self._fresh.get(old.shape, ()))
            yield from ((heir, False) for heir in self._fresh.get(old.name, ()))
            for heir in self._fresh.get(self.moved.get(key[0], key[0]), [])[:50]:
                new = self.new.named[heir].definition
                kept = set(squeeze(old.body).split("\n")) <= set(squeeze(new.body).split("\n"))
                if kept or (
                    loosely and difflib.SequenceMatcher(None, _tokens(old.body), _tokens(new.body)).ratio() >= 0.8
                ):
                    yield heir, False


def _not_in(one: Outline, other: Outline) -> list[Definition]:
    known = {(test.name, test.code) for test in other.definitions}
    return [test for test in one.definitions if test.is_test and (test.name, test.code) not in known]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _tokens(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text[:4000])
