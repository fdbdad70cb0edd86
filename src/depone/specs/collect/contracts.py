"""Collects what a change means for the specs and oracles of its repository."""

from collections.abc import Iterator, Mapping, Sequence

from depone.core.change import ChangedFile
from depone.core.text import listing
from depone.languages.roles import PRODUCT
from depone.specs.collect import oracles, specs
from depone.specs.collect.oracles import Frozen
from depone.specs.models import Concern, Consulted, Specs
from depone.specs.rules.shelf import Shelf
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import SuiteExecutor


def collect(
    repo: Repository, base: str, tree: str, files: Sequence[ChangedFile], executor: SuiteExecutor | None
) -> Specs | None:
    """None where there are none. Without a `executor`, nothing is run."""
    old, new = specs.shelf_in(repo, base), specs.shelf_in(repo, tree)
    was, now = oracles.frozen_in(repo, base), oracles.frozen_in(repo, tree)
    problems = specs.problems(repo, tree, new)
    if not (old.specs or new.specs or problems or was or now):
        return None
    paths = [path for file in files for path in file.paths]
    concerned = [
        specs.tried(executor, one, tree, base)
        if executor
        else Concern(id=one.spec.id, radius=tuple(one.spec.blast_radius))
        for one in specs.concerned(new, paths)
    ]
    acting = executor if any(file.roles & PRODUCT for file in files) else None
    return Specs(
        problems=tuple(problems),
        inherited=tuple(one for one in specs.problems(repo, base, old) if one.path not in paths) if problems else (),
        amended=dict(_amended(old, new, was, now)),
        concerned=tuple(concerned),
        oracles=tuple(_consulted(repo, acting, was, now, new, base, tree)),
    )


def _amended(old: Shelf, new: Shelf, was: Mapping[str, Frozen], now: Mapping[str, Frozen]) -> Iterator[tuple[str, str]]:
    after = {written.spec.id: written.spec for written in new.specs}
    for written in old.specs if not new.problems else ():
        spec, kept = written.spec, after.get(written.spec.id)
        lost = [criterion.id for criterion in spec.criteria if not kept or criterion not in kept.criteria]
        lost += ["imports"] * (not kept or not spec.imports.items() <= kept.imports.items())
        lost += ["blastRadius"] * (not kept or kept.blast_radius != spec.blast_radius)
        if lost:
            yield written.path, f"It changes or removes {listing(lost)} of {spec.id}."
    for id, frozen in was.items():
        if id not in now or now[id].oracle != frozen.oracle:
            yield oracles.record_of(id), f"It {'replaces' if id in now else 'retires'} the oracle {id}."


def _consulted(
    repo: Repository,
    executor: SuiteExecutor | None,
    was: Mapping[str, Frozen],
    now: Mapping[str, Frozen],
    shelf: Shelf,
    base: str,
    tree: str,
) -> Iterator[Consulted]:
    """The base's oracle counts, so a change cannot get past it by replacing or retiring it."""
    for id in sorted(was.keys() | now.keys()):
        frozen = was[id] if id in was and not (was[id].patched and id in now) else now[id]
        if id in now and now[id].patched:
            yield Consulted(id=id, patched=now[id].patched)
        elif executor and not frozen.patched:
            written = next((one for one in shelf.specs if one.spec.id == id), None)
            yield oracles.consult(repo, executor, frozen, written, tree, base)
