"""`verify:relations`, `verify:fuzz`, `verify:behaviour` and `verify:prove`; and holding a change to their results."""

from collections import Counter
from collections.abc import Mapping, Sequence

from depone.core.change import ChangedFile
from depone.core.choices import WorkType
from depone.core.evidence import Evidence, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count
from depone.deep.models import Inquiry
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
_STATES: dict[str, State] = {"refuted": "failed", "unknown": "unverified", "not_applicable": "not_applicable"}
_NOUNS = {"relations": "relation", "fuzz": "target", "behaviour": "function", "prove": "proof"}


def judge(factory: EvidenceFactory, instrument: Instrument, inquiries: Sequence[Inquiry]) -> Judgement:
    noun, id = _NOUNS[instrument], f"verify:{instrument}"
    if not inquiries:
        return Judgement([factory.evidence(id, "not_applicable", "The change alters no existing function.")])
    items = [
        factory.evidence(
            f"{noun}:{one.name}",
            _STATES.get(one.outcome, "verified"),
            one.detail,
            kind=noun,
            source="local_run",
            limitations=one.notes,
            actions=[one.remedy],
        ).model_copy(update={"counts": one.counts or None})
        for one in inquiries
    ]
    tally = Counter(one.outcome for one in inquiries)
    told = ", ".join(f"{number:,} {outcome.replace('_', ' ')}" for outcome, number in tally.items())
    summary = factory.summing(id, items, "", source="local_run")
    update: dict[str, object] = {"reason": f"{count(len(items), noun)}: {told}."}
    update["counts"] = {outcome.replace("_a", "A"): number for outcome, number in tally.items()}
    if set(tally) == {"not_applicable"}:
        update["state"] = "not_applicable"
    found = (example for one in inquiries for example in one.counterexamples)
    findings = [_REFUTED[instrument].finding(example.text, example.path, example.line) for example in found]
    return Judgement([summary.model_copy(update=update), *items], findings)


def pilot(factory: EvidenceFactory, inquiries: Sequence[Inquiry], seconds: float) -> list[Evidence]:
    """Is this instrument worth keeping here? Yes if it settles at least half of the functions. It moves no verdict."""
    tried = [one for one in inquiries if one.name != "the rest"]
    totals = sum((Counter(one.counts) for one in tried), Counter[str]())
    findings, settled = sum(one.outcome == "refuted" for one in tried), sum(one.outcome != "unknown" for one in tried)
    adopt = 2 * settled >= len(tried)
    reason = (
        f"{count(totals['paths'], 'path')}, {count(totals['timeouts'], 'timeout')}, {60 * findings / seconds:.1f} "
        f"findings per minute; {settled} of {count(len(tried), 'function')} settled: {'adopt' if adopt else 'reject'}."
    )
    counts = {"paths": totals["paths"], "timeouts": totals["timeouts"], "findings": findings, "adopt": int(adopt)}
    item = factory.evidence("behaviour:pilot", "not_applicable", reason, source="local_run", required=False)
    return [item.model_copy(update={"counts": counts})] if tried else []


def required(
    factory: EvidenceFactory,
    files: Sequence[ChangedFile],
    verified: Mapping[Instrument, Evidence],
    policy: Policy,
    work_type: WorkType,
) -> Judgement:
    """Only a whole run on this very tree counts, and the snapshot holds no other."""
    judged = Judgement()
    inert = all(file.roles <= {"docs"} for file in files)
    for instrument in policy.verify.require:
        id, found = f"verify:{instrument}", verified.get(instrument)
        if inert:
            item = factory.evidence(id, "not_applicable", "The change touches no code.", source="system")
        elif found is None:
            reason = "The policy requires it, and the ledger has no whole run of it on this tree."
            action = f"Run `depone verify {instrument}`, with no names and no smaller --budget, then check again."
            item = factory.evidence(id, "unverified", reason, source="system", completeness="omitted", actions=[action])
        else:
            state, reason, floor = found.state, found.reason, policy.deep.min_mutation_score
            if instrument == "mutants" and state != "unverified" and found.completeness == "complete":
                # The run's own policy may have had another floor than the base's.
                state = "failed" if (depth.score(found.counts or {}) or 0) < (floor or 0) else "verified"
            if instrument == "behaviour" and state == "failed" and work_type != "refactor":
                state, reason = "pending", f"{reason} Only a refactor has to keep behaviour."
            item = factory.evidence(
                id,
                state,
                reason,
                source="local_run",
                required=state != "pending",
                completeness=found.completeness,
                actions=[f"Run `depone verify {instrument}` for the details."]
                * (state not in ("verified", "not_applicable")),
            )
        judged.evidence.append(item)
    if policy.verify.require and any(CATALOGUE_PATH in file.paths for file in files):
        judged.findings.append(EDITED.finding("The required evidence was made with this edit.", CATALOGUE_PATH))
    return judged
