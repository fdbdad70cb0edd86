"""Whether a proof applies. What nobody has answered never excuses one."""

from collections.abc import Iterable

from depone.core.choices import Risk
from depone.core.evidence import rank
from depone.deep.models import Inquiry
from depone.policy.catalogue import Proof

# These items of the checklist speak for a proof. The others speak against one.
_IN_FAVOUR = ("mathematicalCore", "stateMachine", "cryptographicPrimitive", "smallStableCore")


def reasons(proof: Proof) -> tuple[str, ...]:
    """Return a sentence for each item of a proof's checklist."""
    sentences = []
    for item, answer in proof.checklist.model_dump().items():
        if answer:
            yes_or_no = "yes" if answer["holds"] else "no"
            sentences.append(f"{item}: {yes_or_no}. {answer['because']}")
        else:
            sentences.append(f"{item}: not answered.")
    return tuple(sentences)


def excuse(proof: Proof, risks: Iterable[Risk | None]) -> Inquiry | None:
    """Return why the prover is not to be started, or None if it is. The highest of the stated risks counts."""
    stated_risks = [risk for risk in (proof.risk, *risks) if risk]
    if not stated_risks:
        remedy = "Give --risk LEVEL, write `risk` in the catalogue, or start a task."
        detail = "No risk level is stated, so it cannot be decided whether a proof applies."
        return Inquiry(name=proof.id, outcome="unknown", detail=detail, remedy=remedy)
    reason = _why_not_applicable(proof, max(stated_risks, key=rank))
    if reason is None:
        return None
    return Inquiry(name=proof.id, outcome="not_applicable", detail=f"No proof applies: {reason}.")


def rests_on_callers_word(proofs: Iterable[Proof], given_risk: Risk | None, task_risk: Risk | None) -> bool:
    """Return whether a proof is excused by a low risk that only the command line states."""
    if given_risk is None or rank(given_risk) >= rank("high"):
        return False
    if task_risk is not None:
        return False
    return not all(proof.risk for proof in proofs)


def _why_not_applicable(proof: Proof, risk: Risk) -> str | None:
    if rank(risk) < rank("high"):
        return f"the risk is {risk}, and proofs begin at high"
    answers = proof.checklist.model_dump()
    holds = {item: answer["holds"] for item, answer in answers.items() if answer}
    against = [item for item in holds if holds[item] and item not in _IN_FAVOUR]
    if against:
        return f"{' and '.join(against)} holds"
    if all(holds.get(item) is False for item in _IN_FAVOUR):
        return "nothing in the checklist speaks for one"
    return None
