"""The pages of a merge gate, a review and a release's readiness."""

from depone.core.text import listing
from depone.mcp.models import GateStatus, ReleaseReadiness, ReviewFinding, StandardReview
from depone.report.page import Page


def gate(result: GateStatus) -> Page:
    """Return the page of what stands in the way of a merge."""
    lead = f"{result.context_label} at {result.head_sha or 'an unknown commit'}."
    if result.verdict:
        lead += f" With the diff's findings, the verdict is {result.verdict}."
    else:
        lead += " CI only."
    check_rows = []
    for state, checks in result.categories.items():
        if checks:
            names = [check.name for check in checks]
            check_rows.append(f"{state}: {listing(names, 50)}")
    sections = {
        "In the way": result.blockers,
        "Warnings": result.warnings,
        "Checks": check_rows,
        "Logs": result.failure_logs,
        "Next": result.next_actions,
    }
    return Page(f"Gate: {result.conclusion}", [lead], sections)


def review(result: StandardReview) -> Page:
    """Return the page of a review's findings."""
    description = (
        f"{result.work_type} work under the {result.standard} standard; tests {result.test_coverage_signal}; "
        f"{result.release_risk} release risk. With the merge gate, the verdict is {result.verdict}."
    )
    sections = {"Findings": [_finding_row(finding) for finding in result.findings], "Not read": result.errors}
    return Page(f"Review: {result.conclusion}", [f"#{result.pull_number} {result.title}", description], sections)


def _finding_row(finding: ReviewFinding) -> str:
    place = listing(finding.paths)
    if finding.line:
        place += f":{finding.line}"
    return f"{finding.severity} {finding.category} {place}\n{finding.description}\n{finding.suggestion}"


def release(result: ReleaseReadiness) -> Page:
    """Return the page of what stands in the way of a release."""
    title = "Ready for a person to release" if result.is_ready else "Not ready to release"
    lead = (
        f"{result.repo} {result.head_ref} at {result.head_sha}: {result.verdict}. "
        f"CI is {result.ci_status}: {result.ci_summary}"
    )
    sections = {"In the way": result.blocking_issues, "Look at": result.warnings, "Next": result.next_actions}
    return Page(title, [lead], sections)
