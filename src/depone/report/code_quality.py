"""An assessment as a Code Quality report, which GitLab shows on a merge request."""

import json
from collections import Counter
from typing import Any

from depone.core.digest import digest
from depone.core.evidence import Assessment, Evidence, Finding
from depone.report.escape import terminal

_SEVERITIES = {"critical": "blocker", "high": "critical", "medium": "major", "low": "minor", "info": "info"}


def assessment(result: Assessment) -> str:
    """Return an item for each required piece of evidence that is not settled, and for each finding."""
    items = [_evidence(item) for item in result.evidence if item.required and not item.settled]
    items += [_finding(finding) for finding in result.findings]

    # GitLab merges items with one fingerprint. The line is left out of it, so that a finding that moves is not new.
    seen = Counter[str]()
    for item in items:
        identity = digest([item["check_name"], item["location"]["path"], item["description"]])
        seen[identity] += 1
        item["fingerprint"] = digest([identity, seen[identity]])
    return json.dumps(items, indent=2, ensure_ascii=False) + "\n"


def _evidence(item: Evidence) -> dict[str, Any]:
    severity = "critical" if item.state == "failed" else "major"
    return _item(item.id, item.reason, severity, None, None)


def _finding(finding: Finding) -> dict[str, Any]:
    description = f"{finding.message} {finding.remedy}"
    return _item(finding.rule, description, _SEVERITIES[finding.severity], finding.path, finding.line)


def _item(name: str, description: str, severity: str, path: str | None, line: int | None) -> dict[str, Any]:
    # Every item needs a place, so one about the whole change points at the root.
    location = {"path": path or ".", "lines": {"begin": line or 1}}
    return {"check_name": name, "description": terminal(description), "severity": severity, "location": location}
