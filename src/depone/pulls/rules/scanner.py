"""`security:secret-scanner`: a scanner's green check counts only if the base's workflow really ran that scanner."""

import posixpath
import re
from typing import Any

from depone.core.evidence import State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import listing
from depone.github.models import ACTIONS_APP, Checks, CheckSuite
from depone.policy import yamltree
from depone.pulls.models.gate import CheckResult, ScannerSignal
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules import results
from depone.pulls.rules.merge_blockers import MergeBlockers
from depone.scans.rules import workflows

FAILED = Rule(
    "security.scanner_failed",
    "critical",
    "default",
    "Under the security-focused standard, a secret scanner's check failed.",
    "Read the scanner's report, and revoke what it found.",
)
RULES = (FAILED,)

ID = "security:secret-scanner"
_PROVIDERS = {
    "gitleaks": r"gitleaks",
    "trufflehog": r"truffle[ _-]?hog",
    "secretlint": r"secretlint",
    "detect-secrets": r"detect[ _-]secrets",
    "github-secret-scanning": r"secret[ _-]scanning",
}
_OFFICIAL = {"gitleaks": "gitleaks/gitleaks-action", "trufflehog": "trufflesecurity/trufflehog"}
_SETTINGS = re.compile(r"\.?(gitleaks|trufflehog).*", re.I)
_REMEDY = "On the base branch, run Gitleaks or TruffleHog in a job of that name, pinned to a commit."


def provider_of(name: str) -> str | None:
    return next((provider for provider, words in _PROVIDERS.items() if re.search(words, name, re.I)), None)


def workflows_wanted(checks: Checks) -> list[str]:
    """The workflow files that the provenance of this commit's scanner checks depends on."""
    candidates = [
        result for result in results.counted(MergeBlockers(), checks) if provider_of(result.name) in _OFFICIAL
    ]
    suites = filter(None, (_workflow_of(checks, result) for result in candidates[:20]))
    return sorted({suite.workflow for suite in suites if suite.workflow})


def signals(snapshot: PullSnapshot, found: tuple[CheckResult, ...]) -> tuple[ScannerSignal, ...]:
    return tuple(
        ScannerSignal(provider=provider, check=result, doubt=_doubt(snapshot, found, result, provider))
        for result in found
        if (provider := provider_of(result.name)) and result.source != "check_suite"
    )


def judge(factory: EvidenceFactory, seen: tuple[ScannerSignal, ...]) -> Judgement:
    failed = [signal.check.name for signal in seen if signal.check.state == "failing"]
    trusted = [signal.check.name for signal in seen if signal.check.state == "passing" and not signal.doubt]
    state: State = "unverified"
    reason = "No secret scanner has reported on this commit."
    if failed:
        state, reason = "failed", f"Failed: {listing(failed)}."
    elif any(signal.check.state == "pending" for signal in seen):
        state, reason = "pending", "A secret scanner is still running."
    elif trusted:
        state, reason = "verified", f"{listing(trusted)} passed, run by the base's workflow with the official action."
    elif seen:
        reason = f"{seen[0].check.name} does not count: {seen[0].doubt or 'it was skipped'}."
    evidence = factory.evidence(
        ID, state, reason, source="github_check_run", actions=[_REMEDY * (state == "unverified")]
    )
    return Judgement([evidence], [FAILED.finding(reason)] if failed else [])


def _workflow_of(checks: Checks, result: CheckResult) -> CheckSuite | None:
    run = next((run for run in checks.runs.items if run.id == result.id and run.app_id == ACTIONS_APP), None)
    return next((s for s in checks.workflows.items if run and s.id == run.suite_id and s.head_sha == checks.sha), None)


def _doubt(snapshot: PullSnapshot, found: tuple[CheckResult, ...], result: CheckResult, provider: str) -> str | None:
    """The first reason not to trust a scanner's check."""
    if provider not in _OFFICIAL:
        return "only Gitleaks and TruffleHog can be traced to an official action"
    suite = _workflow_of(snapshot.checks, result)
    if suite is None or result.source != "check_run":
        return "it is not a job of an Actions run on this head"
    namesakes = [other for other in found if other.name.casefold() == result.name.casefold()]
    if any(getattr(_workflow_of(snapshot.checks, other), "workflow", None) != suite.workflow for other in namesakes):
        return "another check has the same name"
    document = next((doc for doc in snapshot.base_workflows if doc.path == suite.workflow and not doc.unread), None)
    if document is None:
        return "its workflow could not be read on the base"
    try:
        jobs = workflows.jobs_of(workflows.parse(document.text).data)
    except yamltree.YamlError:
        return "its workflow is not valid YAML"
    named = [job for key, job in jobs.items() if str(job.get("name") or key) == result.name]
    if len(named) != 1:
        return "the base's workflow does not have exactly one job of that name"
    pinned = re.compile(rf"{_OFFICIAL[provider]}@[0-9a-f]{{40}}", re.I)
    steps = [step for step in workflows.steps_of(named[0]) if pinned.fullmatch(str(step.get("uses")))]
    if not steps:
        return f"its job does not use {_OFFICIAL[provider]} pinned to a commit"
    if any(map(_conditional, (named[0], *steps))):
        return "its job has a condition, or continues on error"
    if snapshot.files_gap:
        return "not every changed file is known"
    words = set(re.findall(r"[\w.-]+(?:/[\w.-]+)*", document.text.replace("./", " ")))
    for path in (path for file in snapshot.change.files for path in file.paths):
        if path == document.path or ("." in path and path in words) or _SETTINGS.fullmatch(posixpath.basename(path)):
            return f"the pull request edits {path}, which decides what it scans"
    return None


def _conditional(part: dict[str, Any]) -> bool:
    return "if" in part or part.get("continue-on-error", False) is not False
