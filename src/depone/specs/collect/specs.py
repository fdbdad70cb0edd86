"""Reads the specs of a tree, and runs their compiled tests."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.core.runs import Run
from depone.guard.standing import covers
from depone.languages.recipes import Call
from depone.languages.suites import Suite
from depone.policy.models import PolicyProblem
from depone.policy.spec import SPEC_TESTS, SPECS, Written, is_spec
from depone.policy.strict import suggest
from depone.specs.models import Concern, Met
from depone.specs.rules.spec_set import SpecSet
from depone.system.git.repository import Repository, shown
from depone.testrun.collect.executor import SuiteExecutor

# A compiled test names its spec within this many characters of its start.
_HEADER_CHARACTERS = 1000
_MOST_PROBLEMS_SHOWN = 10


def specs_in(repo: Repository, tree: str) -> SpecSet:
    """Return the specs of a tree. Where a compiled test names a file, that is a spec, whatever has become of it."""
    entries = [entry for entry in repo.entries(tree, SPECS) if entry.path.lower().endswith(b".md")]
    if not entries:
        return SpecSet()
    documents = repo.documents(entries, limits.PACKET_BYTES)
    headers = "".join(test.text[:_HEADER_CHARACTERS] for test in compiled_in(repo, tree))
    return SpecSet.of([document for document in documents if is_spec(document) or f'"{document.path}"' in headers])


def compiled_in(repo: Repository, tree: str) -> list[Document]:
    """Return the Python files in a tree's folder of compiled tests."""
    entries = [entry for entry in repo.entries(tree, SPEC_TESTS) if entry.path.endswith(b".py")]
    if not entries:
        return []
    return repo.documents(entries, 4 * limits.PACKET_BYTES)


def problems(repo: Repository, tree: str, spec_set: SpecSet) -> list[PolicyProblem]:
    """Return all that is wrong with a tree's specs, their blast radii and their compiled tests."""
    found = list(spec_set.problems)
    if spec_set.specs:
        paths = [shown(entry.path) for entry in repo.entries(tree)]
        found += spec_set.radius_problems(paths)
    found += spec_set.compiled_test_problems(compiled_in(repo, tree))
    return found


def named(repo: Repository, tree: str, folder: Path, name: str) -> Written:
    """Return the spec with an id, or a path from `folder`. Raises DeponeError if it is missing or not valid."""
    spec_set = specs_in(repo, tree)
    path = os.path.relpath((folder / name).resolve(), repo.root).replace(os.sep, "/")
    for written in spec_set.specs:
        if written.path == path or written.spec.id.lower() == name.lower():
            return written

    own_problems = [problem for problem in spec_set.problems if problem.path in (path, f"{SPECS}/{name}.md")]
    if own_problems:
        raise refusal(own_problems)
    if ".." not in path:
        document = repo.document(tree, path, most=limits.PACKET_BYTES)
        if document:
            # The file exists and was not taken for a spec, so either its text or its place is wrong.
            misplaced = PolicyProblem(path=path, line=None, message=f"a spec is a Markdown file in {SPECS}/")
            raise refusal(SpecSet.of([document]).problems or [misplaced])
    hint = suggest(name, [written.spec.id for written in spec_set.specs]) or "."
    raise DeponeError(f"There is no spec '{name}'{hint}", f"Name a file in {SPECS}/, or its id.")


def refusal(found: Sequence[PolicyProblem]) -> DeponeError:
    """Return the error that lists the first problems of some specs."""
    listed = "; ".join(map(str, found[:_MOST_PROBLEMS_SHOWN]))
    return DeponeError(f"{listed}.", "docs/specs.md shows how a spec is written.")


def concerned(spec_set: SpecSet, paths: Sequence[str]) -> Iterator[Written]:
    """Yield the specs whose own file, compiled test or blast radius holds one of the paths."""
    for written in spec_set.specs:
        if any(_concerns(written, path) for path in paths):
            yield written


def _concerns(written: Written, path: str) -> bool:
    return path in (written.path, written.tests) or covers(written.spec.blast_radius, path)


def suite_of(written: Written) -> Suite:
    """Return a suite of a spec's compiled tests, whatever the project's own test command is and wherever it looks."""
    arguments = [written.tests, "--assert=plain"]
    if written.spec.waiting:
        # The mark keeps the project's own suite green, and hides nothing from Depone.
        arguments.append("--runxfail")
    return Suite("", "python", (Call("pytest", tuple(arguments)),), declared=True)


def run_criteria(
    executor: SuiteExecutor, written: Written, tree: str, base: str | None = None, *, edits_code: bool = True
) -> Concern:
    """Run a spec's compiled tests, and return how each criterion did.

    With a `base`, a failure is sought there too. `edits_code` says that the change edits code in the blast radius.
    """
    spec = written.spec
    tests = {criterion.id: written.test_of(criterion) for criterion in spec.criteria}
    run = _run(executor, written, tree)
    outcomes = _outcomes(tests, run)
    newly_met = []
    if base and ("failed" in outcomes.values() or (spec.waiting and edits_code)):
        old_run = _run(executor, written, base)
        on_base = _outcomes(tests, old_run)
        # Once any test answers otherwise than before, the change has begun to build the spec, and has to finish.
        builds_it = edits_code and run.cases != old_run.cases
        for id in tests:
            if outcomes[id] == "failed":
                outcomes[id] = _failure(
                    on_base[id], is_waiting=spec.waiting, edits_code=edits_code, builds_it=builds_it
                )
            elif spec.waiting and (on_base[id], outcomes[id]) == ("failed", "passed"):
                newly_met.append(id)
    return Concern(
        tests=tests,
        id=spec.id,
        radius=tuple(spec.blast_radius),
        outcomes=outcomes,
        trouble=_trouble(run),
        waiting=spec.waiting,
        newly_met=tuple(newly_met),
    )


def _run(executor: SuiteExecutor, written: Written, tree: str) -> Run:
    return executor.run(suite_of(written), tree, {written.tests: None}, f"the criteria of {written.spec.id}", main=True)


def _outcomes(tests: Mapping[str, str], run: Run) -> dict[str, Met]:
    outcomes_by_test = {case.id: case.outcome for case in run.cases}
    return {id: _met(outcomes_by_test.get(test), run) for id, test in tests.items()}


def _failure(on_base: Met, *, is_waiting: bool, edits_code: bool, builds_it: bool) -> Met:
    """Return what it means that a criterion fails after a change."""
    if is_waiting and builds_it:
        return "failed"
    if is_waiting and not edits_code and on_base != "passed":
        return "waiting"
    if on_base == "failed":
        return "failed_before"
    return "failed"


def _met(test_outcome: str | None, run: Run) -> Met:
    """Return what a test's outcome says of its criterion. A pass counts only in a run that ended properly."""
    if test_outcome == "failed":
        return "failed"
    if test_outcome == "passed" and not run.problem:
        return "passed"
    return "not_seen"


def _trouble(run: Run) -> str:
    """Return why a run's tests could not all be run, or an empty text."""
    if run.problem:
        return run.problem.detail
    for case in run.cases:
        # A case without a name stands for a file that could not be loaded.
        if not case.name:
            return case.message
    return ""
