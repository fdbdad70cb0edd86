"""`verify relations`, `verify fuzz` and `verify prove` with generators."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from depone.core.choices import Risk
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.rule import Judgement
from depone.deep.collect import fuzz_inputs, fuzzing, relations
from depone.deep.commands.inquire import InquiryRequest, fuzz_home, fuzz_targets
from depone.deep.commands.mutants import WHOLE_REPOSITORY, sources_in
from depone.deep.models import Inquiry
from depone.deep.rules import inquiries as inquiry_rules
from depone.policy.catalogue import Relation, Target
from depone.policy.schema import CATALOGUE_PATH
from depone.proposals.collect.rounds import Offer, Proposers, Round
from depone.proposals.commands.contracts import propose_contracts
from depone.proposals.commands.verifying import Say, Verifying, listed, not_with_generators
from depone.proposals.rules import additions, briefs, code
from depone.proposals.rules.answers import Refused


def propose(
    request: InquiryRequest, proposers: Proposers, progress: Say, warn: Say, task_risk: Risk | None = None
) -> Assessment:
    """Ask for relations, seeds or contracts. Raises DeponeError for bad input."""
    if request.catalogue:
        raise not_with_generators("--catalogue")
    verifying = Verifying.at(request.path, proposers, request.budget, request.cluster, progress, warn)
    if request.instrument == "fuzz":
        return _propose_seeds(verifying, request)
    paths = sources_in(verifying.context, WHOLE_REPOSITORY)
    if request.instrument == "prove":
        return propose_contracts(verifying, paths, request.names, [request.risk, task_risk])
    if request.names:
        raise not_with_generators("The id of a relation")
    return _propose_relations(verifying, paths)


def _propose_relations(verifying: Verifying, paths: Sequence[str]) -> Assessment:
    round = verifying.round
    known = list(verifying.context.catalogue().relations)
    subject = {"files": listed(paths), "existingRelations": [one.model_dump(exclude_defaults=True) for one in known]}
    new = []
    for offer in round.ask(briefs.RELATIONS, subject):
        try:
            _require_new(offer.entry, known, paths)
        except Refused as reason:
            round.refuse(offer, reason)
            continue
        known.append(offer.entry)
        new.append(offer)

    admitted = []
    results = []
    for offer, result in zip(new, relations.try_all(round.site, [offer.entry for offer in new]), strict=True):
        if result.outcome == "stood":
            round.admit(offer, f"{offer.entry.id}: {result.detail}")
            admitted.append(offer.entry.model_dump(exclude_defaults=True))
            results.append(result)
        elif result.counterexamples:
            round.refuse(offer, f"it is false, or the code is wrong. {result.counterexamples[0].text}")
        else:
            round.refuse(offer, f"{offer.entry.id}: {result.detail}")
    if not admitted:
        return verifying.conclude(round.finish(briefs.RELATIONS, {}), Judgement())
    catalogue = additions.added(verifying.catalogue_text, ("relations",), admitted)
    judged = inquiry_rules.judge(verifying.factory, "relations", results)
    return verifying.conclude(round.finish(briefs.RELATIONS, {CATALOGUE_PATH: catalogue}), judged)


def _require_new(relation: Relation, known: Sequence[Relation], paths: Sequence[str]) -> None:
    """Raise Refused unless a relation is about the project's own code, and says what none of the known ones does."""
    code.file_of(relation.function, paths)
    for other in known:
        if other.id.casefold() == relation.id.casefold():
            raise Refused(f"the id {relation.id} is taken")
        if other.model_dump(exclude={"id", "says"}) == relation.model_dump(exclude={"id", "says"}):
            raise Refused(f"{relation.id} repeats {other.id}")


def _propose_seeds(verifying: Verifying, request: InquiryRequest) -> Assessment:
    round = verifying.round
    targets = fuzz_targets(verifying.context.catalogue().fuzz, request.names)
    for target in targets:
        if target.is_go:
            cause = f"{target.id} is a Go target, and Go's fuzzer does not tell what a seed reaches."
            raise DeponeError(cause, "Name only the Python targets.")
    subject = {"targets": [target.model_dump(exclude_defaults=True) for target in targets]}
    offers_by_target: dict[str, list[Offer[briefs.Seed]]] = {target.id: [] for target in targets}
    for offer in round.ask(briefs.SEEDS, subject):
        if offer.entry.target in offers_by_target:
            offers_by_target[offer.entry.target].append(offer)
        else:
            round.refuse(offer, f"there is no target {offer.entry.target}")

    admitted: dict[str, bytes] = {}
    results = []
    for target in targets:
        result, seeds = _fuzz_with(round, request, target, offers_by_target[target.id])
        results.append(result)
        admitted |= {f"{fuzzing.kept_seeds_of(target)}/{name}": data for name, data in seeds.items()}
    judged = inquiry_rules.judge(verifying.factory, "fuzz", results)
    return verifying.conclude(round.finish(briefs.SEEDS, admitted), judged)


def _fuzz_with(
    round: Round, request: InquiryRequest, target: Target, offers: Sequence[Offer[briefs.Seed]]
) -> tuple[Inquiry, fuzz_inputs.Inputs]:
    """Fuzz a target with some proposed seeds. Return the result, and the seeds that libFuzzer took into the corpus."""
    home = fuzz_home(round.site, request)
    corpus = fuzzing.folder_of(target, home) / "corpus"
    seen = set(fuzz_inputs.kept_in(corpus))
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        fuzz_inputs.keep(Path(folder), {fuzz_inputs.name_of(offer.entry.data): offer.entry.data for offer in offers})
        (result,) = fuzzing.fuzz_all(round.site, [target], [*request.seeds, Path(folder)], home)

    grown = fuzz_inputs.kept_in(corpus)
    admitted = {}
    for offer in offers:
        data = offer.entry.data
        name = fuzz_inputs.name_of(data)
        if name in grown and name not in seen:
            round.admit(offer, f"{data[:60]!r} reaches something new in {target.id}")
            admitted[name] = data
        elif result.outcome == "unknown" and not grown:
            round.refuse(offer, f"{target.id} could not be fuzzed. {result.detail}")
        else:
            round.refuse(offer, f"{data[:60]!r} reaches nothing new in {target.id}")
        seen.add(name)
    return result, admitted
