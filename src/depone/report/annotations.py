"""An assessment as GitHub Actions annotations."""

from depone.core.evidence import Assessment, Evidence, Finding
from depone.report import common
from depone.report.escape import workflow_command

_LEVELS = {"critical": "error", "high": "error", "medium": "warning"}
# The runner keeps this many of each level, and drops the rest.
_MOST_PER_LEVEL = 10


def assessment(result: Assessment) -> str:
    """Return a workflow command for each unsettled required item, for the worst findings, and for the verdict."""
    commands = [_evidence(item) for item in result.evidence if item.required and not item.settled]
    commands += [_finding(finding) for finding in result.findings if finding.severity in _LEVELS]
    errors = [command for command in commands if command.startswith("::error")]
    warnings = [command for command in commands if command.startswith("::warning")]
    lines = errors[:_MOST_PER_LEVEL] + warnings[:_MOST_PER_LEVEL]

    notice = f"{result.verdict}: {common.summary(result)} {common.cache_notice(result)}".strip()
    if len(commands) > len(lines):
        notice += f" {len(commands) - len(lines):,} more are in the full report."
    lines.append(f"::notice title=Depone::{notice}")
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
