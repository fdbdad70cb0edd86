"""`verify:relations`, `verify:fuzz`, `verify:behaviour` and `verify:prove`; and holding a change to their results."""

from collections import Counter
from collections.abc import Mapping, Sequence

from depone.core.change import ChangedFile
from depone.core.choices import WorkType
from depone.core.evidence import Evidence, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count
from depone.deep.models import NOT_COMPARED, Inquiry
from depone.deep.rules import depth
from depone.policy.models import Instrument
from depone.policy.schema import CATALOGUE_PATH, Policy

_REFUTED: dict[Instrument, Rule] = {
    "relations": Rule(
        "relations.broken",
        "high",
        "default",
        "A relation is false on some input.",
        "Correct the code, or the relation.",
    ),
    "fuzz": Rule(
        "fuzz.crash",
        "high",
        "default",
        "An input makes the function crash or hang, also when replayed without the fuzzer.",
        "Correct the code, or list the exception under `allowed` if it is a proper refusal.",
    ),
    "behaviour": Rule(
        "behaviour.differs",
        "high",
        "default",
        "The old and the new code answer some input differently.",
        "If this was meant as a refactor, restore the old behaviour.",
    ),
    "prove": Rule(
        "proof.refuted", "high", "default", "A prover found a counterexample.", "Correct the code, or the claim."
    ),
}
EDITED = Rule(
    "verify.catalogue_changed",
    "medium",
    "default",
    "The change edits the catalogue on which its own required evidence rests.",
    "Check that the edit drops or weakens nothing.",
)
RULES = (*_REFUTED.values(), EDITED)

_STATES: dict[str, State] = {
    "stood": "verified",
    "proved": "verified",
    "refuted": "failed",
    "unknown": "unverified",
    "not_applicable": "not_applicable",
}
# What each instrument inquires into.
_NOUNS = {"relations": "relation", "fuzz": "target", "behaviour": "function", "prove": "proof"}


def judge(factory: EvidenceFactory, instrument: Instrument, inquiries: Sequence[Inquiry]) -> Judgement:
    """Return a summary and then an item of evidence for each inquiry, and a finding for each counterexample."""
    noun = _NOUNS[instrument]
    id = f"verify:{instrument}"
    if not inquiries:
        return Judgement([factory.evidence(id, "not_applicable", "The change alters no existing function.")])
    items = []
    findings = []
    for inquiry in inquiries:
        items.append(_evidence_of(factory, noun, inquiry))
        for example in inquiry.counterexamples:
            findings.append(_REFUTED[instrument].finding(example.text, example.path, example.line))

    tally = Counter(inquiry.outcome for inquiry in inquiries)
    outcomes = ", ".join(f"{number:,} {outcome.replace('_', ' ')}" for outcome, number in tally.items())
    counts = {outcome.replace("not_applicable", "notApplicable"): number for outcome, number in tally.items()}
    summary = factory.summing(id, items, "", source="local_run")
    summary = summary.model_copy(update={"reason": f"{count(len(items), noun)}: {outcomes}.", "counts": counts})
    if set(tally) == {"not_applicable"}:
        summary = summary.model_copy(update={"state": "not_applicable"})
    return Judgement([summary, *items], findings)


def of_unasked_proofs(factory: EvidenceFactory, proofs: Sequence[Inquiry]) -> Judgement:
    """Judge the proofs that a check started by itself. A refutation blocks, and an unknown result asks for a look."""
    if not proofs:
        return Judgement()
    judged = judge(factory, "prove", proofs)
    # The summary's id belongs to the run that a policy can require.
    items = [item.model_copy(update={"required": item.state == "failed"}) for item in judged.evidence[1:]]
    return Judgement(items, judged.findings)


def _evidence_of(factory: EvidenceFactory, noun: str, inquiry: Inquiry) -> Evidence:
    item = factory.evidence(
        f"{noun}:{inquiry.name}",
        _STATES[inquiry.outcome],
        inquiry.detail,
        kind=noun,
        source="local_run",
        limitations=inquiry.notes,
        actions=[inquiry.remedy],
    )
    return item.model_copy(update={"counts": inquiry.counts or None})


def pilot(factory: EvidenceFactory, inquiries: Sequence[Inquiry], seconds: float) -> list[Evidence]:
    """Return evidence on whether comparing behaviour is worth keeping in this project. It moves no verdict.

    It is worth keeping if it settles at least half of the functions.
    """
    tried = [inquiry for inquiry in inquiries if inquiry.name != NOT_COMPARED]
    if not tried:
        return []
    paths = sum(inquiry.counts.get("paths", 0) for inquiry in tried)
    timeouts = sum(inquiry.counts.get("timeouts", 0) for inquiry in tried)
    tally = Counter(inquiry.outcome for inquiry in tried)
    findings = tally["refuted"]
    settled = len(tried) - tally["unknown"]
    adopt = 2 * settled >= len(tried)
    advice = "adopt" if adopt else "reject"
    reason = (
        f"{count(paths, 'path')}, {count(timeouts, 'timeout')}, {60 * findings / seconds:.1f} findings per minute; "
        f"{settled} of {count(len(tried), 'function')} settled: {advice}."
    )
    counts = {"paths": paths, "timeouts": timeouts, "findings": findings, "adopt": int(adopt)}
    item = factory.evidence("behaviour:pilot", "not_applicable", reason, source="local_run", required=False)
    return [item.model_copy(update={"counts": counts})]


def required(
    factory: EvidenceFactory,
    files: Sequence[ChangedFile],
    verified: Mapping[Instrument, Evidence],
    policy: Policy,
    work_type: WorkType,
) -> Judgement:
    """Hold a change to the instruments that the policy requires.

    Only a whole run on this very tree counts, and `verified` holds no other.
    """
    judged = Judgement()
    touches_only_docs = all(file.roles <= {"docs"} for file in files)
    for instrument in policy.verify.require:
        if touches_only_docs:
            reason = "The change touches no code."
            item = factory.evidence(f"verify:{instrument}", "not_applicable", reason, source="system")
        elif instrument in verified:
            item = _evidence_of_run(factory, instrument, verified[instrument], policy, work_type)
        else:
            item = _evidence_of_missing_run(factory, instrument)
        judged.evidence.append(item)
    if policy.verify.require and any(CATALOGUE_PATH in file.paths for file in files):
        judged.findings.append(EDITED.finding("The required evidence was made with this edit.", CATALOGUE_PATH))
    return judged


def _evidence_of_missing_run(factory: EvidenceFactory, instrument: Instrument) -> Evidence:
    return factory.evidence(
        f"verify:{instrument}",
        "unverified",
        "The policy requires it, and the ledger has no whole run of it on this tree.",
        source="system",
        completeness="omitted",
        actions=[f"Run `depone verify {instrument}`, with no names and no smaller --budget, then check again."],
    )


def _evidence_of_run(
    factory: EvidenceFactory, instrument: Instrument, recorded: Evidence, policy: Policy, work_type: WorkType
) -> Evidence:
    """Return what a recorded run of an instrument means for this change."""
    state = recorded.state
    reason = recorded.reason
    if instrument == "mutants" and state != "unverified" and recorded.completeness == "complete":
        # The run's own policy may have had another floor than the base's.
        score = depth.score(recorded.counts or {}) or 0
        floor = policy.deep.min_mutation_score or 0
        state = "failed" if score < floor else "verified"
    if instrument == "behaviour" and state == "failed" and work_type != "refactor":
        state = "pending"
        reason = f"{reason} Only a refactor has to keep behaviour."
    actions = []
    if state not in ("verified", "not_applicable"):
        actions.append(f"Run `depone verify {instrument}` for the details.")
    return factory.evidence(
        f"verify:{instrument}",
        state,
        reason,
        source="local_run",
        required=state != "pending",
        completeness=recorded.completeness,
        actions=actions,
    )
