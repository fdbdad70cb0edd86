"""An assessment as SARIF 2.1.0."""

import json
from typing import Any
from urllib.parse import quote

from depone.core.evidence import Assessment, Evidence, Finding
from depone.report import common

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}


def assessment(result: Assessment) -> str:
    """Return a SARIF log with one run, whose results are the findings."""
    run = {
        "tool": {"driver": _driver(result)},
        "invocations": [_invocation(result)],
        "results": [_result(finding) for finding in result.findings],
        "properties": {"verdict": result.verdict, "contentDigest": result.content_digest},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def _driver(result: Assessment) -> dict[str, Any]:
    """Return the description of Depone, with the rules that have findings."""
    remedies = {finding.rule: finding.remedy for finding in result.findings}
    rules = [_rule(rule, remedy) for rule, remedy in remedies.items()]
    return {"name": "depone", "version": result.generator_version, "rules": rules}


def _rule(id: str, remedy: str) -> dict[str, Any]:
    """Return a rule with the three texts that code scanning requires."""
    family, _, name = id.partition(".")
    title = f"{family.capitalize()}: {name.replace('_', ' ')}"
    return {
        "id": id,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {remedy}"},
        "help": {"text": remedy},
    }


def _invocation(result: Assessment) -> dict[str, Any]:
    """Return how the run went. Evidence that is not settled has no place in a file, so it is told of here."""
    notifications = [_notification(item) for item in result.evidence if not item.settled]
    cache_notice = common.cache_notice(result)
    if cache_notice:
        notifications.append({"level": "note", "message": _message(cache_notice)})
    # Code scanning refuses the log of a run that failed, and a run that reached any verdict did not.
    return {"executionSuccessful": True, "toolExecutionNotifications": notifications}


def _notification(item: Evidence) -> dict[str, Any]:
    level = "error" if item.required else "warning"
    return {"level": level, "message": _message(f"{item.id}: {item.reason}")}


def _result(finding: Finding) -> dict[str, Any]:
    # Code scanning refuses a result that has no location, so one about the whole change points at the root.
    location: dict[str, Any] = {"artifactLocation": {"uri": quote(finding.path or ".")}}
    if finding.line:
        location["region"] = {"startLine": finding.line}
    message = common.changed_answer(finding) if common.is_changed_answer(finding) else finding.message
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(message),
        "locations": [{"physicalLocation": location}],
        "properties": {"severity": finding.severity, "confidence": finding.confidence, "origin": finding.origin},
    }


def _message(text: str) -> dict[str, str]:
    return {"text": text.replace("](", "] (")}  # SARIF reads [text](target) as a link.
