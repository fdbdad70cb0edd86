"""Evidence, findings and the assessment that holds them."""

# These models are stored, in the ledger, in packets and in signed files. Add optional fields only.

from collections.abc import Sequence
from typing import Literal, Self, get_args

from pydantic import model_validator

from depone.core.base import Sparse, Value
from depone.core.choices import Risk, WorkType
from depone.core.runs import ReusedTests

State = Literal["verified", "failed", "pending", "unverified", "not_applicable"]
Freshness = Literal["fresh", "stale", "unknown"]
Completeness = Literal["complete", "partial", "omitted"]
Source = Literal[
    "github_api",
    "github_check_run",
    "repository_file",
    "repository_policy",
    "caller_assertion",
    "system",
    "local_run",
    "human",
]
Severity = Literal["info", "low", "medium", "high", "critical"]
Confidence = Literal["low", "medium", "high"]
Origin = Literal["platform", "default", "policy", "heuristic"]
Verdict = Literal["blocked", "needs_evidence", "attention", "ready"]

EXIT_CODES: dict[Verdict, int] = {"blocked": 1, "needs_evidence": 3, "attention": 0, "ready": 0}
# The rule whose findings every view shows before all others.
AUTHOR_CLAIM = "tests.intended"
_SEVERITIES = get_args(Severity)


def rank(severity: Severity) -> int:
    """Return a number that is greater for a worse severity."""
    return _SEVERITIES.index(severity)


class Subject(Sparse):
    """What was judged. `tree` is exact; `sha` is there only when a commit has that tree."""

    type: Literal["change", "pull_request", "issue", "release", "repository"]
    repo: str
    number: int | None = None
    ref: str | None = None
    sha: str | None = None
    tree: str | None = None
    base_ref: str | None = None
    base_sha: str | None = None


class Provenance(Sparse):
    """`cachedAt` is there if some runs came from the cache. It is the time at which the oldest of them was made.

    `toolchain` names the interpreter or compiler of `command`. It holds a path, so `contentDigest` leaves it out.
    `reusedTests` is there if some tests kept an earlier result, and is left out of the digest too.
    """

    url: str | None = None
    provider: str | None = None
    ref: str | None = None
    subject_sha: str | None = None
    source_content_digest: str | None = None
    policy_digest: str | None = None
    tool_version: str | None = None
    command: str | None = None
    toolchain: str | None = None
    isolation: str | None = None
    cached_at: str | None = None
    reused_tests: ReusedTests | None = None

    @property
    def traceable(self) -> bool:
        """Whether it names something that a reader could check for themselves."""
        return any((self.url, self.ref, self.subject_sha, self.source_content_digest, self.policy_digest))


class Evidence(Sparse):
    """`required` evidence decides between blocked, needs_evidence and the rest; other evidence can ask for a look."""

    id: str
    kind: str
    subject: Subject
    state: State
    freshness: Freshness = "fresh"
    completeness: Completeness = "complete"
    source: Source
    required: bool = True
    collected_at: str
    provenance: Provenance = Provenance()
    reason: str
    counts: dict[str, int] | None = None
    limitations: tuple[str, ...] = ()
    recommended_next_actions: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _verified_is_earned(self) -> Self:
        if self.state == "verified" and self.source == "caller_assertion":
            raise ValueError("what a caller says is never verified")
        if self.state == "verified" and not self.provenance.traceable:
            raise ValueError("verified evidence needs a URL, ref, SHA or digest")
        return self

    @property
    def settled(self) -> bool:
        """Whether this item leaves nothing to wait for or to look at."""
        if self.freshness != "fresh" or self.completeness != "complete":
            return False
        return self.state in ("verified", "not_applicable")


class Finding(Value):
    rule: str
    severity: Severity
    confidence: Confidence
    origin: Origin
    path: str | None = None
    line: int | None = None
    message: str
    remedy: str
    tests: tuple[str, ...] = ()
    before: str | None = None
    after: str | None = None
    log: str | None = None

    @model_validator(mode="after")
    def _heuristics_never_block(self) -> Self:
        if self.origin == "heuristic" and self.blocks:
            raise ValueError("a heuristic alone never blocks")
        return self

    @property
    def blocks(self) -> bool:
        return rank(self.severity) >= rank("high")


class PolicySource(Value):
    kind: Literal["default", "repository"]
    path: str | None = None
    ref: str | None = None
    blob_sha: str | None = None
    digest: str


class Classification(Value):
    work_type: WorkType
    confidence: Confidence
    reasons: tuple[str, ...]
    risk: Risk
    risk_reasons: tuple[str, ...]


class Assessment(Value):
    schema_version: Literal["1.0"] = "1.0"
    generator_version: str
    verdict: Verdict
    summary: str
    subject: Subject
    changed_files: int
    classification: Classification
    evidence: tuple[Evidence, ...]
    findings: tuple[Finding, ...]
    recommended_next_actions: tuple[str, ...]
    policy_digest: str
    policy_sources: tuple[PolicySource, ...]
    collected_at: str
    content_digest: str


def verdict_of(evidence: Sequence[Evidence], findings: Sequence[Finding]) -> Verdict:
    """Return the first verdict that holds, from the worst to the best."""
    required = [item for item in evidence if item.required]
    if any(item.state == "failed" for item in required):
        return "blocked"
    if any(finding.blocks for finding in findings):
        return "blocked"
    if not evidence:
        # Having looked at nothing is no pass.
        return "needs_evidence"
    if not all(item.settled for item in required):
        return "needs_evidence"
    if not all(item.settled for item in evidence):
        return "attention"
    if any(finding.severity == "medium" for finding in findings):
        return "attention"
    return "ready"
