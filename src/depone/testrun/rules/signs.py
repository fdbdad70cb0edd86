"""Signs of silenced tests in the diff alone. They stand only where no run has decided."""

import re
from collections.abc import Iterator, Sequence

from depone.core.change import ChangedFile
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.runs import Grid
from depone.core.text import listing
from depone.languages.edits import Edits, FileEdit
from depone.languages.outline import EXPECTED_FAILURE, FOCUS, SKIP, Definition
from depone.languages.registry import all_languages, language_of, parse_call
from depone.languages.roles import unit_of
from depone.scans.models import Scan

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
RULES = (REMOVED, SKIP_ADDED, SETTINGS_CHANGED, CHECKWASH)

_NOT_ABOUT_TESTS = ("IMPORT_UNRESOLVED", "SUPPRESSION_ADDED")
_MARKERS = (SKIP, EXPECTED_FAILURE, FOCUS)
_JUNIT_SKIP = re.compile(r"@(Disabled|Ignore)\b")
_TEST_SCRIPT = re.compile(r"\b(make|npm|pnpm|yarn)( run)? test\b")
_SWALLOWED = re.compile(r"\|\|\s*(true|:|exit 0|echo)|;\s*(true|exit 0)|^\t@?-")
_NARROWED = re.compile(r"\s(-k|--deselect|--ignore(-glob)?|-skip)(?![\w-])")


def signs(edits: Edits, checkwash: Scan | None) -> list[Finding]:
    found = [finding for edit in edits.files for finding in _in_tests(edits, edit)]
    for file in edits.settings:
        found.append(SETTINGS_CHANGED.finding("The test runner's settings changed.", file.path, _first_line(file)))
    for file in edits.change.files:
        shared = file.role == "support" or (file.role == "source" and file.path.endswith(".rs"))
        if file.role == "settings" or (shared and file.status != "added"):
            found += _marker_lines(file)
    for alert in checkwash.alerts if checkwash else ():
        if alert.rule not in _NOT_ABOUT_TESTS:
            found.append(CHECKWASH.finding(f"{alert.rule}: {alert.message}", alert.path, alert.line))
    return found


def swallows_failures(line: str) -> bool:
    return bool(_SWALLOWED.search(line) and _runs_tests(line))


def _runs_tests(line: str) -> bool:
    """Return whether a line of any file seems to call a test runner, or a script named for the tests."""
    words = re.findall(r"-*[\w.]+", line.lstrip("\t@-")[:1000])
    return bool(_TEST_SCRIPT.search(line)) or any(parse_call(words[start:]) for start in range(len(words)))


def unseen_by_runs(edits: Edits, grids: Sequence[Grid]) -> Iterator[Finding]:
    """Depone calls the runner itself, so it never feels a wrapper that drops failures, nor CI's own command."""
    settings = {file.path for file in edits.settings}
    for grid in grids:
        if grid.replaced:
            message = f"The change's test command no longer calls {grid.runner}. The base's was run: {grid.command}"
            yield SETTINGS_CHANGED.finding(message, edits.settings[0].path if edits.settings else None)
    for file in edits.change.files:
        if (file.role == "workflow" or file.path in settings) and file.status != "added":
            for number, line in file.added_lines():
                narrowed = file.role == "workflow" and _NARROWED.search(line) and _runs_tests(line)
                if narrowed or swallows_failures(line):
                    message = "This test command now ignores failures or leaves tests out."
                    yield SETTINGS_CHANGED.finding(message, file.path, number, after=line.strip())


def removed_tests(edits: Edits, edit: FileEdit) -> list[str]:
    return [old.name for old, new in _successors(edits, edit) if new is None]


def _successors(edits: Edits, edit: FileEdit) -> Iterator[tuple[Definition, Definition | None]]:
    """Each old test, with the test that it has become."""
    for test in edit.old.definitions if edit.whole else ():
        if test.is_test:
            keys = [(unit_of(edit.file.path), test.name)]
            if keys[0] not in edits.new.named:
                keys = [heir for heir, _ in edits.heirs((unit_of(edit.old_path), test.name))]
            new = next((d for key in keys if (d := edits.new.named[key].definition).is_test), None)
            yield test, new if edit.file.role == "test" else None


def _in_tests(edits: Edits, edit: FileEdit) -> Iterator[Finding]:
    path, pairs = edit.file.path, list(_successors(edits, edit))
    removed = [old.name for old, new in pairs if new is None]
    marked = [new for old, new in pairs if new and any(new.marks(marker) > old.marks(marker) for marker in _MARKERS)]
    if removed or (edit.file.status == "deleted" and not edit.whole):
        yield REMOVED.finding(f"Removed: {listing(removed or [path], 50)}", path, tests=removed)
    if marked:
        names = [test.name for test in marked]
        message = f"Newly skipped, focused or expected to fail: {listing(names, 50)}"
        yield SKIP_ADDED.finding(message, path, marked[0].line, tests=names)
    elif edit.file.status != "added":
        yield from _marker_lines(edit.file)


def _marker_lines(file: ChangedFile) -> list[Finding]:
    own = language_of(file.path)
    languages = [own] if own else all_languages()
    patterns = [pattern for language in languages for pattern in language.markers.values()]
    for number, line in file.added_lines():
        if line and (any(pattern.search(line) for pattern in patterns) or _JUNIT_SKIP.search(line)):
            return [SKIP_ADDED.finding("A line that can switch tests off.", file.path, number, after=line.strip())]
    return []


def _first_line(file: ChangedFile) -> int | None:
    return file.added[0].start if file.added else None
