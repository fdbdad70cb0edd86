"""Measures some lines of a tree: hands each file to the suite that is nearest to it, and to that language's engine."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from depone.core.change import ChangedFile
from depone.core.recording import Recording
from depone.core.runs import Grid, Key, Problem, Selection
from depone.core.text import listing
from depone.deep.collect import go_mutants, reports, stryker
from depone.deep.collect.campaign import Campaign, Reach
from depone.deep.collect.edits import Edit
from depone.deep.collect.executor import INSTALL, Site
from depone.deep.models import Candidate, Depth
from depone.deep.rules.depth import why_unmeasurable
from depone.guard.paths import inside
from depone.languages.roles import PROGRAM_SUFFIXES
from depone.languages.suites import SUFFIXES, Suite
from depone.policy.schema import Policy
from depone.system.git.repository import Repository, shown
from depone.testrun.collect import packages
from depone.testrun.collect.executor import SuiteExecutor

# The numbers of the lines to measure, by path.
Lines = Mapping[str, Collection[int]]

_LANGUAGES_WITH_MUTANTS = ("python", "javascript", "go")


def of_change(site: Site, suites: Sequence[Suite], grids: Sequence[Grid]) -> Depth:
    """Measure the lines of program text that a change adds. `grids` are the change's runs of the suites."""
    lines = added_program_lines(site.files)
    if lines:
        problem = _first_red_suite(grids)
        if problem:
            return Depth.lacking(problem)
    return measure(site, suites, lines, grids=grids)


def measure(
    site: Site,
    suites: Sequence[Suite],
    lines: Lines,
    candidates: Sequence[Candidate] | None = None,
    property_files: Sequence[str] = (),
    grids: Sequence[Grid] = (),
) -> Depth:
    """Return which of some lines the tests run, and which of their mutants the tests notice.

    `candidates` stand in for the operators' mutants, and the tests in `property_files` for the suite. The
    recordings in `grids` may spare a run.
    """
    lines_by_suite: dict[Suite | None, dict[str, Collection[int]]] = defaultdict(dict)
    for path, numbers in lines.items():
        lines_by_suite[nearest_suite(path, suites)][path] = numbers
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
                depth += measurement.of_python(candidates, property_files, _recording_of(suite, grids))
            else:
                depth += measurement.of_other_language()
    return depth


def suites_of(repo: Repository, tree: str, policy: Policy) -> list[Suite]:
    return [pair.for_new_tests for pair in packages.pairs(repo, tree, tree, policy, policy)]


def added_program_lines(files: Sequence[ChangedFile]) -> Lines:
    """Return the lines that a change adds to programs. Data files and templates have none to run."""
    lines = {}
    for file in files:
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


def nearest_suite(path: str, suites: Sequence[Suite]) -> Suite | None:
    """Return the innermost suite of a file's language that holds it."""
    fitting = [suite for suite in suites if inside(path, suite.root) and path.endswith(SUFFIXES[suite.language])]
    return max(fitting, key=lambda suite: len(suite.root), default=None)


def _recording_of(suite: Suite, grids: Sequence[Grid]) -> Recording | None:
    """Return what was recorded in a suite's whole run on the new code."""
    for grid in grids:
        if (grid.root, grid.runner) == (suite.root, suite.runner) and grid.new_new and grid.new_new[0].whole:
            return grid.new_new[0].recording
    return None


def _unavailable(detail: str, remedy: str = "") -> Problem:
    return Problem(kind="unavailable", detail=detail, remedy=remedy)


@dataclass(frozen=True)
class _Traced:
    """Which tests run which lines, and what the run that showed it has to say besides.

    `only` are the tests that stand for the suite, and `suite_seconds` is the time of the suite if all of it ran.
    """

    reach: Mapping[str, Reach] = field(default_factory=dict)
    depth: Depth = field(default_factory=Depth)
    only: frozenset[Key] = frozenset()
    suite_seconds: float | None = None


@dataclass(frozen=True)
class _Measurement:
    """The measurement of one suite's lines. `budget` is the seconds that its mutants may take."""

    site: Site
    suite_executors: list[SuiteExecutor]
    suite: Suite
    lines: Lines
    budget: float

    def of_python(
        self, candidates: Sequence[Candidate] | None, property_files: Sequence[str], recording: Recording | None
    ) -> Depth:
        """Measure which of the lines the tests run, and then their mutants."""
        if not find_spec("coverage"):
            return Depth.lacking(_unavailable("coverage.py is not installed.", INSTALL))
        sources = sources_of(self.site, self.lines)
        traced = None
        if recording:
            traced = self._traced_from(recording, sources)
        if traced is None:
            traced = self._traced_by_a_whole_run(sources, property_files)
        if traced.depth.mutant_gaps:
            return traced.depth

        depth = traced.depth
        unread = [path for path in self.lines if path not in traced.reach]
        if unread:
            detail = f"Too large, not UTF-8, or newer Python than Depone's own: {listing(unread, 5)}."
            depth += Depth.lacking(_unavailable(detail))
        parsed_sources = {path: sources[path] for path in traced.reach}
        return depth + self._python_mutants(parsed_sources, traced, candidates)

    def _traced_from(self, recording: Recording, sources: Mapping[str, str]) -> _Traced | None:
        """Return the coverage that the check's own run shows, with a run of a few tests for what that leaves open."""
        from depone.deep.collect import lines as tracing  # These import coverage.py.
        from depone.deep.collect.recorded import Recorded

        recorded = Recorded(recording, sources, self.lines)
        reach = recorded.reach()
        if reach is None:
            selection = recorded.tests_to_measure()
            if selection is None:
                return None
            self.site.progress("Measuring which lines the tests run")
            run, measured = tracing.measure(self.suite_executors[0], self.suite, self.site.tree, sources, selection)
            if why_unmeasurable(run) or isinstance(measured, Problem):
                return None
            reach = measured
        return _Traced(reach, Depth(coverage=tuple(file.of_lines(self.lines[path]) for path, file in reach.items())))

    def _traced_by_a_whole_run(self, sources: Mapping[str, str], property_files: Sequence[str]) -> _Traced:
        """Run the suite, or the files of properties, under coverage.py."""
        from depone.deep.collect import lines as tracing  # It imports coverage.py.

        whole_property_files: Selection = dict.fromkeys(property_files) or None
        self.site.progress("Measuring which lines the tests run")
        started = time.monotonic()
        run, reach = tracing.measure(self.suite_executors[0], self.suite, self.site.tree, sources, whole_property_files)
        suite_seconds = time.monotonic() - started

        depth = Depth()
        only: frozenset[Key] = frozenset()
        if property_files:
            depth = Depth(properties=run.cases)
            only = frozenset(case.key for case in run.cases if case.outcome == "passed")
        # A false property is reported by itself, and does not keep the others from being measured.
        problem = run.problem if only else why_unmeasurable(run)
        if problem:
            return _Traced(depth=depth + Depth.lacking(problem))
        if isinstance(reach, Problem):
            return _Traced(depth=Depth.lacking(reach))
        depth += Depth(coverage=tuple(file.of_lines(self.lines[path]) for path, file in reach.items()))
        return _Traced(reach, depth, only, suite_seconds)

    def _python_mutants(
        self, sources: Mapping[str, str], traced: _Traced, candidates: Sequence[Candidate] | None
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
        return Depth(notes=tuple(rejections)) + self._run_mutants(edits, sources, traced)

    def of_other_language(self) -> Depth:
        """Measure the lines with a coverage report, and those of JavaScript and Go with mutants too."""
        site = self.site
        site.progress("Measuring which lines the tests run")
        tree_paths = [shown(entry.path) for entry in site.repo.entries(site.tree)]
        covered = reports.measure(self.suite_executors[0], self.suite, site.tree, self.lines, tree_paths, site.policy)
        if self.suite.language not in _LANGUAGES_WITH_MUTANTS:
            detail = f"Mutants are made only for Python, JavaScript and Go, so none for {listing(self.lines, 5)}."
            return covered + Depth.lacking_mutants(_unavailable(detail))
        if self.suite.language == "go":
            return covered + self._go_mutants(covered)
        return covered + self._javascript_mutants(covered)

    def _go_mutants(self, covered: Depth) -> Depth:
        """Run the mutants of the Go files that the coverage report names. `covered` is what that report said."""
        missing_dask = self.site.missing_dask()
        if missing_dask:
            return Depth.lacking_mutants(missing_dask)
        sources = sources_of(self.site, self.lines)
        uncovered = {file.path: file.uncovered for file in covered.coverage}
        depth = Depth()
        reach: dict[str, Reach] = {}
        edits = []
        for path, lines in self.lines.items():
            own_edits = go_mutants.of_lines(path, sources[path], lines) if path in sources else None
            if own_edits is None:
                depth += Depth.lacking_mutants(_unavailable(f"{path} cannot be read as Go."))
                continue
            if own_edits and path not in uncovered:
                # A build constraint may leave the file out, and all its mutants would then seem to survive.
                depth += Depth.lacking_mutants(_unavailable(f"No coverage report names {path}, so it is not mutated."))
                continue
            reach[path] = go_mutants.Reach(path, uncovered.get(path, ()))
            edits += own_edits
        return depth + self._run_mutants(edits, sources, _Traced(reach))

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
        sources = sources_of(site, self.lines)
        edits_by_path = stryker.of_lines(suite_executor, self.suite, site.tree, instrumenter, sources, self.lines)
        if isinstance(edits_by_path, Problem):
            return Depth.lacking_mutants(edits_by_path)

        depth = Depth()
        unread = [path for path in self.lines if path not in edits_by_path]
        if unread:
            depth += Depth.lacking_mutants(_unavailable(f"Stryker cannot read {listing(unread, 5)}."))
        if covered.coverage_gaps:
            depth += Depth(notes=("Without a coverage report, a mutant that no test runs counts as a survivor.",))

        uncovered = {file.path: file.uncovered for file in covered.coverage}
        reach: dict[str, Reach] = {}
        edits = []
        for path, own_edits in edits_by_path.items():
            reach[path] = stryker.Reach(uncovered.get(path, ()))
            edits += own_edits
        return depth + self._run_mutants(edits, sources, _Traced(reach))

    def _run_mutants(self, edits: Sequence[Edit], sources: Mapping[str, str], traced: _Traced) -> Depth:
        site = self.site
        with site.slots(self.suite_executors) as slots:
            deadline = time.monotonic() + self.budget
            campaign = Campaign(
                self.suite, site.tree, sources, traced.reach, deadline, site.progress, traced.only, traced.suite_seconds
            )
            return campaign.run(slots, edits)


def sources_of(site: Site, paths: Collection[str]) -> dict[str, str]:
    """Return the text of some files of the tree, except for those that are too large or not UTF-8."""
    entries = [entry for entry in site.repo.entries(site.tree) if shown(entry.path) in paths]
    sources = {}
    for document in site.repo.documents(entries):
        if not document.unread and "\N{REPLACEMENT CHARACTER}" not in document.text:
            sources[document.path] = document.text
    return sources
