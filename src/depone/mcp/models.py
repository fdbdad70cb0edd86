"""Assessments and packets in the shapes that agentic-sdlc-mcp's tools return."""

from typing import Literal

from depone.core.base import Value
from depone.core.briefing import Briefing, Governed, PolicySummary
from depone.core.choices import WorkType
from depone.core.evidence import Assessment, Confidence, Severity, Verdict
from depone.packets.models.packet import Packet
from depone.pulls.models.gate import CheckState, Conclusion, Coverage

Dimension = Literal["intent", "scope", "evidence", "ownership", "policy", "fallback", "security"]
Reporter = Literal["check_run", "commit_status"]


class CheckedChange(Assessment, Briefing):
    pass


class EvidencePacket(Packet, Briefing):
    pass


class BriefCheck(Value):
    name: str
    status: str
    conclusion: str | None
    url: str | None


class Signal(Value):
    name: str
    source: Reporter
    app_id: int | None
    state: CheckState
    raw_status: str | None
    raw_conclusion: str | None
    raw_state: str | None
    url: str | None


class Signals(Value):
    passing: tuple[Signal, ...]
    failing: tuple[Signal, ...]
    pending: tuple[Signal, ...]
    skipped: tuple[Signal, ...]
    total: int


class Context(Value):
    context: str
    app_id: int | None


class ChecksSeen(Value):
    check_runs: Signals
    commit_statuses: Signals
    total_signals: int
    required_contexts: tuple[str, ...]
    required_checks: tuple[Context, ...]
    missing_required_contexts: tuple[str, ...]


class PullSeen(Value):
    draft: bool
    mergeable: bool | None
    mergeable_state: str | None
    base_branch: str


class OwnerGap(Value):
    owner: str
    paths: tuple[str, ...]


class ReviewsSeen(Value):
    review_decision: str | None
    approved: int
    approved_users: tuple[str, ...]
    changes_requested_users: tuple[str, ...]
    requested_users: tuple[str, ...]
    requested_teams: tuple[str, ...]
    required: int | None
    require_code_owner_reviews: bool | None
    code_owner_review_satisfied: bool | None
    ownership_gaps: tuple[OwnerGap, ...]


class Requirements(Value):
    allowed_merge_methods: tuple[str, ...] | None
    dismiss_stale_reviews: bool
    lock_branch: bool
    required_conversation_resolution: bool
    require_last_push_approval: bool
    required_linear_history: bool
    required_review_thread_resolution: bool
    required_reviewers_configured: bool
    required_signatures: bool
    strict_required_status_checks_policy: bool


class ProtectionSeen(Value):
    state: str
    classic_enabled: bool
    ruleset_rule_types: tuple[str, ...]
    pull_request_rule_requirements: Requirements


class LabelsSeen(Value):
    all: tuple[str, ...]
    blocking: tuple[str, ...]


class IssueSeen(Value):
    number: int
    title: str
    url: str
    closes: bool


class GateEvidence(Value):
    scope: Literal["pull_request", "ref"]
    checks: ChecksSeen
    pull_request: PullSeen | None = None
    reviews: ReviewsSeen | None = None
    branch_protection: ProtectionSeen | None = None
    labels: LabelsSeen | None = None
    linked_issues: tuple[IssueSeen, ...] | None = None


class GateStatus(Governed):
    """`verdict` weighs the diff's findings too, and is null for a ref. The lists of checks are cut at 300."""

    context_label: str
    head_sha: str
    conclusion: Conclusion
    verdict: Verdict | None
    categories: dict[CheckState, tuple[BriefCheck, ...]]
    total_checks: int
    evidence: GateEvidence
    blockers: tuple[str, ...]
    warnings: tuple[str, ...]
    next_actions: tuple[str, ...]
    failure_logs: tuple[str, ...]
    degraded: bool
    unverified_signals: tuple[str, ...]
    errors: tuple[str, ...]


class ReviewFinding(Value):
    rule: str
    severity: Severity
    category: str
    dimension: Dimension
    description: str
    suggestion: str
    paths: tuple[str, ...]
    line: int | None = None
    reason: str


class ScannerCheck(Value):
    name: str
    provider: str
    source: Reporter
    app_id: int | None
    trusted: bool
    provenance_verified: bool
    state: CheckState
    url: str | None


class ScannerEvidence(Value):
    status: Literal["passing", "failing", "pending", "unverified"]
    verified: bool
    degraded: bool
    providers: tuple[str, ...]
    signals: tuple[ScannerCheck, ...]
    reason: str


class StandardReview(Governed):
    """`conclusion` is about the change. `verdict` weighs the merge gate too."""

    pull_number: int
    title: str
    head_sha: str | None
    standard: str
    conclusion: Literal["pass", "needs_changes", "risky_but_acceptable"]
    verdict: Verdict
    findings: tuple[ReviewFinding, ...]
    has_tests: bool
    total_changed_lines: int
    codeowners_found: bool
    work_type: WorkType
    work_type_confidence: Confidence
    work_type_reasoning: str
    release_risk: Literal["low", "moderate", "high", "critical"]
    test_coverage_signal: Coverage
    ownership_routing_gaps: tuple[OwnerGap, ...]
    errors: tuple[str, ...]
    secret_scanner_evidence: ScannerEvidence | None


class RollbackClaim(Value):
    reference: str
    tested: bool
    source: Literal["caller"] = "caller"


class ReleaseReadiness(Governed):
    """`isReady` is true for the verdicts `ready` and `attention`; `warnings` holds what a person should look at."""

    repo: str
    head_ref: str
    head_sha: str
    is_ready: bool
    verdict: Verdict
    ci_status: Literal["passing", "failing", "pending", "unknown"]
    ci_evidence_incomplete: bool
    head_sha_resolved: bool
    ci_summary: str
    open_bug_count: int
    bug_evidence_incomplete: bool
    blocking_issues: tuple[str, ...]
    warnings: tuple[str, ...]
    next_actions: tuple[str, ...]
    has_changelog: bool
    rollback_plan_evidence: RollbackClaim | None
    policy: PolicySummary
