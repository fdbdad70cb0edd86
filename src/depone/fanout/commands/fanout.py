"""The use cases of `depone fanout` and `depone oracle`."""

from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.deep.collect.verify_context import VerifyContext
from depone.fanout.collect.generators import FanoutRequest, Generators, Show
from depone.fanout.commands import bisecting, challenging, freezing, measuring
from depone.fanout.commands.racing import Racing
from depone.fanout.models import Challenge, Race, Skeletons
from depone.policy.spec import Written
from depone.proposals.collect.rounds import Proposers
from depone.specs.collect import oracles, specs
from depone.specs.models import OracleReport
from depone.specs.rules.judge import of_oracles
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.tasks.collect.standing import Settings
from depone.testrun.collect import confinement
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

Say = Callable[[str], None]
__all__ = ["FanoutRequest"]


def skeletons(request: FanoutRequest, show: Show, say: Say) -> Skeletons:
    """Have each generator draft how it understands a spec, and measure how far they agree."""
    return measuring.measure(Generators.of(request, say), show, say)


def race(request: FanoutRequest, show: Show, say: Say) -> Race:
    """Have each generator build a spec, and put the first candidate that passes on a branch."""
    return Racing(Generators.of(request, say), show, say).run()


def challenge(
    path: Path, name: str | None, sandbox: bool, progress: Say, warn: Say, proposers: Proposers | None = None
) -> Challenge:
    """Try a spec's champion on the inputs and tests of its rivals, and on the attacks of any `proposers`."""
    repo, written = _find_spec(path, name)
    policy, _ = confinement.for_agent(Settings.usable(repo.root).workspace.policy, sandbox, warn)
    return challenging.challenge(repo, written, policy, progress, proposers)


def freeze(path: Path, name: str | None, candidate: int | None, *, replacing: bool) -> OracleReport:
    """Make a runner-up of a spec's latest race its oracle."""
    repo, written = _find_spec(path, name)
    return freezing.freeze(repo, written, candidate, replacing=replacing)


def retire(path: Path, name: str) -> OracleReport:
    """Remove a spec's oracle."""
    repo = Repository.find(path)
    frozen = oracles.frozen_in(repo, worktree.snapshot(repo))
    return freezing.retire(repo, _oracle_id(path, name, frozen))


def bisect(path: Path, name: str | None, good: str | None, progress: Say) -> OracleReport:
    """Find the commit at which the code began to differ from its oracle."""
    repo, written = _find_spec(path, name)
    return bisecting.bisect(repo, written, Settings.usable(repo.root).workspace.policy, good, progress)


def consult(path: Path, name: str | None, progress: Say) -> Assessment:
    """Compare the work tree's code with one oracle, or with all. Raises DeponeError if there is none."""
    context = VerifyContext.at(path)
    repo = context.repo
    frozen = oracles.frozen_in(repo, context.tree)
    spec_set = specs.specs_in(repo, context.tree)
    ids = list(frozen)
    if name:
        ids = [_oracle_id(path, name, frozen)]
    if not ids:
        raise freezing.no_oracle("This repository")
    if ids[0] not in frozen:
        raise freezing.no_oracle(ids[0])

    with closing(Scratch(repo, context.head)) as scratch:
        executor = SuiteExecutor(repo, scratch, context.effective.policy, (), False, progress)
        consulted = [
            oracles.consult(repo, executor, frozen[id], spec_set.with_id(id), context.tree, None) for id in ids
        ]
    factory = context.evidence_factory()
    return context.conclude(factory, of_oracles(factory, consulted))


def _oracle_id(path: Path, name: str, frozen_ids: Collection[str]) -> str:
    """Return the id that a name stands for. An oracle's own id is enough, since its spec may be gone already."""
    if name in frozen_ids:
        return name
    _, written = _find_spec(path, name)
    return written.spec.id


def _find_spec(path: Path, name: str | None) -> tuple[Repository, Written]:
    """Return the repository and the named spec, or else its only one. Raises DeponeError if there is no such spec."""
    repo = Repository.find(path)
    tree = worktree.snapshot(repo)
    if name:
        return repo, specs.named(repo, tree, path, name)
    valid = specs.specs_in(repo, tree).specs
    if len(valid) != 1:
        raise DeponeError(f"There are {len(valid)} valid specs here.", "Name one, by its path or id.")
    return repo, valid[0]
