"""Collects what a change means for the specs and oracles of its repository."""

from collections.abc import Mapping, Sequence

from depone.core.change import ChangedFile
from depone.core.text import listing
from depone.guard.standing import covers
from depone.languages.roles import PRODUCT
from depone.policy.spec import Spec, Written
from depone.specs.collect import oracles, specs
from depone.specs.collect.oracles import Frozen
from depone.specs.models import Concern, Consulted, Specs
from depone.specs.rules.spec_set import SpecSet
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import SuiteExecutor


def collect(
    repo: Repository, base: str, tree: str, files: Sequence[ChangedFile], executor: SuiteExecutor | None
) -> Specs | None:
    """Return how a change stands to the specs and oracles, or None if there are none.

    Without an `executor`, nothing is run.
    """
    old_specs = specs.specs_in(repo, base)
    new_specs = specs.specs_in(repo, tree)
    old_oracles = oracles.frozen_in(repo, base)
    new_oracles = oracles.frozen_in(repo, tree)
    problems = specs.problems(repo, tree, new_specs)
    if not (old_specs.specs or new_specs.specs or problems or old_oracles or new_oracles):
        return None

    changed_paths: list[str] = []
    for file in files:
        changed_paths += file.paths
    concerned = [
        _concern(executor, written, tree, base, files) for written in specs.concerned(new_specs, changed_paths)
    ]
    inherited = []
    if problems:
        old_problems = specs.problems(repo, base, old_specs)
        inherited = [problem for problem in old_problems if problem.path not in changed_paths]

    changes_product = any(file.roles & PRODUCT for file in files)
    consulted = []
    for id in sorted(old_oracles.keys() | new_oracles.keys()):
        if id in new_oracles and new_oracles[id].patched:
            consulted.append(Consulted(id=id, patched=new_oracles[id].patched))
            continue
        frozen = _oracle_in_force(old_oracles.get(id), new_oracles.get(id))
        if executor and changes_product and frozen:
            consulted.append(oracles.consult(repo, executor, frozen, new_specs.with_id(id), tree, base))

    return Specs(
        problems=tuple(problems),
        inherited=tuple(inherited),
        amended=_amended_specs(old_specs, new_specs) | _amended_oracles(old_oracles, new_oracles),
        concerned=tuple(concerned),
        oracles=tuple(consulted),
    )


def _concern(
    executor: SuiteExecutor | None, written: Written, tree: str, base: str, files: Sequence[ChangedFile]
) -> Concern:
    if executor:
        code_paths = [path for file in files if file.roles & PRODUCT for path in file.paths]
        edits_code = any(covers(written.spec.blast_radius, path) for path in code_paths)
        concern = specs.run_criteria(executor, written, tree, base, edits_code=edits_code)
    else:
        concern = Concern(id=written.spec.id, radius=tuple(written.spec.blast_radius))
    texts = {criterion.id: criterion.in_words() for criterion in written.spec.criteria}
    return concern.model_copy(update={"texts": texts})


def _oracle_in_force(old: Frozen | None, new: Frozen | None) -> Frozen | None:
    """Return the base's oracle if it is intact, so that a change cannot get past it by replacing or retiring it."""
    if old and not old.patched:
        return old
    return new


def _amended_specs(old: SpecSet, new: SpecSet) -> dict[str, str]:
    """Return, by path, a sentence on each spec from which the change takes something."""
    if new.problems:
        return {}  # A spec that cannot be read would look as if it had been removed.
    new_by_id = {written.spec.id: written.spec for written in new.specs}
    amended = {}
    for written in old.specs:
        lost = _lost_parts(written.spec, new_by_id.get(written.spec.id))
        if lost:
            amended[written.path] = f"It changes or removes {listing(lost)} of {written.spec.id}."
    return amended


def _lost_parts(old: Spec, new: Spec | None) -> list[str]:
    """Return the names of the parts of a spec that its new version changes or lacks."""
    if new is None:
        criteria = [criterion.id for criterion in old.criteria]
        return [*criteria, "imports", "blastRadius"]
    lost = [criterion.id for criterion in old.criteria if criterion not in new.criteria]
    keeps_imports = old.imports.items() <= new.imports.items()
    if not keeps_imports:
        lost.append("imports")
    if new.blast_radius != old.blast_radius:
        lost.append("blastRadius")
    if new.waiting and not old.waiting:
        lost.append("waiting")
    return lost


def _amended_oracles(old: Mapping[str, Frozen], new: Mapping[str, Frozen]) -> dict[str, str]:
    """Return, by the path of its record, a sentence on each oracle that the change retires or replaces."""
    amended = {}
    for id, frozen in old.items():
        if id not in new:
            amended[oracles.record_of(id)] = f"It retires the oracle {id}."
        elif new[id].oracle != frozen.oracle:
            amended[oracles.record_of(id)] = f"It replaces the oracle {id}."
    return amended
