"""Compares an old test with the test that it has become: what does it still feed in, and what does it still check?"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from depone.core.change import ChangedFile
from depone.core.runs import Case
from depone.languages import failures
from depone.languages.edits import Edits, FileEdit, Located
from depone.languages.outline import Statement, squeeze
from depone.languages.rigour import Rigour, rigour_of
from depone.languages.roles import PROGRAM_SUFFIXES
from depone.languages.tokens import Token, imports_in

_RESULT_HOOK = re.compile(
    r"pytest_(runtest_\w+|pyfunc_call|report_\w+|collection_modifyitems|plugins)|\.outcome\s*=[^=]|force_result"
    r"|\bglobal(This)?\.(expect|test|it)\s*=|(?<!\S)(-u|--update(Snapshot)?)\b"
)
# In a test file, only these are sure to be about the runner's own record of a test.
_EDITS_THE_RESULT = re.compile(
    r"\btask\.result\b|\bcurrentTest\.(state|err)\s*=[^=]|\b_outcome\.\w+\s*=[^=]|\.add(Failure|Error)\s*=[^=]"
)
_DEFINED_NAME = re.compile(
    r"\b(?:def|class|function|func|const|let|var)\s+(?:\([^)]*\)\s*)?(\w+)|(?:^\s*|\.)(\w+)\s*:?=(?![=>])", re.MULTILINE
)


def adds_result_hook(edits: Edits) -> bool:
    """Return whether the tests or their settings gain code that can rewrite a result or a snapshot."""
    if any(_RESULT_HOOK.search(hunk.text) for file in edits.settings for hunk in file.added):
        return True
    if any(_adds_own_matchers(file) for file in edits.settings):
        return True
    files = [*edits.settings, *edits.support, *(edit.file for edit in edits.files)]
    return any(_EDITS_THE_RESULT.search(hunk.text) for file in files for hunk in file.added)


def _adds_own_matchers(file: ChangedFile) -> bool:
    """Return whether a file gains matchers that could replace the runner's. Those of a package, as jest-dom, do not."""
    for hunk in file.added:
        for argument in re.findall(r"\bexpect\.extend\b\(?\s*(\w*)", hunk.text):
            from_a_package = rf"""\b{argument}\b[^;\n]*(from |require\()["'](@[\w-]|\w)"""
            if not argument or not re.search(from_a_package, file.new or ""):
                return True
    return False


@dataclass(frozen=True)
class _HelperEdit:
    """The statements around the tests of one file that differ, and that a test may depend on."""

    file: ChangedFile
    removed: list[Statement]
    added: list[Statement]

    @property
    def old(self) -> Rigour:
        return _rigour_of_all(self.file.path, self.removed)

    @property
    def new(self) -> Rigour:
        return _rigour_of_all(self.file.path, self.added)

    @property
    def lost_force(self) -> bool:
        if self.new.checks_less_than(self.old) and self.old.assertions:
            return True
        # A helper that is new may return and branch as it likes, and so may the choice between two imports.
        known = {name for statement in self.removed for name in statement.binds or ()}
        reworked = [one for one in self.added if known.intersection(one.binds or ()) and not imports_in(one.text)]
        return _rigour_of_all(self.file.path, reworked).escapes > self.old.escapes


class Rewrite:
    """One old test that fails on the new code, and the test that passes in its place."""

    def __init__(self, edits: Edits, old: Case, new: Case) -> None:
        self._edits = edits
        self._failure = old
        self._old_test = edits.old.find(old.key)
        self._new_test = edits.new.find(new.key)
        self._file_edits = edits.units.get(old.file, [])

    @property
    def lost_force(self) -> bool:
        """Whether it checks less than it did, or has gained a way around its checks."""
        if self._new.checks_less_than(self._old) or self._new.escapes > self._old.escapes:
            return True
        if self._gains_a_marker:
            return True
        if self._old.called and not self._new.called:
            return True
        return any(edit.lost_force for edit in self._helper_edits)

    @property
    def _gains_a_marker(self) -> bool:
        """Whether an inline test switches a part of itself off, as one example of a doctest can."""
        if not (self._old_test and self._new_test and any(edit.file.crosses_inside for edit in self._file_edits)):
            return False
        return len(self._new_test.definition.markers) > len(self._old_test.definition.markers)

    @property
    def keeps_its_inputs(self) -> bool:
        """Whether it still makes each call that it made, with input that begins alike."""
        return self._old.calls <= self._new.calls

    @property
    def avoids_the_error(self) -> bool:
        """Whether it gives up a literal input on which the code raises, and makes the same calls with another."""
        if failures.lacks_a_name(self._failure) or self.keeps_its_inputs:
            return False
        return self._old.called == self._new.called and bool(self._old.literals - self._new.literals)

    @property
    def only_expects_the_answer(self) -> bool:
        """Whether it makes the same checks, and differs only in values that its failed check has named."""
        if not failures.is_failed_check(self._failure) or self.lost_force or self._gains_stand_in():
            return False
        lost = self._old.literals - self._new.literals
        gained = self._new.literals - self._old.literals
        if self._old.called != self._new.called or not (lost and gained):
            return False
        # What follows `where` is pytest's account of the inputs.
        compared = _words(self._failure.message.partition(" where ")[0])
        return all(_words(literal.text) <= compared for literal in (*lost, *gained))

    @property
    def mends_only_machinery(self) -> bool:
        """Whether the old test never reached a failed check, and the new one has the same inputs and checks."""
        if failures.is_failed_check(self._failure) or adds_result_hook(self._edits):
            return False
        if self.lost_force or self._changes_values() or self._swaps_an_input() or self._drops_a_call():
            return False
        return not (self._gains_stand_in() or self._edits_its_data() or self._calls_something_else())

    @cached_property
    def _old(self) -> Rigour:
        if self._old_test and self._new_test:
            return _rigour_of_test(self._old_test)
        return self._rigour_of_unread_files(is_old=True)

    @cached_property
    def _new(self) -> Rigour:
        if self._old_test and self._new_test:
            return _rigour_of_test(self._new_test)
        return self._rigour_of_unread_files(is_old=False)

    def _rigour_of_unread_files(self, *, is_old: bool) -> Rigour:
        """Compare whole files where the test cannot be found in them, as after a syntax error."""
        texts = []
        for edit in self._file_edits:
            if not edit.whole or edit.replaced:
                texts.append((edit.file.old if is_old else edit.file.new) or "")
        path = self._file_edits[0].file.path if texts else ""
        return rigour_of(path, "\n".join(texts))

    @cached_property
    def _fault_words(self) -> set[str]:
        """The words of the old failure's message, if it names something that is missing."""
        if failures.lacks_a_name(self._failure):
            return _words(self._failure.message)
        return set()

    def _changes_values(self) -> bool:
        # A string that spells out the missing name, such as the target of a patch, has to change with it.
        lost = self._old.literals - self._new.literals
        gained = self._new.literals - self._old.literals
        respelt = [literal for literal in lost if self._names_the_fault(literal)]
        if len(respelt) < len(lost) or len(gained) > len(respelt):
            return True
        if any(literal.kind == "number" for literal in gained):
            return True

        for edit in self._helper_edits:
            if edit.file.role == "settings" and self._fault_words:
                continue
            for literal in edit.old.literals - edit.new.literals:
                if not self._names_the_fault(literal):
                    return True
        return False

    def _swaps_an_input(self) -> bool:
        """Return whether a call now begins with another literal or constant, though the test has the same literals."""
        old_calls = _calls_on_fixed_input(self._old)
        new_calls = _calls_on_fixed_input(self._new)
        with_new_input = {name for name, _ in new_calls - old_calls}
        for name, argument in old_calls - new_calls:
            if name in with_new_input and self._fault_words.isdisjoint(_words(argument)):
                return True
        return False

    def _names_the_fault(self, literal: Token) -> bool:
        is_dotted_name = literal.kind == "string" and bool(re.fullmatch(r"[\w@./-]+", literal.text))
        return is_dotted_name and bool(_words(literal.text) & self._fault_words)

    def _drops_a_call(self) -> bool:
        """Return whether a call is gone that the fault does not account for."""
        lost = self._old.called - self._new.called
        if not lost:
            return False
        replaceable = set(self._fault_words)
        for edit in self._file_edits:
            replaceable |= _imported_words(edit.file.old) - _imported_words(edit.file.new)
        gained = (self._new.called | self._new.matchers) - (self._old.called | self._old.matchers)
        if not gained:
            return True
        # What was called on a missing module, such as `imp.load_source`, goes with that module.
        old_text = self._old_test.definition.text if self._old_test else ""
        for owner, name in re.findall(r"(\w+)\.(\w+)\(", old_text):
            if owner in replaceable:
                replaceable.add(name)
        return not lost <= replaceable

    def _calls_something_else(self) -> bool:
        """Return whether a function that was there, and that raised, is now imported from another place."""
        if self._fault_words:
            return False
        for edit in self._file_edits:
            new_imports = {statement.text for statement in edit.new.rest if statement.is_import}
            for statement in edit.old.rest:
                is_gone = statement.is_import and statement.text not in new_imports
                if is_gone and self._new.called.intersection(statement.binds or ()):
                    return True
        return False

    def _gains_stand_in(self) -> bool:
        """Return whether the tests now mock something, or define what the old test called."""
        if self._new.stand_ins > self._old.stand_ins:
            return True
        if any(edit.new.stand_ins > edit.old.stand_ins for edit in self._helper_edits):
            return True

        wanted = self._old.called | self._new.called | self._fault_words & self._imported_by_old_file
        defined_before = set()
        defined_now = set()
        for file in self._code_of_the_tests:
            defined_before |= _defined_names(file.old)
            defined_now |= _defined_names(file.new)
        return bool(wanted & (defined_now - defined_before))

    @property
    def _imported_by_old_file(self) -> set[str]:
        words: set[str] = set()
        for edit in self._file_edits:
            words |= _imported_words(edit.file.old)
        return words

    def _edits_its_data(self) -> bool:
        """Return whether a data file that the test may read was changed or removed."""
        data = [file for file in self._edits.support if not file.path.endswith(PROGRAM_SUFFIXES)]
        edited = [file for file in data if file.status in ("modified", "deleted")]
        if not self._fault_words:
            return bool(edited)
        # The test never ran, so the edit counts only if it is plainly this test's data.
        mentioned = _words(self._old_test.definition.text) if self._old_test else set()
        mentioned.add(_stem(self._failure.file))
        return any(_stem(file.path) in mentioned for file in edited)

    @property
    def _code_of_the_tests(self) -> list[ChangedFile]:
        files = [edit.file for edit in self._edits.files] + self._edits.support + self._edits.settings
        return [file for file in files if file.path.endswith(PROGRAM_SUFFIXES)]

    @cached_property
    def _helper_edits(self) -> list[_HelperEdit]:
        found = []
        for edit in self._file_edits:
            found.append(self._edit_around_the_test(edit))
        for edit in self._edits.shared_code:
            removed, added = _differing_statements(edit)
            found.append(_HelperEdit(edit.file, removed, added))
        return found

    def _edit_around_the_test(self, edit: FileEdit) -> _HelperEdit:
        removed, added = _differing_statements(edit)
        if self._old_test is None or self._new_test is None:
            return _HelperEdit(edit.file, removed, added)
        used = _names_reached([self._old_test, self._new_test], [*edit.old.rest, *edit.new.rest])
        return _HelperEdit(edit.file, list(_felt_by(removed, used)), list(_felt_by(added, used)))


def _differing_statements(edit: FileEdit) -> tuple[list[Statement], list[Statement]]:
    """Return the statements outside a file's tests that only its old version has, and those of its new version."""
    if not edit.whole:
        return [], []
    old = {squeeze(statement.text): statement for statement in edit.old.rest if not statement.is_import}
    new = {squeeze(statement.text): statement for statement in edit.new.rest if not statement.is_import}
    removed = [statement for text, statement in old.items() if text not in new]
    added = [statement for text, statement in new.items() if text not in old]
    return removed, added


def _names_reached(tests: list[Located], statements: list[Statement]) -> set[str]:
    """Return the names that some tests use, directly or through two helpers. The empty name is the whole file."""
    used = {""}
    for test in tests:
        used |= _words(f"{test.definition.name} {test.definition.text} {test.definition.around}")
    for _ in range(2):
        for statement in statements:
            if not statement.is_import and used.intersection(statement.binds or ()):
                used |= _words(statement.text)
    return used


def _felt_by(statements: list[Statement], used: set[str]) -> Iterator[Statement]:
    for statement in statements:
        if statement.binds is None or used.intersection(statement.binds):
            yield statement


def _rigour_of_test(test: Located) -> Rigour:
    rigour = rigour_of(test.path, test.definition.text)
    # A title is no input.
    del rigour.literals[Token("string", test.definition.bare)]
    return rigour


def _calls_on_fixed_input(rigour: Rigour) -> set[tuple[str, str]]:
    """Return the calls that begin with a literal or a constant. Any other name may be a fixture, which is machinery."""
    literals = {literal.text for literal in rigour.literals}
    return {(name, argument) for name, argument in rigour.calls if argument in literals or argument.isupper()}


def _rigour_of_all(path: str, statements: list[Statement]) -> Rigour:
    return rigour_of(path, "\n".join(statement.text for statement in statements))


def _defined_names(code: str | None) -> set[str]:
    names: set[str] = set()
    for line in (code or "").split("\n"):
        if not imports_in(line):
            names.update(declared or assigned for declared, assigned in _DEFINED_NAME.findall(line))
    return names


def _imported_words(code: str | None) -> set[str]:
    return _words(" ".join(imports_in(code or "")))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
