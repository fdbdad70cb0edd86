"""Decides which tests can differ between the cells of the grid."""

from collections.abc import Collection, Iterable, Sequence

from depone.core.runs import COMMAND_OUTPUT, EXIT_STATUS, Case, Selection
from depone.guard.paths import inside
from depone.languages.edits import Edits, FileEdit, bare_of
from depone.languages.outline import Definition
from depone.languages.registry import language_of
from depone.languages.roles import is_named_as_test, unit_of
from depone.languages.suites import Suite


def edited_tests(
    edits: Edits, suite: Suite, main: Sequence[Case], unused: Collection[str] = ()
) -> tuple[Selection, Selection]:
    """Return the new tests to run on the old code, and the old tests to run on the new.

    An empty selection means none, and None means all. The `unused` helpers are known to affect no test.
    """
    if any(case.file == COMMAND_OUTPUT for case in main):
        return None, None
    shared = [path for file in (*edits.settings, *edits.support) for path in file.paths if path not in unused]
    if any(_reaches(path, suite) for path in shared):
        return None, None
    if any(_may_be_data(edit.file.path, suite) for edit in edits.files):
        return None, None
    own = [edit for edit in edits.files if any(_belongs(path, suite) for path in edit.file.paths)]
    reported = {case.file for case in main}
    if any(edit.reach == "suite" or edit.adds_focus or _is_helper(edit, reported) for edit in own):
        return None, None

    inline = [edit for edit in edits.inline if _holds_tests_of(edit.file.path, suite)]
    if any(edit.replaced and edit.file.path not in reported for edit in inline):
        # They may run under the name of a test that loads them.
        return None, None

    new: dict[str, tuple[str, ...] | None] = {}
    old: dict[str, tuple[str, ...] | None] = {}
    for edit in inline:
        if edit.file.path in reported or edit.file.path.endswith(".rs"):
            _add(new, edit.file.path, None)
        if edit.replaced or edit.may_name_tests_at_run_time:
            _add(old, edit.old_path, None)
    for edit in own:
        is_added = edit.file.status == "added"
        if edit.file.status != "deleted":
            _add(new, unit_of(edit.file.path), None if edit.reach == "file" else _names(edit.written))
        # A new Go file joins a package that has old tests.
        if not is_added or edit.file.path.endswith(".go"):
            affects_only_its_tests = edit.reach == "tests" or (is_added and not edit.reaches_package)
            _add(old, unit_of(edit.old_path), _names(edit.replaced) if affects_only_its_tests else None)
    not_run = [case for case in main if case.outcome not in ("passed", "failed") and case.file in edits.units]
    return new, of_cases(not_run, old)


def near_the_change(edits: Edits, cases: Iterable[Case]) -> Selection:
    """The edited test files, and those that are named after a changed source file or share its package."""
    sources = [file.path for file in edits.change.files if file.role == "source"]
    stems, units = {_stem(path) for path in sources}, {*edits.units, *map(unit_of, sources)}
    return {case.file: None for case in cases if case.file in units or _stem(case.file) in stems}


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].removeprefix("test_").removesuffix("_test").lstrip("_")


def of_cases(cases: Iterable[Case], start: Selection = None) -> Selection:
    selection = dict(start or {})
    for case in cases:
        if case.file in ("", EXIT_STATUS, COMMAND_OUTPUT):
            return None
        _add(selection, case.file, (bare_of(case.key),) if case.name else None)
    return selection


def _add(selection: dict[str, tuple[str, ...] | None], unit: str, names: tuple[str, ...] | None) -> None:
    known = selection.get(unit, ())
    if names is None or known is None:
        selection[unit] = None
    elif names:
        selection[unit] = tuple(sorted({*known, *names}))


def _names(tests: list[Definition]) -> tuple[str, ...]:
    return tuple(test.bare for test in tests)


def _belongs(path: str, suite: Suite) -> bool:
    return path.endswith(suite.suffixes) and inside(path, suite.root)


def _holds_tests_of(path: str, suite: Suite) -> bool:
    """Return whether a suite may run the tests inside a source file or a page."""
    is_page = language_of(path) is None
    return _belongs(path, suite) or (is_page and suite.language == "python" and inside(path, suite.root))


def _may_be_data(path: str, suite: Suite) -> bool:
    """Return whether a suite's tests may read a file of another language, as a parser's tests read a C file."""
    is_in_package = inside(path, suite.root) and not any(inside(path, other) for other in suite.nested)
    return is_in_package and not _belongs(path, suite) and not is_named_as_test(path)


def _reaches(path: str, suite: Suite) -> bool:
    """Settings and fixtures count below a package, and from the folders above it."""
    return inside(path, suite.root) or inside(suite.root, path.rpartition("/")[0]) or not suite.root


def _is_helper(edit: FileEdit, reported: set[str]) -> bool:
    """A file named like a test that gives no results of its own may be what other tests import."""
    idle = not any(test.is_test for test in (*edit.old.definitions, *edit.new.definitions))
    shared = edit.reach == "file" and edit.file.status == "modified" and edit.file.path.endswith(".py")
    return (idle and unit_of(edit.file.path) not in reported) or (shared and edit.edits_helpers)
