"""Turns evidence and findings into the finished assessment: ordered, bounded, redacted and digested."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TypeVar

from depone import __version__
from depone.core import limits
from depone.core.base import Value
from depone.core.credentials import scrub
from depone.core.digest import content_digest
from depone.core.evidence import (
    AUTHOR_CLAIM,
    Assessment,
    Classification,
    Evidence,
    Finding,
    PolicySource,
    Verdict,
    rank,
    verdict_of,
)
from depone.core.rule import EvidenceFactory

V = TypeVar("V", bound=Value)
_SUMMARIES: dict[Verdict, str] = {
    "blocked": "Do not merge this change as it is.",
    "needs_evidence": "Depone could not tell whether this change works.",
    "attention": "Nothing blocks, but a person should look at the points below.",
    "ready": "All required evidence is verified.",
}


def conclude(
    factory: EvidenceFactory,
    policy_digest: str,
    policy_sources: Sequence[PolicySource],
    classification: Classification,
    changed_files: int,
    evidence: Sequence[Evidence],
    findings: Sequence[Finding],
    hidden: Collection[str],
) -> Assessment:
    verdict = verdict_of(evidence, findings)
    items, shown, actions = arranged(evidence, findings, hidden)
    draft = Assessment(
        generator_version=__version__,
        verdict=verdict,
        summary=_SUMMARIES[verdict],
        subject=factory.subject,
        changed_files=changed_files,
        classification=scrub(classification, hidden),
        evidence=items,
        findings=shown,
        recommended_next_actions=actions or ("Read the diff, and decide.",),
        policy_digest=policy_digest,
        policy_sources=tuple(policy_sources),
        collected_at=factory.at,
        content_digest="",
    )
    return digested(draft)


def arranged(
    evidence: Sequence[Evidence], findings: Sequence[Finding], hidden: Collection[str]
) -> tuple[tuple[Evidence, ...], tuple[Finding, ...], tuple[str, ...]]:
    """Evidence and findings fit to be shown, and the next actions, the most urgent first."""
    ordered = sorted(findings, key=_place_in_order)
    shown = tuple(_shortened(scrub(finding, hidden)) for finding in _bounded(ordered))
    items = tuple(scrub(item, hidden) for item in evidence)
    actions = [finding.remedy for finding in shown if finding.blocks]
    actions += [
        action for item in sorted(items, key=lambda item: not item.required) for action in item.recommended_next_actions
    ]
    actions += [finding.remedy for finding in shown if finding.severity == "medium"]
    return items, shown, tuple(dict.fromkeys(actions))


def _place_in_order(finding: Finding) -> tuple[bool, int, str, str, int, str]:
    """The author's claims come first, and then the worst findings."""
    is_claim = finding.rule == AUTHOR_CLAIM
    return not is_claim, -rank(finding.severity), finding.rule, finding.path or "", finding.line or 0, finding.message


def digested(result: V) -> V:
    return result.model_copy(update={"content_digest": content_digest(result.model_dump(mode="json"))})


def _bounded(findings: list[Finding]) -> list[Finding]:
    totals, seen = Counter(finding.rule for finding in findings), Counter[str]()
    kept = []
    for finding in findings:
        seen[finding.rule] += 1
        if seen[finding.rule] <= limits.FINDINGS_PER_RULE:
            kept.append(finding)
        elif seen[finding.rule] == limits.FINDINGS_PER_RULE + 1:
            more = f" ({totals[finding.rule] - seen[finding.rule]:,} more findings of this rule are left out.)"
            kept.append(finding.model_copy(update={"message": finding.message + more}))
    return kept


def _shortened(finding: Finding) -> Finding:
    def excerpt(text: str | None) -> str | None:
        return text and "\n".join(line[:200] for line in text.split("\n"))

    return finding.model_copy(update={"before": excerpt(finding.before), "after": excerpt(finding.after)})
