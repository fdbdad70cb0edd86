import json
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.core.errors import DeponeError
from depone.governance.commands import attest, replay
from depone.governance.commands import decisions as deciding
from depone.guard.workspace import user_file
from depone.policy import floor, layers
from depone.policy.models import PROFILES, Overrides
from depone.policy.schema import Policy
from support import BROKEN, TESTS, noise, policy, pr

RISKY = "riskRules: [{id: risk.pay, paths: [pay/], level: high, domains: [pay]}]"
PAY = {"pay/notes.md": "new"}


def day(offset):
    return str(date.today() + timedelta(offset))


def some(**fields):
    return st.fixed_dictionaries({}, optional=fields)


NAMES = st.lists(st.sampled_from(["a", "a/b", "a/**", "**/b", "c"]), unique=True, max_size=3)
RISK = st.fixed_dictionaries(
    {
        "id": st.just("r.x"),
        "paths": NAMES.filter(bool),
        "level": st.sampled_from(["low", "high"]),
        "domains": st.just(["d"]),
    }
)
POLICIES = some(
    protectedPaths=NAMES,
    optionalChecks=NAMES,
    riskRules=st.lists(RISK, max_size=1),
    profile=st.sampled_from(PROFILES),
    pathRules=st.lists(
        st.fixed_dictionaries({"paths": NAMES.filter(bool), "profile": st.sampled_from(PROFILES)}), max_size=2
    ),
    labels=some(releaseBlocking=NAMES),
    review=some(requireIssueLink=st.booleans()),
    deep=some(minMutationScore=st.integers(0, 100)),
    guard=some(breakGlass=st.booleans(), forbid=NAMES),
    commands=some(lint=st.sampled_from(["true", "ruff"])),
    waivers=some(maxDays=st.integers(1, 200)),
)


@given(POLICIES, POLICIES, st.sampled_from(["a", "a/b", "a/c", "c", "d/b", "e"]))
def test_a_lower_layer_can_only_tighten(above, below, path):
    upper, lower = (Policy.model_validate({"schemaVersion": 1, **one}) for one in (above, below))
    both = floor.tighten(upper, lower)[0]
    assert {*upper.protected_paths, *lower.protected_paths} == set(both.protected_paths)
    assert set(upper.guard.forbid) <= set(both.guard.forbid)
    assert set(above.get("labels", {}).get("releaseBlocking", ())) <= set(both.labels.release_blocking)
    assert all(rule in both.risk_rules for rule in upper.risk_rules)
    assert "optionalChecks" not in above or set(both.optional_checks) <= set(upper.optional_checks)
    assert both.review.require_issue_link >= upper.review.require_issue_link
    assert both.guard.break_glass <= upper.guard.break_glass
    assert (both.deep.min_mutation_score or 0) >= (upper.deep.min_mutation_score or 0)
    assert both.waivers.max_days <= above.get("waivers", {}).get("maxDays", 999)
    assert upper.commands.lint in (None, both.commands.lint)
    asked, got = (layers.choices(path, one, Overrides())[0] for one in (upper, both))
    assert asked.layer == "default" or PROFILES.index(got.profile) >= PROFILES.index(asked.profile)


class Organisation:
    def __init__(self, folder):
        self.key, self.bundle, self.text = folder / "org.key", folder / "acme.json", folder / "floor.yml"
        self.signer = {"name": "security", "key": attest.keygen(self.key).read_text(), "roles": ["policy"]}

    def pack(self, version, text=RISKY, expires=5, name="acme"):
        self.text.write_text(f"schemaVersion: 1\n{text}\n")
        self.bundle.write_text(attest.pack(self.text, self.key, name, version, day(expires)))
        return self.bundle.read_text()

    def extends(self, bundle=None, **more):
        wanted = {"bundle": str(bundle or self.bundle), "name": "acme", **more}
        return f"extends: {json.dumps(wanted)}\ntrust: {json.dumps({'signers': [self.signer]})}\n"


@pytest.fixture
def org(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Organisation(tmp_path)


def test_a_managed_floor_binds_a_repository_that_says_otherwise(project, org, tmp_path, monkeypatch):
    org.pack(1, RISKY + "\nreview: {requireIssueLink: true}\nwaivers: {never: ['security.*']}")
    (managed := tmp_path / "managed.yml").write_text("schemaVersion: 1\n" + org.extends())
    monkeypatch.setenv("DEPONE_ORG_POLICY", str(managed))
    project.commit(policy(RISKY.replace("high", "low") + "\nreview: {requireIssueLink: false}"))
    asked = {"reason": "Why", "control": "How", "expires": day(3)}
    waiver = deciding.request_waiver(project.root, "a", rule="scope.risk_rule", paths=["pay/"], **asked).waivers[0]
    deciding.approve_waiver(project.root, waiver.id, "b")
    result = project.commit().read(PAY)
    assert result.verdict == "blocked"
    assert ".agentic-sdlc.yml:3 is overruled by acme version 1:3" in result.one("policy.overruled").message
    kept = next((project.root / ".git/depone/snapshots").iterdir())
    assert replay.replay(replay.ReplayRequest(file=kept)).content_digest == result.assessment.content_digest
    with pytest.raises(DeponeError, match="can never be waived"):
        deciding.request_waiver(project.root, "a", rule="security.secret", paths=["a"], **asked)


def test_a_bundle_that_is_older_replaced_revoked_expired_or_missing_gives_no_pass(project, org, monkeypatch):
    def said():
        result = project.read({"README.md": "new"})
        return result["policy:repository"].reason if result.verdict == "needs_evidence" else result.verdict

    project.commit(policy(org.extends(revoked=[9])))
    assert "none is kept" in said()
    org.pack(2)
    assert said() == "ready"
    for how, why in [((1,), "older"), ((2, ""), "replaced"), ((9,), "revoked"), ((3, "", 5, "other"), "not acme")]:
        org.pack(*how)
        assert why in said()
    org.bundle.write_text(org.pack(3).replace('"payload": "ey', '"payload": "ez'))
    assert "altered" in said()
    org.bundle.unlink()
    assert (said(), project.read(PAY).verdict) == ("ready", "blocked")
    monkeypatch.setattr("depone.config.collect.organisation.now", lambda: f"{day(9)}T00:00:00.000Z")
    assert "expired" in project.read({"pay/notes.md": None})["policy:repository"].reason


@pytest.mark.parametrize("bundle", ["github:acme/calc/acme.json@main", "acme.json"])
def test_a_pull_request_is_held_to_a_bundle_on_github(hub, org, bundle):
    hub.propose(
        base=policy(org.extends(bundle)) | {"acme.json": org.pack(1, "labels: {releaseBlocking: [hold]}")},
        labels=["hold"],
    )
    assert (pr().verdict, "acme version 1" in pr()["policy:repository"].reason) == ("blocked", True)


def test_simulate_lists_the_verdicts_that_would_change(project, tmp_path):
    project.commit().read({"README.md": "a"})
    project.read(PAY)
    (new := tmp_path / "new.yml").write_text(f"schemaVersion: 1\n{RISKY}\n")
    result = json.loads(project.cli("policy", "simulate", new, "--format", "json").stdout)
    assert (result["replayed"], [(one["before"], one["after"]) for one in result["changed"]]) == (
        2,
        [("ready", "blocked")],
    )


def test_a_waiver_counts_only_from_the_base_and_leaves_the_finding_in_sight(project):
    project.calc()
    asked = (
        "--rule",
        "tests.silenced",
        "--scope",
        "tests/",
        "--reason",
        "Why",
        "--control",
        "How",
        "--expires",
        day(3),
    )
    (waiver,) = json.loads(project.cli("waiver", "request", *asked, "--by", "a", "--format", "json").stdout)["waivers"]
    with pytest.raises(DeponeError, match="its approver is its requester"):
        deciding.approve_waiver(project.root, waiver["id"], "A")
    deciding.approve_waiver(project.root, waiver["id"], "b")
    hidden = {"calc.py": BROKEN, "tests/test_calc.py": TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")}
    assert project.check(hidden).verdict == "blocked"
    project.git("add", ".depone")
    project.git("commit", "-qm", "Waive")
    result = project.check()
    assert (result.verdict, result.one("tests.silenced").message.startswith(f"Waived by {waiver['id']}")) == (
        "attention",
        True,
    )


@pytest.mark.parametrize(
    ("edits", "verdict"),
    [
        ([{}], "attention"),
        ([{"approver": None}], "blocked"),
        ([{"approver": "A"}], "blocked"),
        ([{"revokedBy": "c"}], "blocked"),
        ([{"expires": day(-2)}], "blocked"),
        ([{"expires": day(900), "requested": day(899)}], "blocked"),
        ([{"expires": None}], "blocked"),
        ([{"paths": ["**/*.md"]}], "blocked"),
        ([{"paths": ["other/"]}], "blocked"),
        ([{"id": f"W-{number}"} for number in range(6)], "blocked"),
    ],
)
def test_an_abused_waiver_does_nothing(project, edits, verdict):
    sound = {"id": "W", "rule": "security.secret", "paths": ["docs/"], "reason": "r", "control": "c", "requester": "a"}
    sound |= {"approver": "b", "requested": day(-3), "expires": day(3)}
    project.commit({".depone/waivers.yml": json.dumps({"waivers": [sound | edit for edit in edits]})})
    assert project.read({"docs/a.md": "ghp_" + noise(36)}).verdict == verdict
    assert project.read({"docs/big.md": "x\n" * 2**20 + "y"}).verdict in ("needs_evidence", "blocked")


def test_layers_that_cannot_be_combined_give_no_pass(project, org):
    org.pack(1, f"protectedPaths: {[f'a{number}' for number in range(200)]}")
    assert (
        project.commit(policy(org.extends() + "protectedPaths: [b]")).read({"b.md": "new"}).verdict == "needs_evidence"
    )


def test_show_gives_every_layer_and_what_the_organisation_overrules(project, depone, home, tmp_path, monkeypatch):
    (tmp_path / "org.yml").write_text("schemaVersion: 1\nreview: {requireIssueLink: true}\n")
    monkeypatch.setenv("DEPONE_ORG_POLICY", str(tmp_path / "org.yml"))
    (mine := Path(user_file())).parent.mkdir(parents=True)
    mine.write_text("schemaVersion: 1\nprofile: review\n")
    project.commit(policy("review: {requireIssueLink: false}"))
    depone("policy show", "The organisation's layer", 'profile = "review"', ".agentic-sdlc.yml:2 is overruled by")
    layers = json.loads(depone("policy show --format json"))["layers"]
    assert [(layer["layer"], [rule["value"] for rule in layer["rules"]]) for layer in layers] == [
        ("organisation", [True]),
        ("workspace", [False]),
        ("user", ["review"]),
    ]
