"""An assessment as SARIF 2.1.0."""

import json
from typing import Any
from urllib.parse import quote

from depone.core.evidence import Assessment, Evidence, Finding
from depone.report import common

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}


def assessment(result: Assessment) -> str:
    remedies = {finding.rule: finding.remedy for finding in result.findings}
    driver = {
        "name": "depone",
        "version": result.generator_version,
        "rules": [{"id": rule, "help": {"text": remedy}} for rule, remedy in remedies.items()],
    }
    notifications = [_notification(item) for item in result.evidence if not item.settled]
    if common.cache_notice(result):
        notifications.append({"level": "note", "message": _message(common.cache_notice(result))})
    invocation = {
        "executionSuccessful": result.verdict != "needs_evidence",
        "toolExecutionNotifications": notifications,
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [_result(finding) for finding in result.findings],
        "properties": {"verdict": result.verdict, "contentDigest": result.content_digest},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def _notification(item: Evidence) -> dict[str, Any]:
    return {"level": "error" if item.required else "warning", "message": _message(f"{item.id}: {item.reason}")}


def _result(finding: Finding) -> dict[str, Any]:
    # Code scanning refuses a result that has no location, so one about the whole change points at the root.
    location: dict[str, Any] = {"artifactLocation": {"uri": quote(finding.path or ".")}}
    if finding.line:
        location["region"] = {"startLine": finding.line}
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "locations": [{"physicalLocation": location}],
        "properties": {"severity": finding.severity, "confidence": finding.confidence, "origin": finding.origin},
    }


def _message(text: str) -> dict[str, str]:
    return {"text": text.replace("](", "] (")}  # SARIF reads [text](target) as a link.
