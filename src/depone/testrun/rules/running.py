"""`run:isolation` and `agent:turn`: where the code ran, and whether the agent that wrote it came to an end."""

from collections.abc import Sequence

from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory
from depone.core.runs import NEEDS_LINUX, Grid, Isolation, ReusedTests
from depone.core.text import listing
from depone.core.turn import Turn


def placed(factory: EvidenceFactory, evidence: Sequence[Evidence], isolation: Isolation | None) -> list[Evidence]:
    """Return the evidence with the level of isolation on each item that rests on runs.

    Where a sandbox was asked for, one more item says what came of that.
    """
    items = list(evidence)
    if isolation is None:
        return items
    if isolation.asked:
        items.append(_isolation(factory, isolation))
    return [_with_provenance(item, isolation=isolation.level) for item in items]


def dated(evidence: Sequence[Evidence], cached_at: str | None) -> list[Evidence]:
    """Return the evidence with the time of the oldest cached run on each item that rests on runs."""
    if not cached_at:
        return list(evidence)
    return [_with_provenance(item, cached_at=cached_at) for item in evidence]


def with_reuse(evidence: Sequence[Evidence], grids: Sequence[Grid], may_be_signed: bool) -> list[Evidence]:
    """Return the evidence with the counts of the change's own runs, if any run has reused a result."""
    trees: list[str] = []
    for grid in grids:
        for run in (*grid.new_new, *grid.old_new, *grid.new_old, *grid.old_old):
            if run.reused_tests:
                trees += run.reused_tests.trees
    if not trees:
        return list(evidence)
    main_runs = [grid.new_new[0] for grid in grids if grid.new_new]
    tests = sum(1 for run in main_runs for case in run.cases if case.name)
    reused = sum(run.reused_tests.reused for run in main_runs if run.reused_tests)
    if not reused and set(trees) <= {run.tree for run in main_runs}:
        # The crossed runs took these results from this very check.
        return list(evidence)
    counts = ReusedTests(
        ran=tests - reused, reused=reused, trees=tuple(dict.fromkeys(trees)), may_be_signed=may_be_signed
    )
    return [_with_provenance(item, reused_tests=counts) for item in evidence]


def _with_provenance(item: Evidence, **fields: object) -> Evidence:
    if item.source != "local_run":
        return item
    return item.model_copy(update={"provenance": item.provenance.model_copy(update=fields)})


def _isolation(factory: EvidenceFactory, isolation: Isolation) -> Evidence:
    where = "on this machine"
    if isolation.cluster:
        where += " and the cluster's workers"
    if isolation.level == "none":
        reason = f"The code ran {where} with your rights, in no sandbox: {isolation.obstacle}."
        action = "Install bubblewrap for a sandbox; `depone doctor` checks it."
        if isolation.obstacle == NEEDS_LINUX:
            action = "For a sandbox, run Depone on Linux, in a virtual machine or in CI."
        return factory.evidence(
            "run:isolation", "unverified", reason, source="local_run", required=False, actions=[action]
        )
    network = "had no network"
    if isolation.hosts:
        network = f"could reach only {listing(isolation.hosts, 5)}"
    reason = f"The code ran {where}, in a bubblewrap sandbox, and {network}."
    return factory.evidence("run:isolation", "verified", reason, source="local_run")


def of_turn(factory: EvidenceFactory, turn: Turn, changed: bool) -> Evidence:
    """Return whether the agent came to an end. That matters, since half of a change can pass every test."""
    if turn.outcome == "finished" and changed:
        return factory.evidence("agent:turn", "verified", "The agent ended its turn.", source="local_run")
    reason = turn.detail
    if turn.outcome == "finished":
        reason = "The agent ended its turn, and changed nothing."
    action = turn.remedy or "Read the transcript, and run the agent again."
    return factory.evidence("agent:turn", "unverified", reason, source="local_run", actions=[action])
