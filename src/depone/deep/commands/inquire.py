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
from depone.core.evidence import Assessment, rank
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

E = TypeVar("E", bound=Entry)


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
    verify_context, instrument, started = VerifyContext.at(request.path), request.instrument, time.monotonic()
    repo, policy = verify_context.repo, verify_context.effective.policy
    site = Site(repo, verify_context.head, verify_context.tree, policy, (), request.budget, progress, request.cluster)
    whole = not (request.names or request.catalogue) and request.budget >= limits.INQUIRY_SECONDS[instrument]
    base = ""
    if instrument == "behaviour":
        base = find_base(repo, request.base, verify_context.head).tree
        deltas = trees.compare(repo, base, verify_context.tree)
        found = behaviour.compare_all(replace(site, files=tuple(change.read(repo, deltas, policy))), deltas)
    elif instrument == "relations":
        listed = verify_context.catalogue(request.catalogue).relations
        found = relations.try_all(site, _chosen(listed, request.names, "relations"))
    elif instrument == "fuzz":
        targets = _with_named(verify_context.catalogue(request.catalogue).fuzz, request.names)
        home = request.corpus or repo.state_dir / "fuzz"
        found = fuzzing.fuzz_all(site, _chosen(targets, request.names, "fuzz"), request.seeds, home)
    else:
        proofs = _chosen(verify_context.catalogue(request.catalogue).proofs, request.names, "proofs")
        found = _prove(site, proofs, [request.risk, task_risk])
        # A low risk that only the command line states is the caller's word.
        stated = task_risk is not None or all(proof.risk for proof in proofs)
        whole &= request.risk is None or rank(request.risk) >= rank("high") or stated
    factory = verify_context.evidence_factory()
    judged = inquiries.judge(factory, instrument, found)
    if instrument == "behaviour":
        judged.evidence += inquiries.pilot(factory, found, time.monotonic() - started)
    result = verify_context.conclude(factory, judged)
    if whole:
        verify_context.record(instrument, result, warn, base)
    return result


def _prove(site: Site, proofs: Sequence[Proof], risks: Sequence[Risk | None]) -> list[Inquiry]:
    excuses = [checklist.excuse(proof, risks) for proof in proofs]
    proved = iter(proving.prove_all(site, [proof for proof, excuse in zip(proofs, excuses, strict=True) if not excuse]))
    return [
        one.model_copy(update={"notes": (*one.notes, *checklist.reasons(proof))})
        for proof, one in zip(proofs, (excuse or next(proved) for excuse in excuses), strict=True)
    ]


def _chosen(entries: Sequence[E], names: Sequence[str], section: str) -> list[E]:
    known = {entry.id: entry for entry in entries}
    for name in names:
        if name not in known:
            raise DeponeError(f"No entry under `{section}` has the id '{name}'{suggest(name, known)}.", "Check the id.")
    if not known:
        raise nothing_listed(section)
    return [known[name] for name in dict.fromkeys(names or known)]


def _with_named(targets: Sequence[Target], names: Sequence[str]) -> list[Target]:
    """A function can be fuzzed by its name, with no catalogue."""
    try:
        return [*(Target(id=name, function=name) for name in names if ":" in name), *targets]
    except ValidationError:
        raise DeponeError("That is no function's name.", "Write package.module:name or folder/file.py:name.") from None
