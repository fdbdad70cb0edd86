"""`ci:aggregate`: did everything that must pass on this commit pass? Pull requests and releases share it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.evidence import Evidence, Finding
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory, Rule
from depone.core.text import count, listing
from depone.github.models import ACTIONS_APP, Checks, NeededCheck, OwnJob
from depone.policy.schema import Policy
from depone.pulls.models.gate import CheckResult
from depone.pulls.rules import results as reading
from depone.pulls.rules.merge_blockers import CI, MergeBlockers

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
    missing: tuple[str, ...]
    findings: tuple[Finding, ...]
    waits_for_own_job: bool

    def evidence(self, merge_blockers: MergeBlockers, factory: EvidenceFactory) -> Evidence:
        tally = Counter(result.state for result in self.results)
        skipped = f", {tally['skipped']:,} skipped" if tally["skipped"] else ""
        return merge_blockers.evidence(
            factory, CI, f"{count(tally['passing'], 'check')} passed{skipped}.", "github_check_run"
        )


def judge(
    merge_blockers: MergeBlockers,
    head: Checks,
    demanded: Sequence[NeededCheck],
    policy: Policy,
    *,
    merge: Checks | None = None,
    own: OwnJob | None = None,
    github_allows: bool = False,
) -> Outcome:
    """`demanded` are GitHub's required checks. Where the test merge commit carries results, they decide."""
    for checks in filter(None, (head, merge)):
        _gaps(merge_blockers, checks, github_allows)
    on_head = reading.counted(merge_blockers, head, own)
    on_merge = reading.counted(merge_blockers, merge) if merge else []
    if on_merge:
        merge_blockers.note(CI, "The test merge commit carries results, so it decides the required checks.")
    decided = {result.name.casefold() for result in on_merge}
    wanted = [NeededCheck(name=check.name, app_id=check.app_id) for check in policy.required_checks]
    required = tuple(dict.fromkeys([*demanded, *wanted]))
    optional = {name.casefold() for name in policy.optional_checks}
    results = []
    for result in (*on_merge, *(result for result in on_head if result.name.casefold() not in decided)):
        needed = any(_answers(result, check) or _unattributed(result, check) for check in required)
        spared = not needed and result.name.casefold() in optional
        results.append(result.model_copy(update={"required": needed, "optional": spared}))
    mine = reading.own_run(head, own)
    asking = [check for check in required if mine and _same(mine.name, check) and check.app_id in (None, ACTIONS_APP)]
    whole = not any(checks.runs.gap or checks.statuses.gap for checks in filter(None, (head, merge)))
    absent = [check for check in demanded if not any(_answers(result, check) for result in on_merge or on_head)]
    runs = [result for result in results if result.source == "check_run"]
    absent += [check for check in wanted if not any(_answers(result, check) for result in runs)]
    absent = [check for check in dict.fromkeys(absent) if check not in asking and whole]
    for check in absent:
        _missing(merge_blockers, check, results, by_policy=check in wanted)
    for check in wanted:
        if any(_answers(result, check) and result.state == "skipped" for result in runs):
            message = f"[ci.required_checks] The policy requires {check.name} to succeed, and it was skipped."
            merge_blockers.add("pending", CI, message, f"Make {check.name} run on this commit.")
    findings = _states(merge_blockers, results, head, github_allows)
    if whole and not any(result.state == "passing" for result in results) and not merge_blockers.holds(CI):
        told = "Every check was skipped" if results else "No check has reported on this commit"
        merge_blockers.add(
            "no_evidence", CI, f"{told}, so nothing shows that it works.", "Run the tests in CI on this commit."
        )
    missing = tuple(dict.fromkeys(check.name for check in absent))
    return Outcome(tuple(results), required, missing, tuple(findings), any(check in demanded for check in asking))


def failed_jobs(checks: Checks) -> list[int]:
    """The Actions jobs whose logs are worth reading."""
    failed = (
        result for result in reading.counted(MergeBlockers(), checks) if result.conclusion in ("failure", "timed_out")
    )
    return [result.id for result in failed if result.id and result.app_id == ACTIONS_APP]


def _same(name: str, check: NeededCheck) -> bool:
    return name.casefold() == check.name.casefold()


def _answers(result: CheckResult, check: NeededCheck) -> bool:
    return result.source != "check_suite" and _same(result.name, check) and check.app_id in (None, result.app_id)


def _unattributed(result: CheckResult, check: NeededCheck) -> bool:
    return result.source == "commit_status" and _same(result.name, check)


def _gaps(merge_blockers: MergeBlockers, checks: Checks, github_allows: bool) -> None:
    merge_blockers.unread(CI, "check_runs", "Check runs", checks.runs.gap)
    merge_blockers.unread(CI, "commit_statuses", "Commit statuses", checks.statuses.gap)
    merge_blockers.unread(CI, "check_suites", "Check suites", None if checks.runs.gap else checks.suites.gap)
    gap = checks.workflows.gap
    uses_actions = any(run.app_id == ACTIONS_APP for run in checks.runs.items)
    if gap and gap.hidden and not uses_actions:
        return
    if gap and gap.kind == "not_found" and github_allows:
        merge_blockers.note(CI, "GitHub lists no workflow runs, so what started each job is not known.")
    else:
        merge_blockers.unread(CI, "workflow_runs", "Workflow runs", gap)


def _missing(merge_blockers: MergeBlockers, check: NeededCheck, results: list[CheckResult], *, by_policy: bool) -> None:
    message = "[ci.required_checks] " * by_policy + f"The required check {check.name} has not reported"
    if check.app_id and any(_same(result.name, check) and result.source != "check_suite" for result in results):
        message += f" from app {check.app_id}; a result of that name from another source does not count"
    remedy = f"Wait for {check.name}. If it never starts, look at its workflow's triggers and path filters."
    merge_blockers.add("pending", CI, f"{message}.", remedy)


def _states(
    merge_blockers: MergeBlockers, results: list[CheckResult], head: Checks, github_allows: bool
) -> list[Finding]:
    if spared := [result for result in results if result.optional and result.state in ("failing", "pending")]:
        merge_blockers.note(CI, f"Optional by policy, and not passing: {listing(result.name for result in spared)}.")
    binding = [result for result in results if not result.optional]
    failed = [result for result in binding if result.state == "failing"]
    if head.workflows.gap:  # Without workflow runs, an old failure cannot be told from another workflow's.
        failed = [result for result in failed if not any(_later_pass(other, result) for other in results)]
        if len(failed) < sum(result.state == "failing" for result in binding):
            merge_blockers.unread(CI, "workflow_runs", "Workflow runs", head.workflows.gap)
    waiting = [result for result in binding if result.state == "pending"]
    if failed:
        message = f"Failed: {listing(result.name for result in failed)}."
        if not any(result.required and result.state in ("failing", "pending") for result in results):
            sure = github_allows or not merge_blockers.holds(CI)
            message += " No required check failed, so GitHub itself would allow the merge." * sure
        merge_blockers.add("failing", CI, message, FAILED.remedy)
    held = [result for result in waiting if "action_required" in (result.conclusion, result.status)]
    if held:
        message = f"These workflows wait until a maintainer approves them: {listing(result.name for result in held)}."
        merge_blockers.add("pending", CI, message, "Ask a maintainer to approve the workflow runs.")
    if running := [result.name for result in waiting if result not in held]:
        merge_blockers.add("pending", CI, f"Still running: {listing(running)}.", "Wait for the checks, then ask again.")
    return [_finding(result, head.logs.get(str(result.id))) for result in failed]


def _later_pass(other: CheckResult, result: CheckResult) -> bool:
    same = other.name == result.name and other.app_id == result.app_id == ACTIONS_APP
    return same and other.state == "passing" and (other.id or 0) > (result.id or 0) > 0


def _finding(result: CheckResult, log: str | Gap | None) -> Finding:
    message = f"{result.name}: {result.conclusion}" + (f" ({result.url})" if result.url else "")
    if isinstance(log, Gap):
        return FAILED.finding(f"{message}. Its log could not be read: {log.detail}.")
    return FAILED.finding(message).model_copy(update={"log": log})
