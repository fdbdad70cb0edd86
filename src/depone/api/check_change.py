"""Judges a local change, and records the result."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from depone.check.collect import intent
from depone.check.collect.flags import TestFlags
from depone.check.collect.snapshot import collect, with_must_pass
from depone.check.rules.assess import assess
from depone.core import limits
from depone.core.base import Value
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.gitlab import pipeline
from depone.history.collect import exhibiting, recording
from depone.history.models.review import Beside
from depone.history.models.saved import Saved
from depone.history.rules.sealing import seal
from depone.tasks.collect import check_context

if TYPE_CHECKING:
    from depone.proposals.collect.rounds import Proposers


class CheckRequest(Value):
    path: Path = Field(default=Path(), description="Any folder of the repository.")
    base: str | None = Field(default=None, description="Measure from the merge base with this ref.")
    head: str | None = Field(default=None, description="Check this commit instead of the work tree.")
    run: bool = Field(default=True, description="Run the tests and the policy's commands.")
    fresh: bool = Field(default=False, description="Run every test, and reuse no earlier result.")
    scan: bool = Field(default=True, description="Use the optional scanners that are installed.")
    behaviour: bool = Field(default=True, description="Call the old and the new code, and compare their answers.")
    deep: bool = Field(default=False, description="Also measure the changed lines' coverage, and their mutants.")
    budget: float = Field(default=limits.MUTANT_SECONDS, gt=0, description="Seconds for the mutants.")
    cluster: str | None = Field(default=None, description="The address of a Dask scheduler to run them on.")
    sandbox: bool = Field(default=False, description="Run the project's code in the sandbox.")
    install: bool = Field(default=False, description="Install each side's dependencies, outside the work tree.")
    must_pass: tuple[str, ...] = Field(default=(), description="Tests of the base that the change was to mend.")
    intended: tuple[str, ...] = Field(default=(), description="Tests corrected on purpose, each as `TEST: reason`.")
    test_command: str | None = Field(default=None, description="Run the tests with this shell command.")
    python: str | None = Field(default=None, description="Run them with this interpreter or virtual environment.")
    enforce: bool = Field(default=False, description="Prefer the base's policy to those two, and reuse no result.")


def check(
    request: CheckRequest,
    progress: Callable[[str], None],
    warn: Callable[[str], None],
    keep: Callable[[Saved], None] | None = None,
    beside: Beside | None = None,
    proposers: "Proposers | None" = None,
) -> Assessment:
    """Return the assessment of a local change, and record it in the ledger. Raises DeponeError for bad input.

    `keep` is given the snapshot, to save it. `beside` is filled with what a view shows next to the assessment.
    `proposers` are asked for a test for each mutant that survives.
    """
    began = time.monotonic()
    if request.deep and not request.run:
        raise DeponeError("A deep check has to run the tests.", "Leave out --deep or --no-run.")
    if request.install and not request.run:
        raise DeponeError("--install serves only the test runs.", "Leave out --install or --no-run.")
    if request.cluster and not request.deep:
        raise DeponeError("--cluster runs the mutants of --deep.", "Add --deep, or leave --cluster out.")
    if proposers and not request.deep:
        raise DeponeError("--agent and --command propose tests for the mutants of --deep.", "Add --deep.")
    if proposers:
        proposers.check_names(request.path)
    must_pass = intent.typed_names(request.must_pass)
    mutant_budget = request.budget if request.deep else None
    found = collect(
        request.path,
        base=request.base or pipeline.base(request.path),
        head=request.head,
        run=request.run,
        fresh=request.fresh,
        scan=request.scan,
        progress=progress,
        budget=mutant_budget,
        cluster=request.cluster,
        sandbox=request.sandbox,
        install=request.install,
        behaviour=request.behaviour,
        intended=intent.typed_claims(request.intended),
        flags=TestFlags(request.test_command, request.python, yield_to_policy=request.enforce),
        is_binding=request.enforce,
    )
    found = with_must_pass(found, must_pass, request.fresh, progress)
    # The open task is about the work tree, and says nothing about another commit.
    found = check_context.in_context(found, with_task=request.head is None, fresh=request.fresh, progress=progress)
    if proposers:
        from depone.proposals.commands import survivors

        found = survivors.with_proposed_tests(found, proposers, request.budget, progress, warn)

    if keep:
        # This brings the rules of pull requests, which a plain check need not load.
        from depone.history.rules import replay

        saved = seal(found.snapshot, found.policy, now())
        keep(saved)
        # Judging the saved form makes sure that its replay gives the same result.
        result = replay.judge(saved)
    else:
        result = assess(found.snapshot, found.policy, now(), found.edits)

    check_context.remember_pass(found, result)
    seconds = time.monotonic() - began
    revision = recording.keep(found.repo.state_dir, result, found.snapshot, found.policy, seconds, warn)
    if beside:
        beside.revision = revision
        beside.file_notes = exhibiting.notes_on_files(found)
    if beside and beside.wanted:
        beside.exhibits = exhibiting.of(found, result)
    return result
