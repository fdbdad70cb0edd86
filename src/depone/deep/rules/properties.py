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
    """Return a summary and then evidence on each property and each gap, and a finding for each rejected property."""
    kills_by_test = _kills_by_test(depth)
    met_every_mutant = _met_every_mutant(depth)
    items: list[Evidence] = []
    findings = []
    for number, case in enumerate(depth.properties, 1):
        kills = kills_by_test.get(case.id)
        state: State
        if case.outcome == "failed":
            state = "failed"
            reason = f"{case.id} is rejected: it fails on the real code ({case.message})."
            findings.append(FALSE.finding(reason, case.file, tests=[case.id]))
        elif kills:
            state = "verified"
            reason = f"{case.id} kills {count(len(kills), 'mutant')}: {listing(kills, 50)}"
        elif met_every_mutant and case.outcome == "passed":
            state = "failed"
            reason = f"{case.id} is rejected as trivial: it kills none of {count(len(depth.mutants), 'mutant')}."
            findings.append(TRIVIAL.finding(reason, case.file, tests=[case.id]))
        else:
            state = "unverified"
            reason = f"{case.id} was skipped, or did not meet every mutant."
        items.append(factory.evidence(f"property:{number}", state, reason, kind="property", source="local_run"))

    for gap in depth.mutant_gaps:
        id = f"property:gap:{len(items) + 1}"
        items.append(factory.evidence(id, "unverified", gap.detail, source="local_run", actions=[gap.remedy]))
    reason_if_all_hold = f"All of {count(len(items), 'property test')} hold, and each kills a mutant."
    summary = factory.summing(ID, items, reason_if_all_hold, source="local_run")
    return Judgement([summary, *items], findings)


def _kills_by_test(depth: Depth) -> dict[str, list[str]]:
    """Return, for each test, the mutants that it killed, in words."""
    kills = defaultdict(list)
    for mutant in depth.mutants:
        for test in mutant.killers:
            kills[test].append(f"{mutant.path}:{mutant.line} {mutant.after}")
    return kills


def _met_every_mutant(depth: Depth) -> bool:
    """Return whether no mutant was left out, and at least one was decided."""
    fates = {mutant.fate for mutant in depth.mutants}
    if depth.mutant_gaps or "not_run" in fates:
        return False
    return not fates.isdisjoint({"killed", "survived", "uncovered"})
