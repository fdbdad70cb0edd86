"""Reads the frozen oracles of a tree, and consults them."""

import hashlib
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from depone.core import limits
from depone.policy.spec import ORACLE_CODE, ORACLE_RECORDS, Written
from depone.specs.collect import comparing, specs
from depone.specs.collect.comparing import Files, Surface
from depone.specs.models import Consulted, Oracle
from depone.specs.rules import calls, compiler, expressions
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository, shown
from depone.testrun.collect.executor import SuiteExecutor


@dataclass(frozen=True)
class Frozen:
    """Without `oracle`, the record could not be read. `patched` lists the files that do not match it."""

    id: str
    oracle: Oracle | None
    generations: list[list[Files]]
    patched: tuple[str, ...]


def record_of(id: str) -> str:
    return f"{ORACLE_RECORDS}/{id}.json"


def place_of(id: str, generation: int, candidate: int) -> str:
    return f"{ORACLE_CODE}/{id}/{generation + 1}-{f'witness{candidate}' if candidate else 'reference'}"


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def frozen_in(repo: Repository, tree: str) -> dict[str, Frozen]:
    entries = [entry for entry in repo.entries(tree, ORACLE_RECORDS) if entry.path.endswith(b".json")]
    records = repo.documents(entries, limits.PACKET_BYTES) if entries else []
    texts = {posixpath.basename(record.path).removesuffix(".json"): record.text for record in records}
    return {id: _frozen(repo, tree, id, text) for id, text in texts.items()}


def _frozen(repo: Repository, tree: str, id: str, text: str) -> Frozen:
    try:
        oracle = Oracle.model_validate_json(text)
        for call in oracle.calls:
            calls.order_for(call)
    except (ValueError, expressions.Invalid):
        return Frozen(id, None, [], (record_of(id),))
    entries = repo.entries(tree, f"{ORACLE_CODE}/{id}")
    blobs = repo.blobs([entry.sha for entry in entries], limits.PACKET_BYTES)
    held = {shown(entry.path): data for entry, (data, _) in zip(entries, blobs, strict=True)}
    patched: list[str] = []

    def files(place: str, hashes: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        for path, wanted in hashes.items():
            data = held.pop(f"{place}/{path}", None)
            if data is None or hash_of(data) != wanted:
                patched.append(f"{place}/{path}")
            else:
                yield path, data

    generations: list[list[Files]] = [
        [dict(files(place_of(id, outer, inner), hashes)) for inner, hashes in enumerate(generation.candidates)]
        for outer, generation in enumerate(oracle.generations)
    ]
    return Frozen(id, oracle, generations, (*patched, *held))


def surface_of(oracle: Oracle, written: Written | None) -> Surface:
    """What the spec says now is added to what it said, so an amendment takes nothing out of the hard zone."""
    more_calls, more_samples = (calls.calls_of(written.spec), calls.samples_of(written.spec)) if written else ((), ())
    return Surface(
        oracle.imports | (written.spec.imports if written else {}),
        [*oracle.calls, *(call for call in more_calls if call not in oracle.calls)],
        [*oracle.samples, *(sample for sample in more_samples if sample not in oracle.samples)],
    )


def consult(
    repo: Repository, executor: SuiteExecutor, frozen: Frozen, written: Written | None, tree: str, base: str | None
) -> Consulted:
    if frozen.patched or not (oracle := frozen.oracle):
        return Consulted(id=frozen.id, patched=frozen.patched)
    own, reference = comparing.code_in(repo, tree, oracle.radius), frozen.generations[-1][0]
    before = comparing.code_in(repo, base, oracle.radius) if base else frozen.generations[-1][1]
    amended = written is not None and written.hash != oracle.generations[-1].spec_hash
    outdated = amended and written is not None and _fails(repo, executor, written, tree, reference)
    surface = surface_of(oracle, None if outdated else written)
    found = comparing.compare(executor, tree, surface, own, reference, frozen.generations, before)
    return Consulted(id=frozen.id, path=next(iter(own), None), comparison=found, outdated=outdated)


def _fails(repo: Repository, executor: SuiteExecutor, written: Written, tree: str, reference: Files) -> bool:
    """Whether the reference fails a criterion of the spec."""
    files = {**reference, written.tests: str(compiler.compiled(written)).encode()}
    entries = [Entry(path.encode(), "100644", trees.store(repo, data)) for path, data in files.items()]
    return "failed" in (specs.tried(executor, written, trees.mix(repo, tree, (), entries)).outcomes or {}).values()
