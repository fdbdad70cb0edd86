"""Starts CrossHair on a function's contracts, or SPIN on a model. Only a prover's own word for success is a proof."""

from collections.abc import Sequence

from depone.core.text import count
from depone.deep.collect import spin
from depone.deep.collect.engine_job import GRACE_SECONDS, Answer, EngineJob, package_roots
from depone.deep.collect.executor import Site
from depone.deep.models import Inquiry
from depone.policy.catalogue import Proof
from depone.system import pool
from depone.testrun.collect.executor import SuiteExecutor

_REFUTING_STATES = ("post_fail", "post_err", "exec_err")


def prove_all(site: Site, proofs: Sequence[Proof]) -> list[Inquiry]:
    """Start the prover of each proof, and return how each came out."""

    def prove(suite_executor: SuiteExecutor, proof_and_root: tuple[Proof, str]) -> Inquiry:
        proof, root = proof_and_root
        site.progress(f"Proving {proof.id}")
        if proof.model:
            return spin.check_model(site, suite_executor, proof.id, proof.model)
        return _check_contracts(site, suite_executor, proof, root)

    with site.suite_executors() as suite_executors:
        roots = package_roots(site, [proof.function or "" for proof in proofs])
        return pool.each(prove, suite_executors, list(zip(proofs, roots, strict=True)))


def _check_contracts(site: Site, suite_executor: SuiteExecutor, proof: Proof, root: str) -> Inquiry:
    order = {"function": proof.function, "seconds": site.budget}
    seconds = 2 * site.budget + GRACE_SECONDS
    job = EngineJob(root, site.tree, "depone_contracts", ("crosshair",), order, seconds)
    answer = job.carry_out(suite_executor)
    if answer.problem:
        return Inquiry.unanswered(proof.id, answer.problem)
    return _inquiry(proof.id, answer)


def _inquiry(name: str, answer: Answer) -> Inquiry:
    """Return what CrossHair's messages about a function amount to."""
    # Each postcondition has a list of messages, and each message is a state and a text.
    conditions: list[list[list[str]]] = answer.fields["states"]
    if not conditions:
        detail = "Unknown: the function has no contract."
        return Inquiry(name=name, outcome="unknown", detail=detail, remedy="Add a `post:` line to its docstring.")

    examples = []
    unconfirmed = []
    for messages in conditions:
        for state, text in messages:
            # A side effect stops CrossHair, and says nothing about the contract.
            if state in _REFUTING_STATES and "SideEffectDetected" not in text:
                examples.append(answer.counterexample(f"{name}: {text}"))
            if state != "confirmed":
                unconfirmed.append(text)
    if examples:
        counts = {"falsePostconditions": sum(state == "post_fail" for messages in conditions for state, _ in messages)}
        detail = "Refuted by CrossHair."
        return Inquiry(name=name, outcome="refuted", detail=detail, counterexamples=tuple(examples), counts=counts)

    each_has_a_message = all(conditions)
    if each_has_a_message and not unconfirmed:
        detail = f"Proved: CrossHair confirmed {count(len(conditions), 'postcondition')} over all paths."
        return Inquiry(name=name, outcome="proved", detail=detail)
    message = unconfirmed[0] if unconfirmed else "nothing"
    remedy = "Bound the inputs with a `pre:` line, or raise --budget."
    return Inquiry(name=name, outcome="unknown", detail=f"Unknown: CrossHair says: {message}", remedy=remedy)
