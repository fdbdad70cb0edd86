"""Which of the runs, suites and statuses on a commit count, and what each says."""

from collections import defaultdict
from collections.abc import Hashable

from depone.core.text import listing
from depone.github.models import ACTIONS_APP, CheckRun, Checks, CheckSuite, CommitStatus, OwnJob
from depone.pulls.models.gate import CheckResult, CheckState
from depone.pulls.rules.merge_blockers import CI, MergeBlockers

# GitHub's own list, and the queue's event, whose results stay on the commit that it merges.
_COUNTED_EVENTS = {
    "push",
    "pull_request",
    "pull_request_review",
    "pull_request_target",
    "deployment",
    "deployment_status",
    "merge_group",
}
_STATES: dict[str | None, CheckState] = {
    "success": "passing",
    "neutral": "skipped",
    "skipped": "skipped",
    "pending": "pending",
    None: "pending",
}
_STATUS_STATES: dict[str, CheckState] = {"success": "passing", "pending": "pending"}


def state_of(run: CheckRun | CheckSuite) -> CheckState:
    """Return the state of a run or suite. A conclusion that is not known counts as failing."""
    if run.status != "completed":
        return "pending"
    return _STATES.get(run.conclusion, "failing")


def own_run(checks: Checks, own_job: OwnJob | None) -> CheckRun | None:
    """Return the asking job's check run: an unfinished Actions run with that job's id, in that workflow run."""
    if own_job is None:
        return None
    suite_ids = {suite.id for suite in checks.workflows.items if suite.run_id == own_job.run_id}
    for run in checks.runs.items:
        is_that_job = run.id == own_job.job_id and run.app_id == ACTIONS_APP and run.suite_id in suite_ids
        if is_that_job and run.status != "completed":
            return run
    return None


def counted(blockers: MergeBlockers, checks: Checks, own_job: OwnJob | None = None) -> list[CheckResult]:
    """Return the results that count on a commit, sorted by name, and note in `blockers` what was left out."""
    workflows = {suite.id: suite for suite in checks.workflows.items if suite.head_sha == checks.sha}
    ignored = [suite for suite in workflows.values() if suite.event not in _COUNTED_EVENTS]
    if ignored:
        names = listing(f"{suite.name} ({suite.event})" for suite in ignored)
        blockers.note(CI, f"GitHub does not count these workflow runs, because of what started them: {names}.")
    newest = _newest_workflow_runs([suite for suite in workflows.values() if suite.event in _COUNTED_EVENTS])

    asking_run = own_run(checks, own_job)
    if asking_run:
        blockers.note(CI, f"The job that is asking, {asking_run.name} (id {asking_run.id}), is left out.")
    runs = [run for run in checks.runs.items if run.head_sha == checks.sha]
    results = [_run_result(run) for run in _current_runs(runs, workflows, newest) if run is not asking_run]

    # Whether a suite lacks jobs can be told only if every run was read.
    if checks.runs.gap is None:
        suites = list(newest.values())
        suites += [suite for suite in checks.suites.items if suite.id not in workflows and suite.head_sha == checks.sha]
        results += _unexplained_suites(suites, runs)

    results += [_status_result(status) for status in checks.statuses.items]
    return sorted(results, key=lambda result: (result.name, result.source, result.id or 0, result.state))


def _newest_workflow_runs(suites: list[CheckSuite]) -> dict[int, CheckSuite]:
    """Return each workflow's last run for each event, by suite id."""
    last_of_workflow = {}
    last_for_event = {}
    for suite in sorted(suites, key=lambda suite: suite.run_id or 0):
        last_of_workflow[suite.workflow] = suite
        last_for_event[suite.workflow, suite.event] = suite

    newest = {}
    for suite in last_for_event.values():
        # A cancelled run gives way to a later run for any event.
        if suite.conclusion != "cancelled" or last_of_workflow[suite.workflow] is suite:
            newest[suite.id] = suite
    return newest


def _current_runs(
    runs: list[CheckRun], workflows: dict[int, CheckSuite], newest: dict[int, CheckSuite]
) -> list[CheckRun]:
    """Return the runs that count. Of namesakes from one source only one does; from different sources, all do."""
    namesakes: dict[Hashable, list[CheckRun]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.id):
        namesakes[run.app_id, _source_of(run, workflows), run.name].append(run)

    current = []
    for group in namesakes.values():
        deciding = _deciding_run(group, workflows, newest)
        if deciding:
            current.append(deciding)
    return current


def _source_of(run: CheckRun, workflows: dict[int, CheckSuite]) -> Hashable:
    """Return what sets a run apart from a namesake of the same app."""
    suite = workflows.get(run.suite_id or 0)
    if suite:
        return suite.workflow, suite.event
    if run.app_id == ACTIONS_APP:
        # Its workflow is not known, so each suite must be taken for a workflow of its own.
        return run.suite_id
    return None


def _deciding_run(
    group: list[CheckRun], workflows: dict[int, CheckSuite], newest: dict[int, CheckSuite]
) -> CheckRun | None:
    """Return the one of some namesakes, given oldest first, that counts. None does if the newest run lacks the job."""
    if group[-1].suite_id not in workflows:
        return group[-1]
    in_newest = [run for run in group if run.suite_id in newest]
    if not in_newest:
        return None
    latest = in_newest[-1]
    earlier = [run for run in group if run.suite_id not in newest and run.conclusion in ("success", "failure")]
    if latest.conclusion == "skipped" and earlier:
        # A later run that skips the job, as one started by a new label may, does not undo its result.
        return earlier[-1]
    return latest


def _unexplained_suites(suites: list[CheckSuite], runs: list[CheckRun]) -> list[CheckResult]:
    """Return a result for each workflow or suite that waits or fails without a job to show for it."""
    job_states = defaultdict(set)
    for run in runs:
        job_states[run.suite_id].add(state_of(run))

    results = []
    for suite in suites:
        state = _unexplained_state(suite, job_states[suite.id])
        if state:
            results.append(_suite_result(suite, state))
    return results


def _unexplained_state(suite: CheckSuite, job_states: set[CheckState]) -> CheckState | None:
    """Return a suite's state, or None if it adds nothing to those of its jobs."""
    state = state_of(suite)
    if suite.conclusion == "action_required" and not job_states:
        # It waits until a maintainer lets it run.
        state = "pending"

    if state == "pending" and "pending" not in job_states:
        # Every installed app gets a suite that stays queued, whether or not it will ever report.
        if suite.app_id == ACTIONS_APP or suite.conclusion:
            return "pending"
    if state == "failing" and not job_states:
        is_superseded = suite.run_id is None and suite.conclusion == "cancelled"
        if not is_superseded:
            return "failing"
    return None


def _run_result(run: CheckRun) -> CheckResult:
    return CheckResult(
        name=run.name,
        source="check_run",
        state=state_of(run),
        status=run.status,
        conclusion=run.conclusion,
        app_id=run.app_id,
        id=run.id,
        url=run.url,
    )


def _suite_result(suite: CheckSuite, state: CheckState) -> CheckResult:
    return CheckResult(
        name=suite.name,
        source="check_suite",
        state=state,
        status=suite.status,
        conclusion=suite.conclusion,
        app_id=suite.app_id,
        url=suite.url,
    )


def _status_result(status: CommitStatus) -> CheckResult:
    return CheckResult(
        name=status.context,
        source="commit_status",
        state=_STATUS_STATES.get(status.state, "failing"),
        conclusion=status.state,
        app_id=status.app_id,
        url=status.url,
    )
