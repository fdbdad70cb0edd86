"""Measures some lines of a tree: hands each file to the suite that is nearest to it, and to that language's engine."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from depone.core.runs import Grid, Problem, Selection
from depone.core.text import listing
from depone.deep.collect import reports, stryker
from depone.deep.collect.campaign import Campaign, Reach
from depone.deep.collect.edits import Edit
from depone.deep.collect.executor import INSTALL, Site
from depone.deep.models import Candidate, Depth
from depone.deep.rules.depth import why_unmeasurable
from depone.guard.paths import inside
from depone.languages.roles import PROGRAM_SUFFIXES
from depone.languages.suites import SUFFIXES, Suite
from depone.system.git.repository import shown
from depone.testrun.collect.executor import SuiteExecutor, Trial

# The numbers of the lines to measure, by path.
Lines = Mapping[str, Collection[int]]

_LANGUAGES_WITH_MUTANTS = ("python", "javascript")


def of_change(site: Site, suites: Sequence[Suite], grids: Sequence[Grid]) -> Depth:
    """Measure the lines of program text that a change adds. `grids` are the change's runs of the suites."""
    lines = _added_program_lines(site)
    if lines:
        problem = _first_red_suite(grids)
        if problem:
            return Depth.lacking(problem)
    return measure(site, suites, lines)


def measure(
    site: Site,
    suites: Sequence[Suite],
    lines: Lines,
    candidates: Sequence[Candidate] | None = None,
    property_files: Sequence[str] = (),
) -> Depth:
    """Return which of some lines the tests run, and which of their mutants the tests notice.

    `candidates` stand in for the operators' mutants, and the tests in `property_files` for the suite.
    """
    lines_by_suite: dict[Suite | None, dict[str, Collection[int]]] = defaultdict(dict)
    for path, numbers in lines.items():
        lines_by_suite[_nearest_suite(path, suites)][path] = numbers
    mutated_suites = [suite for suite in lines_by_suite if suite and suite.language in _LANGUAGES_WITH_MUTANTS]
    budget_per_suite = site.budget / max(1, len(mutated_suites))

    depth = Depth()
    with site.suite_executors() as suite_executors:
        for suite, own_lines in lines_by_suite.items():
            if suite is None:
                detail = f"No suite is known for {listing(own_lines, 5)}."
                depth += Depth.lacking(_unavailable(detail, "Add tests for it."))
                continue
            measurement = _Measurement(site, suite_executors, suite, own_lines, budget_per_suite)
            if suite.language == "python":
                depth += measurement.of_python(candidates, property_files)
            else:
                depth += measurement.of_other_language()
    return depth


def _added_program_lines(site: Site) -> Lines:
    """Return the lines that the change adds to programs. Data files and templates have none to run."""
    lines = {}
    for file in site.files:
        if file.role == "source" and file.kind == "text" and file.path.endswith(PROGRAM_SUFFIXES):
            numbers = {number for number, text in file.added_lines() if text.strip()}
            if numbers:
                lines[file.path] = numbers
    return lines


def _first_red_suite(grids: Sequence[Grid]) -> Problem | None:
    """Return the problem of the first suite whose new tests do not pass on the new code."""
    for grid in grids:
        if grid.new_new and not grid.dropped:
            problem = why_unmeasurable(grid.new_new[0])
            if problem:
                return problem
    return None


def _nearest_suite(path: str, suites: Sequence[Suite]) -> Suite | None:
    """Return the innermost suite of a file's language that holds it."""
    fitting = [suite for suite in suites if inside(path, suite.root) and path.endswith(SUFFIXES[suite.language])]
    return max(fitting, key=lambda suite: len(suite.root), default=None)


def _unavailable(detail: str, remedy: str = "") -> Problem:
    return Problem(kind="unavailable", detail=detail, remedy=remedy)


@dataclass(frozen=True)
class _Measurement:
    """The measurement of one suite's lines. `budget` is the seconds that its mutants may take."""

    site: Site
    suite_executors: list[SuiteExecutor]
    suite: Suite
    lines: Lines
    budget: float

    def of_python(self, candidates: Sequence[Candidate] | None, property_files: Sequence[str]) -> Depth:
        """Measure the lines with coverage.py, and then with mutants."""
        if not find_spec("coverage"):
            return Depth.lacking(_unavailable("coverage.py is not installed.", INSTALL))
        from depone.deep.collect import lines as tracing  # It imports coverage.py.

        sources = self._sources()
        whole_property_files: Selection = dict.fromkeys(property_files) or None
        self.site.progress("Measuring which lines the tests run")
        started = time.monotonic()
        run, reach = tracing.measure(self.suite_executors[0], self.suite, self.site.tree, sources, whole_property_files)
        suite_seconds = time.monotonic() - started

        passing = [case.key for case in run.cases if case.outcome == "passed"]
        depth = Depth()
        if property_files:
            depth = Depth(properties=run.cases)
        if property_files and passing:
            # A false property is reported by itself, and does not keep the others from being measured.
            problem = run.problem
        else:
            problem = why_unmeasurable(run)
        if problem:
            return depth + Depth.lacking(problem)
        if isinstance(reach, Problem):
            return Depth.lacking(reach)

        depth += Depth(coverage=tuple(file.of_lines(self.lines[path]) for path, file in reach.items()))
        unread = [path for path in self.lines if path not in reach]
        if unread:
            detail = f"Too large, not UTF-8, or newer Python than Depone's own: {listing(unread, 5)}."
            depth += Depth.lacking(_unavailable(detail))

        only = None
        if property_files:
            only = tracing.selection_of(passing)
        parsed_sources = {path: sources[path] for path in reach}
        return depth + self._python_mutants(parsed_sources, reach, suite_seconds, candidates, only)

    def _python_mutants(
        self,
        sources: Mapping[str, str],
        reach: Mapping[str, Reach],
        suite_seconds: float,
        candidates: Sequence[Candidate] | None,
        only: Selection,
    ) -> Depth:
        """Run the candidates or, if there are none, the mutants of cosmic-ray's operators."""
        if not find_spec("cosmic_ray"):
            return Depth.lacking_mutants(_unavailable("cosmic-ray is not installed.", INSTALL))
        missing_dask = self.site.missing_dask()
        if missing_dask:
            return Depth.lacking_mutants(missing_dask)
        from depone.deep.collect import mutating  # It imports cosmic-ray.
        from depone.deep.collect.candidates import admit

        edits: list[Edit] = []
        rejections: list[str] = []
        if candidates is None:
            for path, text in sources.items():
                edits += mutating.of_lines(path, text, self.lines[path])
        else:
            edits, rejections = admit(candidates, sources)
        return Depth(notes=tuple(rejections)) + self._run_mutants(edits, sources, reach, suite_seconds, only)

    def of_other_language(self) -> Depth:
        """Measure the lines with a coverage report, and those of JavaScript with mutants too."""
        site = self.site
        site.progress("Measuring which lines the tests run")
        tree_paths = [shown(entry.path) for entry in site.repo.entries(site.tree)]
        covered = reports.measure(self.suite_executors[0], self.suite, site.tree, self.lines, tree_paths, site.policy)
        if self.suite.language != "javascript":
            detail = f"Mutants are made only for Python and JavaScript, so none for {listing(self.lines, 5)}."
            return covered + Depth.lacking_mutants(_unavailable(detail))
        return covered + self._javascript_mutants(covered)

    def _javascript_mutants(self, covered: Depth) -> Depth:
        """Run the mutants that the project's Stryker makes. `covered` is what the coverage report said."""
        site = self.site
        suite_executor = self.suite_executors[0]
        instrumenter = stryker.find_instrumenter(site.repo.root / self.suite.root)
        if instrumenter is None:
            remedy = "Add it to the project: `npm install --save-dev @stryker-mutator/core`."
            return Depth.lacking_mutants(_unavailable("Stryker is not installed.", remedy))
        missing_dask = site.missing_dask()
        if missing_dask:
            return Depth.lacking_mutants(missing_dask)
        sources = self._sources()
        edits_by_path = stryker.of_lines(suite_executor, self.suite, site.tree, instrumenter, sources, self.lines)
        if isinstance(edits_by_path, Problem):
            return Depth.lacking_mutants(edits_by_path)

        started = time.monotonic()
        problem = why_unmeasurable(suite_executor.trial(self.suite, site.tree, Trial()))
        if problem:
            return Depth.lacking_mutants(problem)
        suite_seconds = time.monotonic() - started

        depth = Depth()
        unread = [path for path in self.lines if path not in edits_by_path]
        if unread:
            depth += Depth.lacking_mutants(_unavailable(f"Stryker cannot read {listing(unread, 5)}."))
        if covered.coverage_gaps:
            depth += Depth(notes=("Without a coverage report, a mutant that no test runs counts as a survivor.",))

        uncovered = {file.path: file.uncovered for file in covered.coverage}
        reach = {}
        edits = []
        for path, own_edits in edits_by_path.items():
            reach[path] = stryker.Reach(uncovered.get(path, ()))
            edits += own_edits
        return depth + self._run_mutants(edits, sources, reach, suite_seconds)

    def _run_mutants(
        self,
        edits: Sequence[Edit],
        sources: Mapping[str, str],
        reach: Mapping[str, Reach],
        suite_seconds: float,
        only: Selection = None,
    ) -> Depth:
        site = self.site
        with site.slots(self.suite_executors) as slots:
            deadline = time.monotonic() + self.budget
            campaign = Campaign(self.suite, site.tree, sources, reach, suite_seconds, deadline, site.progress, only)
            return campaign.run(slots, edits)

    def _sources(self) -> dict[str, str]:
        """Return the text of each file to measure, except for those that are too large or not UTF-8."""
        repo = self.site.repo
        entries = [entry for entry in repo.entries(self.site.tree) if shown(entry.path) in self.lines]
        sources = {}
        for document in repo.documents(entries):
            if not document.unread and "\N{REPLACEMENT CHARACTER}" not in document.text:
                sources[document.path] = document.text
        return sources
