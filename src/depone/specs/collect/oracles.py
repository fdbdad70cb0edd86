"""Reads the frozen oracles of a tree, and consults them.

An oracle is an independent implementation of a spec, called the reference, with which later code is compared. It is
kept with the other candidates that passed the same race, called witnesses. Each such set is a generation.
"""

import hashlib
import posixpath
from dataclasses import dataclass

from depone.core import limits
from depone.policy.spec import ORACLE_CODE, ORACLE_RECORDS, Written
from depone.specs.collect import comparing, specs
from depone.specs.collect.comparing import Files, Surface
from depone.specs.models import Consulted, Oracle
from depone.specs.rules import calls, compiler, expressions
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.testrun.collect.executor import SuiteExecutor

# Ends the name of each frozen file, so that the project's own pytest, linters and type checker take none for code.
# Earlier releases wrote the files without it.
SUFFIX = ".frozen"


@dataclass(frozen=True)
class Frozen:
    """An oracle as a tree has it. `oracle` is None if its record could not be read.

    `generations` holds the files of each candidate, and `patched` lists the files that do not match the record.
    """

    id: str
    oracle: Oracle | None
    generations: list[list[Files]]
    patched: tuple[str, ...]


def record_of(id: str) -> str:
    """Return the path of an oracle's record."""
    return f"{ORACLE_RECORDS}/{id}.json"


def place_of(id: str, generation: int, candidate: int) -> str:
    """Return the folder of a candidate's files. Both numbers count from 0. Users commit these folders."""
    role = "reference" if candidate == 0 else f"witness{candidate}"
    return f"{ORACLE_CODE}/{id}/{generation + 1}-{role}"


def hash_of(data: bytes) -> str:
    """Return the hash that a record holds of a file. Line ends do not count, since Git may convert them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def frozen_in(repo: Repository, tree: str) -> dict[str, Frozen]:
    """Return the oracles of a tree, by id."""
    entries = [entry for entry in repo.entries(tree, ORACLE_RECORDS) if entry.path.endswith(b".json")]
    if not entries:
        return {}
    frozen = {}
    for record in repo.documents(entries, limits.PACKET_BYTES):
        id = posixpath.basename(record.path).removesuffix(".json")
        frozen[id] = _read_frozen(repo, tree, id, record.text)
    return frozen


def _read_frozen(repo: Repository, tree: str, id: str, record: str) -> Frozen:
    """Return an oracle with its files, each checked against its hash in the record."""
    try:
        oracle = Oracle.model_validate_json(record)
        for call in oracle.calls:
            calls.validate(call)
    except (ValueError, expressions.Invalid):
        return Frozen(id, None, [], (record_of(id),))

    unclaimed = comparing.contents_of(repo, repo.entries(tree, f"{ORACLE_CODE}/{id}"))
    patched = []

    def take_files(folder: str, hashes: dict[str, str]) -> Files:
        intact = {}
        for path, recorded_hash in hashes.items():
            stored_path = f"{folder}/{path}"
            if stored_path not in unclaimed:
                stored_path += SUFFIX
            data = unclaimed.pop(stored_path, None)
            if data is None or hash_of(data) != recorded_hash:
                patched.append(stored_path)
            else:
                intact[path] = data
        return intact

    generations = []
    for generation_index, generation in enumerate(oracle.generations):
        candidates = []
        for candidate_index, hashes in enumerate(generation.candidates):
            candidates.append(take_files(place_of(id, generation_index, candidate_index), hashes))
        generations.append(candidates)
    # A file that the record does not name was added later.
    patched.extend(unclaimed)
    return Frozen(id, oracle, generations, tuple(patched))


def surface_of(oracle: Oracle, written: Written | None) -> Surface:
    """Return what the spec said when the oracle was frozen, together with what it says now.

    So an amendment takes nothing out of the hard zone.
    """
    if written is None:
        return Surface(oracle.imports, oracle.calls, oracle.samples)
    new_calls = [call for call in calls.calls_of(written.spec) if call not in oracle.calls]
    new_samples = [sample for sample in calls.samples_of(written.spec) if sample not in oracle.samples]
    return Surface(oracle.imports | written.spec.imports, [*oracle.calls, *new_calls], [*oracle.samples, *new_samples])


def consult(
    repo: Repository, executor: SuiteExecutor, frozen: Frozen, written: Written | None, tree: str, base: str | None
) -> Consulted:
    """Compare a tree's code with its oracle. `written` is the spec, if the tree still has it."""
    oracle = frozen.oracle
    if frozen.patched or oracle is None:
        return Consulted(id=frozen.id, patched=frozen.patched)
    own = comparing.code_in(repo, tree, oracle.radius)
    latest_candidates = frozen.generations[-1]
    reference = latest_candidates[0]
    before: Files
    if base:
        before = comparing.code_in(repo, base, oracle.radius)
    else:
        before = latest_candidates[1]  # The first witness is the race's champion.

    is_outdated = False
    if written is not None and written.hash != oracle.generations[-1].spec_hash:
        is_outdated = _fails_a_criterion(repo, executor, written, tree, reference)
    if is_outdated:
        surface = surface_of(oracle, None)
    else:
        surface = surface_of(oracle, written)
    comparison = comparing.compare(executor, tree, surface, own, reference, frozen.generations, before)
    first_path = next(iter(own), None)
    return Consulted(id=frozen.id, path=first_path, comparison=comparison, outdated=is_outdated)


def _fails_a_criterion(
    repo: Repository, executor: SuiteExecutor, written: Written, tree: str, reference: Files
) -> bool:
    """Return whether the reference, put in place of the tree's code, fails a criterion of the spec."""
    files = {**reference, written.tests: str(compiler.compiled(written)).encode()}
    entries = [Entry(path.encode(), "100644", trees.store(repo, data)) for path, data in files.items()]
    reference_tree = trees.mix(repo, tree, (), entries)
    outcomes = specs.run_criteria(executor, written, reference_tree).outcomes or {}
    return "failed" in outcomes.values()
