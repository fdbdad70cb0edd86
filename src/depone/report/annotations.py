"""An assessment as GitHub Actions annotations."""

from depone.core.evidence import Assessment, Finding
from depone.report import common
from depone.report.escape import workflow_command

_LEVELS = {"critical": "error", "high": "error", "medium": "warning"}


def assessment(result: Assessment) -> str:
    lines = [_finding(finding) for finding in result.findings if finding.severity in _LEVELS][:50]
    for item in result.evidence:
        if item.required and not item.settled:
            level = "error" if item.state == "failed" else "warning"
            lines.append(f"::{level} title={workflow_command(item.id)}::{workflow_command(item.reason, data=True)}")
    return "".join(
        f"{line}\n" for line in [*lines, f"::notice title=Depone::{result.verdict}: {common.summary(result)}"]
    )


def _finding(finding: Finding) -> str:
    where = {"file": finding.path, "line": finding.path and finding.line, "title": finding.rule}
    properties = ",".join(f"{name}={workflow_command(str(value))}" for name, value in where.items() if value)
    text = workflow_command(f"{finding.message} {finding.remedy}", data=True)
    return f"::{_LEVELS[finding.severity]} {properties}::{text}"
