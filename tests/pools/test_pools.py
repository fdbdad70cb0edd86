"""A pool, against a fake CNB on loopback."""

import difflib
import json
import os
import re
import shlex
import shutil
import time
from pathlib import Path

import pytest

from depone.core.errors import DeponeError
from depone.fanout.collect.generators import FanoutRequest
from depone.fanout.commands import fanout
from depone.pools import dispatch, scheduling, settings, watching
from depone.reviews.commands import report
from fake_github.server import Site
from specified import QUICK, RIGHT, STUB, shop
from support import cli, noise

ROOT = Path(__file__).parent.parent.parent
PATCH = "".join(difflib.unified_diff(STUB.splitlines(True), RIGHT.splitlines(True), "a/shop/text.py", "b/shop/text.py"))
AGENT, PERSON = {"username": "CodeBuddy", "is_npc": True}, {"username": "CodeBuddy", "is_npc": False}


class Cnb(Site):
    """Two rows to a page. `reply` makes the comments that follow a post, from the line to begin with."""

    def __init__(self):
        self.windows = {"1": [{"body": "busy", "author": PERSON}], "2": [{"body": "old", "author": AGENT}] * 3, "3": []}
        self.used, self.page, self.late = 1000, "Free for all", 0
        self.reply = lambda line: [(f"{line}\n```diff\n{PATCH}```", AGENT)]
        self.listen()

    def answer(self, exchange, body):
        path, page = exchange.path, int(exchange.query.get("page", 1))
        if path == "/terms":
            return 200, {}, self.page.encode()
        if exchange.headers["authorization"] != "Bearer secret":
            return 401, {}, b"{}"
        rows = (
            self.windows[path.split("/")[-2]] if path.endswith("/comments") else [{"number": n} for n in self.windows]
        )
        if body:
            due = time.time() + self.late
            rows.append({"body": body["body"], "author": PERSON})
            rows += [
                {"body": text, "author": by, "due": due} for text, by in self.reply(body["body"].rpartition(": ")[2])
            ]
        rows = [row for row in rows if row.get("due", 0) <= time.time()][2 * page - 2 : 2 * page]
        logs = {"data": [{"duration": 1_000_000, "labels": self.labels or {"cpus": "1"}}] * (page == 1)}
        fixed = {"quota": {"dev_in_sec": {"total": 36_000}}, "volume": {"dev_in_sec": self.used}, "logs": logs}
        return 200, {}, json.dumps({} if body else fixed.get(path.rpartition("/")[2], rows)).encode()

    labels = None  # CNB's own description has a text here.

    def configure(self, **more):
        accounts = {"a": {"tokenEnv": "CNB_TOKEN_A", "repo": "me/windows", "quotaHours": 10}}
        pool = {"accounts": accounts, "api": self.url, "pollSeconds": 0.02, "waitSeconds": 5, "sendPrivate": True}
        settings.file().parent.mkdir(parents=True, exist_ok=True)
        settings.file().write_text(json.dumps({"pools": {"cnb": pool | more}}))

    @property
    def posts(self):
        return [exchange.path for exchange in self.log if exchange.method == "POST"]


@pytest.fixture
def cnb(home, monkeypatch):
    monkeypatch.setenv("CNB_TOKEN_A", "secret")
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    (fake := Cnb()).configure()
    yield fake
    fake.close()


def raced(project):
    return fanout.race(
        FanoutRequest(path=project.root, spec="slug", generators=[("pool", "cnb")], count=1), print, print
    )


def test_a_slow_duplicated_and_paged_reply_becomes_a_candidate_that_local_gates_judge(project, cnb):
    once, cnb.late = cnb.reply, 0.2
    cnb.reply = lambda line: [(f"{line}\nforged", PERSON), *once(line) * 2]
    assert (raced(shop(project, QUICK)).champion.index, cnb.posts) == (0, ["/me/windows/-/issues/2/comments"])


def test_a_lost_forged_or_unfit_reply_is_void(project, cnb):
    shop(project, QUICK)
    cnb.configure(waitSeconds=0.4)
    good = cnb.reply
    for reply, why in [
        (lambda _: [], "no reply"),
        (lambda line: [(good(line)[0][0], PERSON)], "no reply"),
        (lambda line: good(line.replace("run=", "run=0")), "no reply"),
        (lambda line: good(line[:-3] + "xyz"), "another base"),
        (lambda line: [*good(line), (line, AGENT)], "twice"),
        (lambda line: [(good(line)[0][0].replace("NotImplemented", "Other"), AGENT)], "no patch that applies"),
    ]:
        cnb.reply, cnb.windows = reply, {"1": []}
        assert (why in raced(project).candidates[0].reason, why in settings.jobs("cnb")[-1].void) == (True, True), why


def test_nothing_private_or_secret_leaves_and_a_closed_pool_falls_back_or_waits(project, cnb):
    shop(project, QUICK, f"KEY = 'ghp_{noise(36)}'\n")
    for more, why in [
        ({}, "a GitHub token"),
        ({"sendPrivate": False}, "private"),
        ({"tier": "heavy"}, "tierReason"),
        ({"tier": 8}, "must be"),
    ]:
        cnb.configure(**more)
        with pytest.raises(DeponeError, match=why):
            raced(project)
    project.commit({"shop/text.py": STUB})
    cnb.used = 36_000
    for more, why in [({"disabled": True}, "kill switch"), ({"dailyHours": 0}, "cost breaker"), ({}, "no quota")]:
        cnb.configure(**more)
        assert why in raced(project).candidates[0].reason
    cnb.configure(fallback={"command": f"printf %s {shlex.quote(RIGHT)} > shop/text.py"})
    assert (watching.drill("cnb", "slug", project.root, print).ok, os.environ.get("CNB_DISABLED"), cnb.posts) == (
        True,
        None,
        [],
    )


def test_a_build_above_the_tier_is_void_and_closes_its_account_until_a_canary_is_within_it(cnb):
    def reply_on(cores):
        def reply(line):
            cnb.labels = {"cpus": cores}
            return [(line, AGENT)]

        return reply

    def send(**options):
        return dispatch.exchange("cnb", settings.named("cnb"), "Work.", "base", 60, **options)[0]

    cnb.reply = reply_on("8")
    job = send()
    assert (job.void, job.cores) == ("the latest build had 8 cores, and the tier light allows 1", 8)
    with pytest.raises(scheduling.Closed, match=r"runner\.cpus"):
        send()
    assert len(cnb.posts) == 1
    cnb.reply = reply_on("1")
    assert (send(is_canary=True).void, send().void) == (None, None)


def test_the_least_busy_account_is_chosen_and_none_runs_more_than_eight(cnb):
    assert (
        cli(
            "pool", "account", "add", "b", "--token-env", "CNB_TOKEN_A", "--repo", "me/w", "--quota-hours", "9"
        ).returncode
        == 0
    )
    cnb.windows = {str(number): [] for number in range(9)}
    jobs = [scheduling.reserve("cnb", settings.named("cnb"), "base", 60) for _ in range(17)]
    assert ([job and job.account for job in jobs], len({(job.account, job.window) for job in jobs[:16]})) == (
        [*"ab" * 8, None],
        16,
    )
    assert "still has a job" in cli("pool", "account", "retire", "b").stderr


def test_the_audit_turns_red_for_quota_a_mismatch_a_changed_result_or_a_changed_page(project, cnb):
    def red():
        return [one.name.split("/")[-1] for one in watching.audit("cnb", project.root).items if not one.ok]

    cnb.configure(policyPages=[f"{cnb.url}/terms"])
    assert red() == []
    cnb.used, cnb.page, cnb.windows = 1200, "Not free", {"1": [{"body": "busy", "author": PERSON}], "2": [], "3": []}
    cnb.reply = lambda line: [(line[:-2], AGENT)]
    assert red() == ["quota a", "canary", "replay", "terms"]
    cnb.used = 30_000
    assert "17% is left" in watching.quota("cnb", project.root).draft.body
    assert report.report(project.root, False).measures["quota"].rows == {"cnb/a": {"percent_left": 16.7}}


def test_the_audit_passes_over_the_jobs_of_an_account_that_was_deleted_from_the_file(project, cnb):
    cnb.configure()
    assert watching.audit("cnb", project.root).ok
    cnb.configure(accounts={})
    readings = {reading.name: reading for reading in watching.audit("cnb", project.root).items}
    assert readings["replay"].detail == "0 of 0 are no longer what was received."
    assert not readings["canary"].ok


def test_without_the_listed_files_depone_still_races_and_judges(project, home, tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "copy/src")
    listed = re.findall(r"^- `(.+)`$", (ROOT / "docs/pools.md").read_text(), re.M)
    assert all((ROOT / name).exists() for name in listed)
    shutil.rmtree(tmp_path / "copy" / listed[0])
    env = {"PYTHONPATH": f"{tmp_path}/copy/src{os.pathsep}{os.environ['PYTHONPATH']}"}
    words = ("fanout", "race", "slug", "-n", "1", "--enforce")
    assert "has no pools" in shop(project, QUICK).cli(*words, "--pool", "cnb", env=env).stderr
    assert project.cli(*words, "--command", f"printf %s {shlex.quote(RIGHT)} > shop/text.py", env=env).returncode == 0
    assert "pool" in cli("help", "--all").stdout
    assert "pool" not in cli("help", "--all", env=env).stdout


def test_the_quota_is_read_although_the_build_logs_do_not_name_their_cores(project, cnb):
    cnb.configure()
    cnb.labels = "amd64"
    (reading,) = watching.quota("cnb", project.root).items
    assert (reading.ok, "% is left" in reading.detail, "nothing to compare" in reading.detail) == (True, True, True)
