"""All that a release stored still opens whole, replays to the same digest, and verifies.

`scripts/samples.py` had the release write the samples. When a test here fails, mend the code and not the sample.
"""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from depone.check.models.task import Task
from depone.core import clock
from depone.core.change import Document
from depone.core.evidence import Assessment
from depone.fanout.collect import discoveries
from depone.fanout.models import Race, Skeletons
from depone.github.client import Kept
from depone.governance.commands.replay import ReplayRequest, replay
from depone.guard.standing import GuardRules
from depone.history.models.review import Disposed, Revision
from depone.history.models.saved import Saved
from depone.ledger import audit, store
from depone.packets.collect.stored import read_packet
from depone.packets.models.packet import Packet
from depone.policy import spec
from depone.pools import settings as pools
from depone.pulls.models.gate import PullAssessment
from depone.signing.models import Decision, WaiverStanding
from depone.system.git.repository import Repository
from depone.tasks.collect import record, standing
from depone.tasks.models.inbox import Item
from depone.tasks.models.task import Cards, Grant
from specified import HYPOTHESIS
from support import Project

RELEASES = sorted(Path(__file__).parent.glob("*/samples"))
# Where the release did its work.
ORIGINAL_PLACE = "/tmp/example"
# The fields of an answer that are sentences for people, and may be reworded.
PROSE = ("message", "blockers", "nextSteps", "asked", "notes")

# The model of each kind of ledger entry. The other kinds hold plain JSON.
ENTRY_MODELS = {
    "check": Assessment,
    "decision": Decision,
    "disposition": Disposed,
    "grant": Grant,
    "heat": Race,
    "item": Item,
    "mutants": Assessment,
    "pr": PullAssessment,
    "race": Race,
    "review": Revision,
    "skeletons": Skeletons,
    "task": Task,
    "verify": Assessment,
    "waiver": WaiverStanding,
}
FILE_MODELS = {
    "files/check-blocked.json": Assessment,
    "files/check-ready.json": Assessment,
    "files/check-waived.json": Assessment,
    "files/check-pull.json": PullAssessment,
    "files/packet-*.json": Packet,
    "files/snapshot-*.json": Saved,
    "state/cards/*": Cards,
    "state/github/*": Kept,
    "state/snapshots/*": Saved,
}


def read(file):
    return json.loads(file.read_bytes())


def losses(old, new, path=""):
    """Return the places at which `new` lacks or changes something of `old`. It may have more fields."""
    found = []
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                found += losses(value, new[name], f"{path}.{name}")
            else:
                found.append(f"{path}.{name} is gone")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(old):
            found += losses(value, new[index], f"{path}[{index}]")
    elif old != new:
        found.append(f"{path} was {old!r}, and is {new!r}")
    return found


def losses_on_opening(text, model):
    opened = model.model_validate_json(text)
    return losses(json.loads(text), json.loads(opened.model_dump_json()))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.parent.name)
def samples(request):
    return request.param


@pytest.fixture
def state(samples, tmp_path):
    """A copy of the release's `depone/` folder."""
    return shutil.copytree(samples / "state", tmp_path / "state")


@pytest.fixture
def project(samples, tmp_path, home, monkeypatch):
    """The release's project as it was left, with the clock stopped at that moment so that nothing has expired."""
    restored = Project(tmp_path / "project")
    restored.git("fetch", "-q", "--update-head-ok", samples / "project.bundle", "refs/*:refs/*")
    restored.git("switch", "-qf", "double")
    restored.git("remote", "add", "origin", "https://github.com/acme/calc")
    shutil.copytree(samples / "state", restored.root / ".git/depone")
    shutil.copytree(samples / "files", tmp_path / "files")
    shutil.copytree(samples / "home", home, dirs_exist_ok=True)
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)

    (last_refusal,) = (samples / "state/inbox").iterdir()

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromisoformat(read(last_refusal)["at"])

    monkeypatch.setattr(clock, "datetime", Stopped)
    return restored


@pytest.mark.parametrize("pattern", FILE_MODELS)
def test_stored_files_open_whole(samples, pattern):
    files = list(samples.glob(pattern))
    assert files
    for file in files:
        assert losses_on_opening(file.read_bytes(), FILE_MODELS[pattern]) == [], file.name


def test_every_ledger_entry_opens_whole(state):
    entries = list(store.entries(state, *ENTRY_MODELS))
    assert {entry.kind for entry in entries} == ENTRY_MODELS.keys()
    for entry in entries:
        assert losses_on_opening(entry.body, ENTRY_MODELS[entry.kind]) == [], entry.seq


def test_the_ledger_takes_in_the_guards_inbox_and_goes_on_with_its_chain(state):
    before = audit.verify(state)
    store.append(state, kind="heartbeat", subject="", body="{}", at=clock.now())
    after = audit.verify(state)
    assert (before.ok, after.ok, after.entries) == (True, True, before.entries + 2)
    assert json.loads(list(store.entries(state, "guard"))[-1].body)["outcome"] == "refused"


@pytest.mark.parametrize("name", ["ready", "blocked", "waived", "notice", "pull"])
def test_a_snapshot_replays_to_the_same_digest(samples, name):
    released = read(samples / f"files/check-{name}.json")
    today = replay(ReplayRequest(file=samples / f"files/snapshot-{name}.json"))
    assert losses(released, json.loads(today.model_dump_json())) == []
    assert today.content_digest == released["contentDigest"]


def test_packets_and_results_still_match_their_digests(samples):
    for file in [*samples.glob("files/packet-*.json"), *samples.glob("files/check-*.json")]:
        assert read_packet(file).intact, file.name


def test_commands_give_the_answers_that_the_release_gave(samples, depone, tmp_path):
    """Among them are those that verify the signatures, and read the policy, the cards and the compiled spec."""
    found = []
    for question, released in read(samples / "answers.json").items():
        printed = depone(f"{question} --format json")
        today = json.loads(printed.replace(str(tmp_path), ORIGINAL_PLACE))
        for field in PROSE:
            released.pop(field, None)
        # A card names a tree that no commit has, so the bundle lacks it and `why` cannot tell whether it is stale.
        for link in released.get("links", ()):
            del link["freshness"]
        # A policy gains a row for each new setting.
        if question.startswith("policy") and "rules" in released:
            fields = {rule["field"] for rule in released["rules"]}
            today["rules"] = [rule for rule in today["rules"] if rule["field"] in fields]
        found += losses(released, today, f"{question}: ")
    assert found == []


def test_an_altered_sample_does_not_verify(depone, tmp_path):
    bundle = read(tmp_path / "files/signed.json")
    bundle["dsseEnvelope"]["signatures"] = read(tmp_path / "files/checkpoint.json")["dsseEnvelope"]["signatures"]
    (tmp_path / "altered.json").write_text(json.dumps(bundle))
    depone("attest verify ../altered.json --key ../files/ci.key.pub", "no signature matches", status=1)


def test_task_files_agree_with_the_ledger(project):
    repo = Repository.find(project.root)
    tasks = record.everything(repo)
    assert len(tasks) == 2
    # Only the ledger has these.
    left_out = {"log", "recovery_points"}
    for task in tasks:
        in_file = record.in_file(repo, project.root / task.folder / "task.md")
        assert in_file.model_dump(exclude=left_out) == task.model_dump(exclude=left_out)


def test_the_guard_has_the_same_rules_in_the_same_file(samples, project):
    released = read(samples / "state/guard.json")
    assert not GuardRules(released).out_of_step(str(project.root))
    assert GuardRules(released).forbids("vendor/a.py")

    file = project.root / ".git/depone/guard.json"
    file.unlink()
    repo = Repository.find(project.root)
    standing.publish(repo, record.opened(repo))
    today = read(file)
    # Stamps are the times and sizes of files, so only their names can agree.
    stamped = {Path(path).name for path in released.pop("stamps")}
    assert stamped <= {Path(path).name for path in today["stamps"]}
    assert losses(released, today) == []


def test_discoveries_keep_their_chain(samples, project):
    written = spec.read(Document(path="specs/slug.md", text=(project.root / "specs/slug.md").read_text()))
    lines = (samples / "state/fuel/slug.jsonl").read_text().splitlines()
    opened = [entry.model_dump(mode="json") for _, entry in discoveries.read(Repository.find(project.root), written)]
    assert opened == [json.loads(line) for line in lines]


def test_a_frozen_oracle_is_still_consulted(project, depone):
    project.environment(more=HYPOTHESIS)
    project.write({"text.py": "def slugify(title: str):\n    return title\n"})
    depone("oracle check", "BLOCKED", status=1)


@pytest.mark.usefixtures("project")
def test_the_accounts_of_a_pool_are_still_known():
    assert pools.named("cnb").accounts["main"].repo == "acme/windows"
    assert [entry.subject for entry in store.entries(pools.state_dir(), "account")] == ["cnb/main"]


def test_the_comparison_tells_a_loss_from_an_addition():
    old = {"kept": [{"id": 1}], "renamed": 1, "changed": "a"}
    new = {"kept": [{"id": 1, "added": 2}], "newName": 1, "changed": "b"}
    assert losses(old, new) == [".renamed is gone", ".changed was 'a', and is 'b'"]
