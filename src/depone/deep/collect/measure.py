"""Measures some lines of a tree: hands each file to the suite that is nearest to it, and to that language's engine."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from importlib.util import find_spec

from depone.core.runs import Grid, Problem, Run
from depone.core.text import listing
from depone.deep.collect import campaign, reports, stryker
from depone.deep.collect.executor import INSTALL, Site
from depone.deep.models import Candidate, Depth
from depone.guard.paths import inside
from depone.languages.roles import PROGRAM_SUFFIXES
from depone.languages.suites import SUFFIXES, Suite
from depone.system.git.repository import shown
from depone.testrun.collect.executor import SuiteExecutor, Trial

Lines = Mapping[str, Collection[int]]


def of_change(site: Site, suites: Sequence[Suite], grids: Sequence[Grid]) -> Depth:
    """The lines of program text that a change adds. Data files and templates have none to run."""
    lines = {
        file.path: {number for number, text in file.added_lines() if text.strip()}
        for file in site.files
        if file.role == "source" and file.kind == "text" and file.path.endswith(PROGRAM_SUFFIXES)
    }
    lines = {path: numbers for path, numbers in lines.items() if numbers}
    problem = next(filter(None, (red(grid.new_new[0]) for grid in grids if grid.new_new and not grid.dropped)), None)
    return Depth.lacking(problem) if problem and lines else measure(site, suites, lines)


def measure(
    site: Site,
    suites: Sequence[Suite],
    lines: Lines,
    candidates: Sequence[Candidate] | None = None,
    claims: Sequence[str] = (),
) -> Depth:
    """`candidates` stand in for the operators' mutants, and the tests in the files `claims` for the suite."""
    homes: dict[Suite | None, dict[str, Collection[int]]] = defaultdict(dict)
    for path, numbers in lines.items():
        fitting = (s for s in suites if inside(path, s.root) and path.endswith(SUFFIXES[s.language]))
        homes[max(fitting, key=lambda suite: len(suite.root), default=None)][path] = numbers
    depth = Depth()
    with site.suite_executors() as suite_executors:
        share = site.budget / max(1, sum(bool(s and s.language in ("python", "javascript")) for s in homes))
        for suite, own in homes.items():
            if suite is None:
                detail = f"No suite is known for {listing(own, 5)}."
                depth += Depth.lacking(Problem(kind="unavailable", detail=detail, remedy="Add tests for it."))
            elif suite.language == "python":
                depth += _python(site, suite_executors, suite, own, share, candidates, claims)
            else:
                site.progress("Measuring which lines the tests run")
                known = [shown(entry.path) for entry in site.repo.entries(site.tree)]
                covered = reports.measure(suite_executors[0], suite, site.tree, own, known, site.policy)
                depth += covered + _script_mutants(site, suite_executors, suite, own, share, covered)
    return depth


def red(run: Run) -> Problem | None:
    """Why a run of the suite is nothing to measure against."""
    failed = [case.id for case in run.cases if case.outcome == "failed"]
    if run.problem or (not failed and any(case.outcome == "passed" for case in run.cases)):
        return run.problem
    detail = f"The suite is red ({listing(failed, 3)})" if failed else "No test passes"
    return Problem(
        kind="crash", detail=f"{detail}, so there is nothing to measure.", remedy="Make the suite pass first."
    )


def _python(
    site: Site,
    suite_executors: list[SuiteExecutor],
    suite: Suite,
    lines: Lines,
    budget: float,
    candidates: Sequence[Candidate] | None,
    claims: Sequence[str],
) -> Depth:
    if not find_spec("coverage"):
        return Depth.lacking(Problem(kind="unavailable", detail="coverage.py is not installed.", remedy=INSTALL))
    from depone.deep.collect import lines as tracing

    sources = _sources(site, lines)
    site.progress("Measuring which lines the tests run")
    started = time.monotonic()
    run, reach = tracing.measure(suite_executors[0], suite, site.tree, sources, dict.fromkeys(claims) or None)
    seconds = time.monotonic() - started
    holding = [case.key for case in run.cases if case.outcome == "passed"]
    properties = Depth(properties=run.cases if claims else ())
    if problem := run.problem if claims and holding else red(run):
        return properties + Depth.lacking(problem)
    if isinstance(reach, Problem):
        return Depth.lacking(reach)
    depth = properties + Depth(coverage=tuple(one.of_lines(lines[path]) for path, one in reach.items()))
    if unread := [path for path in lines if path not in reach]:
        detail = f"Too large, not UTF-8, or newer Python than Depone's own: {listing(unread, 5)}."
        depth += Depth.lacking(Problem(kind="unavailable", detail=detail))
    if not find_spec("cosmic_ray"):
        return depth + Depth(
            mutant_gaps=(Problem(kind="unavailable", detail="cosmic-ray is not installed.", remedy=INSTALL),)
        )
    if missing := site.without_dask():
        return depth + Depth(mutant_gaps=(missing,))
    from depone.deep.collect import mutating
    from depone.deep.collect.candidates import admit

    sources = {path: sources[path] for path in reach}
    if candidates is None:
        edits = [edit for path, text in sources.items() for edit in mutating.of_lines(path, text, lines[path])]
    else:
        edits, refused = admit(candidates, sources)
        depth += Depth(notes=tuple(refused))
    only = tracing.selecting(holding) if claims else None
    with site.slots(suite_executors) as slots:
        deadline = time.monotonic() + budget
        return depth + campaign.Campaign(suite, site.tree, sources, reach, seconds, deadline, site.progress, only).run(
            slots, edits
        )


def _script_mutants(
    site: Site, suite_executors: list[SuiteExecutor], suite: Suite, lines: Lines, budget: float, covered: Depth
) -> Depth:
    if suite.language != "javascript":
        detail = f"Mutants are made only for Python and JavaScript, so none for {listing(lines, 5)}."
        return Depth(mutant_gaps=(Problem(kind="unavailable", detail=detail),))
    entry, sources = stryker.find(site.repo.root / suite.root), _sources(site, lines)
    if entry is None:
        remedy = "Add it to the project: `npm install --save-dev @stryker-mutator/core`."
        return Depth(mutant_gaps=(Problem(kind="unavailable", detail="Stryker is not installed.", remedy=remedy),))
    found = site.without_dask() or stryker.of_lines(suite_executors[0], suite, site.tree, entry, sources, lines)
    if isinstance(found, Problem):
        return Depth(mutant_gaps=(found,))
    depth, started = Depth(), time.monotonic()
    if problem := red(suite_executors[0].trial(suite, site.tree, Trial())):
        return Depth(mutant_gaps=(problem,))
    seconds = time.monotonic() - started
    if unread := [path for path in lines if path not in found]:
        depth += Depth(mutant_gaps=(Problem(kind="unavailable", detail=f"Stryker cannot read {listing(unread, 5)}."),))
    if covered.coverage_gaps:
        depth += Depth(notes=("Without a coverage report, a mutant that no test runs counts as a survivor.",))
    uncovered = {file.path: file.uncovered for file in covered.coverage}
    reach = {path: stryker.Reach(uncovered.get(path, ())) for path in found}
    with site.slots(suite_executors) as slots:
        run = campaign.Campaign(suite, site.tree, sources, reach, seconds, time.monotonic() + budget, site.progress)
        return depth + run.run(slots, [edit for edits in found.values() for edit in edits])


def _sources(site: Site, lines: Lines) -> dict[str, str]:
    documents = site.repo.documents([entry for entry in site.repo.entries(site.tree) if shown(entry.path) in lines])
    return {doc.path: doc.text for doc in documents if not doc.unread and "\ufffd" not in doc.text}
