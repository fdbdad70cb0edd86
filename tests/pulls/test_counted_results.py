"""Which runs, suites and statuses on a commit count."""

import pytest

from depone.github.models import ACTIONS_APP, OwnJob
from depone.pulls.rules import ci, results
from depone.pulls.rules.merge_blockers import MergeBlockers
from pull_snapshots import OTHER, TIMED_OUT, assert_in_the_way, checks, job, status, suite, workflow_run

FAILED_FIRST = job("test", "failure", id=1, suite=1)
PASSED_LATER = job("test", id=2, suite=2)
ASKING = OwnJob(run_id=2, job_id=20)


def counted(*reported, own_job=None, **more):
    found = results.counted(MergeBlockers(), checks(*reported, **more), own_job)
    return [f"{result.name} {result.state}" for result in found]


@pytest.mark.parametrize(
    ("reported", "state"),
    [
        (job("a", "success"), "passing"),
        (job("a", "neutral"), "skipped"),
        (job("a", "skipped"), "skipped"),
        (job("a", "cancelled"), "failing"),
        (job("a", "never heard of"), "failing"),
        (job("a", None), "pending"),
        (job("a", "success", status="queued"), "pending"),
        (status("a", "success"), "passing"),
        (status("a", "pending"), "pending"),
        (status("a", "error"), "failing"),
    ],
)
def test_only_success_is_a_pass_and_an_unknown_word_is_a_failure(reported, state):
    assert counted(reported) == [f"a {state}"]


def test_results_are_listed_by_name_then_source_then_age():
    reported = [status("a", "error"), job("b", id=1), job("a", "failure", id=3), job("a", id=2)]
    assert counted(*reported) == ["a passing", "a failing", "a failing", "b passing"]


def test_what_ran_on_another_commit_does_not_count():
    assert counted(job(sha=OTHER), workflow_run(1, None, head_sha=OTHER), suite(5, "failure", head_sha=OTHER)) == []


@pytest.mark.parametrize(
    ("run", "counts"),
    [
        ({"event": "push"}, True),
        ({"event": "merge_group"}, True),
        ({"event": "dynamic", "workflow": "dynamic/github-code-scanning/codeql"}, True),
        ({"event": "dynamic", "workflow": "dynamic/dependabot/dependabot-updates"}, False),
        ({"event": "dynamic", "workflow": None}, False),
        ({"event": "workflow_dispatch"}, False),
        ({"event": "schedule"}, False),
    ],
)
def test_a_run_started_by_hand_a_schedule_or_dependabot_is_left_out_with_a_note(run, counts):
    blockers = MergeBlockers()
    found = results.counted(blockers, checks(job(), workflow_run(**run)))
    assert bool(found) == counts
    assert any(f"CI ({run['event']})" in text for _, text in blockers.notes) != counts


def test_a_workflows_newest_run_replaces_its_earlier_one_in_whatever_order_they_are_listed():
    assert counted(PASSED_LATER, FAILED_FIRST, workflow_run(2), workflow_run(1, "failure")) == ["test passing"]


@pytest.mark.parametrize(
    "later", [{"workflow": "other.yml"}, {"event": "push"}, {"branch": "other"}, {"head_repo": "fork/calc"}]
)
def test_a_namesake_from_another_workflow_event_or_branch_replaces_nothing(later):
    found = counted(FAILED_FIRST, PASSED_LATER, workflow_run(1, "failure"), workflow_run(2, **later))
    assert found == ["test failing", "test passing"]


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ([job("test", id=2, suite=1)], ["test failing", "test passing"]),
        ([job("test", id=2, suite=2, app=99)], ["test failing", "test passing"]),
        ([job("test", "skipped", id=2, suite=2), workflow_run(1), workflow_run(2)], ["test failing"]),
        (
            [job("test", "skipped", id=2, suite=2), job("test", id=3, suite=2), workflow_run(1), workflow_run(2)],
            ["test skipped", "test passing"],
        ),
        ([job("lint", id=2, suite=2), workflow_run(1), workflow_run(2)], ["lint passing"]),
    ],
    ids=["another leg", "another app", "skipped later", "run again in part", "dropped from the workflow"],
)
def test_a_failure_stands_until_its_own_workflow_really_runs_again(reported, expected):
    assert counted(FAILED_FIRST, *reported) == expected


@pytest.mark.parametrize(
    ("earlier", "state"),
    [
        (["failure", "success"], "passing"),
        (["failure", "failure", "success"], "passing"),
        (["success", "failure", "cancelled"], "failing"),
        (["cancelled"], "skipped"),
    ],
)
def test_a_skipped_job_keeps_the_last_result_that_it_had(earlier, state):
    reported = []
    for id, conclusion in enumerate([*earlier, "skipped"], 1):
        reported += [job("test", conclusion, id=id, suite=id), workflow_run(id)]
    assert counted(*reported) == [f"test {state}"]


def test_a_cancelled_run_gives_way_to_a_later_run_for_any_event():
    cancelled = [job("test", "cancelled"), workflow_run(1, "cancelled", event="push")]
    assert counted(*cancelled) == ["test failing"]
    assert counted(*cancelled, PASSED_LATER, workflow_run(2)) == ["test passing"]


def test_another_apps_last_run_of_a_name_is_the_one_that_counts():
    runs = [job("scan", conclusion, id=id, suite=id + 4, app=99) for id, conclusion in enumerate(["a", "b", "success"])]
    assert counted(*reversed(runs)) == ["scan passing"]


@pytest.mark.parametrize("later_suite", [1, 2])
def test_without_workflow_runs_no_actions_job_replaces_another(later_suite):
    found = counted(FAILED_FIRST, job("test", id=2, suite=later_suite), gaps={"workflows": TIMED_OUT})
    assert found == ["test failing", "test passing"]


@pytest.mark.parametrize(
    ("first", "run", "expected"),
    [
        ("failure", {"pulls": (8, 7)}, ["policy_gap: test failed in an earlier run, and GitHub does not say which"]),
        ("timed_out", {"pulls": (8, 7)}, ["policy_gap: which of #7, #8 started it"]),
        ("cancelled", {"pulls": (7, 8)}, []),
        ("failure", {"pulls": (7,)}, []),
        ("failure", {"pulls": (7, 8), "event": "push"}, []),
    ],
)
def test_a_replaced_failure_is_a_gap_only_if_another_pull_request_may_have_replaced_it(first, run, expected):
    blockers = MergeBlockers()
    results.counted(blockers, checks(PASSED_LATER, job("test", first), workflow_run(1, **run), workflow_run(2, **run)))
    assert_in_the_way(blockers.obstacles, *expected)


def test_a_failure_that_still_counts_is_no_gap_on_a_shared_branch():
    blockers = MergeBlockers()
    assert results.counted(blockers, checks(FAILED_FIRST, workflow_run(pulls=(7, 8))))[0].state == "failing"
    assert blockers.obstacles == []


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ([workflow_run(1, "startup_failure")], ["CI failing"]),
        ([workflow_run(1, "cancelled")], ["CI failing"]),
        ([workflow_run(1, "action_required")], ["CI pending"]),
        ([workflow_run(1, None)], ["CI pending"]),
        ([workflow_run(1, None), job()], ["CI pending", "test passing"]),
        ([workflow_run(1, None), job("test", None)], ["test pending"]),
        ([workflow_run(1, "failure"), FAILED_FIRST], ["test failing"]),
        ([workflow_run(1, "action_required"), job("test", "action_required")], ["test failing"]),
        ([workflow_run(1, "failure"), suite(1, "failure")], ["CI failing"]),
        ([suite(5, "failure")], ["App failing"]),
        ([suite(5, "action_required")], ["App pending"]),
        ([suite(5, None, app_id=ACTIONS_APP)], ["App pending"]),
        ([suite(5, None)], []),
        ([suite(5, "cancelled")], []),
        ([suite(5, "success")], []),
    ],
)
def test_a_workflow_or_suite_counts_where_no_job_shows_its_state(reported, expected):
    assert counted(*reported) == expected


def test_a_workflow_is_not_taken_for_jobless_while_some_jobs_are_unread():
    assert counted(workflow_run(1, "failure"), gaps={"runs": TIMED_OUT}) == []


def test_the_asking_job_is_left_out_with_a_note():
    blockers = MergeBlockers()
    assert results.counted(blockers, checks(job("gate", None, id=20, suite=2), workflow_run(2, None)), ASKING) == []
    assert "gate (id 20), is left out" in blockers.notes[0][1]


@pytest.mark.parametrize(
    "lookalike",
    [
        job("gate", None, id=21, suite=2),
        job("gate", None, id=20, suite=1),
        job("gate", None, id=20, suite=2, app=99),
        job("gate", "failure", id=20, suite=2),
    ],
    ids=["another job", "another run", "another app", "finished"],
)
def test_a_caller_cannot_pass_another_check_off_as_its_own_job(lookalike):
    assert results.own_run(checks(lookalike, workflow_run(1), workflow_run(2)), ASKING) is None


@pytest.mark.parametrize(
    ("failed", "counts"),
    [
        ({"name": "gate", "suite": 1}, False),
        ({"name": "test", "suite": 1}, True),
        ({"name": "gate", "suite": 2}, True),
        ({"name": "gate", "suite": 3}, True),
        ({"name": "gate", "suite": 9}, True),
    ],
    ids=["itself before a review", "another job", "another leg", "another workflow", "an unknown workflow"],
)
def test_only_the_asking_jobs_own_earlier_failure_is_left_out(failed, counts):
    runs = [workflow_run(1), workflow_run(2, event="pull_request_review"), workflow_run(3, workflow="other.yml")]
    found = counted(job("gate", None, id=20, suite=2), job(conclusion="failure", **failed), *runs, own_job=ASKING)
    assert found == ([f"{failed['name']} failing"] if counts else [])


def test_logs_are_wanted_only_of_actions_jobs_that_failed_or_timed_out():
    ends = ["failure", "timed_out", "cancelled", "success"]
    jobs = [job(f"job {id}", conclusion, id=id) for id, conclusion in enumerate(ends, 1)]
    others = [job("scan", "failure", id=9, suite=9, app=99), workflow_run(2, "failure", workflow="broken.yml")]
    assert ci.failed_jobs(checks(*jobs, *others, workflow_run(1))) == [1, 2]
