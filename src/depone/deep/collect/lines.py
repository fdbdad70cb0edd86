"""Which tests run each line of some Python files."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import coverage
from coverage.exceptions import NotPython
from coverage.parser import PythonParser

from depone.core.runs import Key, Problem, Run, Selection
from depone.deep.models import FileCoverage
from depone.languages.edits import bare_of
from depone.languages.job import Job, read_report
from depone.languages.suites import Suite
from depone.testrun.collect.executor import SuiteExecutor, Trial

_NEVER_RUN = r"if (typing\.|t\.)?TYPE_CHECKING:|if __name__ == .__main__.:|^\s*\.\.\.$"


@dataclass(frozen=True)
class Reach:
    """One file's statements, each with the tests that run it. The empty name stands for import time."""

    path: str
    parser: PythonParser
    tests: Mapping[int, frozenset[str]]

    def of_lines(self, lines: Collection[int]) -> FileCoverage:
        statements = sorted({self.parser.first_line(line) for line in lines} & self.parser.statements)
        covered = tuple(line for line in statements if line in self.tests)
        return FileCoverage(
            path=self.path, covered=covered, uncovered=tuple(n for n in statements if n not in self.tests)
        )

    def runs(self, line: int) -> bool:
        """`else:` and its like are no statements, and are taken to run."""
        first = self.parser.first_line(line)
        return first in self.tests or first not in self.parser.statements

    def selection(self, line: int) -> Selection:
        """What runs at import time can matter to any test."""
        names = self.tests.get(self.parser.first_line(line), frozenset({""}))
        keys: list[Key] = [tuple(json.loads(name)) for name in names if name]
        return None if "" in names or not all(name for _, name in keys) else selecting(keys)


def selecting(keys: Iterable[Key]) -> Selection:
    chosen = defaultdict(set)
    for key in keys:
        chosen[key[0]].add(bare_of(key))
    return {file: tuple(sorted(functions)) for file, functions in sorted(chosen.items())}


def measure(
    suite_executor: SuiteExecutor, suite: Suite, tree: str, sources: Mapping[str, str], only: Selection = None
) -> tuple[Run, dict[str, Reach] | Problem]:
    """Runs the suite, or `only` some of it, once. A file that Depone's Python cannot parse is left out."""
    seen: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    reports: list[Path] = []

    def prepare(job: Job) -> dict[str, str]:
        engine = job.out / "engine"
        engine.mkdir()
        (engine / "coverage").symlink_to(Path(coverage.__file__).parent, target_is_directory=True)
        patterns = [
            "".join(char if char.isalnum() or char in "/\\._-" else "?" for char in str(job.copy / p)) for p in sources
        ]
        order = {"engine": str(engine), "patterns": patterns, "out": str(job.out)}
        (job.out / "watch.json").write_text(json.dumps(order), encoding="utf-8")
        return {"DEPONE_WATCH": str(job.out / "watch.json")}

    def harvest(job: Job) -> None:
        for report in job.out.glob("lines-*.json"):
            reports.append(report)
            for file, lines in json.loads(read_report(report) or "{}").items():
                for line, tests in lines.items():
                    seen[Path(os.path.relpath(file, job.copy)).as_posix()][int(line)].update(tests)

    run = suite_executor.trial(suite, tree, Trial(only, prepare=prepare, harvest=harvest))
    if not reports:
        remedy = "Install a coverage.py that suits it in the project's environment: `pip install coverage`."
        return run, Problem(
            kind="unavailable", detail="coverage.py did not run in the project's Python.", remedy=remedy
        )
    return run, {path: reach for path, text in sources.items() if (reach := _reach(path, text, seen[path]))}


def _reach(path: str, text: str, seen: Mapping[int, set[str]]) -> Reach | None:
    """A `pragma: no cover` excuses nothing, since the change can write one."""
    parser = PythonParser(text=text or "\n", exclude=_NEVER_RUN)
    try:
        parser.parse_source()
    except (NotPython, SyntaxError, ValueError, RecursionError):
        return None
    tests: dict[int, frozenset[str]] = {}
    for line, names in seen.items():
        first = parser.first_line(line)
        tests[first] = tests.get(first, frozenset()) | names
    return Reach(path, parser, tests)
