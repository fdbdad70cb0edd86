"""What Depone finds of a repository's protection, workflows and security alerts."""

from typing import Literal

from pydantic import StrictBool

from depone.core.base import Value
from depone.core.briefing import Briefing
from depone.core.evidence import Severity, Verdict
from depone.github.models import AlertSource

ProtectionConclusion = Literal["protected", "partially_protected", "unprotected", "unknown"]
WorkflowConclusion = Literal["least_privilege", "needs_review", "over_permissioned"]


class Remark(Value):
    severity: Severity
    category: str
    description: str
    suggestion: str


class ProtectionOptions(Value):
    branch: str | None = None


class ProtectionStatus(Briefing):
    """The classic rule and the rulesets together. Null is "not set" or "not known"; the gaps say which."""

    repo: str
    branch: str
    conclusion: ProtectionConclusion
    classic_protection_enabled: bool
    required_approving_review_count: int | None
    require_code_owner_reviews: bool | None
    required_status_check_contexts: tuple[str, ...]
    enforce_admins: bool | None
    allow_force_pushes: bool | None
    allow_deletions: bool | None
    required_conversation_resolution: bool | None
    ruleset_rule_types: tuple[str, ...]
    classic_protection_verified: bool
    rulesets_verified: bool
    verification_gaps: tuple[str, ...]
    findings: tuple[Remark, ...]
    errors: tuple[str, ...]


class WorkflowOptions(Value):
    ref: str | None = None


class WorkflowAudit(Briefing):
    repo: str
    ref: str
    conclusion: WorkflowConclusion
    workflows_scanned: tuple[str, ...]
    findings: tuple[Remark, ...]
    errors: tuple[str, ...]


class AlertOptions(Value):
    include_code_scanning: StrictBool = True
    include_dependabot: StrictBool = True
    include_secret_scanning: StrictBool = True


class OpenAlert(Value):
    id: int
    source: AlertSource
    severity: Severity
    summary: str
    state: Literal["open"] = "open"
    url: str | None


class SeverityCounts(Value):
    critical: int = 0
    high: int = 0
    medium: int = 0
    low: int = 0
    info: int = 0


class Triage(Briefing):
    """`sources` says of each whether it was `read`, or is `disabled`, `forbidden` and so on. The counts cover all
    alerts that were read; `alerts` holds the worst."""

    repo: str
    verdict: Verdict
    summary: str
    sources: dict[AlertSource, str]
    alerts: tuple[OpenAlert, ...]
    severity_counts: SeverityCounts
    errors: tuple[str, ...]
    truncated_sources: tuple[AlertSource, ...]
    markdown_omitted_alert_count: int
