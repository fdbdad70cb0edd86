"""Puts code to an engine: metamorphic relations, fuzzing, old against new, and proofs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field, ValidationError

from depone.core import limits
from depone.core.base import Value
from depone.core.choices import Risk
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.deep.collect import behaviour, fuzzing, proving, relations
from depone.deep.collect.executor import Site
from depone.deep.collect.verify_context import VerifyContext, nothing_listed
from depone.deep.models import Inquiry
from depone.deep.rules import checklist, inquiries
from depone.policy.catalogue import Entry, Proof, Target
from depone.policy.strict import suggest
from depone.system.git import trees
from depone.system.git.base import find_base
from depone.testrun.collect import change

EntryT = TypeVar("EntryT", bound=Entry)


class InquiryRequest(Value):
    instrument: Literal["relations", "fuzz", "behaviour", "prove"]
    path: Path = Path()
    names: tuple[str, ...] = Field(default=(), description="Ids from the catalogue. By default, all.")
    catalogue: Path | None = None
    budget: float = Field(gt=0, description="Seconds for each relation, target, function or proof.")
    base: str | None = None
    risk: Risk | None = None
    seeds: tuple[Path, ...] = ()
    corpus: Path | None = None
    cluster: str | None = None


def inquire(
    request: InquiryRequest, progress: Callable[[str], None], warn: Callable[[str], None], task_risk: Risk | None = None
) -> Assessment:
    """Run one engine and record its result. `task_risk` is the risk of the open task, if there is one."""
    context = VerifyContext.at(request.path)
    started = time.monotonic()
    instrument = request.instrument
    policy = context.effective.policy
    site = Site(context.repo, context.head, context.tree, policy, (), request.budget, progress, request.cluster)
    # Only a whole run is recorded, since a check may take it as required evidence.
    is_whole = _asks_for_whole_run(request)
    base_tree = ""

    if instrument == "behaviour":
        base_tree = find_base(context.repo, request.base, context.head).tree
        results = _compare_behaviour(site, base_tree)
    elif instrument == "relations":
        listed = context.catalogue(request.catalogue).relations
        results = relations.try_all(site, chosen(listed, request.names, "relations"))
    elif instrument == "fuzz":
        targets = fuzz_targets(context.catalogue(request.catalogue).fuzz, request.names)
        results = fuzzing.fuzz_all(site, targets, request.seeds, fuzz_home(site, request))
    else:
        proofs = chosen(context.catalogue(request.catalogue).proofs, request.names, "proofs")
        results = _prove(site, proofs, [request.risk, task_risk])
        if checklist.rests_on_callers_word(proofs, request.risk, task_risk):
            is_whole = False

    factory = context.evidence_factory()
    judged = inquiries.judge(factory, instrument, results)
    if instrument == "behaviour":
        judged.evidence += inquiries.pilot(factory, results, time.monotonic() - started)
    assessment = context.conclude(factory, judged)
    if is_whole:
        context.record(instrument, assessment, warn, base_tree)
    return assessment


def _asks_for_whole_run(request: InquiryRequest) -> bool:
    """Return whether a request is for all of the repository's own catalogue, with at least the usual budget."""
    if request.names or request.catalogue:
        return False
    return request.budget >= limits.INQUIRY_SECONDS[request.instrument]


def _compare_behaviour(site: Site, base_tree: str) -> list[Inquiry]:
    deltas = trees.compare(site.repo, base_tree, site.tree)
    files = tuple(change.read(site.repo, (base_tree, site.tree), deltas, site.policy))
    return behaviour.compare_all(replace(site, files=files), base_tree, deltas)


def fuzz_targets(listed: Sequence[Target], names: Sequence[str]) -> list[Target]:
    """Return the named targets, or all that the catalogue lists."""
    return chosen([*_targets_named_as_functions(names), *listed], names, "fuzz")


def fuzz_home(site: Site, request: InquiryRequest) -> Path:
    """Return the folder that keeps each target's corpus and crashes."""
    return request.corpus or site.repo.state_dir / "fuzz"


def _targets_named_as_functions(names: Sequence[str]) -> list[Target]:
    """Return a target for each name of a function, which can be fuzzed with no catalogue."""
    try:
        return [Target(id=name, function=name) for name in names if ":" in name]
    except ValidationError:
        remedy = "Write package.module:name, folder/file.py:name or folder/file_test.go:FuzzName."
        raise DeponeError("That is no function's name.", remedy) from None


def _prove(site: Site, proofs: Sequence[Proof], risks: Sequence[Risk | None]) -> list[Inquiry]:
    """Return how each proof came out, or why it was not tried, with the answers of its checklist as notes."""
    excuses = [checklist.excuse(proof, risks) for proof in proofs]
    to_try = [proof for proof, excuse in zip(proofs, excuses, strict=True) if not excuse]
    tried = proving.prove_all(site, to_try)
    results = []
    for proof, excuse in zip(proofs, excuses, strict=True):
        result = excuse
        if result is None:
            result = tried.pop(0)
        notes = result.notes + checklist.reasons(proof)
        results.append(result.model_copy(update={"notes": notes}))
    return results


def chosen(entries: Sequence[EntryT], names: Sequence[str], section: str) -> list[EntryT]:
    """Return the named entries of a section of the catalogue, or all if none is named.

    Raises DeponeError if a name is unknown or the section is empty.
    """
    by_id = {entry.id: entry for entry in entries}
    for name in names:
        if name not in by_id:
            raise DeponeError(f"No entry under `{section}` has the id '{name}'{suggest(name, by_id)}.", "Check the id.")
    if not by_id:
        raise nothing_listed(section)
    if not names:
        return list(by_id.values())
    return [by_id[name] for name in dict.fromkeys(names)]
