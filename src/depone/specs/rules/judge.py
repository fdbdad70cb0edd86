"""`spec:files`, `spec:criteria` and `oracle:ID`: holds a change to the specs and oracles of its repository."""

from collections import defaultdict
from collections.abc import Sequence

from depone.core.change import ChangedFile
from depone.core.evidence import Evidence, Finding, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.guard.standing import covers
from depone.languages.roles import PRODUCT
from depone.policy.models import PolicyProblem
from depone.specs.models import Comparison, Concern, Consulted, Specs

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
BUILT = Rule(
    "spec.still_waiting",
    "low",
    "default",
    "A spec is marked as waiting although its criteria pass, so the project's own suite would not fail with them.",
    "Take `waiting` out of the spec, and run `depone spec compile`.",
)
RULES = (INVALID, AMENDED, OUTSIDE, BUILT, PATCHED, HARD, SOFT)
_MOST_TEXTS = 20


def judge(factory: EvidenceFactory, specs: Specs, files: Sequence[ChangedFile]) -> Judgement:
    """Return the evidence and findings on a change's spec files, their criteria and their oracles."""
    findings = [_invalid_finding(problem, specs) for problem in specs.problems]
    reason = "Each spec is valid, and matches its compiled test."
    if findings:
        reason = findings[0].message
    evidence = [factory.from_findings("spec:files", findings, reason)]

    findings += [AMENDED.finding(sentence, path) for path, sentence in specs.amended.items()]
    findings += _outside_radius(specs.concerned, files)
    were_run = [concern for concern in specs.concerned if concern.outcomes is not None]
    if were_run:
        evidence.append(_criteria_evidence(factory, were_run))
    for concern in were_run:
        if concern.waiting and set((concern.outcomes or {}).values()) == {"passed"}:
            findings.append(BUILT.finding(f"{concern.id} is built, and is still marked as waiting."))
    consulted = of_oracles(factory, specs.oracles)
    return Judgement(evidence + consulted.evidence, findings + consulted.findings)


def of_oracles(factory: EvidenceFactory, oracles: Sequence[Consulted]) -> Judgement:
    """Return an item of evidence for each oracle, and findings for patched files and for differences."""
    judged = Judgement()
    for oracle in oracles:
        id = f"oracle:{oracle.id}"
        findings = _oracle_findings(oracle)
        if findings:
            item = factory.from_findings(id, findings, findings[0].message, source="local_run")
        else:
            item = _evidence_without_difference(factory, id, oracle.comparison)
        judged.evidence.append(item.model_copy(update={"kind": "oracle"}))
        judged.findings += findings
    return judged


def _invalid_finding(problem: PolicyProblem, specs: Specs) -> Finding:
    message = f"{problem.message}."
    if problem in specs.inherited:
        return INVALID.finding(message, problem.path, problem.line, severity="medium")
    return INVALID.finding(message, problem.path, problem.line)


def _outside_radius(concerned: Sequence[Concern], files: Sequence[ChangedFile]) -> list[Finding]:
    """Return a finding for each changed file of the product that no concerned spec's blast radius covers."""
    if not concerned:
        return []
    radius: list[str] = []
    for concern in concerned:
        radius += concern.radius
    names = listing(concern.id for concern in concerned)
    findings = []
    for file in files:
        if file.roles & PRODUCT and not all(covers(radius, path) for path in file.paths):
            message = f"It is outside the blast radius of {names}: {listing(radius, 5)}."
            findings.append(OUTSIDE.finding(message, file.path))
    return findings


def _criteria_evidence(factory: EvidenceFactory, concerned: Sequence[Concern]) -> Evidence:
    """Return one item of evidence on the criteria of all concerned specs. The worst outcome decides."""
    names_by_outcome = defaultdict(list)
    for concern in concerned:
        outcomes = concern.outcomes or {}
        for criterion, outcome in outcomes.items():
            names_by_outcome[outcome].append(f"{concern.id} {criterion}")

    state: State
    action = ""
    if names_by_outcome["failed"]:
        state = "failed"
        reason = f"Not met: {listing(names_by_outcome['failed'])}."
        action = "Make the code meet the spec."
    elif names_by_outcome["not_seen"]:
        state = "unverified"
        reason = f"Not seen to pass: {listing(names_by_outcome['not_seen'])}. {_first_trouble(concerned)}".strip()
        action = "Install pytest and Hypothesis in the project's environment, and run `depone spec compile`."
    elif names_by_outcome["failed_before"]:
        state = "pending"
        reason = f"Not met, and not before either: {listing(names_by_outcome['failed_before'])}."
        action = "Write the code. To merge a spec before its code, give it `waiting: true` and compile it again."
    elif names_by_outcome["waiting"]:
        state = "not_applicable"
        reason = f"Waiting for the change that builds them: {listing(names_by_outcome['waiting'])}."
    else:
        state = "verified"
        passed = len(names_by_outcome["passed"])
        reason = f"Criteria passed: {passed:,} of {passed:,}."
    return factory.evidence(
        "spec:criteria",
        state,
        reason,
        source="local_run",
        required=state != "pending",
        actions=[action],
        limitations=_texts_of_unmet(concerned)[:_MOST_TEXTS],
    )


def _texts_of_unmet(concerned: Sequence[Concern]) -> list[str]:
    """Return what each criterion asks that did not pass. An older snapshot has no texts."""
    texts = []
    for concern in concerned:
        for criterion, outcome in (concern.outcomes or {}).items():
            if outcome != "passed" and criterion in concern.texts:
                texts.append(f"{criterion}: {concern.texts[criterion]}")
    return texts


def _first_trouble(concerned: Sequence[Concern]) -> str:
    for concern in concerned:
        if concern.trouble:
            return concern.trouble
    return ""


def _oracle_findings(oracle: Consulted) -> list[Finding]:
    """Return a finding for each patched file of an oracle, and one for a difference from it."""
    not_frozen = f"It is not what the oracle {oracle.id} was frozen with."
    findings = [PATCHED.finding(not_frozen, path) for path in oracle.patched]
    if oracle.comparison is None or oracle.comparison.difference is None:
        return findings
    difference = oracle.comparison.difference
    if oracle.outdated:
        findings.append(SOFT.finding(f"{difference} The oracle does not meet the amended spec.", oracle.path))
    elif difference.hard:
        findings.append(HARD.finding(str(difference), oracle.path))
    else:
        findings.append(SOFT.finding(str(difference), oracle.path))
    return findings


def _evidence_without_difference(factory: EvidenceFactory, id: str, comparison: Comparison | None) -> Evidence:
    """Return the evidence of an intact oracle. It is verified only if the code was really compared with it."""
    if comparison is None:
        return factory.evidence(id, "not_applicable", "Its files are intact, and it was not run.")
    if comparison.problem:
        reason = f"The oracle could not be consulted. {comparison.problem.detail}"
        return factory.evidence(id, "unverified", reason, source="local_run", actions=[comparison.problem.remedy])
    if not comparison.inputs:
        reason = "The oracle could not be consulted. No input fits."
        return factory.evidence(id, "unverified", reason, source="local_run")
    reason = f"No new difference on {count(comparison.inputs, 'generated input')}. That is no proof."
    return factory.evidence(id, "verified", reason, source="local_run")
