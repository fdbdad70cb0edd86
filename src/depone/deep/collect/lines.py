"""Finds with coverage.py which tests run each line of some Python files."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import coverage
from coverage.exceptions import NotPython
from coverage.parser import PythonParser

from depone.core.runs import Key, Problem, Run, Selection
from depone.deep.collect.executor import selection_of
from depone.deep.models import FileCoverage
from depone.languages.job import Job, read_report
from depone.languages.suites import Suite
from depone.testrun.collect.executor import SuiteExecutor, Trial

_NEVER_RUN = r"if (typing\.|t\.)?TYPE_CHECKING:|if __name__ == .__main__.:|^\s*\.\.\.$"
# This stands in place of a test for the lines that run while a module is imported, or in a shared fixture.
OUTSIDE_TESTS: Key = ("", "")


@dataclass(frozen=True)
class Reach:
    """One file's statements. `tests` has, for the first line of each that ran, the tests that ran it."""

    path: str
    parser: PythonParser
    tests: Mapping[int, frozenset[Key]]

    def of_lines(self, lines: Collection[int]) -> FileCoverage:
        """Return the coverage of the statements that some lines belong to."""
        first_lines = {self.parser.first_line(line) for line in lines}
        statements = sorted(first_lines & self.parser.statements)
        covered = tuple(line for line in statements if line in self.tests)
        uncovered = tuple(line for line in statements if line not in self.tests)
        return FileCoverage(path=self.path, covered=covered, uncovered=uncovered)

    def runs(self, line: int) -> bool:
        """Return whether a test runs the line. `else:` and its like are no statements, and are taken to run."""
        first_line = self.parser.first_line(line)
        return first_line in self.tests or first_line not in self.parser.statements

    def only_in(self, line: int) -> frozenset[Key]:
        """Return the tests that run the line, or none if it also runs outside tests."""
        tests = self.tests.get(self.parser.first_line(line), frozenset())
        if all(name for _, name in tests):
            return tests
        return frozenset()

    def selection(self, line: int) -> Selection:
        """Return the tests that run the line or, if it runs outside tests, those that run any line of the file."""
        tests = self.only_in(line)
        if tests:
            return selection_of(tests)
        return self._tests_of_the_file

    @cached_property
    def _tests_of_the_file(self) -> Selection:
        # A key without a test's name cannot be selected.
        return selection_of(key for key in frozenset[Key]().union(*self.tests.values()) if key[1]) or None


def measure(
    suite_executor: SuiteExecutor, suite: Suite, tree: str, sources: Mapping[str, str], only: Selection = None
) -> tuple[Run, dict[str, Reach] | Problem]:
    """Run the suite, or `only` some of it, once. Return the run, and each file's reach or why there is none.

    A file that Depone's Python cannot parse is left out.
    """
    watch = _Watch(sources)
    run = suite_executor.trial(suite, tree, Trial(only, prepare=watch.prepare, harvest=watch.harvest))
    if not watch.has_report:
        detail = "coverage.py did not run in the project's Python."
        remedy = "Install a coverage.py that suits it in the project's environment: `pip install coverage`."
        return run, Problem(kind="unavailable", detail=detail, remedy=remedy)
    reach_by_path = {}
    for path, text in sources.items():
        reach = reach_of(path, text, watch.tests[path])
        if reach:
            reach_by_path[path] = reach
    return run, reach_by_path


class _Watch:
    """Has coverage.py watch some files during a run. `tests` then holds the tests of each line of each file."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self.tests: dict[str, dict[int, set[Key]]] = defaultdict(lambda: defaultdict(set))
        self.has_report = False

    def prepare(self, job: Job) -> dict[str, str]:
        """Lend Depone's coverage.py to the run, and return the variable that says what to watch."""
        engine = job.out / "engine"
        engine.mkdir()
        (engine / "coverage").symlink_to(Path(coverage.__file__).parent, target_is_directory=True)
        patterns = [_pattern_for(job.copy / path) for path in self._paths]
        order = {"engine": str(engine), "patterns": patterns, "out": str(job.out)}
        order_file = job.out / "watch.json"
        order_file.write_text(json.dumps(order), encoding="utf-8")
        return {"DEPONE_WATCH": str(order_file)}

    def harvest(self, job: Job) -> None:
        """Read the reports that the run's processes wrote."""
        key_of = cache(_key_of)
        for report in job.out.glob("lines-*.json"):
            self.has_report = True
            for file, lines in json.loads(read_report(report) or "{}").items():
                path = Path(os.path.relpath(file, job.copy)).as_posix()
                for line, tests in lines.items():
                    self.tests[path][int(line)].update(map(key_of, tests))


def _key_of(context: str) -> Key:
    """Return the test that a context of coverage.py stands for."""
    if not context:
        return OUTSIDE_TESTS
    file, name = json.loads(context)
    return file, name


def _pattern_for(file: Path) -> str:
    """Return a coverage.py pattern for a file, with `?` for each character that could have a special meaning."""
    pattern = ""
    for character in str(file):
        is_plain = character.isalnum() or character in "/\\._-"
        pattern += character if is_plain else "?"
    return pattern


def reach_of(path: str, text: str, tests_by_line: Mapping[int, set[Key]]) -> Reach | None:
    """Return a file's reach, or None if it cannot be parsed."""
    # A `pragma: no cover` excuses nothing, since the change can write one.
    parser = PythonParser(text=text or "\n", exclude=_NEVER_RUN)
    try:
        parser.parse_source()
    except (NotPython, SyntaxError, ValueError, RecursionError):
        return None
    tests_by_statement: dict[int, frozenset[Key]] = {}
    for line, tests in tests_by_line.items():
        first_line = parser.first_line(line)
        tests_by_statement[first_line] = tests_by_statement.get(first_line, frozenset()) | tests
    return Reach(path, parser, tests_by_statement)
