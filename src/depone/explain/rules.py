"""Explains a rule: its reason, an example, and the ways to clear its findings."""

from depone.core.errors import DeponeError
from depone.core.rule import Rule
from depone.core.text import shortened
from depone.explain.models import ExplainedRule, ExplainedRules
from depone.governance.rules.catalogue import RULES
from depone.policy.strict import suggest
from depone.report import explanations
from depone.report.translation import later
from depone.scans.rules import waiving

_ACCEPT = later(
    "A medium finding does not block. If you have looked and agree, you can merge, and `depone review dismiss ID` "
    "records that."
)
_WAIVE = later(
    "If the finding names a file, ask for an exception with `depone waiver request`. It counts once another person "
    "has approved it and it is merged."
)


def explain(name: str | None) -> ExplainedRules:
    """Return the rule or evidence of that id, the rules of a family such as `tests`, or else all rules.

    Raises DeponeError if nothing has that name.
    """
    rules = [_of_rule(rule) for rule in RULES]
    if name is None:
        return ExplainedRules(rules=tuple(rules))
    known = rules + [_of_evidence(id) for id in explanations.by_rule() if ":" in id]
    # An id may be pasted from a report, with the brackets or backticks around it.
    wanted = _folded(name.strip().strip("[]`"))
    if wanted.startswith("commands:"):
        wanted = "commands:*"
    found = [one for one in known if _folded(one.id) == wanted]
    if not found:
        found = [one for one in rules if wanted in _folded(one.id).split(".")]
    if not found:
        hint = suggest(name, [one.id for one in known]) or "."
        raise DeponeError(f"No rule is named '{shortened(name, 80)}'{hint}", "`depone explain` lists them all.")
    return ExplainedRules(rules=tuple(found))


def _folded(id: str) -> str:
    return id.lower().replace("-", "_")


def _of_rule(rule: Rule) -> ExplainedRule:
    explanation = explanations.of(rule.id)
    ways = [rule.remedy, *explanation.ways]
    if rule.severity == "medium":
        ways.append(_ACCEPT)
    if rule.severity not in ("info", "low") and waiving.can_be_waived(rule.id):
        ways.append(_WAIVE)
    return ExplainedRule(
        id=rule.id,
        title=explanation.title,
        severity=rule.severity,
        origin=rule.origin,
        meaning=rule.meaning,
        why=explanation.why,
        example=explanation.example,
        ways=tuple(ways),
    )


def _of_evidence(id: str) -> ExplainedRule:
    explanation = explanations.of(id)
    return ExplainedRule(
        id=id, title=explanation.title, why=explanation.why, example=explanation.example, ways=explanation.ways
    )
