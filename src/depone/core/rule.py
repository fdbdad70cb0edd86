"""What every family of rules works with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from depone.core.evidence import (
    Completeness,
    Confidence,
    Evidence,
    Finding,
    Origin,
    Provenance,
    Severity,
    Source,
    State,
    Subject,
    verdict_of,
)

_MOST_SUMMED_REASONS = 3
_MOST_UNREAD_NOTES = 20


@dataclass(frozen=True)
class Rule:
    """One kind of finding: its stable id, its usual severity, what it means, and what to do about it."""

    id: str
    severity: Severity
    origin: Origin
    meaning: str
    remedy: str

    def finding(
        self,
        message: str,
        path: str | None = None,
        line: int | None = None,
        *,
        severity: Severity | None = None,
        confidence: Confidence | None = None,
        tests: Iterable[str] = (),
        before: str | None = None,
        after: str | None = None,
    ) -> Finding:
        """Return a finding of this rule. Its confidence is high by default, or medium for a heuristic."""
        if confidence is None:
            confidence = "medium" if self.origin == "heuristic" else "high"
        return Finding(
            rule=self.id,
            severity=severity or self.severity,
            confidence=confidence,
            origin=self.origin,
            path=path,
            line=line,
            message=message,
            remedy=self.remedy,
            tests=tuple(tests),
            before=before,
            after=after,
        )


@dataclass
class Judgement:
    """What one family of rules found."""

    evidence: list[Evidence] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def extend(self, other: "Judgement") -> None:
        """Add another judgement's evidence and findings after this one's."""
        self.evidence.extend(other.evidence)
        self.findings.extend(other.findings)


@dataclass(frozen=True)
class EvidenceFactory:
    """Makes evidence about one subject at one time."""

    subject: Subject
    at: str
    policy_digest: str | None
    url: str | None = None

    def evidence(
        self,
        id: str,
        state: State,
        reason: str,
        *,
        kind: str | None = None,
        source: Source = "repository_file",
        required: bool = True,
        completeness: Completeness = "complete",
        limitations: Iterable[str] = (),
        actions: Iterable[str] = (),
        command: str | None = None,
    ) -> Evidence:
        """Return one item of evidence, without repeated limitations or actions. Its kind defaults to its id."""
        wanted_actions = [action for action in actions if action]
        provenance = Provenance(
            url=self.url,
            provider="depone",
            subject_sha=self.subject.tree or self.subject.sha,
            policy_digest=self.policy_digest,
            command=command,
        )
        return Evidence(
            id=id,
            kind=kind or id.replace(":", "_").replace("-", "_"),
            subject=self.subject,
            state=state,
            completeness=completeness,
            source=source,
            required=required,
            collected_at=self.at,
            provenance=provenance,
            reason=reason,
            limitations=tuple(dict.fromkeys(limitations)),
            recommended_next_actions=tuple(dict.fromkeys(wanted_actions)),
        )

    def summing(self, id: str, parts: Sequence[Evidence], fine: str, source: Source = "github_api") -> Evidence:
        """Return one item that stands for several, and is as bad as the worst of them.

        `fine` is the reason to give when all the parts are settled.
        """
        verdict = verdict_of(parts, ())
        unsettled = [part for part in parts if not part.settled]
        worst = [part for part in unsettled if verdict_of([part], ()) == verdict]
        reasons = dict.fromkeys(part.reason for part in worst[:_MOST_SUMMED_REASONS])
        is_complete = all(part.completeness == "complete" for part in parts)
        completeness: Completeness = "complete" if is_complete else "partial"
        return self.evidence(
            id,
            _worst_state(worst),
            " ".join(reasons) or fine,
            source=source,
            # Parts that only ask for a look must not come to block by being summed.
            required=verdict != "attention",
            completeness=completeness,
        )

    def from_findings(
        self,
        id: str,
        findings: list[Finding],
        reason: str,
        *,
        unread: Iterable[str] = (),
        limitations: Iterable[str] = (),
        source: Source = "repository_file",
    ) -> Evidence:
        """Return the evidence of a scan. It fails if a finding blocks, and never passes while a part is unread."""
        gaps = list(unread)
        state = _state_of_scan(findings, gaps)
        if state == "unverified":
            reason = f"Not everything could be read: {gaps[0]}"
        completeness: Completeness = "complete"
        actions = []
        if gaps:
            completeness = "partial"
            actions.append("Look through the unread files yourself, or take them out of the change.")
        return self.evidence(
            id,
            state,
            reason,
            source=source,
            # A scan is pending when it waits for a person's look, and that holds nothing up.
            required=state != "pending",
            completeness=completeness,
            limitations=gaps[:_MOST_UNREAD_NOTES] + list(limitations),
            actions=actions,
        )


def _worst_state(unsettled: Sequence[Evidence]) -> State:
    """Return the state that stands for some unsettled items, which is `verified` if there are none."""
    if not unsettled:
        return "verified"
    states = {item.state for item in unsettled}
    if "failed" in states:
        return "failed"
    if "pending" in states:
        return "pending"
    return "unverified"


def _state_of_scan(findings: Sequence[Finding], gaps: Sequence[str]) -> State:
    """Return a scan's state, given what it found and what it could not read."""
    if any(finding.blocks for finding in findings):
        return "failed"
    if gaps:
        return "unverified"
    if any(finding.severity == "medium" for finding in findings):
        return "pending"
    return "verified"
