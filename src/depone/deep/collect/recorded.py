"""Takes the coverage of a change's Python lines from the check's own run, as far as its recording goes."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from depone.core.recording import Recording
from depone.core.runs import Key, Selection
from depone.deep.collect.executor import selection_of
from depone.deep.collect.lines import OUTSIDE_TESTS, Reach, reach_of
from depone.languages.python import source
from depone.languages.python.functions import functions


class Recorded:
    """What a recording says about some changed lines.

    The recorder marks the changed statements of changed functions. It has no mark for a handler's `except` line, for a
    statement that is changed only below its first line, or for anything outside a function.
    """

    def __init__(self, recording: Recording, sources: Mapping[str, str], lines: Mapping[str, Collection[int]]) -> None:
        self._recording = recording
        self._tests = {key for footprint in recording.footprints for key in footprint.tests}
        self._reach: dict[str, Reach] = {}
        self._has_every_statement = True
        # Of a function that ran outside any test, as in a child process, only coverage.py can tell for which test.
        self._names_every_test = all(name for _, name in self._tests)
        for path, text in sources.items():
            self._read_file(path, text, lines[path])

    def reach(self) -> dict[str, Reach] | None:
        """Return each file's reach, or None if the recording leaves a statement open."""
        if self._has_every_statement and self._names_every_test:
            return self._reach
        return None

    def tests_to_measure(self) -> Selection:
        """Return the only tests that can run the open statements, or None if any test can."""
        if self._tests and self._names_every_test:
            return selection_of(self._tests)
        return None

    def _read_file(self, path: str, text: str, lines: Collection[int]) -> None:
        tests_by_line: dict[int, set[Key]] = defaultdict(set)
        is_imported = False
        for footprint in self._recording.footprints:
            is_imported = is_imported or any(file == path for file, _ in footprint.functions)
            for line in footprint.lines.get(path, ()):
                tests_by_line[line].update(footprint.tests)
        watched = [function for function in self._recording.functions if function.path == path]
        known = {line for function in watched for line in function.lines}
        module = source.parse(text)
        if module and is_imported:
            for line in set(_run_by_every_import(module)) - known:
                tests_by_line[line].add(OUTSIDE_TESTS)
                known.add(line)

        reach = reach_of(path, text, tests_by_line)
        if reach is None or path in self._recording.unseen:
            self._names_every_test = False
            return
        self._reach[path] = reach
        starts = {function.line for function in watched}
        bodies = [(one.entry.line, one.last_line) for one in functions(text) or () if one.first_line in starts]
        coverage = reach.of_lines(lines)
        for line in {*coverage.covered, *coverage.uncovered} - known:
            self._has_every_statement = False
            if not any(first <= line <= last for first, last in bodies):
                self._names_every_test = False


def _run_by_every_import(block: ast.Module | ast.ClassDef) -> Iterator[int]:
    """Yield the first line of each statement and decorator that stands directly in a module or its classes."""
    for statement in block.body:
        yield statement.lineno
        for decorator in getattr(statement, "decorator_list", ()):
            yield decorator.lineno
        if isinstance(statement, ast.ClassDef):
            yield from _run_by_every_import(statement)
