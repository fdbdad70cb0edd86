"""Runs the suites that a change can affect, and the policy's commands."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from depone.behaviour.models import Behaviour
from depone.config.collect.in_force import policy_in
from depone.core.runs import CommandResult, Grid
from depone.core.text import listing
from depone.languages.edits import Edits
from depone.languages.suites import Suite
from depone.policy.schema import POLICY_PATH, Policy
from depone.system.git.base import Base
from depone.system.git.repository import Repository
from depone.system.git.trees import Delta
from depone.testrun.collect import packages, reversal
from depone.testrun.collect.account.taking import take_account
from depone.testrun.collect.crossing import cross
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.fourway import FourWay, Pair
from depone.testrun.collect.recorder import Recorder
from depone.testrun.collect.scratch import Scratch
from depone.testrun.models import Account, Reversal
from depone.testrun.rules import integrity
from depone.testrun.rules.cells import Crossing


@dataclass(frozen=True)
class Ran:
    """What the runs showed. `grids` is None when none was asked for. `suites` are those of the change that ran."""

    grids: tuple[Grid, ...] | None = None
    reversals: tuple[Reversal, ...] = ()
    commands: tuple[CommandResult, ...] = ()
    notes: tuple[str, ...] = ()
    suites: tuple[Suite, ...] = ()
    cached_at: str | None = None
    account: Account | None = None
    behaviour: Behaviour | None = None


def run(
    repo: Repository,
    start: Base,
    tree: str,
    deltas: Sequence[Delta],
    edits: Edits,
    policy: Policy,
    fresh: bool,
    progress: Progress,
    effort: int = 0,
) -> Ran:
    """Run each affected suite four ways, and then the policy's commands, all in one scratch copy.

    With an `effort`, which multiplies the number of inputs, the old and the new code are compared as well.
    """
    files = edits.change.files
    if not files:
        return Ran(grids=())
    proposed = policy
    if any(file.path == POLICY_PATH for file in files):
        proposed = policy_in(repo, tree).policy
    all_pairs = packages.pairs(repo, start.tree, tree, policy, proposed)
    affected = packages.affected(repo, tree, all_pairs, edits.change)
    crossed = cross(repo, start.tree, tree, deltas, files)

    with closing(Scratch(repo, start.commit, policy.tests.junit or "")) as scratch:
        executor = SuiteExecutor(repo, scratch, policy, files, fresh, progress)
        chosen = packages.without_bystanders(affected, edits.change, executor.can_run)
        recorder = Recorder(repo, deltas, files)
        comparison = None
        if effort and edits.acts:
            from depone.behaviour.collect.comparison import Comparison

            trees = (crossed.old_new, crossed.new_new)
            comparison = Comparison(executor, scratch, *trees, deltas, files, progress, fresh, effort)
            recorder.notes_for = comparison.notes_for
        left_out = [pair for pair in all_pairs if pair not in chosen]
        executor.bystanders = {pair.for_new_tests.root for pair in left_out}
        ran = _run_each(chosen, lambda pair: FourWay(executor, crossed, edits, pair, recorder))
        left_out = [pair for pair in left_out if not _was_run_by_another(pair, ran)]
        chosen = list(ran)
        four_ways = list(ran.values())
        crossings = [Crossing(four_way.grid, edits) for four_way in four_ways]
        reversals = reversal.investigate(executor, crossed, edits, deltas, list(zip(chosen, crossings, strict=True)))
        for four_way, crossing in zip(four_ways, crossings, strict=True):
            four_way.confirm(integrity.blocking(crossing, crossings, reversals))
        grids = [four_way.grid for four_way in four_ways]
        commands = _run_commands(executor, policy, start.tree, tree)
        notes = scratch.notes() if grids else []
        notes.extend(_notes_on_task_runners(chosen))
        runs = [(pair.for_new_tests, grid) for pair, grid in zip(chosen, grids, strict=True)]
        suites_left_out = [pair.for_new_tests for pair in left_out]
        account = take_account(repo, tree, files, policy, runs, suites_left_out, executor.toolchain)
        behaviour = None
        if comparison:
            behaviour = comparison.of([(suite, Crossing(grid, edits)) for suite, grid in runs])

    notes.extend(_notes_on_suites_left_out(suites_left_out))
    suites = [pair.for_new_tests for pair in chosen if pair.new]
    cached_at = executor.cache.oldest_hit
    return Ran(tuple(grids), reversals, tuple(commands), tuple(notes), tuple(suites), cached_at, account, behaviour)


def _run_each(pairs: Sequence[Pair], four_way_of: Callable[[Pair], FourWay]) -> dict[Pair, FourWay]:
    """Run the suites, the outermost first. One whose tests an outer command has run is not run again."""
    ran: dict[Pair, FourWay] = {}
    for pair in pairs:
        if _was_run_by_another(pair, ran):
            continue
        four_way = four_way_of(pair)
        if not packages.only_hands_on(pair.for_new_tests, four_way.run()):
            ran[pair] = four_way
    return ran


def _was_run_by_another(pair: Pair, ran: Mapping[Pair, FourWay]) -> bool:
    for outer, four_way in ran.items():
        if packages.was_run_by(outer.for_new_tests, four_way.grid, pair.for_new_tests):
            return True
    return False


def _notes_on_task_runners(pairs: Sequence[Pair]) -> list[str]:
    """Return a sentence for each tool whose steps were run without it."""
    tools = sorted({pair.for_new_tests.task_runner for pair in pairs} - {""})
    return [f"The steps of {tool} ran in the environments that you have made, and in no other." for tool in tools]


def _run_commands(executor: SuiteExecutor, policy: Policy, old_tree: str, new_tree: str) -> list[CommandResult]:
    """Run the policy's lint, type and build commands. One that fails is tried on the base too."""
    results = []
    for name, command in policy.commands.model_dump(exclude_none=True).items():
        result = executor.command(name, command, new_tree)
        if result.passed is False:
            on_base = executor.command(name, command, old_tree)
            result = result.model_copy(update={"passed_before": on_base.passed})
        results.append(result)
    return results


def _notes_on_suites_left_out(left_out: Sequence[Suite]) -> list[str]:
    if not left_out:
        return []
    names = [f"{suite.root or '.'} ({suite.language})" for suite in left_out]
    return [f"Suites that the change does not touch were not run: {listing(names)}."]
