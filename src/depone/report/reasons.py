"""Puts a result's findings, unsettled evidence and merge blockers into one list, the worst first.

Every view shows this list under "What to look at". It decides nothing: each weight is read from the result.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from depone.core.evidence import AUTHOR_CLAIM, Assessment, Evidence, Finding, verdict_of
from depone.report import common, explanations
from depone.report.common import ExpiringResult
from depone.report.translation import counted, later, sentences
from depone.report.translation import translated as _

# The verdict that a reason would give if it stood alone. A note gives `ready`.
Weight = Literal["blocked", "needs_evidence", "attention", "ready"]

_WORST_FIRST = get_args(Weight)
_MOST_CRITERIA = 5
_LABELS: dict[Weight, str] = {
    "blocked": later("Blocks"),
    "needs_evidence": later("Not known"),
    "attention": later("Have a look"),
    "ready": later("Note"),
}
# Evidence that fails or waits only for the findings of these rules, and so would repeat them.
_SUMMED_RULES = {
    "tests:pass": ("tests.failing", "tests.already_failing", "tests.flaky"),
    "tests:integrity": (
        "tests.silenced",
        "tests.weakened",
        "tests.failure_hidden",
        "tests.expectation_changed",
        "tests.deleted",
        "tests.stopped_running",
    ),
    "tests:intended": (AUTHOR_CLAIM,),
    "tests:must-pass": ("tests.must_pass",),
    "tests:changed-lines": ("tests.line_uncovered",),
    "tests:mutants": ("tests.mutant_survived",),
    "scope:paths": ("scope.",),
    "task:scope": ("task.",),
    "security:secrets": ("security.secret", "security.possible_secret"),
    "security:workflows": ("workflows.",),
}
# For evidence that has no title of its own.
_OTHER_TITLES = {
    "failed": later("A check failed"),
    "pending": later("Something is still open"),
    "unverified": later("Something could not be verified"),
}
# A place in a tool's output, such as `src/cart.py:12:5` or `src/cart.ts(12,5)`.
_PLACE = re.compile(r"(?<![\w./\\:-])(?:\./)?([\w.-][\w./-]*\.[A-Za-z]\w*)[:(](\d{1,9})\b")


@dataclass(frozen=True)
class Reason:
    """One thing to look at. `id` is that of its rule or its evidence. `policy_rule` names the setting behind it."""

    weight: Weight
    id: str
    title: str
    message: str
    remedy: str = ""
    path: str | None = None
    line: int | None = None
    finding: Finding | None = None
    policy_rule: str = ""

    @property
    def label(self) -> str:
        return _(_LABELS[self.weight])


@dataclass(frozen=True)
class Topic:
    """The reasons of one rule or one item of evidence that have the same weight."""

    weight: Weight
    id: str
    title: str
    reasons: tuple[Reason, ...]

    @property
    def label(self) -> str:
        return self.reasons[0].label

    @property
    def heading(self) -> str:
        """The title, with the number of tests that it is about if there are several."""
        tests = {test for reason in self.reasons if reason.finding for test in reason.finding.tests}
        if len(tests) < 2:
            return self.title
        return f"{self.title} ({counted('{n} test', '{n} tests', len(tests))})"

    def first(self, most: int) -> list[tuple[Reason, str]]:
        """Return the first reasons, each with the remedy to show below it. Those that share one show it once."""
        shown = self.reasons[:most]
        following = [reason.remedy for reason in shown[1:]] + [""]
        rows = []
        for reason, next_remedy in zip(shown, following, strict=True):
            rows.append((reason, "" if reason.remedy == next_remedy else reason.remedy))
        return rows


def topics(result: Assessment | ExpiringResult) -> list[Topic]:
    """Return all of a result's reasons by topic: the author's claims, and then the worst first."""
    reasons = [_of_finding(finding) for finding in common.beyond_what_changed(result.findings)]
    reasons.extend(_of_evidence(result))
    reasons.sort(key=lambda reason: (reason.id != AUTHOR_CLAIM, _WORST_FIRST.index(reason.weight)))
    grouped: dict[tuple[Weight, str, str], list[Reason]] = {}
    for reason in reasons:
        grouped.setdefault((reason.weight, reason.id, reason.title), []).append(reason)
    return [Topic(weight, id, title, tuple(group)) for (weight, id, title), group in grouped.items()]


def tally(found: Sequence[Topic]) -> str:
    """Return how many reasons there are of each weight, as in "2 blockers, 1 needs a look"."""
    numbers = Counter[Weight]()
    for topic in found:
        numbers[topic.weight] += len(topic.reasons)
    parts = {
        "blocked": counted("{n} blocker", "{n} blockers", numbers["blocked"]),
        "needs_evidence": counted("{n} unknown", "{n} unknowns", numbers["needs_evidence"]),
        "attention": counted("{n} needs a look", "{n} need a look", numbers["attention"]),
        "ready": counted("{n} note", "{n} notes", numbers["ready"]),
    }
    return _(", ").join(parts[weight] for weight in _WORST_FIRST if numbers[weight])


def other_actions(result: Assessment | ExpiringResult, found: Sequence[Topic]) -> list[str]:
    """Return the next actions that are not the remedy of any reason."""
    remedies = {reason.remedy for topic in found for reason in topic.reasons}
    actions = [sentences(action) for action in result.recommended_next_actions]
    return [action for action in actions if not any(action in remedy for remedy in remedies)]


def _of_finding(finding: Finding) -> Reason:
    weight: Weight = "ready"
    if finding.blocks:
        weight = "blocked"
    elif finding.severity == "medium":
        weight = "attention"
    message = finding.message
    if common.is_changed_answer(finding):
        message = common.changed_answer(finding)
    # The message of a policy's rule starts with its id in brackets.
    policy_rule = finding.message[1:].partition("]")[0]
    if finding.rule == "scope.protected_path":
        policy_rule = "paths.protected"
    title = explanations.title(finding.rule)
    remedy = sentences(finding.remedy)
    return Reason(
        weight, finding.rule, title, sentences(message), remedy, finding.path, finding.line, finding, policy_rule
    )


def _of_evidence(result: Assessment | ExpiringResult) -> Iterator[Reason]:
    """Yield the reasons of the unsettled evidence, except for what the findings say already."""
    # Only a pull request's assessment has a gate, and its class lies on a higher floor.
    gate = getattr(result, "gate", None)
    blockers = gate.blockers if gate else ()
    stale = [item for item in result.evidence if item.freshness == "stale"]
    if stale:
        yield _of_stale(stale)
    for item in result.evidence:
        is_only_stale = item in stale and item.state in ("verified", "not_applicable")
        if item.settled or is_only_stale or repeats_findings(item, result.findings):
            continue
        if _follows_from_no_run(item, result.evidence) or _stands_for_ci(item, result.evidence):
            continue
        own_blockers = [blocker for blocker in blockers if blocker.evidence == item.id]
        if own_blockers:
            yield from _of_blockers(item, own_blockers, result.findings)
        else:
            yield _of_item(item)


def _of_stale(items: Sequence[Evidence]) -> Reason:
    """Return one reason for all the stale evidence, which has one cause."""
    first = items[0]
    message = first.limitations[0] if first.limitations else first.reason
    remedy = sentences(" ".join(first.recommended_next_actions))
    weight = verdict_of([item.model_copy(update={"state": "unverified"}) for item in items], ())
    return Reason(weight, first.id, _("The evidence is out of date"), message, remedy)


def _follows_from_no_run(item: Evidence, evidence: Sequence[Evidence]) -> bool:
    """Return whether an item lacks its answer only because no test gave a result, which `tests:pass` tells."""
    if item.id not in ("tests:fail-before", "tests:integrity") or item.state != "unverified":
        return False
    for other in evidence:
        if other.id == "tests:pass" and other.state == "unverified" and other.completeness == "omitted":
            return other.required or not item.required
    return False


def _stands_for_ci(item: Evidence, evidence: Sequence[Evidence]) -> bool:
    """Return whether an item only repeats CI's evidence, as `tests:pass` does for a pull request that was not run."""
    if item.id != "tests:pass":
        return False
    return any(other.id.startswith("ci:") and other.provenance == item.provenance for other in evidence)


def repeats_findings(item: Evidence, findings: Sequence[Finding]) -> bool:
    """Return whether all that is wrong with an item is said by findings that weigh as much."""
    if item.completeness != "complete" or item.id not in _SUMMED_RULES:
        return False
    behind = [finding for finding in findings if finding.rule.startswith(_SUMMED_RULES[item.id])]
    if item.state == "failed":
        return any(finding.blocks for finding in behind)
    if item.state == "pending" and not item.required:
        return any(finding.severity == "medium" for finding in behind)
    return False


def _of_blockers(item: Evidence, blockers: Sequence[Any], findings: Sequence[Finding]) -> Iterator[Reason]:
    """Yield a reason for each thing that stands in the way of a merge, unless a finding tells of it."""
    told = {finding.remedy for finding in findings if finding.blocks}
    for blocker in blockers:
        if blocker.conclusion == "failing" and blocker.remedy in told:
            continue
        weight = verdict_of([item], ())
        if weight == "blocked" and blocker.conclusion != "failing":
            weight = "needs_evidence"
        message = sentences(blocker.message)
        remedy = sentences(blocker.remedy)
        yield Reason(weight, item.id, _title(item), message, remedy, policy_rule=blocker.rule or "")


def _of_item(item: Evidence) -> Reason:
    message = sentences(item.reason)
    if item.state in ("verified", "not_applicable") and item.limitations:
        # Its reason tells only of the part that went well.
        message += f" {sentences(item.limitations[0])}"
    if item.id == "spec:criteria":
        # Its reason has only the criteria's ids, and these are their texts.
        message = " ".join([message, *item.limitations[:_MOST_CRITERIA]])
    path, line = _place_in_output(item)
    remedy = " ".join(sentences(action) for action in item.recommended_next_actions)
    return Reason(verdict_of([item], ()), item.id, _title(item), message, remedy, path, line)


def _place_in_output(item: Evidence) -> tuple[str | None, int | None]:
    """Return the first place that a failed command, such as a linter, names."""
    if not item.id.startswith("commands:"):
        return None, None
    output = item.reason.removeprefix(f"`{item.provenance.command}`")
    place = _PLACE.search(output)
    if place is None:
        return None, None
    return place[1], int(place[2])


def _title(item: Evidence) -> str:
    if item.state not in _OTHER_TITLES:
        return _("Only a part could be checked")
    family, _colon, name = item.id.partition(":")
    if family == "commands" and item.state == "unverified":
        return _("The project's {name} command gave no answer").format(name=name)
    if family == "commands":
        return _("The project's {name} command fails").format(name=name)
    if item.id in explanations.by_rule():
        return explanations.title(item.id)
    return _(_OTHER_TITLES[item.state])
