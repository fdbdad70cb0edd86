import json
from pathlib import Path

import pytest

from depone.governance.commands.replay import ReplayRequest, replay
from fake_github.world import CHANGE
from support import BROKEN, TESTS, cli, noise

SECRET = "ghp_" + noise(36)
LEAKS = f"a = '{SECRET}'\nb = 'ghp_' + '{noise(36, 2)}'\npassword = '{noise(24, 3)}'\n"
RELEASED = Path(__file__).parent.parent / "released"


def test_a_pull_requests_snapshot_replays_offline_to_the_same_digest_and_holds_no_secret(hub, tmp_path):
    hub.propose({**CHANGE, "keys.py": LEAKS}, body=f"It needs {SECRET} to halve.")
    job = hub.workflow({"lint": "failure"}, path="lint.yml")["jobs"]["lint"]
    hub.logs[job] = f"{noise(24, 3)} is wrong\n"
    plain, saving = (cli("assess-pr", 7, "--format=json", *more) for more in ((), ("--save-snapshot", "s.json")))
    hub.log.clear()
    again = cli("replay", "s.json", "--format=json", "--enforce")
    assert (again.returncode, again.stdout, hub.log) == (1, saving.stdout, [])
    assert json.loads(plain.stdout)["contentDigest"] == json.loads(again.stdout)["contentDigest"]
    assert again.stdout.count('"security.secret"') == 3
    kept = (tmp_path / "s.json").read_text() + plain.stdout
    assert not any(noise(*made) in kept for made in ((36,), (36, 2), (24, 3)))


def test_another_policy_can_be_tried_on_a_snapshot(hub, tmp_path):
    assert cli("pr", 7, "--save-snapshot", "s.json", "--enforce").returncode == 0
    rule = "review: {requiredReviewers: [{id: a.b, paths: ['**'], reviewers: ['@acme/core']}]}"
    (tmp_path / "new.yml").write_text(f"\ufeffschemaVersion: 1\r\n{rule}\r\n")
    done = cli("replay", "s.json", "--policy", "new.yml", "--enforce")
    assert done.returncode == 3
    assert "the snapshot does not hold it" in done.stdout
    (tmp_path / "new.yml").write_text("schemaVersion: 2\n")
    assert "new.yml:1" in cli("replay", "s.json", "--policy", "new.yml").stderr


def test_a_local_snapshot_replays_with_its_runs(project, tmp_path):
    skipped = TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")
    project.calc().write({"calc.py": BROKEN + LEAKS, "tests/test_calc.py": skipped})
    first = project.cli("check", "--format=json", "--save-snapshot", tmp_path / "s.json")
    assert '"tests.silenced"' in first.stdout
    assert cli("replay", tmp_path / "s.json", "--format=json").stdout == first.stdout
    assert SECRET not in (tmp_path / "s.json").read_text()
    assert project.cli("check", "--save-snapshot", tmp_path / "s.json").returncode == 2


@pytest.mark.parametrize(
    "text", ["", "{}", "[" * 100_000, '{"kind": "depone.snapshot", "schemaVersion": "9"}'], ids=len
)
def test_what_is_no_snapshot_is_refused(tmp_path, text):
    (tmp_path / "s.json").write_text(text)
    done = cli("replay", tmp_path / "s.json")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


@pytest.mark.parametrize(("name", "verdict"), [("pull", "blocked"), ("change", "blocked")])
def test_snapshots_of_format_one_still_open(name, verdict):
    assert replay(ReplayRequest(file=RELEASED / f"snapshot-1-{name}.json")).verdict == verdict
