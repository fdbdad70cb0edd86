"""`ci:aggregate`: did everything that must pass on this commit pass? Pull requests and releases share it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.evidence import Evidence, Finding
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory, Rule
from depone.core.text import count, listing
from depone.github.models import Checks, NeededCheck, OwnJob
from depone.policy.schema import Policy
from depone.pulls.models.gate import CheckResult
from depone.pulls.rules.merge_blockers import CI, MergeBlockers
from depone.pulls.rules.results import counted, own_run

FAILED = Rule(
    "ci.failed",
    "high",
    "platform",
    "A check failed on this commit, and the policy does not list it as optional.",
    "Fix what the check reports, or run it again if the fault is not in the change.",
)
RULES = (FAILED,)


@dataclass(frozen=True)
class Outcome:
    results: tuple[CheckResult, ...]
    required: tuple[NeededCheck, ...]
    # The names of the required checks that have not reported.
    missing: tuple[str, ...]
    findings: tuple[Finding, ...]
    # GitHub requires the very job that is asking, so it cannot allow the merge yet.
    waits_for_own_job: bool

    def evidence(self, blockers: MergeBlockers, factory: EvidenceFactory) -> Evidence:
        counts = Counter(result.state for result in self.results)
        reason = f"{count(counts['passing'], 'check')} passed"
        if counts["skipped"]:
            reason += f", {counts['skipped']:,} skipped"
        return blockers.evidence(factory, CI, f"{reason}.", "github_check_run")


def judge(
    blockers: MergeBlockers,
    head: Checks,
    by_github: Sequence[NeededCheck],
    policy: Policy,
    *,
    merge: Checks | None = None,
    own_job: OwnJob | None = None,
    own_status: str | None = None,
    github_allows: bool = False,
    tests_ran: bool = False,
) -> Outcome:
    """Add to `blockers` each check that fails, is running or is missing, and return the results that count.

    `by_github` are the checks that the branch requires. `merge` is what was reported on GitHub's test merge commit.
    `own_status` names the status that this verdict replaces. With `tests_ran`, CI need not stand for the tests.
    """
    commits = [head]
    if merge:
        commits.append(merge)
    for checks in commits:
        _report_gaps(blockers, checks, github_allows)
    all_read = not any(checks.runs.gap or checks.statuses.gap for checks in commits)

    on_head = counted(blockers, head, own_job)
    if own_status:
        on_head = [result for result in on_head if not _is_status(result, own_status)]
    on_merge = counted(blockers, merge) if merge else []
    if on_merge:
        blockers.note(CI, "The test merge commit carries results, so it decides the required checks.")

    by_policy = [NeededCheck(name=check.name, app_id=check.app_id) for check in policy.required_checks]
    required = tuple(dict.fromkeys([*by_github, *by_policy]))
    results = _marked(_combined(on_merge, on_head), required, policy)
    # A commit status cannot meet a check that the policy requires.
    runs = [result for result in results if result.source == "check_run"]

    own_checks = _checks_of_own_job(head, own_job, required)
    own_checks += [check for check in required if own_status and _has_name(check, own_status)]
    missing = []
    if all_read:
        unanswered = _unanswered(by_github, on_merge or on_head) + _unanswered(by_policy, runs)
        missing = [check for check in dict.fromkeys(unanswered) if check not in own_checks]
    for check in missing:
        _report_missing(blockers, check, results, by_policy=check in by_policy)

    _report_skipped(blockers, by_policy, runs)
    _note_optional(blockers, results)
    failed = _report_failed(blockers, results, head, github_allows)
    _report_waiting(blockers, results)
    if all_read and not tests_ran:
        _report_lack_of_evidence(blockers, results)

    return Outcome(
        results=tuple(results),
        required=required,
        missing=tuple(dict.fromkeys(check.name for check in missing)),
        findings=tuple(_finding(result, head.logs.get(str(result.id))) for result in failed),
        waits_for_own_job=any(check in by_github for check in own_checks),
    )


def failed_jobs(checks: Checks) -> list[int]:
    """Return the ids of the Actions jobs whose logs are worth reading."""
    actions_app = checks.actions_app
    job_ids = []
    for result in counted(MergeBlockers(), checks):
        if result.id and result.app_id == actions_app and result.conclusion in ("failure", "timed_out"):
            job_ids.append(result.id)
    return job_ids


def _combined(on_merge: list[CheckResult], on_head: list[CheckResult]) -> list[CheckResult]:
    """Return the test merge commit's results, then those of the head that have no namesake among them."""
    names_on_merge = {result.name.casefold() for result in on_merge}
    only_on_head = [result for result in on_head if result.name.casefold() not in names_on_merge]
    return on_merge + only_on_head


def _marked(results: list[CheckResult], required: Sequence[NeededCheck], policy: Policy) -> list[CheckResult]:
    """Return the results with `required` and `optional` set. The policy cannot make a required check optional."""
    optional_names = {name.casefold() for name in policy.optional_checks}
    marked = []
    for result in results:
        is_required = any(_may_answer(result, check) for check in required)
        is_optional = not is_required and result.name.casefold() in optional_names
        marked.append(result.model_copy(update={"required": is_required, "optional": is_optional}))
    return marked


def _checks_of_own_job(head: Checks, own_job: OwnJob | None, required: Sequence[NeededCheck]) -> list[NeededCheck]:
    """Return the required checks that the asking job itself will answer."""
    run = own_run(head, own_job)
    if run is None:
        return []
    return [check for check in required if _has_name(check, run.name) and check.app_id in (None, run.app_id)]


def _unanswered(checks: Sequence[NeededCheck], results: Sequence[CheckResult]) -> list[NeededCheck]:
    unanswered = []
    for check in checks:
        if not any(_answers(result, check) for result in results):
            unanswered.append(check)
    return unanswered


def _has_name(check: NeededCheck, name: str) -> bool:
    return name.casefold() == check.name.casefold()


def _is_status(result: CheckResult, name: str) -> bool:
    return result.source == "commit_status" and result.name.casefold() == name.casefold()


def _is_namesake(result: CheckResult, check: NeededCheck) -> bool:
    """Return whether a check run or a status has a required check's name. A workflow's name never counts."""
    return result.source != "check_suite" and _has_name(check, result.name)


def _answers(result: CheckResult, check: NeededCheck) -> bool:
    """Return whether a result is that of a required check: of its name, and from its app if it names one."""
    return _is_namesake(result, check) and check.app_id in (None, result.app_id)


def _may_answer(result: CheckResult, check: NeededCheck) -> bool:
    if result.source == "commit_status":
        # The app behind a status is not known for certain, so the name is enough.
        return _has_name(check, result.name)
    return _answers(result, check)


def _report_gaps(blockers: MergeBlockers, checks: Checks, github_allows: bool) -> None:
    """Add a blocker for each part of a commit's checks that could not be read, and that matters."""
    blockers.unread(CI, "check_runs", "Check runs", checks.runs.gap)
    blockers.unread(CI, "commit_statuses", "Commit statuses", checks.statuses.gap)
    if not checks.runs.gap:
        blockers.unread(CI, "check_suites", "Check suites", checks.suites.gap)

    gap = checks.workflows.gap
    if gap is None:
        return
    uses_actions = checks.actions_app in {run.app_id for run in checks.runs.items}
    if gap.hidden and not uses_actions:
        return
    if gap.kind == "not_found" and github_allows:
        blockers.note(CI, "GitHub lists no workflow runs, so what started each job is not known.")
    else:
        blockers.unread(CI, "workflow_runs", "Workflow runs", gap)


def _report_missing(
    blockers: MergeBlockers, check: NeededCheck, results: list[CheckResult], *, by_policy: bool
) -> None:
    message = f"The required check {check.name} has not reported"
    if by_policy:
        message = f"[ci.required_checks] {message}"
    if check.app_id and any(_is_namesake(result, check) for result in results):
        message += f" from app {check.app_id}; a result of that name from another source does not count"
    remedy = f"Wait for {check.name}. If it never starts, look at its workflow's triggers and path filters."
    blockers.add("pending", CI, f"{message}.", remedy)


def _report_skipped(blockers: MergeBlockers, by_policy: Sequence[NeededCheck], runs: list[CheckResult]) -> None:
    """Add a blocker for each check of the policy's that was skipped. GitHub would take that as a pass."""
    for check in by_policy:
        if any(_answers(run, check) and run.state == "skipped" for run in runs):
            message = f"[ci.required_checks] The policy requires {check.name} to succeed, and it was skipped."
            blockers.add("pending", CI, message, f"Make {check.name} run on this commit.")


def _note_optional(blockers: MergeBlockers, results: list[CheckResult]) -> None:
    names = [result.name for result in results if result.optional and result.state in ("failing", "pending")]
    if names:
        blockers.note(CI, f"Optional by policy, and not passing: {listing(names)}.")


def _report_failed(
    blockers: MergeBlockers, results: list[CheckResult], head: Checks, github_allows: bool
) -> list[CheckResult]:
    """Add a blocker for the checks that failed and are not optional, and return them."""
    failed = [result for result in results if result.state == "failing" and not result.optional]
    if head.workflows.gap:
        # Without workflow runs, an old failure cannot be told from another workflow's, so it is a gap instead.
        certain = [result for result in failed if not _passed_later(result, head)]
        if len(certain) < len(failed):
            blockers.unread(CI, "workflow_runs", "Workflow runs", head.workflows.gap)
        failed = certain
    if not failed:
        return []

    message = f"Failed: {listing(result.name for result in failed)}."
    required_are_green = not any(result.required and result.state in ("failing", "pending") for result in results)
    # Another blocker may be a required check that is missing, or that could not be read.
    nothing_else_in_the_way = github_allows or not blockers.holds(CI)
    if required_are_green and nothing_else_in_the_way:
        message += " No required check failed, so GitHub itself would allow the merge."
    blockers.add("failing", CI, message, FAILED.remedy)
    return failed


def _passed_later(failed: CheckResult, head: Checks) -> bool:
    """Return whether an Actions job of the same name passed in a later run. One in the same run is another leg."""
    if failed.app_id != head.actions_app or not failed.id:
        return False
    namesakes = [run for run in head.runs.items if run.name == failed.name and run.app_id == failed.app_id]
    own_suites = {run.suite_id for run in namesakes if run.id == failed.id}
    later = [run for run in namesakes if run.id > failed.id and run.suite_id not in own_suites]
    return any(run.conclusion == "success" for run in later)


def _report_waiting(blockers: MergeBlockers, results: list[CheckResult]) -> None:
    """Add blockers for the checks that wait for a maintainer, and for those that are running."""
    need_approval = []
    running = []
    for result in results:
        if result.state != "pending" or result.optional:
            continue
        if "action_required" in (result.conclusion, result.status):
            need_approval.append(result.name)
        else:
            running.append(result.name)

    if need_approval:
        message = f"These workflows wait until a maintainer approves them: {listing(need_approval)}."
        blockers.add("pending", CI, message, "Ask a maintainer to approve the workflow runs.")
    if running:
        blockers.add("pending", CI, f"Still running: {listing(running)}.", "Wait for the checks, then ask again.")


def _report_lack_of_evidence(blockers: MergeBlockers, results: list[CheckResult]) -> None:
    """Add a blocker if nothing stands in the way, and yet no check passed."""
    if blockers.holds(CI) or any(result.state == "passing" for result in results):
        return
    if not results:
        cause = "No check has reported on this commit"
    elif all(result.state == "skipped" for result in results):
        cause = "Every check was skipped"
    else:
        # An optional check has failed, or is still running.
        cause = "No check passed"
    blockers.add("no_evidence", CI, f"{cause}, so nothing shows that it works.", "Run the tests in CI on this commit.")


def _finding(result: CheckResult, log: str | Gap | None) -> Finding:
    message = f"{result.name}: {result.conclusion}"
    if result.url:
        message += f" ({result.url})"
    if isinstance(log, Gap):
        return FAILED.finding(f"{message}. Its log could not be read: {log.detail}.")
    return FAILED.finding(message).model_copy(update={"log": log})
