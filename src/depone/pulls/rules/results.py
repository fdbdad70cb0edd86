"""Which of the runs, suites and statuses on a commit count, and what each says."""

from collections import defaultdict
from collections.abc import Iterator

from depone.core.text import listing
from depone.github.models import ACTIONS_APP, CheckRun, Checks, CheckSuite, OwnJob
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


def state_of(run: CheckRun | CheckSuite) -> CheckState:
    return _STATES.get(run.conclusion, "failing") if run.status == "completed" else "pending"


def own_run(checks: Checks, own: OwnJob | None) -> CheckRun | None:
    """The asking job's check run: an Actions run with that job's id, in that workflow run."""
    if own is None:
        return None
    suites = {suite.id for suite in checks.workflows.items if suite.run_id == own.run_id}
    mine = (run for run in checks.runs.items if run.id == own.job_id and run.app_id == ACTIONS_APP)
    return next((run for run in mine if run.suite_id in suites and run.status != "completed"), None)


def counted(merge_blockers: MergeBlockers, checks: Checks, own: OwnJob | None = None) -> list[CheckResult]:
    workflows = {suite.id: suite for suite in checks.workflows.items if suite.head_sha == checks.sha}
    ignored = [suite for suite in workflows.values() if suite.event not in _COUNTED_EVENTS]
    if ignored:
        names = listing(f"{suite.name} ({suite.event})" for suite in ignored)
        merge_blockers.note(CI, f"GitHub does not count these workflow runs, because of what started them: {names}.")
    newest = _newest([suite for suite in workflows.values() if suite.event in _COUNTED_EVENTS])
    mine = own_run(checks, own)
    if mine:
        merge_blockers.note(CI, f"The job that is asking, {mine.name} (id {mine.id}), is left out.")
    runs = [run for run in checks.runs.items if run.head_sha == checks.sha]
    results = [
        CheckResult(
            name=run.name,
            source="check_run",
            state=state_of(run),
            status=run.status,
            conclusion=run.conclusion,
            app_id=run.app_id,
            id=run.id,
            url=run.url,
        )
        for run in _current(runs, workflows, newest)
        if run is not mine
    ]
    bare = [s for s in checks.suites.items if s.id not in workflows and s.head_sha == checks.sha]
    results += _unexplained([*newest.values(), *bare], runs, whole=checks.runs.gap is None)
    results += [
        CheckResult(
            name=status.context,
            source="commit_status",
            state=_STATES[status.state] if status.state in ("success", "pending") else "failing",
            conclusion=status.state,
            app_id=status.app_id,
            url=status.url,
        )
        for status in checks.statuses.items
    ]
    return sorted(results, key=lambda result: (result.name, result.source, result.id or 0, result.state))


def _newest(suites: list[CheckSuite]) -> dict[int, CheckSuite]:
    """Each workflow's last run for each event. A cancelled one gives way to a later run for any event."""
    by_age = sorted(suites, key=lambda suite: suite.run_id or 0)
    last = {suite.workflow: suite for suite in by_age}
    kept = {(suite.workflow, suite.event): suite for suite in by_age}.values()
    return {suite.id: suite for suite in kept if suite.conclusion != "cancelled" or last[suite.workflow] is suite}


def _current(runs: list[CheckRun], workflows: dict[int, CheckSuite], newest: dict[int, CheckSuite]) -> list[CheckRun]:
    """Of namesakes from one source the last counts. From different workflows or apps, all do."""
    groups: dict[tuple[object, ...], list[CheckRun]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.id):
        suite = workflows.get(run.suite_id or 0)
        source = (suite.workflow, suite.event) if suite else run.suite_id if run.app_id == ACTIONS_APP else None
        groups[run.app_id, source, run.name].append(run)
    chosen = []
    for group in groups.values():
        if group[-1].suite_id not in workflows:
            chosen.append(group[-1])
        elif live := [run for run in group if run.suite_id in newest]:
            # A later run that skips the job, as one started by a new label may, does not undo its result.
            earlier = [run for run in group if run.suite_id not in newest and run.conclusion in ("success", "failure")]
            chosen.append(earlier[-1] if earlier and live[-1].conclusion == "skipped" else live[-1])
    return chosen


def _unexplained(suites: list[CheckSuite], runs: list[CheckRun], *, whole: bool) -> Iterator[CheckResult]:
    """Workflows that wait or fail without a job to show for it. Every installed app gets a suite that stays queued."""
    states = defaultdict(set)
    for run in runs:
        states[run.suite_id].add(state_of(run))
    for suite in suites:
        state, seen = state_of(suite), states[suite.id]
        if suite.conclusion == "action_required" and not seen:
            state = "pending"
        waits = state == "pending" and "pending" not in seen and (suite.app_id == ACTIONS_APP or suite.conclusion)
        superseded = suite.run_id is None and suite.conclusion == "cancelled"
        if whole and (waits or (state == "failing" and not seen and not superseded)):
            yield CheckResult(
                name=suite.name,
                source="check_suite",
                state=state,
                status=suite.status,
                conclusion=suite.conclusion,
                app_id=suite.app_id,
                url=suite.url,
            )
