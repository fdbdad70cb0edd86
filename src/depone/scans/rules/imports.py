"""New imports that work here, and would fail in a fresh clone."""

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.scans.models import Inspection

UNDECLARED = Rule(
    "imports.undeclared",
    "medium",
    "heuristic",
    "The change imports a package that the project does not declare, and does not treat it as optional.",
    "Declare the package among the project's dependencies, or do without it.",
)
IGNORED = Rule(
    "imports.ignored_file",
    "medium",
    "default",
    "The change imports a file that Git ignores, and that no build step is seen to make.",
    "Add the file with `git add --force`, or narrow the pattern that ignores it.",
)
RULES = (UNDECLARED, IGNORED)


def judge(inspection: Inspection) -> list[Finding]:
    """Return a finding for each such import."""
    findings = []
    for package in inspection.undeclared_packages:
        message = f"This imports `{package.missing}`, which {package.decided_by} does not declare for this code."
        findings.append(UNDECLARED.finding(message, package.path, package.line))
    for file in inspection.ignored_files:
        message = f"This needs {file.missing}, which {file.decided_by} keeps out of Git, so a fresh clone lacks it."
        findings.append(IGNORED.finding(message, file.path, file.line))
    return findings
