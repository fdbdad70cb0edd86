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
# CodeQL's default set-up has no workflow file. Other runs of the event "dynamic", such as Dependabot's, are no checks.
_CODE_SCANNING = "dynamic/github-code-scanning/"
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


def status_name(base_branch: str) -> str:
    """Return the name of Depone's commit status. It holds the base, so that no pass outlasts a change of base."""
    return f"depone/{base_branch}"


def own_run(checks: Checks, own_job: OwnJob | None) -> CheckRun | None:
    """Return the asking job's check run: an unfinished Actions run with that job's id, in that workflow run."""
    if own_job is None:
        return None
    suite_ids = {suite.id for suite in checks.workflows.items if suite.run_id == own_job.run_id}
    for run in checks.runs.items:
        is_that_job = run.id == own_job.job_id and run.app_id == checks.actions_app and run.suite_id in suite_ids
        if is_that_job and run.status != "completed":
            return run
    return None


def counted(blockers: MergeBlockers, checks: Checks, own_job: OwnJob | None = None) -> list[CheckResult]:
    """Return the results that count on a commit, sorted by name, and note in `blockers` what was left out."""
    workflows = {suite.id: suite for suite in checks.workflows.items if suite.head_sha == checks.sha}
    ignored = [suite for suite in workflows.values() if not _is_counted(suite)]
    if ignored:
        names = listing(f"{suite.name} ({suite.event})" for suite in ignored)
        blockers.note(CI, f"GitHub does not count these workflow runs, because of what started them: {names}.")
    newest = _newest_workflow_runs([suite for suite in workflows.values() if _is_counted(suite)])

    asking_run = own_run(checks, own_job)
    if asking_run:
        blockers.note(CI, f"The job that is asking, {asking_run.name} (id {asking_run.id}), is left out.")
    runs = [run for run in checks.runs.items if run.head_sha == checks.sha]
    others = [run for run in runs if not _is_same_job(run, asking_run, workflows)]
    current = _current_runs(others, workflows, newest, checks.actions_app)
    _report_shared_runs(blockers, others, current, workflows)
    results = [_run_result(run) for run in current]

    # Whether a suite lacks jobs can be told only if every run was read.
    if checks.runs.gap is None:
        suites = list(newest.values())
        suites += [suite for suite in checks.suites.items if suite.id not in workflows and suite.head_sha == checks.sha]
        results += _unexplained_suites(suites, runs)

    results += [_status_result(status) for status in checks.statuses.items]
    return sorted(results, key=lambda result: (result.name, result.source, result.id or 0, result.state))


def _is_counted(suite: CheckSuite) -> bool:
    if suite.event == "dynamic":
        return (suite.workflow or "").startswith(_CODE_SCANNING)
    return suite.event in _COUNTED_EVENTS


def _is_same_job(run: CheckRun, asking_run: CheckRun | None, workflows: dict[int, CheckSuite]) -> bool:
    """Return whether a run is the asking job, or that job in another run of its workflow, as before a review."""
    if asking_run is None or run.name != asking_run.name:
        return False
    if run.suite_id == asking_run.suite_id:
        # A namesake in the same run is another leg of a matrix.
        return run is asking_run
    suite = workflows.get(run.suite_id or 0)
    asking_suite = workflows.get(asking_run.suite_id or 0)
    return suite is not None and asking_suite is not None and suite.workflow == asking_suite.workflow


def _series_of(suite: CheckSuite) -> Hashable:
    """Return what the workflow runs that replace one another have in common.

    Results belong to a commit, and several branches can have that commit as their head.
    """
    return suite.workflow, suite.event, suite.head_repo, suite.branch


def _newest_workflow_runs(suites: list[CheckSuite]) -> dict[int, CheckSuite]:
    """Return the last workflow run of each series, by suite id."""
    last_of_workflow = {}
    last_of_series = {}
    for suite in sorted(suites, key=lambda suite: suite.run_id or 0):
        last_of_workflow[suite.workflow] = suite
        last_of_series[_series_of(suite)] = suite

    newest = {}
    for suite in last_of_series.values():
        # A cancelled run gives way to a later run for any event.
        if suite.conclusion != "cancelled" or last_of_workflow[suite.workflow] is suite:
            newest[suite.id] = suite
    return newest


def _current_runs(
    runs: list[CheckRun], workflows: dict[int, CheckSuite], newest: dict[int, CheckSuite], actions_app: int | None
) -> list[CheckRun]:
    """Return the runs that count. A run can replace a namesake only if both come from one source."""
    namesakes: dict[Hashable, list[CheckRun]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.id):
        namesakes[run.app_id, _source_of(run, workflows, actions_app), run.name].append(run)

    current = []
    for group in namesakes.values():
        if group[-1].suite_id in workflows:
            current += _deciding_jobs(group, newest)
        elif group[-1].app_id == actions_app:
            # They are the legs of one matrix.
            current += group
        else:
            current.append(group[-1])
    return current


def _source_of(run: CheckRun, workflows: dict[int, CheckSuite], actions_app: int | None) -> Hashable:
    """Return what sets a run apart from a namesake of the same app."""
    suite = workflows.get(run.suite_id or 0)
    if suite:
        return _series_of(suite)
    if run.app_id == actions_app:
        # Its workflow is not known, so each suite must be taken for a workflow of its own.
        return run.suite_id
    return None


def _deciding_jobs(group: list[CheckRun], newest: dict[int, CheckSuite]) -> list[CheckRun]:
    """Return those of one series' namesakes, given oldest first, that count. The legs of a matrix may share a name."""
    latest = [run for run in group if run.suite_id in newest]
    earlier = [run for run in group if run.suite_id not in newest and run.conclusion in ("success", "failure")]
    if latest and earlier and all(run.conclusion == "skipped" for run in latest):
        # A later run that skips the job, as one started by a new label may, does not undo its result.
        return [run for run in group if run.suite_id == earlier[-1].suite_id]
    return latest


def _report_shared_runs(
    blockers: MergeBlockers, runs: list[CheckRun], current: list[CheckRun], workflows: dict[int, CheckSuite]
) -> None:
    """Add a blocker if a failure was replaced by a run that another pull request of the same branch may have started.

    GitHub does not say which pull request started a run, and each is tested against its own base.
    """
    pulls_of_series: dict[Hashable, set[int]] = defaultdict(set)
    for workflow_run in workflows.values():
        if (workflow_run.event or "").startswith("pull_request"):
            pulls_of_series[_series_of(workflow_run)].update(workflow_run.pulls)

    current_ids = {run.id for run in current}
    for run in runs:
        suite = workflows.get(run.suite_id or 0)
        if suite is None or run.id in current_ids or run.conclusion not in ("failure", "timed_out"):
            continue
        pulls = pulls_of_series[_series_of(suite)]
        if len(pulls) > 1:
            numbers = listing(f"#{number}" for number in sorted(pulls))
            message = f"{run.name} failed in an earlier run, and GitHub does not say which of {numbers} started it."
            blockers.add("policy_gap", CI, message, f"Run that failed job of {suite.name} again.")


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
