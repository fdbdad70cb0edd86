"""Starts the proofs that apply to a change, without anybody asking for them."""

from dataclasses import replace

from depone.core import limits
from depone.core.choices import Risk
from depone.core.errors import DeponeError
from depone.deep.collect import proving
from depone.deep.collect.executor import Site
from depone.deep.models import Inquiry
from depone.deep.rules import checklist
from depone.policy import strict
from depone.policy.catalogue import Catalogue, Proof
from depone.policy.schema import CATALOGUE_PATH


def of_change(site: Site, task_risk: Risk | None) -> list[Inquiry]:
    """Return how each proof that applies came out on a change, whose base is the site's head."""
    base = replace(site, tree=site.repo.tree(site.head))
    results = []
    try:
        proofs = _applying(site, task_risk)
    except DeponeError as error:
        proofs = {}
        results.append(Inquiry(name="catalogue", outcome="unknown", detail=error.cause, remedy=error.remedy))
    try:
        old_proofs = _applying(base, task_risk)
    except DeponeError:
        old_proofs = {}
    # A change cannot get past a proof by dropping or excusing it.
    proofs = old_proofs | proofs

    for result in proving.prove_all(site, list(proofs.values())):
        if result.outcome == "refuted" and result.name in old_proofs:
            (before,) = proving.prove_all(base, [old_proofs[result.name]])
            if before.outcome == "refuted":
                remedy = f"Run `depone verify prove {result.name} --risk high` for the counterexample."
                result = Inquiry(name=result.name, outcome="unknown", detail="Refuted, as on the base.", remedy=remedy)
        results.append(result)
    return results


def _applying(site: Site, task_risk: Risk | None) -> dict[str, Proof]:
    """Return by id the proofs of a tree's catalogue that nothing excuses. Raises DeponeError if it is invalid."""
    document = site.repo.document(site.tree, CATALOGUE_PATH, most=limits.POLICY_BYTES)
    if not document:
        return {}
    catalogue = strict.demand(document, Catalogue, "docs/verify.md shows the fields.")
    return {proof.id: proof for proof in catalogue.proofs if checklist.excuse(proof, [task_risk]) is None}
