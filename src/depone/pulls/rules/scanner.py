"""`security:secret-scanner`: a scanner's green check counts only if the base's workflow really ran that scanner."""

import posixpath
import re
from typing import Any

from depone.core.change import Document
from depone.core.evidence import State
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.text import listing
from depone.github.models import Checks, CheckSuite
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
_OFFICIAL_ACTIONS = {"gitleaks": "gitleaks/gitleaks-action", "trufflehog": "trufflesecurity/trufflehog"}
_MOST_TRACED = 20
_MOST_FOLDERS = 50
_PATH_LIKE = re.compile(r"[\w.-]+(?:/[\w.-]+)*")
_LOCAL_ACTION = re.compile(rf"""uses:\s*["']?\./({_PATH_LIKE.pattern})""")
_WAYS_TO_THE_ROOT = (
    r"\$\{?(GITHUB_WORKSPACE|PWD)\}?",
    r"\$\{\{\s*github\.workspace\s*\}\}",
    r"\$\(pwd\)",
    r"/github/workspace",  # Where a container action finds the checkout.
    r"(?<=\w)\.",  # A dot that is joined to an option, as in `-c./rules`.
)
_ROOT = re.compile(rf"""({"|".join(_WAYS_TO_THE_ROOT)})"?/""", re.I)
_ENTERED_FOLDER = re.compile(rf"""(?:working-directory:|\bcd)\s+["']?(?:\./)?({_PATH_LIKE.pattern})""")
_SETTINGS_FILE = re.compile(r"\.?(gitleaks|trufflehog).*", re.I)
_REMEDY = "On the base branch, run Gitleaks or TruffleHog in a job of that name, pinned to a commit."


def provider_of(name: str) -> str | None:
    """Return the secret scanner that a check is named after."""
    for provider, pattern in _PROVIDERS.items():
        if re.search(pattern, name, re.I):
            return provider
    return None


def workflows_wanted(checks: Checks) -> list[str]:
    """Return the workflow files that the provenance of this commit's scanner checks depends on."""
    counted = results.counted(MergeBlockers(), checks)
    candidates = [result for result in counted if provider_of(result.name) in _OFFICIAL_ACTIONS]
    paths = set()
    for result in candidates[:_MOST_TRACED]:
        path = _workflow_path(checks, result)
        if path:
            paths.add(path)
    return sorted(paths)


def signals(snapshot: PullSnapshot, checks: tuple[CheckResult, ...]) -> tuple[ScannerSignal, ...]:
    """Return the checks that are named after a secret scanner, each with any reason not to trust it."""
    found = []
    for check in checks:
        provider = provider_of(check.name)
        if provider and check.source != "check_suite":
            doubt = _doubt(snapshot, checks, check, provider)
            found.append(ScannerSignal(provider=provider, check=check, doubt=doubt))
    return tuple(found)


def judge(factory: EvidenceFactory, scanners: tuple[ScannerSignal, ...]) -> Judgement:
    """Return whether a trusted scanner passed. Any scanner's failure counts, trusted or not."""
    state, reason = _state_and_reason(scanners)
    actions = [_REMEDY] if state == "unverified" else []
    findings = [FAILED.finding(reason)] if state == "failed" else []
    evidence = factory.evidence(ID, state, reason, source="github_check_run", actions=actions)
    return Judgement([evidence], findings)


def _state_and_reason(scanners: tuple[ScannerSignal, ...]) -> tuple[State, str]:
    if not scanners:
        return "unverified", "No secret scanner has reported on this commit."
    failed = [signal.check.name for signal in scanners if signal.check.state == "failing"]
    if failed:
        return "failed", f"Failed: {listing(failed)}."
    if any(signal.check.state == "pending" for signal in scanners):
        return "pending", "A secret scanner is still running."
    trusted = [signal.check.name for signal in scanners if signal.check.state == "passing" and not signal.doubt]
    if trusted:
        return "verified", f"{listing(trusted)} passed, run by the base's workflow with the official action."
    why = scanners[0].doubt or "it was skipped"
    return "unverified", f"{scanners[0].check.name} does not count: {why}."


def _workflow_run(checks: Checks, result: CheckResult) -> CheckSuite | None:
    """Return the workflow run on this commit of which a result is a job."""
    jobs = [run for run in checks.runs.items if run.id == result.id and run.app_id == checks.actions_app]
    if not jobs:
        return None
    for suite in checks.workflows.items:
        if suite.id == jobs[0].suite_id and suite.head_sha == checks.sha:
            return suite
    return None


def _workflow_path(checks: Checks, result: CheckResult) -> str | None:
    suite = _workflow_run(checks, result)
    return suite.workflow if suite else None


def _doubt(snapshot: PullSnapshot, checks: tuple[CheckResult, ...], check: CheckResult, provider: str) -> str | None:
    """Return the first reason not to trust a scanner's check."""
    if provider not in _OFFICIAL_ACTIONS:
        return "only Gitleaks and TruffleHog can be traced to an official action"
    suite = _workflow_run(snapshot.checks, check)
    if suite is None or check.source != "check_run":
        return "it is not a job of an Actions run on this head"
    namesakes = [other for other in checks if other.name.casefold() == check.name.casefold()]
    if any(_workflow_path(snapshot.checks, other) != suite.workflow for other in namesakes):
        return "another check has the same name"

    workflow = _base_workflow(snapshot, suite.workflow)
    if workflow is None:
        return "its workflow could not be read on the base"
    doubt = _doubt_about_job(workflow, check.name, _OFFICIAL_ACTIONS[provider])
    if doubt:
        return doubt
    return _doubt_about_change(snapshot, workflow)


def _base_workflow(snapshot: PullSnapshot, path: str | None) -> Document | None:
    for document in snapshot.base_workflows:
        if document.path == path and not document.unread:
            return document
    return None


def _doubt_about_job(workflow: Document, job_name: str, action: str) -> str | None:
    """Return why a workflow's job may pass without the official `action` having passed."""
    try:
        jobs = workflows.jobs_of(workflows.parse(workflow.text).data)
    except yamltree.YamlError:
        return "its workflow is not valid YAML"
    matching = [job for key, job in jobs.items() if str(job.get("name") or key) == job_name]
    if len(matching) != 1:
        return "the base's workflow does not have exactly one job of that name"

    job = matching[0]
    pinned_action = re.compile(rf"{action}@[0-9a-f]{{40}}", re.I)
    steps = [step for step in workflows.steps_of(job) if pinned_action.fullmatch(str(step.get("uses")))]
    if not steps:
        return f"its job does not use {action} pinned to a commit"
    if _may_not_count(job) or any(_may_not_count(step) for step in steps):
        return "its job has a condition, or continues on error"
    return None


def _may_not_count(job_or_step: dict[str, Any]) -> bool:
    """Return whether a job or step can be skipped, or can fail unnoticed."""
    if "if" in job_or_step:
        return True
    # The value may be an expression, so anything but a plain false is doubted.
    return job_or_step.get("continue-on-error", False) is not False


def _doubt_about_change(snapshot: PullSnapshot, workflow: Document) -> str | None:
    """Return why the pull request itself may have changed what the scanner does."""
    if snapshot.files_gap:
        return "not every changed file is known"
    named_paths = _paths_named_in(workflow.text)
    action_folders = tuple(f"{folder}/" for folder in _LOCAL_ACTION.findall(workflow.text))
    for file in snapshot.change.files:
        for path in file.paths:
            is_named_in_workflow = path in named_paths or path.startswith(action_folders)
            if path == workflow.path or is_named_in_workflow or _SETTINGS_FILE.fullmatch(posixpath.basename(path)):
                return f"the pull request edits {path}, which decides what it scans"
    return None


def _paths_named_in(workflow_text: str) -> set[str]:
    """Return the paths that a workflow may mean, from the root or from a folder that one of its steps enters."""
    text = _ROOT.sub(" ./", workflow_text)
    folders = list(dict.fromkeys(_ENTERED_FOLDER.findall(text)))[:_MOST_FOLDERS]
    paths = set()
    for word in set(_PATH_LIKE.findall(text)):
        # A bare word, such as "build", is too common to be taken for a file's name.
        if "." not in word and "/" not in word:
            continue
        for folder in ("", *folders):
            # With the slash in front, a `..` too many stays at the root.
            paths.add(posixpath.normpath(posixpath.join("/", folder, word)).removeprefix("/"))
    return paths
