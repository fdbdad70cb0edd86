"""`behaviour:changes`: for which inputs does the new code act differently, and do the tests say that it should?"""

from depone.behaviour.models import Behaviour, ChangedAnswer, Kind
from depone.core.evidence import Evidence, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import count

ID = "behaviour:changes"

INTENDED = Rule(
    "behaviour.intended",
    "info",
    "default",
    "A call has another answer, and the new or edited tests show this kind of difference. This changes no verdict.",
    "See that this is what the change is for.",
)
UNTESTED_CASE = Rule(
    "behaviour.untested_case",
    "info",
    "default",
    "A call has another answer, on a path through the change that no new or edited test takes. "
    "This changes no verdict.",
    "See that this case is meant to change too.",
)
UNEXPLAINED = Rule(
    "behaviour.unexplained",
    "medium",
    "default",
    "A call has another answer, and no new or edited test shows this kind of difference.",
    "Restore the old answer, or add a test that asserts the new one.",
)
ONLY_TEST_INPUTS = Rule(
    "behaviour.only_test_inputs",
    "medium",
    "default",
    "The answer changed for the tests' own inputs, and for none of the inputs near them.",
    "See whether the code was written for the tests, and make it hold for all such inputs.",
)
RULES = (INTENDED, UNTESTED_CASE, UNEXPLAINED, ONLY_TEST_INPUTS)

_MOST_GAPS = 10
_WORDS: dict[Kind, str] = {
    "raises": "raises where it used to return",
    "accepts": "returns where it used to raise",
    "exception": "raises another exception",
    "hangs": "does not finish any more",
    "type": "gives a result of another type",
    "format": "gives its result in another format",
    "order": "gives its items in another order",
    "value": "gives another result",
    "prints": "prints something else",
    "arguments": "leaves its arguments in another state",
    "calls": "makes other calls of the objects that it is given",
}


def finds_no_difference(behaviour: Behaviour) -> bool:
    """Return whether the comparison ran every changed line, and both versions always did the same."""
    return bool(behaviour.inputs and behaviour.lines) and not behaviour.changes and not behaviour.gaps


def judge(factory: EvidenceFactory, behaviour: Behaviour) -> Judgement:
    """Return the evidence, which never holds a change up, and a finding for each difference."""
    return Judgement([_evidence(factory, behaviour)], [_finding(change) for change in behaviour.changes])


def _evidence(factory: EvidenceFactory, behaviour: Behaviour) -> Evidence:
    tried = f"{count(behaviour.inputs, 'input')} to {count(behaviour.functions, 'function')}"
    first_gap = behaviour.gaps[0] if behaviour.gaps else "No function's statements changed."
    if behaviour.changes:
        unexplained = sum(not change.is_shown for change in behaviour.changes)
        reason = f"{count(len(behaviour.changes), 'kind')} of difference in {tried}"
        reason += f"; no new or edited test shows {unexplained}." if unexplained else ", as the tests show."
    elif finds_no_difference(behaviour):
        lines = count(behaviour.lines, "changed line")
        reason = f"No difference in {tried}, which ran all of {lines}, old and new. That is no proof."
    elif behaviour.inputs:
        reason = f"No difference in {tried}, but not everything was compared. {first_gap}"
    else:
        reason = f"Not compared. {first_gap}"
    is_answered = bool(behaviour.changes) or finds_no_difference(behaviour)
    item = factory.evidence(
        ID,
        "verified" if is_answered else "not_applicable",
        reason,
        source="local_run",
        required=False,
        limitations=behaviour.gaps[:_MOST_GAPS],
    )
    counts = {"functions": behaviour.functions, "inputs": behaviour.inputs, "differences": len(behaviour.changes)}
    return item.model_copy(update={"counts": counts})


def _rule_for(change: ChangedAnswer) -> Rule:
    if not change.is_shown:
        return UNEXPLAINED
    if change.fits_only_tests:
        return ONLY_TEST_INPUTS
    if change.is_untested:
        return UNTESTED_CASE
    return INTENDED


def _finding(change: ChangedAnswer) -> Finding:
    rule = _rule_for(change)
    finding = rule.finding(change.call, change.path, change.line, before=change.before, after=change.after)
    if rule is not UNEXPLAINED:
        return finding
    remedy = f"{change.function} {_WORDS[change.kind]}. If that is not meant, restore the old answer. If it is, add "
    remedy += f"this test: {change.test}" if change.test else f"a test of {change.call}."
    return finding.model_copy(update={"remedy": remedy})
