"""`verify prove` with generators: they answer the checklist and write contracts, and CrossHair judges."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from depone.core.choices import Risk
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment, rank
from depone.core.rule import Judgement
from depone.deep.collect import proving
from depone.deep.collect.edits import behaviour
from depone.deep.collect.executor import INSTALL, Site
from depone.deep.collect.measure import sources_of
from depone.deep.commands.inquire import chosen
from depone.deep.models import Inquiry, Mutant
from depone.deep.rules import checklist
from depone.deep.rules import inquiries as inquiry_rules
from depone.policy.catalogue import Checklist, Proof
from depone.policy.schema import CATALOGUE_PATH
from depone.proposals.collect.rounds import Round
from depone.proposals.commands.verifying import Verifying, listed
from depone.proposals.rules import additions, briefs, code
from depone.proposals.rules.answers import Refused
from depone.proposals.rules.briefs import Contract

_MOST_MUTANTS = 12


def propose_contracts(
    verifying: Verifying, paths: Sequence[str], ids: Sequence[str], risks: Sequence[Risk | None]
) -> Assessment:
    """Return the assessment of the contracts that the generators propose, for the named proofs or for any."""
    if not find_spec("cosmic_ray"):
        raise DeponeError("cosmic-ray is not installed.", INSTALL)
    round = verifying.round
    known = verifying.context.catalogue().proofs
    wanted = chosen(known, ids, "proofs") if ids else known
    subject = {
        "proofs": [proof.model_dump(exclude_defaults=True) for proof in wanted if proof.function],
        "files": [] if ids else listed(paths),
    }
    risk = max((one for one in risks if one), key=rank, default=None)

    # Each admitted contract is part of the tree on which the next is judged.
    admitted: dict[str, str] = {}
    results: list[Inquiry] = []
    for offer in round.ask(briefs.CONTRACTS, subject):
        contract = offer.entry
        try:
            if ids and contract.id not in ids:
                raise Refused(f"{contract.id} was not asked for")
            if any(result.name.casefold() == contract.id.casefold() for result in results):
                raise Refused(f"an earlier entry settles {contract.id}")
            tree = round.tree_with(admitted)
            path = code.file_of(contract.function, paths)
            proof, catalogue = _in_catalogue(contract, known, paths, risk, round.text_of(CATALOGUE_PATH, tree))
            text = code.with_contract(round.text_of(path, tree), contract.function, contract.pre, contract.post)
            site = replace(round.site, tree=round.tree_with({path: text}, tree))
            result = _proved(site, proof)
            mutant = _first_refuted_mutant(round, site, proof, path)
        except Refused as reason:
            round.refuse(offer, reason)
            continue
        round.admit(offer, f"{proof.id} is proved, and is false for `{mutant.after}` at {path}:{mutant.line}")
        admitted |= {path: text, CATALOGUE_PATH: catalogue}
        results.append(result.model_copy(update={"notes": checklist.reasons(proof)}))

    judged = Judgement()
    if results:
        judged = inquiry_rules.judge(verifying.factory, "prove", results)
    return verifying.conclude(round.finish(briefs.CONTRACTS, admitted), judged)


def _in_catalogue(
    contract: Contract, known: Sequence[Proof], paths: Sequence[str], risk: Risk | None, catalogue: str
) -> tuple[Proof, str]:
    """Return a contract's proof, and the catalogue's text with it. An answer that a person has given stays."""
    answers = contract.checklist.model_dump(exclude_none=True)
    for index, proof in enumerate(known):
        if proof.id.casefold() != contract.id.casefold():
            continue
        if proof.function is None or _place_of(proof.function, paths) != _place_of(contract.function, paths):
            raise Refused(f"the catalogue's {proof.id} is not about {contract.function}")
        given = proof.checklist.model_dump(exclude_none=True)
        missing = {item: answer for item, answer in answers.items() if item not in given}
        answered = proof.model_copy(update={"checklist": Checklist.model_validate(given | missing)})
        return answered, additions.added(catalogue, ("proofs", index, "checklist"), missing)
    proof = Proof(id=contract.id, function=contract.function, risk=risk, checklist=contract.checklist)
    return proof, additions.added(catalogue, ("proofs",), [proof.model_dump(exclude_none=True)])


def _place_of(reference: str, paths: Sequence[str]) -> tuple[str, str]:
    return code.file_of(reference, paths), reference.rpartition(":")[2]


def _proved(site: Site, proof: Proof) -> Inquiry:
    """Return the prover's confirmation of a proof. Raises Refused if there is none, or if it does not apply."""
    unanswered = [item for item, answer in proof.checklist.model_dump().items() if answer is None]
    if unanswered:
        raise Refused(f"the checklist of {proof.id} does not answer {', '.join(unanswered)}")
    # An answer that rules a proof out is never admitted, since it would excuse one on a generator's word.
    excuse = checklist.excuse(proof, ["high"])
    if excuse:
        raise Refused(f"{proof.id}: {excuse.detail}")
    (result,) = proving.prove_all(site, [proof])
    if result.counterexamples:
        raise Refused(f"it is false, or the code is wrong. {result.counterexamples[0].text}")
    if result.outcome != "proved":
        raise Refused(f"{proof.id}: {result.detail}")
    return result


def _first_refuted_mutant(round: Round, site: Site, proof: Proof, path: str) -> Mutant:
    """Return a mutant of the function for which a postcondition is false. Raises Refused if there is none."""
    from depone.deep.collect import mutating  # It imports cosmic-ray.

    source = sources_of(site, [path]).get(path, "")
    function = code.function_in(source, proof.function or "")
    edits = mutating.of_lines(path, source, range(function.body[0].lineno, (function.end_lineno or 0) + 1))
    edits = [edit for edit in edits if behaviour(edit.applied(source))]
    edits = sorted(edits, key=lambda edit: edit.rank)[:_MOST_MUTANTS]
    for edit in edits:
        mutated = replace(site, tree=round.tree_with({path: edit.applied(source)}, site.tree))
        (result,) = proving.prove_all(mutated, [proof])
        # A mutant that raises is refuted under any contract, even `True`.
        if result.counts.get("falsePostconditions"):
            return edit.mutant
    raise Refused(f"{proof.id} is trivial: none of {len(edits)} mutants makes it false")
