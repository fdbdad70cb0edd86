"""An oracle's life: it is frozen from a race, replaced from a later one, and retired."""

import ast
import json
import shutil
from collections.abc import Mapping, Sequence

from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.fanout.models import Candidate, Race
from depone.ledger import store
from depone.policy.spec import ORACLE_CODE, Written
from depone.specs.collect import comparing, oracles
from depone.specs.collect.comparing import Files, Surface
from depone.specs.collect.oracles import Frozen
from depone.specs.models import Generation, Oracle, OracleReport
from depone.specs.rules import calls
from depone.specs.rules.judge import PATCHED
from depone.system import files
from depone.system.git import worktree
from depone.system.git.repository import Repository


def freeze(repo: Repository, written: Written, index: int | None, *, replacing: bool) -> OracleReport:
    """Make a runner-up of the latest race the spec's oracle: the one at `index`, or else one from another route.

    The other passing candidates are kept as witnesses: where they all agree is the hard zone. Raises DeponeError, and
    writes nothing, if there is no such race or runner-up.
    """
    spec = written.spec
    earlier = _oracle_to_replace(repo, spec.id, replacing)
    race, champion_index = _latest_won_race(repo, written)
    passed = {candidate.index: candidate for candidate in race.candidates if candidate.passed}
    code = {}
    for candidate in passed.values():
        code[candidate.index] = comparing.code_in(repo, candidate.commit or "", spec.blast_radius)
    reference = _runner_up(passed, code, champion_index, index)

    # Readers of an oracle rely on this order: the reference, the champion, and then the others.
    order = dict.fromkeys([reference.index, champion_index, *passed])
    versions = [code[number] for number in order]
    generation = Generation(
        frozen_at=now(),
        spec_hash=written.hash,
        base_sha=race.base_sha,
        route=reference.strategy,
        candidates=tuple(_hashes(version) for version in versions),
    )
    oracle = _oracle_with(generation, written, earlier)
    _write(repo, oracle, versions)
    _record_event(repo, spec.id, "replaced" if replacing else "frozen")

    steps = [f"Commit {ORACLE_CODE}/{spec.id}/ and {oracles.record_of(spec.id)}, with the champion or after it."]
    if not race.suggest_oracle:
        steps.append("This code changes seldom or has few inputs, so plain tests may serve as well.")
    message = f"Candidate {reference.index} is the oracle of {spec.id}."
    return OracleReport(message=message, oracle=oracle, next_steps=tuple(steps))


def retire(repo: Repository, id: str) -> OracleReport:
    """Remove an oracle's record and its code. Raises DeponeError if there is no such oracle."""
    if id not in oracles.frozen_in(repo, worktree.snapshot(repo)):
        raise no_oracle(id)
    (repo.root / oracles.record_of(id)).unlink()
    shutil.rmtree(repo.root / ORACLE_CODE / id, ignore_errors=True)
    _record_event(repo, id, "retired")
    return OracleReport(message=f"The oracle of {id} is retired.", next_steps=("Commit that, by itself.",))


def no_oracle(owner: str) -> DeponeError:
    """Return the error for a spec, or a repository, that has no oracle."""
    return DeponeError(f"{owner} has no oracle.", "Freeze one after a race, with `depone oracle freeze`.")


def intact(frozen: Frozen) -> Oracle:
    """Return an oracle's record. Raises DeponeError if that cannot be read, or the files do not match it."""
    if frozen.patched or frozen.oracle is None:
        raise DeponeError(f"{frozen.patched[0]} is not what the oracle was frozen with.", PATCHED.remedy)
    return frozen.oracle


def _oracle_to_replace(repo: Repository, id: str, replacing: bool) -> Oracle | None:
    """Return a spec's present oracle. Raises DeponeError unless it has one exactly when one is to be replaced."""
    frozen = oracles.frozen_in(repo, worktree.snapshot(repo)).get(id)
    if frozen is None:
        if replacing:
            raise no_oracle(id)
        return None
    if not replacing:
        raise DeponeError(f"{id} has an oracle.", "Race again, and run `depone oracle replace`.")
    return intact(frozen)


def _latest_won_race(repo: Repository, written: Written) -> tuple[Race, int]:
    """Return a spec's latest race and its champion's index. Raises DeponeError unless it was won on this version."""
    id = written.spec.id
    for body in store.latest(repo.state_dir, "race", id, 1):
        race = Race.model_validate_json(body)
        if race.champion and race.spec_hash == written.hash:
            return race, race.champion.index
    raise DeponeError(f"No race has been won on this version of {id}.", "Run `depone fanout race` first.")


def _runner_up(
    passed: Mapping[int, Candidate], code: Mapping[int, Files], champion_index: int, wanted_index: int | None
) -> Candidate:
    """Return the wanted candidate, or else the first from another route than the champion's.

    Raises DeponeError unless it has passed, with other code than the champion's.
    """
    champion_structure = _structure(code[champion_index])
    others = [candidate for candidate in passed.values() if _structure(code[candidate.index]) != champion_structure]
    if wanted_index is None:
        fitting = [candidate for candidate in others if candidate.strategy != passed[champion_index].strategy]
        nobody = "No runner-up from another route"
    else:
        fitting = [candidate for candidate in others if candidate.index == wanted_index]
        nobody = f"Candidate {wanted_index} is no runner-up that"
    if not fitting:
        cause = f"{nobody} has passed, with other code than the champion's."
        raise DeponeError(cause, "Race again with more generators.")
    return fitting[0]


def _structure(version: Files) -> dict[str, str | bytes]:
    """Return what to compare of some files. In Python, layout and comments do not count."""
    structure: dict[str, str | bytes] = {}
    for path, data in version.items():
        if path.endswith(".py"):
            structure[path] = ast.dump(ast.parse(data))
        else:
            structure[path] = data
    return structure


def _hashes(version: Files) -> dict[str, str]:
    return {path: oracles.hash_of(data) for path, data in version.items()}


def _oracle_with(generation: Generation, written: Written, earlier: Oracle | None) -> Oracle:
    """Return the record of an oracle with a new generation. Raises DeponeError if it is a repeat, or has no call."""
    spec = written.spec
    if earlier:
        latest = earlier.generations[-1]
        if latest.candidates == generation.candidates and latest.spec_hash == generation.spec_hash:
            raise DeponeError("The oracle was frozen from this very race.", "Run `depone fanout race` again first.")
        surface = oracles.surface_of(earlier, written)
        generations = (*earlier.generations, generation)
    else:
        surface = Surface(spec.imports, calls.calls_of(spec), calls.samples_of(spec))
        generations = (generation,)
    if not surface.calls:
        cause = f"{spec.id} has no call on which to generate inputs."
        raise DeponeError(cause, "Add a criterion with `forall` or `given`.")
    return Oracle(
        id=spec.id,
        spec=written.path,
        radius=tuple(spec.blast_radius),
        imports=dict(surface.imports),
        calls=tuple(surface.calls),
        samples=tuple(surface.samples),
        generations=generations,
    )


def _write(repo: Repository, oracle: Oracle, versions: Sequence[Files]) -> None:
    """Write the files of an oracle's latest generation, and then its record."""
    generation_index = len(oracle.generations) - 1
    for candidate_index, version in enumerate(versions):
        folder = repo.root / oracles.place_of(oracle.id, generation_index, candidate_index)
        for path, data in version.items():
            files.replace(folder / f"{path}{oracles.SUFFIX}", data)
    files.replace(repo.root / oracles.record_of(oracle.id), oracle.model_dump_json(indent=2) + "\n")


def _record_event(repo: Repository, id: str, event: str) -> None:
    store.append(repo.state_dir, kind="oracle", subject=id, body=json.dumps({"event": event}), at=now())
