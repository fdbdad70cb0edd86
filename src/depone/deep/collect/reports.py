"""Line coverage from other languages' tools: LCOV, Cobertura and Go profiles."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import takewhile
from xml.etree import ElementTree

from depone.core.runs import Problem
from depone.core.text import listing
from depone.deep.models import Depth, FileCoverage
from depone.languages.job import Job, read_report
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.testrun.collect.executor import SuiteExecutor, Trial

Hits = dict[str, dict[int, bool]]
_REMEDY = "Name a command and its LCOV, Cobertura or Go report under deep.coverage in .agentic-sdlc.yml."
_BLOCK = re.compile(r"^(.+):(\d{1,7})\.\d+,(\d{1,7})\.\d+ (\d+) (\d+)$", re.M)


def parse(text: str) -> Hits:
    """For each file that the report names, whether each of its lines ran."""
    hits: Hits = defaultdict(dict)
    rows = _go if text.lstrip().startswith("mode:") else _cobertura if text.lstrip().startswith("<") else _lcov
    for file, line, ran in rows(text):
        lines = hits[file.replace("\\", "/")]
        lines[line] = lines.get(line, False) or ran
    return dict(hits)


def _go(text: str) -> Iterator[tuple[str, int, bool]]:
    for file, first, last, statements, times in _BLOCK.findall(text):
        for line in range(int(first), int(last) + 1) if statements != "0" else ():
            yield file, line, times != "0"


def _lcov(text: str) -> Iterator[tuple[str, int, bool]]:
    file = ""
    for row in map(str.strip, text.split("\n")):
        if row.startswith("SF:"):
            file = row[3:]
        elif file and (counted := re.match(r"DA:(\d{1,7}),(\d+)", row)):
            yield file, int(counted[1]), bool(counted[2].strip("0"))


def _cobertura(text: str) -> Iterator[tuple[str, int, bool]]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError:
        return
    for unit in root.iter("class"):
        for line in unit.iter("line"):
            if re.fullmatch(r"\d{1,7}", line.get("number", "")):
                yield unit.get("filename", ""), int(line.get("number", "")), bool(line.get("hits", "").strip("0"))


def locate(hits: Hits, path: str, known: Collection[str]) -> dict[int, bool] | None:
    """A report names a file from its own root: a module path, a package's folder, or the file system's.

    The entry is the one that shares the longest ending with `path`, unless another file of the tree fits it as well.
    """

    def shared(one: str, other: str) -> int:
        pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    def fit(name: str, file: str) -> tuple[int, bool]:
        return shared(name, file), f"/{name}".endswith(f"/{file}")

    rivals = [other for other in known if other != path and shared(other, path)]
    own = [name for name in hits if shared(name, path) and all(fit(name, other) < fit(name, path) for other in rivals)]
    return hits[max(own, key=lambda name: fit(name, path))] if own else None


def measure(
    suite_executor: SuiteExecutor,
    suite: Suite,
    tree: str,
    changed: Mapping[str, Collection[int]],
    known: Collection[str],
    policy: Policy,
) -> Depth:
    texts: list[str] = []
    if own := policy.deep.coverage:
        texts += suite_executor.report_of(own.command, own.report, tree)
    elif suite.runner in ("go", "jest"):
        trial = Trial(
            arguments=lambda job: _arguments(job, changed),
            harvest=lambda job: texts.append(read_report(job.out / "lcov.info")),
        )
        suite_executor.trial(suite, tree, trial)
    hits: Hits = {}
    for text in texts:
        hits |= parse(text)
    found = {path: locate(hits, path, known) for path in changed}
    coverage = tuple(
        FileCoverage(
            path=path,
            covered=tuple(sorted(line for line in changed[path] if ran.get(line))),
            uncovered=tuple(sorted(line for line in changed[path] if ran.get(line) is False)),
        )
        for path, ran in found.items()
        if ran is not None
    )
    missing = [path for path, ran in found.items() if ran is None]
    detail = f"No coverage report names {listing(missing, 5)}."
    return Depth(
        coverage=coverage, coverage_gaps=(Problem(kind="no_report", detail=detail, remedy=_REMEDY),) * bool(missing)
    )


def _arguments(job: Job, changed: Collection[str]) -> list[str]:
    if job.call.runner == "go":
        return [f"-coverprofile={job.out / 'lcov.info'}", "-coverpkg=./..."]
    sources = [f"--collectCoverageFrom={os.path.relpath(job.copy / path, job.folder)}" for path in changed]
    return ["--coverage", "--coverageReporters=lcovonly", f"--coverageDirectory={job.out}", *sources]
