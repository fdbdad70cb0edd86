"""Measures some lines of a tree: hands each file to the suite that is nearest to it, and to that language's engine."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec

from depone.git.repository import Repository, shown
from depone.guard.paths import inside
from depone.model.change import ChangedFile
from depone.model.deep import Candidate, Depth
from depone.model.runs import Grid, Problem, Run
from depone.model.text import listing
from depone.policy.schema import Policy
from depone.rules.reading.roles import PROGRAM_SUFFIXES
from depone.runner import pool
from depone.verify.bench import Bench, Progress
from depone.verify.deep import executor, reports
from depone.verify.scratch import Scratch
from depone.verify.suites import SUFFIXES, Suite

Lines = Mapping[str, Collection[int]]
_INSTALL = "Install Depone with its `deep` extra, for example `pip install '.[deep]'` in a clone."


@dataclass(frozen=True)
class Site:
    """`budget` is the seconds that the mutants may take. `candidates` are run in place of the operators' mutants, and
    the tests in the files `properties` in place of the suite."""

    repo: Repository
    head: str | None
    tree: str
    policy: Policy
    files: Sequence[ChangedFile]
    budget: float
    progress: Progress
    cluster: str | None = None
    candidates: Sequence[Candidate] | None = None
    properties: Sequence[str] = ()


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


def measure(site: Site, suites: Sequence[Suite], lines: Lines) -> Depth:
    homes: dict[Suite | None, dict[str, Collection[int]]] = defaultdict(dict)
    for path, numbers in lines.items():
        fitting = (s for s in suites if inside(path, s.root) and path.endswith(SUFFIXES[s.language]))
        homes[max(fitting, key=lambda suite: len(suite.root), default=None)][path] = numbers
    depth = Depth()
    with ExitStack() as stack:
        scratches = (stack.enter_context(closing(Scratch(site.repo, site.head))) for _ in range(pool.cores()))
        benches = [Bench(site.repo, scratch, site.policy, site.files, True, site.progress) for scratch in scratches]
        share = site.budget / max(1, sum(suite is not None and suite.language == "python" for suite in homes))
        for suite, own in homes.items():
            if suite is None:
                detail = f"No suite is known for {listing(own, 5)}."
                depth += Depth.lacking(Problem(kind="unavailable", detail=detail, remedy="Add tests for it."))
            elif suite.language == "python":
                depth += _python(site, benches, suite, own, share)
            else:
                site.progress("Measuring which lines the tests run")
                known = [shown(entry.path) for entry in site.repo.entries(site.tree)]
                detail = f"Mutants are made only for Python under pytest or unittest, so none for {listing(own, 5)}."
                depth += reports.measure(benches[0], suite, site.tree, own, known, site.policy)
                depth += Depth(mutant_gaps=(Problem(kind="unavailable", detail=detail),))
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


def _python(site: Site, benches: list[Bench], suite: Suite, lines: Lines, budget: float) -> Depth:
    if not find_spec("coverage"):
        return Depth.lacking(Problem(kind="unavailable", detail="coverage.py is not installed.", remedy=_INSTALL))
    from depone.verify.deep import lines as tracing

    documents = site.repo.documents([entry for entry in site.repo.entries(site.tree) if shown(entry.path) in lines])
    sources = {doc.path: doc.text for doc in documents if not doc.unread and "\ufffd" not in doc.text}
    site.progress("Measuring which lines the tests run")
    started = time.monotonic()
    run, reach = tracing.measure(benches[0], suite, site.tree, sources, dict.fromkeys(site.properties) or None)
    seconds = time.monotonic() - started
    holding = [case.key for case in run.cases if case.outcome == "passed"]
    properties = Depth(properties=run.cases if site.properties else ())
    if problem := run.problem if site.properties and holding else red(run):
        return properties + Depth.lacking(problem)
    if isinstance(reach, Problem):
        return Depth.lacking(reach)
    depth = properties + Depth(coverage=tuple(one.of_lines(lines[path]) for path, one in reach.items()))
    if unread := [path for path in lines if path not in reach]:
        detail = f"Too large, not UTF-8, or newer Python than Depone's own: {listing(unread, 5)}."
        depth += Depth.lacking(Problem(kind="unavailable", detail=detail))
    if not find_spec("cosmic_ray"):
        return depth + Depth(
            mutant_gaps=(Problem(kind="unavailable", detail="cosmic-ray is not installed.", remedy=_INSTALL),)
        )
    if site.cluster and not find_spec("distributed"):
        missing = Problem(
            kind="unavailable", detail="Dask is not installed.", remedy=_INSTALL.replace("deep", "cluster")
        )
        return depth + Depth(mutant_gaps=(missing,))
    from depone.verify.deep import campaign, mutating
    from depone.verify.deep.candidates import admit

    sources = {path: sources[path] for path in reach}
    if site.candidates is None:
        edits = [edit for path, text in sources.items() for edit in mutating.of_lines(path, text, lines[path])]
    else:
        edits, refused = admit(site.candidates, sources)
        depth += Depth(notes=tuple(refused))
    only = tracing.selecting(holding) if site.properties else None
    with _slots(site, benches) as slots:
        deadline = time.monotonic() + budget
        return depth + campaign.Campaign(suite, site.tree, sources, reach, seconds, deadline, site.progress, only).run(
            slots, edits
        )


def _slots(site: Site, benches: list[Bench]) -> AbstractContextManager[list[executor.Slot]]:
    if site.cluster is None:
        return nullcontext(list(map(executor.local, benches)))
    from depone.verify.deep import cluster

    return cluster.slots(site.cluster, site.repo, site.tree, site.policy)
