"""Skeletons, races, challenges and oracles."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.deep.collect.verify_context import VerifyContext
from depone.fanout.collect.generators import FanoutRequest, Generators, Show
from depone.fanout.commands import challenging, freezing, measuring
from depone.fanout.commands.racing import Racing
from depone.fanout.models import Challenge, Race, Skeletons
from depone.policy.spec import Written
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
    return measuring.measure(Generators.of(request, say), show, say)


def race(request: FanoutRequest, show: Show, say: Say) -> Race:
    return Racing(Generators.of(request, say), show, say).run()


def challenge(path: Path, name: str | None, sandbox: bool, progress: Say, warn: Say) -> Challenge:
    repo, written = _spec(path, name)
    settled = confinement.for_agent(Settings.usable(repo.root).workspace.policy, sandbox, warn)[0]
    return challenging.challenge(repo, written, settled, progress)


def freeze(path: Path, name: str | None, candidate: int | None, *, replacing: bool) -> OracleReport:
    return freezing.freeze(*_spec(path, name), candidate, replacing=replacing)


def retire(path: Path, name: str) -> OracleReport:
    """Its spec may be gone already."""
    repo = Repository.find(path)
    return freezing.retire(
        repo, name if name in oracles.frozen_in(repo, worktree.snapshot(repo)) else _spec(path, name)[1].spec.id
    )


def bisect(path: Path, name: str | None, good: str | None, progress: Say) -> OracleReport:
    repo, written = _spec(path, name)
    return freezing.bisect(repo, written, Settings.usable(repo.root).workspace.policy, good, progress)


def consult(path: Path, name: str | None, progress: Say) -> Assessment:
    verify_context = VerifyContext.at(path)
    repo, tree = verify_context.repo, verify_context.tree
    frozen, known = oracles.frozen_in(repo, tree), {one.spec.id: one for one in specs.shelf_in(repo, tree).specs}
    ids = [name if name in frozen else _spec(path, name)[1].spec.id] if name else list(frozen)
    if not ids or ids[0] not in frozen:
        freezing.intact(None, ids[0] if ids else "This repository")
    with closing(Scratch(repo, verify_context.head)) as scratch:
        executor = SuiteExecutor(repo, scratch, verify_context.effective.policy, (), False, progress)
        found = [oracles.consult(repo, executor, frozen[id], known.get(id), tree, None) for id in ids]
    factory = verify_context.evidence_factory()
    return verify_context.conclude(factory, of_oracles(factory, found))


def _spec(path: Path, name: str | None) -> tuple[Repository, Written]:
    repo = Repository.find(path)
    tree = worktree.snapshot(repo)
    if name:
        return repo, specs.named(repo, tree, path, name)
    if len(every := specs.shelf_in(repo, tree).specs) != 1:
        raise DeponeError(f"There are {len(every)} valid specs here.", "Name one, by its path or id.")
    return repo, every[0]
