"""An oracle's life: it is frozen from a race, replaced from a later one, and retired."""

import ast
import shutil
from collections.abc import Callable, Mapping
from contextlib import closing

from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.runs import Problem
from depone.fanout.models import Candidate, Race
from depone.ledger import store
from depone.policy.schema import Policy
from depone.policy.spec import ORACLE_CODE, Written
from depone.specs.collect import comparing, oracles
from depone.specs.collect.oracles import Frozen
from depone.specs.models import Generation, Oracle, OracleReport
from depone.specs.rules import calls
from depone.specs.rules.judge import PATCHED
from depone.system import files
from depone.system.git import worktree
from depone.system.git.base import resolve
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch


def freeze(repo: Repository, written: Written, index: int | None, *, replacing: bool) -> OracleReport:
    """The other passing candidates are kept as witnesses: where they all agree is the hard zone."""
    spec = written.spec
    frozen = oracles.frozen_in(repo, worktree.snapshot(repo)).get(spec.id)
    if frozen and not replacing:
        raise DeponeError(f"{spec.id} has an oracle.", "Race again, and run `depone oracle replace`.")
    earlier = intact(frozen, spec.id) if replacing else None
    race = next(map(Race.model_validate_json, store.latest(repo.state_dir, "race", spec.id, 1)), None)
    if not (race and race.champion and race.spec_hash == written.hash):
        raise DeponeError(f"No race has been won on this version of {spec.id}.", "Run `depone fanout race` first.")
    passed = {one.index: one for one in race.candidates if one.passed}
    code = {number: comparing.code_in(repo, one.commit or "", spec.blast_radius) for number, one in passed.items()}
    chosen = _runner_up(passed, code, race.champion.index, index)
    order = list(dict.fromkeys([chosen.index, race.champion.index, *passed]))
    hashes = tuple({path: oracles.hash_of(data) for path, data in code[number].items()} for number in order)
    before = earlier.generations if earlier else ()
    if before and before[-1].candidates == hashes and before[-1].spec_hash == written.hash:
        raise DeponeError("The oracle was frozen from this very race.", "Run `depone fanout race` again first.")
    surface = oracles.surface_of(earlier, written) if earlier else None
    oracle = Oracle(
        id=spec.id,
        spec=written.path,
        radius=tuple(spec.blast_radius),
        imports=dict(surface.imports) if surface else spec.imports,
        calls=tuple(surface.calls) if surface else calls.calls_of(spec),
        samples=tuple(surface.samples) if surface else calls.samples_of(spec),
        generations=(
            *before,
            Generation(
                frozen_at=now(),
                spec_hash=written.hash,
                base_sha=race.base_sha,
                route=chosen.strategy,
                candidates=hashes,
            ),
        ),
    )
    if not oracle.calls:
        raise DeponeError(
            f"{spec.id} has no call on which to generate inputs.", "Add a criterion with `forall` or `given`."
        )
    for place, number in enumerate(order):
        for path, data in code[number].items():
            files.replace(repo.root / oracles.place_of(spec.id, len(before), place) / path, data)
    files.replace(repo.root / oracles.record_of(spec.id), oracle.model_dump_json(indent=2) + "\n")
    _note(repo, spec.id, "replaced" if replacing else "frozen")
    steps = [f"Commit {ORACLE_CODE}/{spec.id}/ and {oracles.record_of(spec.id)}, with the champion or after it."]
    steps += ["This code changes seldom or has few inputs, so plain tests may serve as well."] * (
        not race.suggest_oracle
    )
    return OracleReport(
        message=f"Candidate {chosen.index} is the oracle of {spec.id}.", oracle=oracle, next_steps=tuple(steps)
    )


def intact(frozen: Frozen | None, id: str) -> Oracle:
    if frozen is None:
        raise DeponeError(f"{id} has no oracle.", "Freeze one after a race, with `depone oracle freeze`.")
    if frozen.patched or frozen.oracle is None:
        raise DeponeError(f"{frozen.patched[0]} is not what the oracle was frozen with.", PATCHED.remedy)
    return frozen.oracle


def retire(repo: Repository, id: str) -> OracleReport:
    if id not in oracles.frozen_in(repo, worktree.snapshot(repo)):
        intact(None, id)
    (repo.root / oracles.record_of(id)).unlink()
    shutil.rmtree(repo.root / ORACLE_CODE / id, ignore_errors=True)
    _note(repo, id, "retired")
    return OracleReport(message=f"The oracle of {id} is retired.", next_steps=("Commit that, by itself.",))


def bisect(
    repo: Repository, written: Written, settled: Policy, good: str | None, progress: Callable[[str], None]
) -> OracleReport:
    """Along first parents. A commit on which the code cannot be loaded counts as before the parting."""
    id, tree, head = written.spec.id, worktree.snapshot(repo), repo.commit("HEAD")
    frozen = oracles.frozen_in(repo, tree).get(id)
    oracle = intact(frozen, id)
    assert frozen
    start = resolve(repo, good, "--good") if good else repo.commit(oracle.generations[-1].base_sha)
    commits = repo.ask("rev-list", "--first-parent", "--reverse", f"{start}..HEAD" if start else "HEAD", "--").split()
    with closing(Scratch(repo, head)) as scratch:
        executor = SuiteExecutor(repo, scratch, settled, (), False, progress)
        progress("Looking for a difference")
        found = oracles.consult(repo, executor, frozen, written, tree, None).comparison
        if found is None or found.difference is None:
            why = found.problem.detail if found and found.problem else "The code does not differ from its oracle."
            return OracleReport(ok=False, message=f"There is nothing to bisect. {why}")
        difference, low, high = found.difference, 0, len(commits)
        while low < high:
            middle = (low + high) // 2
            progress(f"Trying {commits[middle][:8]}")
            said = comparing.answers(
                executor, repo.tree(commits[middle]), oracle.imports, [(difference.when, difference.given)]
            )
            parted = not isinstance(said, Problem) and said[0] == difference.code
            low, high = (low, middle) if parted else (middle + 1, high)
    if low == len(commits):
        return OracleReport(message="Behaviour parted in your uncommitted edits.", difference=difference)
    subject = repo.ask("log", "-1", "--format=%h %s", commits[low], "--")
    return OracleReport(message=f"Behaviour parted at {subject}", difference=difference, commit=commits[low])


def _runner_up(
    passed: Mapping[int, Candidate], code: Mapping[int, Mapping[str, bytes]], champion: int, index: int | None
) -> Candidate:
    def structure(number: int) -> list[object]:
        return [
            (path, ast.dump(ast.parse(data)) if path.endswith(".py") else data) for path, data in code[number].items()
        ]

    others = [one for one in passed.values() if structure(one.index) != structure(champion)]
    for one in others:
        if one.index == index or (index is None and one.strategy != passed[champion].strategy):
            return one
    which = "No runner-up from another route" if index is None else f"Candidate {index} is no runner-up that"
    raise DeponeError(f"{which} has passed, with other code than the champion's.", "Race again with more generators.")


def _note(repo: Repository, id: str, event: str) -> None:
    store.append(repo.state_dir, kind="oracle", subject=id, body=f'{{"event": "{event}"}}', at=now())
