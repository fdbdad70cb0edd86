"""An assessment as GitHub Actions annotations."""

from depone.core.evidence import Assessment, Evidence, Finding
from depone.report import common
from depone.report.escape import workflow_command

_LEVELS = {"critical": "error", "high": "error", "medium": "warning"}
_MOST_FINDINGS = 50


def assessment(result: Assessment) -> str:
    """Return a workflow command for each notable finding, each unsettled required item, and the verdict."""
    notable = [finding for finding in result.findings if finding.severity in _LEVELS]
    lines = [_finding(finding) for finding in notable[:_MOST_FINDINGS]]
    for item in result.evidence:
        if item.required and not item.settled:
            lines.append(_evidence(item))
    lines.append(f"::notice title=Depone::{result.verdict}: {common.summary(result)}")
    return "\n".join(lines) + "\n"


def _finding(finding: Finding) -> str:
    properties = []
    if finding.path:
        properties.append(f"file={workflow_command(finding.path)}")
        if finding.line:
            properties.append(f"line={finding.line}")
    if finding.rule:
        properties.append(f"title={workflow_command(finding.rule)}")
    message = workflow_command(f"{finding.message} {finding.remedy}", data=True)
    return f"::{_LEVELS[finding.severity]} {','.join(properties)}::{message}"


def _evidence(item: Evidence) -> str:
    level = "error" if item.state == "failed" else "warning"
    message = workflow_command(item.reason, data=True)
    return f"::{level} title={workflow_command(item.id)}::{message}"
