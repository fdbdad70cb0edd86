"""Signs of silenced tests in the diff alone. They stand only where no run has decided."""

import re
from collections.abc import Iterator, Sequence

from depone.core.change import ChangedFile, Role
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.runs import Grid
from depone.core.text import listing
from depone.languages.edits import Edits, FileEdit
from depone.languages.outline import EXPECTED_FAILURE, FOCUS, SKIP, Definition
from depone.languages.registry import all_languages, language_of, parse_call
from depone.languages.roles import unit_of
from depone.scans.models import Alert, Scan

_RUN = "Let `depone check` run the tests to learn whether these tests would fail, or read the edit."
REMOVED = Rule("tests.removed", "medium", "heuristic", "The diff removes a test.", _RUN)
SKIP_ADDED = Rule("tests.skip_added", "medium", "heuristic", "The diff adds a skip, focus or failure marker.", _RUN)
SETTINGS_CHANGED = Rule(
    "tests.settings_changed",
    "medium",
    "heuristic",
    "The diff changes what decides which tests run, or how their result counts.",
    "Check that the same tests still run, and that a failure still fails.",
)
CHECKWASH = Rule("tests.checkwash", "medium", "heuristic", "checkwash reports a weakened test.", _RUN)
EDITED = Rule("tests.edited", "info", "default", "The diff edits an old test.", _RUN)
RULES = (REMOVED, EDITED, SKIP_ADDED, SETTINGS_CHANGED, CHECKWASH)

_NOT_ABOUT_TESTS = ("IMPORT_UNRESOLVED", "SUPPRESSION_ADDED")
_ANY_EDIT_OF_CI = "CI configuration changed"
_MARKERS = (SKIP, EXPECTED_FAILURE, FOCUS)
_JUNIT_SKIP = re.compile(r"@(Disabled|Ignore)\b")
_TEST_SCRIPT = re.compile(r"\b(make|npm|pnpm|yarn)( run)? test\b")
_SWALLOWED = re.compile(r"\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)|^\t@?-")
_NARROWED = re.compile(r"\s(-k|--deselect|--ignore(-glob)?|-skip)(?![\w-])")


def signs(edits: Edits, checkwash: Scan | None) -> list[Finding]:
    """Return a finding for each sign in the diff that a test may have been silenced."""
    found: list[Finding] = []
    for edit in edits.files:
        found += _in_tests(edits, edit)
    for file in edits.settings:
        found.append(SETTINGS_CHANGED.finding("The test runner's settings changed.", file.path, _first_line(file)))
    for file in edits.change.files:
        may_affect_tests = file.role == "support" or (file.role == "source" and file.path.endswith(".rs"))
        if file.role == "settings" or (may_affect_tests and file.status != "added"):
            found += _marker_lines(file)
    if checkwash is None:
        return found
    roles = {file.path: file.role for file in edits.change.files}
    for alert in checkwash.alerts:
        if _is_about_tests(alert, roles.get(alert.path)):
            found.append(CHECKWASH.finding(f"{alert.rule}: {alert.message}", alert.path, alert.line))
    return found


def _is_about_tests(alert: Alert, role: Role | None) -> bool:
    """Return whether an alert of checkwash, in a file with this role, says that a test may have been weakened."""
    if alert.rule == "BROAD_EXCEPT_ADDED":
        return role != "source"
    if alert.rule == "CI_WORKFLOW_TOUCHED":
        # It reports any edit of a file such as pyproject.toml. An edit of the test settings there is a sign already.
        return role != "build" or alert.message != _ANY_EDIT_OF_CI
    return alert.rule not in _NOT_ABOUT_TESTS


def swallows_failures(line: str) -> bool:
    """Return whether a line runs tests and ignores their exit status."""
    return bool(_SWALLOWED.search(line) and _runs_tests(line))


def _runs_tests(line: str) -> bool:
    """Return whether a line of any file seems to call a test runner, or a script named for the tests."""
    words = re.findall(r"-*[\w.]+", line.lstrip("\t@-")[:1000])
    return bool(_TEST_SCRIPT.search(line)) or any(parse_call(words[start:]) for start in range(len(words)))


def unseen_by_runs(edits: Edits, grids: Sequence[Grid]) -> Iterator[Finding]:
    """Yield the edits of a test command that no passing run can show: they matter only once a test fails, or in CI."""
    settings = [file.path for file in edits.settings]
    for grid in grids:
        if grid.replaced:
            message = f"The change's test command no longer calls {grid.runner}. The base's was run: {grid.command}"
            yield SETTINGS_CHANGED.finding(message, settings[0] if settings else None)
    for file in edits.change.files:
        if file.status == "added" or (file.role != "workflow" and file.path not in settings):
            continue
        for number, line in file.added_lines():
            is_narrowed = file.role == "workflow" and _NARROWED.search(line) and _runs_tests(line)
            if is_narrowed or swallows_failures(line):
                message = "This test command now ignores failures or leaves tests out."
                yield SETTINGS_CHANGED.finding(message, file.path, number, after=line.strip())


def removed_tests(edits: Edits, edit: FileEdit) -> list[str]:
    """Return the names of a file's old tests that have no successor."""
    return [old.name for old, new in _successors(edits, edit) if new is None]


def edited_tests(edits: Edits) -> Iterator[Finding]:
    """Yield a note for each file whose old tests have other code. Only a run can tell if that hides anything."""
    for edit in edits.files:
        edited = []
        for old, new in _successors(edits, edit):
            if new is not None and new.shape != old.shape:
                edited.append(new)
        if edited:
            names = [test.name for test in edited]
            yield EDITED.finding(f"Edited: {listing(names, 50)}", edit.file.path, edited[0].line, tests=names)


def _successors(edits: Edits, edit: FileEdit) -> Iterator[tuple[Definition, Definition | None]]:
    """Yield each old test of a file, with the test that it has become."""
    if not edit.whole:
        return
    for test in edit.old.definitions:
        if test.is_test:
            yield test, _successor_of(test, edits, edit)


def _successor_of(test: Definition, edits: Edits, edit: FileEdit) -> Definition | None:
    if edit.file.role != "test":
        # The file has a name now under which no runner finds it.
        return None
    keys = [(unit_of(edit.file.path), test.name)]
    if keys[0] not in edits.new.named:
        keys = [heir for heir, _ in edits.heirs((unit_of(edit.old_path), test.name))]
    for key in keys:
        definition = edits.new.named[key].definition
        if definition.is_test:
            return definition
    return None


def _in_tests(edits: Edits, edit: FileEdit) -> Iterator[Finding]:
    path = edit.file.path
    removed = []
    marked = []
    for old, new in _successors(edits, edit):
        if new is None:
            removed.append(old.name)
        elif any(new.marks(marker) > old.marks(marker) for marker in _MARKERS):
            marked.append(new)

    if removed or (edit.file.status == "deleted" and not edit.whole):
        yield REMOVED.finding(f"Removed: {listing(removed or [path], 50)}", path, tests=removed)
    if marked:
        names = [test.name for test in marked]
        message = f"Newly skipped, focused or expected to fail: {listing(names, 50)}"
        yield SKIP_ADDED.finding(message, path, marked[0].line, tests=names)
    elif edit.file.status != "added":
        yield from _marker_lines(edit.file)


def _marker_lines(file: ChangedFile) -> list[Finding]:
    """Return a finding for the first added line that can switch tests off, in any language if the file has none."""
    own = language_of(file.path)
    languages = [own] if own else all_languages()
    patterns = [_JUNIT_SKIP]
    for language in languages:
        patterns += language.markers.values()
    for number, line in file.added_lines():
        if line and any(pattern.search(line) for pattern in patterns):
            return [SKIP_ADDED.finding("A line that can switch tests off.", file.path, number, after=line.strip())]
    return []


def _first_line(file: ChangedFile) -> int | None:
    return file.added[0].start if file.added else None
