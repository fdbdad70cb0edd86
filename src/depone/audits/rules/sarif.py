"""Reads the results of any scanner from SARIF 2.1.0."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from depone.audits.models.triage import Sighting
from depone.core.credentials import redact
from depone.core.digest import digest
from depone.core.evidence import Severity
from depone.core.text import shortened

# Returns the text of a line, given its file's path and its number.
LineOf = Callable[[str, int], str]

_SEVERITY_OF_LEVEL: dict[str, Severity] = {"error": "high", "warning": "medium", "note": "low", "none": "info"}
# The "file://" of a URI, with the slash that comes before a Windows drive letter.
_FILE_SCHEME = re.compile(r"^file:(//)?(/(?=[A-Za-z]:))?")
# SARIF's value for an index that is not known.
_NO_INDEX = -1
_MOST_READ = 5000
_MOST_KEPT = 500


@dataclass(frozen=True)
class _Located:
    """A result as SARIF gives it, and the place that it points at."""

    result: Any
    path: str | None
    line: int | None
    snippet: str


def failed_tools(log: Any) -> list[str]:
    """Return the tools whose run says that it did not finish, so that its results may not be all."""
    names = []
    for run in log["runs"]:
        if _has_failed(run):
            names.append(str(run["tool"]["driver"]["name"]))
    return names


def _has_failed(run: Any) -> bool:
    # A run that found nothing has an empty list.
    if run.get("results") is None:
        return True
    return any(invocation.get("executionSuccessful") is False for invocation in run.get("invocations", ()))


def sightings(log: Any, root: str, line_of: LineOf) -> list[Sighting]:
    """Return the alerts of every run, with paths relative to `root`.

    Raises LookupError, TypeError, ValueError or AttributeError if `log` is not SARIF.
    """
    found: list[Sighting] = []
    for run in log["runs"]:
        found.extend(_run_sightings(run, root, line_of))
    return found


def _run_sightings(run: Any, root: str, line_of: LineOf) -> Iterator[Sighting]:
    rules = _rules_of(run["tool"])
    rules_by_id = {rule["id"]: rule for rule in rules}
    alerts = [_locate(result, run, root) for result in run.get("results") or () if _is_alert(result)]
    # Alerts with the same identity are told apart by their order in the file.
    alerts.sort(key=lambda alert: (alert.path or "", alert.line or 0))

    occurrences = Counter[str]()
    for alert in alerts:
        tool = run["tool"]["driver"]["name"]
        rule_id = _rule_id(alert.result, rules)
        rule = rules_by_id.get(rule_id, {})
        message = alert.result["message"].get("text") or rule.get("shortDescription", {}).get("text") or rule_id
        identity = _identity(tool, rule_id, alert, message, line_of)
        occurrences[identity] += 1
        yield Sighting(
            fingerprint=digest([identity, occurrences[identity]])[:16],
            tool=tool,
            rule=rule_id,
            severity=_severity(alert.result, rule),
            path=alert.path,
            line=alert.line,
            message=_tidied(message),
        )


def _rules_of(tool: Any) -> list[Any]:
    """Return the rules of a tool, then those of its extensions."""
    rules: list[Any] = []
    for component in (tool["driver"], *tool.get("extensions", ())):
        rules.extend(component.get("rules") or ())
    return rules


def _is_alert(result: Any) -> bool:
    if result.get("kind") in ("pass", "notApplicable"):
        return False
    # An absent result is one that an earlier run had, and this one has not.
    return bool(result.get("baselineState") != "absent")


def _rule_id(result: Any, rules: list[Any]) -> Any:
    """Return the id of a result's rule, which SARIF can give in three ways, or "" if it gives none."""
    rule_id = result.get("ruleId") or result.get("rule", {}).get("id")
    if rule_id:
        return rule_id
    if result.get("ruleIndex", _NO_INDEX) != _NO_INDEX:
        return rules[result["ruleIndex"]]["id"]
    return ""


def _identity(tool: str, rule_id: str, alert: _Located, message: str, line_of: LineOf) -> str:
    """Return a digest of an alert's tool, rule, file and the text of its line. Stored fingerprints rest on this.

    The scanner's own fingerprints are not used, since many hold the line number or the lines around it.
    """
    code = alert.snippet or ""
    if not code and alert.path and alert.line:
        code = line_of(alert.path, alert.line)
    text = "".join(code.split())
    if not text:
        # The message stands in, without its numbers, which may be line numbers.
        text = re.sub(r"\d+", "", message)
    return digest([tool.lower(), rule_id, alert.path, text])


def _tidied(message: str) -> str:
    """Return a message on one line, without credentials, and short enough to commit."""
    one_line = " ".join(message[:_MOST_READ].split())
    return shortened(redact(one_line), _MOST_KEPT)


def _locate(result: Any, run: Any, root: str) -> _Located:
    """Return a result with its first location."""
    locations = result.get("locations") or [{}]
    location = locations[0].get("physicalLocation", {})
    region = location.get("region", {})
    uri = _uri(location.get("artifactLocation", {}), run)
    snippet = region.get("snippet", {}).get("text", "")
    return _Located(result, _relative_path(uri, root), region.get("startLine"), snippet)


def _uri(artifact: Any, run: Any) -> Any:
    """Return the URI of a file, which is given in place or as an index into the run's files, or else ""."""
    if artifact.get("uri"):
        return artifact["uri"]
    if artifact.get("index", _NO_INDEX) != _NO_INDEX:
        return run["artifacts"][artifact["index"]]["location"]["uri"]
    return ""


def _relative_path(uri: str, root: str) -> str | None:
    path = _FILE_SCHEME.sub("", unquote(uri))
    path = path.replace("\\", "/").removeprefix(f"{root}/")
    if not path:
        return None
    return posixpath.normpath(path)


def _severity(result: Any, rule: Any) -> Severity:
    """Return the severity that the rule's security score gives, or else the one for the result's level."""
    score = str(rule.get("properties", {}).get("security-severity", ""))
    if re.fullmatch(r"\d+(\.\d+)?", score):
        return _severity_of_score(float(score))
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level")
    return _SEVERITY_OF_LEVEL.get(level, "medium")


def _severity_of_score(score: float) -> Severity:
    """Return the severity of a score from 0 to 10, by the bands of CVSS."""
    if score >= 9:
        return "critical"
    if score >= 7:
        return "high"
    if score >= 4:
        return "medium"
    return "low"
