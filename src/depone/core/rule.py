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


@dataclass(frozen=True)
class Rule:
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
        return Finding(
            rule=self.id,
            severity=severity or self.severity,
            confidence=confidence or ("medium" if self.origin == "heuristic" else "high"),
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
            recommended_next_actions=tuple(dict.fromkeys(filter(None, actions))),
        )

    def summing(self, id: str, parts: Sequence[Evidence], fine: str, source: Source = "github_api") -> Evidence:
        """One item that stands for several: as bad as the worst of them."""
        verdict = verdict_of(parts, ())
        open_ = [part for part in parts if not part.settled]
        worst = [part for part in open_ if verdict_of([part], ()) == verdict]
        state: State = "verified"
        if worst:
            state = next((s for s in ("failed", "pending") if any(part.state == s for part in worst)), "unverified")
        return self.evidence(
            id,
            state,
            " ".join(dict.fromkeys(part.reason for part in worst[:3])) or fine,
            source=source,
            required=verdict != "attention",
            completeness="complete" if all(part.completeness == "complete" for part in parts) else "partial",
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
        """The evidence of a scan: failed if a finding blocks, and never a pass while part of the input is unread."""
        gaps = list(unread)
        state: State = "verified"
        if any(finding.blocks for finding in findings):
            state = "failed"
        elif gaps:
            state, reason = "unverified", f"Not everything could be read: {gaps[0]}"
        elif any(finding.severity == "medium" for finding in findings):
            state = "pending"
        return self.evidence(
            id,
            state,
            reason,
            source=source,
            required=state != "pending",
            completeness="partial" if gaps else "complete",
            limitations=[*gaps[:20], *limitations],
            actions=["Look through the unread files yourself, or take them out of the change."] if gaps else [],
        )
