"""`verify:properties`: a property must hold on the real code, and must notice some mutant."""

from collections import defaultdict

from depone.core.evidence import Evidence, State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count, listing
from depone.deep.models import Depth

FALSE = Rule(
    "properties.false", "high", "default", "A property fails on the real code.", "Correct the property, or the code."
)
TRIVIAL = Rule(
    "properties.trivial",
    "high",
    "default",
    "A property kills no mutant, so it would hold for wrong code too.",
    "Make it say more, or drop it.",
)
RULES = (FALSE, TRIVIAL)

ID = "verify:properties"


def judge(factory: EvidenceFactory, depth: Depth) -> Judgement:
    kills = defaultdict(list)
    for mutant in depth.mutants:
        for test in mutant.killers:
            kills[test].append(f"{mutant.path}:{mutant.line} {mutant.after}")
    tried = any(mutant.fate in ("killed", "survived", "uncovered") for mutant in depth.mutants)
    whole = tried and not depth.mutant_gaps and all(mutant.fate != "not_run" for mutant in depth.mutants)
    items: list[Evidence] = []
    findings = []
    for case in depth.properties:
        state: State = "failed"
        if case.outcome == "failed":
            reason = f"{case.id} is rejected: it fails on the real code ({case.message})."
            findings.append(FALSE.finding(reason, case.file, tests=[case.id]))
        elif own := kills[case.id]:
            state, reason = "verified", f"{case.id} kills {count(len(own), 'mutant')}: {listing(own, 50)}"
        elif whole and case.outcome == "passed":
            reason = f"{case.id} is rejected as trivial: it kills none of {count(len(depth.mutants), 'mutant')}."
            findings.append(TRIVIAL.finding(reason, case.file, tests=[case.id]))
        else:
            state, reason = "unverified", f"{case.id} was skipped, or did not meet every mutant."
        items.append(factory.evidence(f"property:{len(items) + 1}", state, reason, kind="property", source="local_run"))
    for gap in depth.mutant_gaps:
        items.append(
            factory.evidence(
                f"property:gap:{len(items) + 1}", "unverified", gap.detail, source="local_run", actions=[gap.remedy]
            )
        )
    fine = f"All of {count(len(items), 'property test')} hold, and each kills a mutant."
    return Judgement([factory.summing(ID, items, fine, source="local_run"), *items], findings)
