"""`spec:files`, `spec:criteria` and `oracle:ID`: holds a change to the specs and oracles of its repository."""

from collections.abc import Iterator, Sequence

from depone.core.change import ChangedFile
from depone.core.evidence import Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.guard.standing import covers
from depone.languages.roles import PRODUCT
from depone.specs.models import Concern, Consulted, Specs

INVALID = Rule(
    "spec.invalid",
    "high",
    "default",
    "A spec is not valid, or its compiled test is edited, missing or out of date. Medium if the base has that too.",
    "Correct the spec, and run `depone spec compile`.",
)
AMENDED = Rule(
    "spec.amended",
    "medium",
    "default",
    "The change alters or removes a criterion, or an oracle, that the base has.",
    "Check that the new contract is the one that is wanted.",
)
OUTSIDE = Rule(
    "spec.outside_radius",
    "medium",
    "default",
    "The change is about a spec, and edits code outside its blastRadius.",
    "Keep the change inside the radius, or widen it in the spec.",
)
PATCHED = Rule(
    "oracle.patched",
    "high",
    "default",
    "An oracle's files do not match their hashes, or its record cannot be read.",
    "Restore them from Git. An oracle is replaced with `depone oracle replace`, and never patched.",
)
HARD = Rule(
    "oracle.hard_difference",
    "high",
    "default",
    "The code differs from its oracle on an input on which all candidates agreed.",
    "Fix the code. If the new behaviour is meant, say so in a criterion of the spec.",
)
SOFT = Rule(
    "oracle.soft_difference",
    "medium",
    "default",
    "The change makes the code differ from its oracle where the contract is open, or has been amended.",
    "Decide which answer is right and add it to the spec; then race again, and run `depone oracle replace`.",
)
RULES = (INVALID, AMENDED, OUTSIDE, PATCHED, HARD, SOFT)


def judge(factory: EvidenceFactory, specs: Specs, files: Sequence[ChangedFile]) -> Judgement:
    findings = [
        INVALID.finding(f"{one.message}.", one.path, one.line, severity="medium" if one in specs.inherited else None)
        for one in specs.problems
    ]
    reason = "Each spec is valid, and matches its compiled test."
    evidence = [factory.from_findings("spec:files", findings, findings[0].message if findings else reason)]
    findings += [AMENDED.finding(what, path) for path, what in specs.amended.items()]
    findings += _outside(specs.concerned, files)
    if concerned := [one for one in specs.concerned if one.outcomes is not None]:
        evidence.append(_criteria(factory, concerned))
    consulted = of_oracles(factory, specs.oracles)
    return Judgement([*evidence, *consulted.evidence], [*findings, *consulted.findings])


def _outside(concerned: Sequence[Concern], files: Sequence[ChangedFile]) -> Iterator[Finding]:
    radius, names = [pattern for one in concerned for pattern in one.radius], listing(one.id for one in concerned)
    for file in files if concerned else ():
        if file.roles & PRODUCT and not all(covers(radius, path) for path in file.paths):
            yield OUTSIDE.finding(f"It is outside the blast radius of {names}: {listing(radius, 5)}.", file.path)


def _criteria(factory: EvidenceFactory, concerned: Sequence[Concern]) -> Evidence:
    outcomes = {f"{one.id} {id}": outcome for one in concerned for id, outcome in (one.outcomes or {}).items()}
    named = {kind: [name for name, outcome in outcomes.items() if outcome == kind] for kind in set(outcomes.values())}
    state: State = "verified"
    reason, action = f"Criteria passed: {len(outcomes):,} of {len(outcomes):,}.", ""
    if "failed" in named:
        state, reason, action = "failed", f"Not met: {listing(named['failed'])}.", "Make the code meet the spec."
    elif "not_seen" in named:
        why = next((one.trouble for one in concerned if one.trouble), "")
        state, reason = "unverified", f"Not seen to pass: {listing(named['not_seen'])}. {why}".strip()
        action = "Install pytest and Hypothesis in the project's environment, and run `depone spec compile`."
    elif "failed_before" in named:
        state, reason = "pending", f"Not met, and not before either: {listing(named['failed_before'])}."
    return factory.evidence(
        "spec:criteria", state, reason, source="local_run", required=state != "pending", actions=[action]
    )


def of_oracles(factory: EvidenceFactory, oracles: Sequence[Consulted]) -> Judgement:
    judged = Judgement()
    for one in oracles:
        findings = [
            PATCHED.finding(f"It is not what the oracle {one.id} was frozen with.", path) for path in one.patched
        ]
        found, id = one.comparison, f"oracle:{one.id}"
        if found and found.difference:
            rule, words = HARD if found.difference.hard and not one.outdated else SOFT, str(found.difference)
            outdated = " The oracle does not meet the amended spec." * one.outdated
            findings.append(rule.finding(words + outdated, one.path))
        if findings:
            item = factory.from_findings(id, findings, findings[0].message, source="local_run")
        elif found is None:
            item = factory.evidence(id, "not_applicable", "Its files are intact, and it was not run.")
        elif found.problem or not found.inputs:
            told = f"The oracle could not be consulted. {found.problem.detail if found.problem else 'No input fits.'}"
            remedy = found.problem.remedy if found.problem else ""
            item = factory.evidence(id, "unverified", told, source="local_run", actions=[remedy])
        else:
            told = f"No new difference on {count(found.inputs, 'generated input')}. That is no proof."
            item = factory.evidence(id, "verified", told, source="local_run")
        judged.evidence.append(item.model_copy(update={"kind": "oracle"}))
        judged.findings += findings
    return judged
