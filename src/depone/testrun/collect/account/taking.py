"""Puts together the account of one check's runs."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from depone.core.change import ChangedFile
from depone.core.runs import Grid, Problem
from depone.core.text import listing
from depone.guard.paths import inside
from depone.languages.job import Toolchain
from depone.languages.suites import Suite
from depone.policy.schema import Policy
from depone.system.git.repository import Repository
from depone.testrun.collect import passed_variables
from depone.testrun.collect.account import unreached, variables
from depone.testrun.collect.account.results import Results, as_typed
from depone.testrun.collect.account.tree import Package, Tree
from depone.testrun.models import Account, StepsLeftOut, Withheld

FindTools = Callable[[Suite], Toolchain | Problem]


def take_account(
    repo: Repository,
    sha: str,
    files: Sequence[ChangedFile],
    policy: Policy,
    runs: Sequence[tuple[Suite, Grid]],
    left_out: Sequence[Suite],
    find_tools: FindTools,
) -> Account:
    """Return what the suites ran with, and what they did not reach. `left_out` are the suites that were not run."""
    tree = Tree(repo, sha)
    live = [(suite, grid) for suite, grid in runs if not grid.dropped]
    results = Results(tree, live)
    missing_tools = partial(_missing_tools, left_out, find_tools)
    crates_without_tests = [suite.root for suite, grid in live if suite.language == "rust" and _is_empty(grid)]
    return Account(
        toolchains=tuple(_toolchains(repo, [suite for suite, _ in live], find_tools)),
        unreached=tuple(unreached.packages(tree, results, files, missing_tools)),
        idle_files=tuple(unreached.idle_files(tree, results, files)),
        extensions=tuple(root for root in crates_without_tests if unreached.is_extension(tree, results, root)),
        withheld=tuple(_withheld(tree, [grid for _, grid in live], files, policy)),
        passed_by_user=tuple(passed_variables.by_user(policy)),
        steps_left_out=tuple(_steps_left_out([suite for suite, _ in live], find_tools)),
    )


def _steps_left_out(suites: Sequence[Suite], find_tools: FindTools) -> Iterator[StepsLeftOut]:
    for suite in suites:
        tools = find_tools(suite)
        if suite.not_run:
            why = f"{suite.not_run}, so it was not run, and the runner was called directly."
            command = shlex.quote(as_typed(suite, suite.command))
            remedy = (
                f"Run it yourself. If the runner alone is enough, say so with `depone check --test-command {command}`, "
                "or with tests.command in .agentic-sdlc.yml."
            )
            yield StepsLeftOut(root=suite.root, why=why, remedy=remedy)
        elif isinstance(tools, Toolchain) and tools.lacking:
            programs = listing(tools.lacking)
            why = f"The steps of {suite.task_runner} that need {programs} did not run."
            remedy = f"Install {programs} in the project's environment, or on PATH."
            yield StepsLeftOut(root=suite.root, why=why, remedy=remedy)


def _is_empty(grid: Grid) -> bool:
    """Return whether a suite was built and run, and has no test."""
    return bool(grid.new_new) and all(run.green and not run.cases for run in grid.new_new)


def _missing_tools(suites: Sequence[Suite], find_tools: FindTools, package: Package) -> Problem | None:
    for suite in suites:
        if suite.language != package.ecosystem.key or not inside(package.root, suite.root):
            continue
        tools = find_tools(suite)
        if isinstance(tools, Problem):
            return tools
    return None


def _toolchains(repo: Repository, suites: Sequence[Suite], find_tools: FindTools) -> list[str]:
    """Return a line for each suite whose tools were found. It may be posted, so it does not name the user's home."""
    lines = []
    for suite in suites:
        tools = find_tools(suite)
        if isinstance(tools, Problem):
            continue
        description = tools.description.replace(f"{repo.root}/", "")
        if Path.home().name:
            description = description.replace(f"{Path.home()}/", "~/")
        lines.append(f"{suite.root}: {description}" if suite.root else description)
    return lines


def _withheld(tree: Tree, grids: Sequence[Grid], files: Sequence[ChangedFile], policy: Policy) -> list[Withheld]:
    found = []
    for one in variables.lacking(tree, grids, files, passed_variables.withheld(policy)):
        found.append(one.model_copy(update={"may_be_passed": passed_variables.may_be_passed(one.variable)}))
    return found
