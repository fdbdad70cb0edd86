"""Reads the results of any scanner from SARIF 2.1.0."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from depone.audits.models.triage import Sighting
from depone.core.credentials import redact
from depone.core.digest import digest
from depone.core.evidence import Severity
from depone.core.text import shortened

_LEVELS: dict[str, Severity] = {"error": "high", "warning": "medium", "note": "low", "none": "info"}
_SCORES: tuple[tuple[float, Severity], ...] = ((9, "critical"), (7, "high"), (4, "medium"), (0, "low"))


def failed_tools(log: Any) -> list[str]:
    """Those whose run says that it did not finish, so that its results may not be all."""
    return [
        str(run["tool"]["driver"]["name"])
        for run in log["runs"]
        if run.get("results") is None or any(i.get("executionSuccessful") is False for i in run.get("invocations", ()))
    ]


def sightings(log: Any, root: str, line_of: Callable[[str, int], str]) -> Iterator[Sighting]:
    """An alert is known by its tool, rule, file and the text of its line. Raises if `log` is not SARIF.

    The scanner's own fingerprints are not used, since many hold the line number or the lines around it.
    """
    for run in log["runs"]:
        driver = run["tool"]["driver"]
        listed = [rule for part in (driver, *run["tool"].get("extensions", ())) for rule in part.get("rules") or ()]
        rules, seen = {rule["id"]: rule for rule in listed}, Counter[str]()
        results = [r for r in run.get("results") or () if r.get("kind", "fail") not in ("pass", "notApplicable")]
        located = [
            (*_place(result, run, root), result) for result in results if result.get("baselineState") != "absent"
        ]
        for path, line, snippet, result in sorted(located, key=lambda row: (row[0] or "", row[1] or 0)):
            name = result.get("ruleId") or result.get("rule", {}).get("id")
            name = name or (listed[result["ruleIndex"]]["id"] if "ruleIndex" in result else "")
            rule = rules.get(name, {})
            message = result["message"].get("text") or rule.get("shortDescription", {}).get("text") or name
            code = snippet or (line_of(path, line) if path and line else "")
            identity = digest(
                [driver["name"].lower(), name, path, "".join(code.split()) or re.sub(r"\d+", "", message)]
            )
            seen[identity] += 1
            yield Sighting(
                fingerprint=digest([identity, seen[identity]])[:16],
                tool=driver["name"],
                rule=name,
                severity=_severity(result, rule),
                path=path,
                line=line,
                message=shortened(redact(" ".join(message[:5000].split())), 500),
            )


def _place(result: Any, run: Any, root: str) -> tuple[str | None, int | None, str]:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact, region = place.get("artifactLocation", {}), place.get("region", {})
    uri = artifact.get("uri") or (run["artifacts"][artifact["index"]]["location"]["uri"] if "index" in artifact else "")
    path = re.sub(r"^file:(//)?(/(?=[A-Za-z]:))?", "", unquote(uri)).replace("\\", "/").removeprefix(f"{root}/")
    return (
        posixpath.normpath(path) if path else None,
        region.get("startLine"),
        region.get("snippet", {}).get("text", ""),
    )


def _severity(result: Any, rule: Any) -> Severity:
    score = str(rule.get("properties", {}).get("security-severity", ""))
    if re.fullmatch(r"\d+(\.\d+)?", score):
        return next(level for least, level in _SCORES if float(score) >= least)
    return _LEVELS.get(result.get("level") or rule.get("defaultConfiguration", {}).get("level"), "medium")
