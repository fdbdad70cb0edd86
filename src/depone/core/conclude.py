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
from depone.core.text import around_edit

V = TypeVar("V", bound=Value)
_LONGEST_EXCERPT_LINE = 200
_MOST_PARTNERS = 20
SUMMARIES: dict[Verdict, str] = {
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
    """Return the finished assessment. `hidden` holds the secrets that must not appear in it."""
    # The verdict goes by all the findings, including those that are left out for length.
    verdict = verdict_of(evidence, findings)
    items, shown, actions = arranged(evidence, findings, hidden)
    draft = Assessment(
        generator_version=__version__,
        verdict=verdict,
        summary=SUMMARIES[verdict],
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


def digested(result: V) -> V:
    """Return a copy of a result with its `content_digest` filled in."""
    digest = content_digest(result.model_dump(mode="json"))
    return result.model_copy(update={"content_digest": digest})


def arranged(
    evidence: Sequence[Evidence], findings: Sequence[Finding], hidden: Collection[str]
) -> tuple[tuple[Evidence, ...], tuple[Finding, ...], tuple[str, ...]]:
    """Return the evidence and the findings, fit to be shown, and the next actions."""
    ordered = sorted(findings, key=_place_in_order)
    # Redacting comes first, since a secret that is cut in two would be missed.
    redacted = [scrub(finding, hidden) for finding in _bounded(ordered)]
    shown = tuple(_with_short_excerpts(finding) for finding in redacted)
    items = tuple(scrub(item, hidden) for item in evidence)
    return items, shown, _next_actions(items, shown)


def _place_in_order(finding: Finding) -> tuple[bool, int, str, str, int, str]:
    """Return a sort key that puts the author's claims first, and then the worst findings."""
    is_claim = finding.rule == AUTHOR_CLAIM
    return not is_claim, -rank(finding.severity), finding.rule, finding.path or "", finding.line or 0, finding.message


def _bounded(findings: list[Finding]) -> list[Finding]:
    """Return each rule's findings up to the limit, and one more that says how many are left out."""
    totals = Counter(finding.rule for finding in findings)
    seen = Counter[str]()
    kept = []
    for finding in findings:
        seen[finding.rule] += 1
        number = seen[finding.rule]
        if number <= limits.FINDINGS_PER_RULE:
            kept.append(finding)
        elif number == limits.FINDINGS_PER_RULE + 1:
            left_out = totals[finding.rule] - number
            message = f"{finding.message} ({left_out:,} more findings of this rule are left out.)"
            kept.append(finding.model_copy(update={"message": message}))
    return kept


def _with_short_excerpts(finding: Finding) -> Finding:
    before = _with_short_lines(finding.before, finding.after)
    after = _with_short_lines(finding.after, finding.before)
    return finding.model_copy(update={"before": before, "after": after})


def _with_short_lines(text: str | None, other_side: str | None) -> str | None:
    if text is None:
        return None
    partners = (other_side or "").split("\n")[:_MOST_PARTNERS]
    return "\n".join(around_edit(line, partners, _LONGEST_EXCERPT_LINE).text for line in text.split("\n"))


def _next_actions(evidence: Sequence[Evidence], findings: Sequence[Finding]) -> tuple[str, ...]:
    """Return what to do next, the most urgent first, and each action once."""
    actions = [finding.remedy for finding in findings if finding.blocks]
    required = [item for item in evidence if item.required]
    optional = [item for item in evidence if not item.required]
    for item in required + optional:
        actions.extend(item.recommended_next_actions)
    actions.extend(finding.remedy for finding in findings if finding.severity == "medium")
    return tuple(dict.fromkeys(actions))
