"""What the packet of an issue or of a release holds, and what its verdict is."""

import pytest

from depone.core import limits
from depone.core.digest import digest
from depone.core.gap import Gap
from depone.github.models import CheckRun, Checks, Issue, Protection, SecurityAlert
from depone.packets.models.packet import Claim
from depone.packets.rules import issue as issue_rules
from depone.packets.rules import packet, release
from depone.pulls.models.snapshots import ReleaseSnapshot, Rollback
from described_changes import AT, FACTORY, by_id, in_force

SHA = "a" * 40
URL = "https://example.com/acme/shop"
GAP = Gap(kind="timed_out", detail="it took too long")
CHANGELOG = "release: {requireChangelog: true}"
ROLLBACK = "release: {requireRollbackPlan: true}"


def issue(number=7, **fields):
    return Issue(**{"repo": "acme/shop", "number": number, "title": "Totals", "url": URL, "state": "open"} | fields)


def of_issue(read):
    return issue_rules.judge(issue_rules.evidence_factory_for("acme/shop", 7, read, AT), read)


def of_release(policy=None, conclusion="success", **fields):
    run = CheckRun(id=1, name="test", status="completed", conclusion=conclusion, app_id=1, suite_id=None, head_sha=SHA)
    usual = {
        "checks": Checks(sha=SHA, runs={"items": [run]}, statuses={}, workflows={}),
        "protection": Protection(classic=None, rules={}),
        "again": SHA,
        "blockers": {},
        "paperwork": {},
        "alerts": {"dependabot": {}},
    }
    taken = ReleaseSnapshot(repo="acme/shop", ref="v1", sha=SHA, url=URL, **usual | fields)
    result = release.assess_release(taken, in_force(policy), AT)
    return result, by_id(result.evidence)


def test_a_packet_sums_up_its_items_and_expires_after_a_day():
    evidence = [
        FACTORY.evidence("a", "verified", "", limitations=["Shared."]).model_copy(update={"freshness": "stale"}),
        FACTORY.evidence("b", "failed", "", completeness="partial", limitations=["Shared.", "Own."]),
        FACTORY.evidence("c", "unverified", "Not asked for.", completeness="omitted"),
    ]
    result = packet.packet(FACTORY, evidence, [])
    summary = result.summary
    assert (result.verdict, result.expires_at) == ("blocked", "2026-03-02T12:00:00.000Z")
    states = {state: ids for state, ids in summary.ids_by_state.items() if ids}
    assert states == {"verified": ("a",), "failed": ("b",), "unverified": ("c",)}
    assert (summary.stale_ids, summary.partial_ids, summary.omitted_ids) == (("a",), ("b",), ("c",))
    assert result.limitations == ("Shared.", "Own.")
    assert [(one.kind, one.count, one.reason) for one in result.omitted_evidence] == [("c", 1, "Not asked for.")]
    assert result.budget.collection_timeout_ms == limits.GITHUB_SECONDS * 1000


def test_a_claim_is_recorded_as_unverified_under_a_plain_id():
    items = packet.claims_of(FACTORY, [Claim(kind="Manual test!", text="It works."), Claim(kind="?", text="Trust me.")])
    assert [item.id for item in items] == ["caller:1:manual-test", "caller:2:claim"]
    assert {(item.state, item.required, item.provenance.traceable) for item in items} == {("unverified", False, False)}


def test_claims_have_no_say_in_the_verdict_and_are_left_out_of_a_full_packet_first():
    claims = packet.claims_of(FACTORY, [Claim(kind="test", text="It works.")]) * (limits.PACKET_ITEMS + 1)
    result = packet.packet(FACTORY, [FACTORY.evidence("a", "verified", "")], [], claims)
    assert (result.verdict, result.recommended_next_actions) == ("ready", ())
    assert (result.evidence[0].id, len(result.evidence)) == ("a", limits.PACKET_ITEMS)
    assert [(one.kind, one.count) for one in result.omitted_evidence] == [("caller_assertion", 2)]


def test_an_issues_evidence_is_bound_to_its_title_and_text_and_quotes_neither():
    metadata, body, *_ = of_issue(issue(body="Round them.", labels=["bug", "cart"])).evidence
    assert (metadata.state, metadata.reason) == ("verified", "The issue is open, labelled bug, cart.")
    assert (body.state, body.reason) == ("verified", "Its text has 11 characters. Nothing that it claims was checked.")
    assert metadata.provenance.source_content_digest == digest("Totals")
    assert body.provenance.source_content_digest == digest("Round them.")


def test_an_issue_without_text_only_asks_for_a_look():
    metadata, body, *_ = of_issue(issue(body=" \n", state="closed")).evidence
    assert metadata.reason == "The issue is closed."
    assert (body.state, body.required) == ("unverified", False)


def test_an_issue_that_cannot_be_read_is_missing_evidence():
    [item] = of_issue(GAP).evidence
    assert (item.state, item.required) == ("unverified", True)
    assert item.reason == "The issue could not be read: it took too long."


@pytest.mark.parametrize("path", ["CHANGELOG.md", "docs/history.rst", "packages/a/NEWS", "docs/ROLLBACK.md"])
def test_a_changelog_or_a_rollback_plan_is_known_by_its_path(path):
    assert release.is_paperwork(path)


@pytest.mark.parametrize("path", ["history.py", "src/CHANGELOG.md", "newsletter.md", "rollback.sh"])
def test_a_file_with_a_like_name_is_neither(path):
    assert not release.is_paperwork(path)


def test_a_commit_with_green_ci_is_ready_and_left_to_a_person_to_publish():
    result, evidence = of_release()
    assert (result.verdict, result.recommended_next_actions) == ("ready", ("Publish it yourself, if you agree.",))
    assert evidence["release:readiness"].state == "verified"
    assert (evidence["release:changelog"].state, evidence["release:rollback"].state) == ("not_applicable",) * 2


HIGH_ALERT = SecurityAlert(source="dependabot", number=1, severity="high", summary="Old")


@pytest.mark.parametrize(
    ("fields", "verdict", "state"),
    [
        ({"conclusion": "failure"}, "blocked", "failed"),
        ({"alerts": {"dependabot": {"items": [HIGH_ALERT]}}}, "blocked", "failed"),
        ({"blockers": {"gap": GAP}}, "needs_evidence", "unverified"),
        ({"policy": "unknown: 1"}, "needs_evidence", "unverified"),
        ({"again": "b" * 40}, "needs_evidence", "pending"),
    ],
)
def test_readiness_is_as_bad_as_the_worst_condition(fields, verdict, state):
    result, evidence = of_release(**fields)
    assert (result.verdict, evidence["release:readiness"].state) == (verdict, state)
    assert "Publish it yourself, if you agree." not in result.recommended_next_actions


def test_all_evidence_is_stale_if_the_ref_moved():
    result, _ = of_release(again="b" * 40)
    assert {item.freshness for item in result.evidence} == {"stale"}


def test_only_open_issues_with_a_blocking_label_block():
    issues = [
        issue(1, labels=["bug"], state="closed"),
        issue(2, labels=["bug"], is_pull=True),
        issue(3, labels=["blocked"]),
        issue(4, labels=["BUG", "cart"]),
        issue(5, labels=["hold"]),
    ]
    result, evidence = of_release("labels: {releaseBlocking: [Hold]}", blockers={"items": issues})
    assert (result.verdict, result.release.blocking_issues, result.release.open_bugs) == ("blocked", (4, 5), 1)
    assert evidence["release:blockers"].reason == "2 open issues with a blocking label: #4 (BUG), #5 (hold)."


@pytest.mark.parametrize(
    ("policy", "paperwork", "verdict"),
    [
        (CHANGELOG, {"items": ["ROLLBACK.md", "CHANGELOG.md"]}, "ready"),
        (CHANGELOG, {"items": ["ROLLBACK.md"]}, "blocked"),
        (CHANGELOG, {"gap": GAP}, "needs_evidence"),
        (ROLLBACK, {"items": ["ROLLBACK.md"], "gap": None}, "ready"),
        (ROLLBACK, {"items": ["CHANGELOG.md"]}, "blocked"),
        (ROLLBACK, {"items": ["CHANGELOG.md"], "gap": GAP}, "needs_evidence"),
        (None, {"gap": GAP}, "attention"),
    ],
)
def test_required_paperwork_blocks_if_it_is_absent_and_is_missing_evidence_if_unknown(policy, paperwork, verdict):
    assert of_release(policy, paperwork=paperwork)[0].verdict == verdict


@pytest.mark.parametrize(
    ("policy", "tested", "verdict", "says"),
    [
        (ROLLBACK, True, "attention", "The caller names a tested plan: OPS-1"),
        (ROLLBACK, False, "blocked", "the one named is untested."),
        (None, False, "attention", "The caller names an untested plan: OPS-1"),
    ],
)
def test_a_rollback_plan_that_the_caller_names_is_never_verified(policy, tested, verdict, says):
    result, evidence = of_release(policy, rollback=Rollback(reference="OPS-1", tested=tested))
    assert result.verdict == verdict
    assert evidence["release:rollback"].reason.endswith(says)
