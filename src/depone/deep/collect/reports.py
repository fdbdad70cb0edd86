"""Line coverage from other languages' tools: LCOV, Cobertura and Go profiles."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from xml.etree import ElementTree

from depone.core.runs import Problem
from depone.core.text import listing
from depone.deep.models import Depth, FileCoverage
from depone.languages.go.suites import parse_call as parse_go_call
from depone.languages.job import Job, read_report
from depone.languages.recipes import call_in, steps
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.testrun.collect.executor import SuiteExecutor, Trial

# Whether each line ran, by the name that a report gives its file.
Hits = dict[str, dict[int, bool]]
# A file, a line, and whether it ran.
_Row = tuple[str, int, bool]

_REMEDY = "Name a command and its LCOV, Cobertura or Go report under deep.coverage in .agentic-sdlc.yml."
_GO_BLOCK = re.compile(r"^(.+):(\d{1,7})\.\d+,(\d{1,7})\.\d+ (\d+) (\d+)$", re.MULTILINE)
_LCOV_LINE = re.compile(r"DA:(\d{1,7}),(\d+)")
_REPORT_NAME = "lcov.info"


def measure(
    suite_executor: SuiteExecutor,
    suite: Suite,
    tree: str,
    changed: Mapping[str, Collection[int]],
    tree_paths: Collection[str],
    policy: Policy,
) -> Depth:
    """Return the coverage of the changed lines, with a gap for the files that no report names."""
    hits: Hits = {}
    for report in _make_reports(suite_executor, suite, tree, changed, policy):
        hits |= parse(report)
    coverage = []
    missing = []
    for path, lines in changed.items():
        ran = locate(hits, path, tree_paths)
        if ran is None:
            missing.append(path)
            continue
        statements = sorted(line for line in lines if line in ran)
        covered = tuple(line for line in statements if ran[line])
        uncovered = tuple(line for line in statements if not ran[line])
        coverage.append(FileCoverage(path=path, covered=covered, uncovered=uncovered))
    if not missing:
        return Depth(coverage=tuple(coverage))
    gap = Problem(kind="no_report", detail=f"No coverage report names {listing(missing, 5)}.", remedy=_REMEDY)
    return Depth(coverage=tuple(coverage), coverage_gaps=(gap,))


def _make_reports(
    suite_executor: SuiteExecutor, suite: Suite, tree: str, changed: Collection[str], policy: Policy
) -> list[str]:
    """Return the reports of the policy's coverage command, or else of a runner that measures coverage by itself."""
    configured = policy.deep.coverage
    if configured:
        return list(suite_executor.report_of(configured.command, configured.report, tree))
    reports: list[str] = []

    def arguments(job: Job) -> list[str]:
        return _coverage_arguments(job, changed)

    def harvest(job: Job) -> None:
        reports.append(read_report(job.out / _REPORT_NAME))

    if suite.language == "go" and suite.runner == "script":
        suite = _as_bare_call(suite)
    if suite.runner in ("go", "jest"):
        suite_executor.trial(suite, tree, Trial(arguments=arguments, harvest=harvest))
    return reports


def _as_bare_call(suite: Suite) -> Suite:
    """Return a suite whose command is one `go test` as that call, to which flags can be added. Leave any other."""
    calls = [call_in(step, parse_go_call) for step in steps(suite.script)]
    if len(calls) != 1 or calls[0] is None:
        return suite
    return suite.calling((calls[0],))


def _coverage_arguments(job: Job, changed: Collection[str]) -> list[str]:
    """Return the arguments that make Go or Jest write a report. Go's gets the name that Jest gives its own."""
    if job.call.runner == "go":
        return [f"-coverprofile={job.out / _REPORT_NAME}", "-coverpkg=./..."]
    arguments = ["--coverage", "--coverageReporters=lcovonly", f"--coverageDirectory={job.out}"]
    for path in changed:
        arguments.append(f"--collectCoverageFrom={os.path.relpath(job.copy / path, job.folder)}")
    return arguments


def parse(text: str) -> Hits:
    """Return, for each file that a report of any of the three formats names, whether each of its lines ran."""
    hits: Hits = defaultdict(dict)
    for file, line, ran in _rows(text):
        lines = hits[file.replace("\\", "/")]
        lines[line] = lines.get(line, False) or ran
    return dict(hits)


def _rows(text: str) -> Iterator[_Row]:
    if text.lstrip().startswith("mode:"):
        return _go_rows(text)
    if text.lstrip().startswith("<"):
        return _cobertura_rows(text)
    return _lcov_rows(text)


def _go_rows(text: str) -> Iterator[_Row]:
    for file, first_line, last_line, statements, times in _GO_BLOCK.findall(text):
        if statements == "0":
            continue
        for line in range(int(first_line), int(last_line) + 1):
            yield file, line, times != "0"


def _lcov_rows(text: str) -> Iterator[_Row]:
    file = ""
    for row in map(str.strip, text.split("\n")):
        if row.startswith("SF:"):
            file = row.removeprefix("SF:")
            continue
        counted = _LCOV_LINE.match(row)
        if file and counted:
            yield file, int(counted[1]), _is_above_zero(counted[2])


def _cobertura_rows(text: str) -> Iterator[_Row]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError:
        return
    for unit in root.iter("class"):
        for line in unit.iter("line"):
            number = line.get("number", "")
            if re.fullmatch(r"\d{1,7}", number):
                yield unit.get("filename", ""), int(number), _is_above_zero(line.get("hits", ""))


def _is_above_zero(digits: str) -> bool:
    # A report may hold more digits than `int` takes.
    return digits.strip("0") != ""


def locate(hits: Hits, path: str, tree_paths: Collection[str]) -> dict[int, bool] | None:
    """Return a report's entry for a file of the tree, or None if it has none.

    A report names a file from its own root: a module path, a package's folder, or the file system's. The entry is the
    one that shares the longest ending with `path`, unless another file of the tree fits it as well.
    """
    namesakes = [other for other in tree_paths if other != path and _shared_ending(other, path)]
    own_names = []
    for name in hits:
        if not _shared_ending(name, path):
            continue
        if all(_fit(name, other) < _fit(name, path) for other in namesakes):
            own_names.append(name)
    if not own_names:
        return None
    return hits[max(own_names, key=lambda name: _fit(name, path))]


def _fit(reported_name: str, path: str) -> tuple[int, bool]:
    """Return how well a report's name fits a path. Of two equally long endings, a whole path is the better."""
    ends_with_whole_path = f"/{reported_name}".endswith(f"/{path}")
    return _shared_ending(reported_name, path), ends_with_whole_path


def _shared_ending(one: str, other: str) -> int:
    """Return how many parts two paths have in common at their ends."""
    shared = 0
    for own_part, other_part in zip(reversed(one.split("/")), reversed(other.split("/")), strict=False):
        if own_part != other_part:
            break
        shared += 1
    return shared
