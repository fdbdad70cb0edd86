"""Whether a proof applies. What nobody has answered never excuses one."""

from collections.abc import Iterable

from depone.core.choices import Risk
from depone.core.evidence import rank
from depone.deep.models import Inquiry
from depone.policy.catalogue import Proof

_FOR = ("mathematicalCore", "stateMachine", "cryptographicPrimitive", "smallStableCore")


def reasons(proof: Proof) -> tuple[str, ...]:
    return tuple(
        f"{item}: {'yes' if answer['holds'] else 'no'}. {answer['because']}" if answer else f"{item}: not answered."
        for item, answer in proof.checklist.model_dump().items()
    )


def excuse(proof: Proof, risks: Iterable[Risk | None]) -> Inquiry | None:
    """None if the prover is to be started. The highest of the stated risks counts."""
    risk = max(filter(None, (proof.risk, *risks)), key=rank, default=None)
    answers = {item: answer and answer["holds"] for item, answer in proof.checklist.model_dump().items()}
    if risk is None:
        remedy = "Give --risk LEVEL, write `risk` in the catalogue, or start a task."
        detail = "No risk level is stated, so it cannot be decided whether a proof applies."
        return Inquiry(name=proof.id, outcome="unknown", detail=detail, remedy=remedy)
    if rank(risk) < rank("high"):
        why = f"the risk is {risk}, and proofs begin at high"
    elif against := [item for item, holds in answers.items() if holds and item not in _FOR]:
        why = f"{' and '.join(against)} holds"
    elif all(answers[item] is False for item in _FOR):
        why = "nothing in the checklist speaks for one"
    else:
        return None
    return Inquiry(name=proof.id, outcome="not_applicable", detail=f"No proof applies: {why}.")
