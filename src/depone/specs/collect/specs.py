"""Reads the specs of a tree, and runs their compiled tests."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from depone.core import limits
from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.guard.standing import covers
from depone.languages.recipes import Call
from depone.languages.suites import Suite
from depone.policy import spec as specs
from depone.policy.models import PolicyProblem
from depone.policy.spec import SPEC_TESTS, SPECS, Written
from depone.policy.strict import suggest
from depone.specs.models import Concern, Met
from depone.specs.rules.shelf import Shelf
from depone.system.git.repository import Repository, shown
from depone.testrun.collect.executor import SuiteExecutor


def shelf_in(repo: Repository, tree: str) -> Shelf:
    """Where a compiled test names a file, that file is a spec, whatever has become of it."""
    entries = [entry for entry in repo.entries(tree, SPECS) if entry.path.lower().endswith(b".md")]
    documents = repo.documents(entries, limits.PACKET_BYTES) if entries else []
    named = "".join(one.text[:1000] for one in compiled_in(repo, tree)) if documents else ""
    return Shelf.of([one for one in documents if specs.is_spec(one) or f'"{one.path}"' in named])


def compiled_in(repo: Repository, tree: str) -> list[Document]:
    entries = [entry for entry in repo.entries(tree, SPEC_TESTS) if entry.path.endswith(b".py")]
    return repo.documents(entries, 4 * limits.PACKET_BYTES) if entries else []


def problems(repo: Repository, tree: str, shelf: Shelf) -> list[PolicyProblem]:
    paths = [shown(entry.path) for entry in repo.entries(tree)] if shelf.specs else []
    return [*shelf.problems, *shelf.missing(paths), *shelf.astray(compiled_in(repo, tree))]


def named(repo: Repository, tree: str, folder: Path, name: str) -> Written:
    """A spec by its path or its id."""
    shelf, path = shelf_in(repo, tree), os.path.relpath((folder / name).resolve(), repo.root).replace(os.sep, "/")
    for written in shelf.specs:
        if written.path == path or written.spec.id.lower() == name.lower():
            return written
    found = [problem for problem in shelf.problems if problem.path in (path, f"{SPECS}/{name}.md")]
    if not found and (document := repo.document(tree, path, most=limits.PACKET_BYTES) if ".." not in path else None):
        outside = PolicyProblem(path=path, line=None, message=f"a spec is a Markdown file in {SPECS}/")
        found = Shelf.of([document]).problems or [outside]
    if found:
        raise refusal(found)
    hint = suggest(name, [written.spec.id for written in shelf.specs]) or "."
    raise DeponeError(f"There is no spec '{name}'{hint}", f"Name a file in {SPECS}/, or its id.")


def refusal(found: Sequence[PolicyProblem]) -> DeponeError:
    return DeponeError("; ".join(map(str, found[:10])) + ".", "docs/specs.md shows how a spec is written.")


def concerned(shelf: Shelf, paths: Sequence[str]) -> Iterator[Written]:
    for written in shelf.specs:
        if any(path in (written.path, written.tests) or covers(written.spec.blast_radius, path) for path in paths):
            yield written


def suite_of(written: Written) -> Suite:
    """Whatever the project's own test command is, and whichever folders it names."""
    return Suite("", "python", (Call("pytest", (written.tests, "--assert=plain")),), declared=True)


def tried(executor: SuiteExecutor, written: Written, tree: str, base: str | None = None) -> Concern:
    """With a `base`, a failure is looked for there too."""
    run = executor.run(suite_of(written), tree, {written.tests: None}, f"the criteria of {written.spec.id}", main=True)
    seen, outcomes = {case.id: case.outcome for case in run.cases}, dict[str, Met]()
    for criterion in written.spec.criteria:
        outcome = seen.get(written.test_of(criterion))
        outcomes[criterion.id] = (
            "failed" if outcome == "failed" else "passed" if outcome == "passed" and not run.problem else "not_seen"
        )
    if base and "failed" in outcomes.values():
        before = tried(executor, written, base).outcomes or {}
        outcomes |= {id: "failed_before" for id, met in outcomes.items() if met == before[id] == "failed"}
    trouble = run.problem.detail if run.problem else next((case.message for case in run.cases if not case.name), "")
    tests = {criterion.id: written.test_of(criterion) for criterion in written.spec.criteria}
    return Concern(
        tests=tests, id=written.spec.id, radius=tuple(written.spec.blast_radius), outcomes=outcomes, trouble=trouble
    )
