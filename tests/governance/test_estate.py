import asyncio
import json

import pytest

from depone.core.errors import DeponeError
from depone.governance.commands import changeset as changeset_command
from depone.governance.commands import fleet as fleet_command
from support import cli

API = {"id": "api", "pull": "acme/calc#7", "provides": {"orders": "2.1.0"}}
WEB = {"id": "web", "pull": "acme/web#8", "requires": {"orders": ">=2,<3"}, "owner": "@acme/front"}


def judged(tmp_path, *changes):
    (file := tmp_path / "set.yml").write_text(json.dumps({"changes": changes}))
    return asyncio.run(changeset_command.change_set(file, 30, print))


def test_a_change_set_is_ordered_and_each_member_stands_on_its_own_evidence(hub, tmp_path):
    hub.twins, producer = ["acme/web"], hub.pull
    consumer = hub.propose(number=8, green=False)
    hub.workflow({"test": "failure"})
    result = judged(tmp_path, WEB, API)
    assert (result.verdict, result.merge_order, result.rollout) == ("blocked", ("api", "web"), "not_started")
    assert [(one.verdict, one.sha) for one in result.members] == [("ready", producer.head), ("blocked", consumer.head)]
    assert [(one.member, one.owner) for one in result.blockers] == [("web", "@acme/front")]
    consumer.state = "merged"
    result = judged(tmp_path, WEB, API)
    assert (result.verdict, result.rollout, result.rollback_order) == ("blocked", "out_of_order", ("web",))
    producer.state = "merged"
    assert (judged(tmp_path, WEB, API).verdict, judged(tmp_path, WEB, API).rollback_order) == ("ready", ("web", "api"))
    assert "provides 3.0" in judged(tmp_path, WEB, API | {"provides": {"orders": "3.0"}}).blockers[0].message
    assert judged(tmp_path, WEB, API | {"pull": "acme/gone#1"}).verdict == "needs_evidence"
    with pytest.raises(DeponeError, match="cycle"):
        judged(tmp_path, WEB, API | {"needs": ["web"]})


def test_a_fleet_stops_at_the_rate_limit_and_resumes_for_the_same_token_only(hub, monkeypatch):
    def audited():
        hub.log.clear()
        return asyncio.run(fleet_command.fleet("acme", 5, False, print)), len(hub.asked("/pulls$"))

    hub.twins = [f"acme/r{number}" for number in range(7)]
    hub.fail("/r6/", 403, "API rate limit exceeded", headers={"retry-after": "900"})
    first, _ = audited()
    assert (first.verdict, 0 < first.left < 8, "Try again after" in first.summary) == ("needs_evidence", True, True)
    hub.faults.clear()
    hub.tokens.add("another")
    with monkeypatch.context() as patch:
        patch.setenv("GITHUB_TOKEN", "another")
        assert audited()[1] == 8
    resumed, asked = audited()
    assert (resumed.left, len(resumed.repositories), asked) == (0, 8, first.left)
    hub.classic, hub.twins = None, []
    done = cli("fleet", "acme", "--enforce")
    assert (done.returncode, "acme/calc: unprotected" in done.stdout, "1 of 1" in done.stderr) == (1, True, True)


def test_a_fleet_gives_each_pull_requests_verdict_and_goes_on_where_the_quota_ran_low(hub):
    hub.propose(number=8, draft=True)
    hub.fail("/pulls/8$", headers={"x-ratelimit-remaining": "3"})
    first = asyncio.run(fleet_command.fleet("acme", 30, False, print))
    assert (first.left, "nearly used up" in first.summary, hub.asked("/pulls/7")) == (1, True, [])
    hub.log.clear()
    result = asyncio.run(fleet_command.fleet("acme", 30, False, print))
    assert (result.left, hub.asked("/pulls/8")) == (0, [])
    assert [(pull.number, pull.verdict, pull.reason) for pull in result.repositories[0].pulls] == [
        (8, "needs_evidence", "It is a draft."),
        (7, "ready", "All required evidence is verified."),
    ]
