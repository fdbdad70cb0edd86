"""When an old packet can no longer be relied on, and what differs in the new one."""

import pytest

from depone.core.errors import DeponeError
from depone.packets.models.stored import StoredPacket
from depone.packets.rules.continuity import compare
from described_changes import AT

PULL = {"type": "pull_request", "repo": "acme/shop", "number": 7, "sha": "a" * 40, "base_ref": "main"}


def item(id="ci", **fields):
    return {"id": id, "state": "verified", "freshness": "fresh", "completeness": "complete", "reason": "Fine."} | fields


def stored(**fields):
    usual = {"schema_version": "1.0", "generator_version": "1", "subject": PULL, "evidence": [item()]}
    return StoredPacket(**usual | {"collected_at": AT, "intact": True} | fields)


def test_a_packet_that_is_collected_again_unchanged_can_be_relied_on():
    new = stored(subject=PULL | {"repo": "ACME/shop", "ref": "renamed"}, expires_at="2026-03-01T12:00:01Z")
    diff = compare(stored(), new, AT)
    assert (diff.verify_again, diff.reasons, diff.changes, diff.unchanged) == (False, (), (), 1)
    assert diff.subject == "ACME/shop pull request #7"


def test_a_new_commit_with_the_same_tree_is_the_same_head():
    old = stored(subject=PULL | {"tree": "c" * 40})
    assert compare(old, stored(subject=PULL | {"tree": "c" * 40, "sha": "b" * 40}), AT).reasons == ()


@pytest.mark.parametrize("other", [{"number": 8}, {"repo": "acme/till"}, {"type": "issue"}])
def test_packets_about_different_subjects_are_refused(other):
    with pytest.raises(DeponeError, match="different subjects: acme/shop pull request #7 and "):
        compare(stored(), stored(subject=PULL | other), AT)


def test_a_release_is_known_by_its_ref():
    first, second = [stored(subject={"type": "release", "repo": "acme/shop", "ref": ref}) for ref in ("v1", "v2")]
    with pytest.raises(DeponeError, match="acme/shop release v1 and acme/shop release v2"):
        compare(first, second, AT)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"subject": PULL | {"sha": "b" * 40}}, "The head changed, from aaaaaaaaaaaa to bbbbbbbbbbbb."),
        ({"subject": PULL | {"base_sha": "b"}}, "The base changed, from none to b."),
        ({"subject": PULL | {"base_ref": "next"}}, "The base branch changed, from main to next."),
        ({"policy_digest": "d"}, "The policy changed, from none to d."),
        ({"generator_version": "2"}, "The generator changed, from 1 to 2."),
        ({"evidence": [item(provenance={"source_content_digest": "d"})]}, "The text behind ci changed."),
        ({"collected_at": "2026-03-01T11:59:59"}, "The new packet was collected before the old one."),
        ({"collected_at": "2026-03-01T12:30:00+01:00"}, "The new packet was collected before the old one."),
    ],
)
def test_a_change_in_what_the_evidence_rests_on_asks_to_verify_again(fields, reason):
    diff = compare(stored(), stored(**fields), AT)
    assert (diff.verify_again, diff.reasons) == (True, (reason,))


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"intact": False}, "does not match its own digest"),
        ({"schema_version": "2.0", "intact": False}, "has the schema 2.0"),
        ({"expires_at": AT}, "has expired"),
        ({"evidence": [item(expires_at="2026-03-01T11:00:00")]}, "has expired"),
        ({"evidence": [item(), item("review", freshness="stale")]}, "holds stale evidence: review."),
        ({"evidence": [item(), item("review"), item()]}, "repeats ci."),
    ],
)
def test_a_defect_of_either_packet_asks_to_verify_again(fields, says):
    old, new = compare(stored(**fields), stored(**fields), AT).reasons
    assert old.startswith(f"The old packet {says}")
    assert new.startswith(f"The new packet {says}")


def test_every_item_that_is_new_gone_or_different_is_listed():
    old = stored(evidence=[item("same"), item("gone"), item("worse"), item("reworded")])
    worse = item("worse", state="pending", completeness="partial")
    new = stored(evidence=[item("same"), worse, item("reworded", reason="Good."), item("new")])
    diff = compare(old, new, AT)
    assert (diff.unchanged, diff.verify_again) == (1, False)
    assert [(change.id, change.before, change.after, change.reason) for change in diff.changes] == [
        ("gone", "verified", None, "The new packet lacks it, so it is no longer verified."),
        ("worse", "verified", "pending, partial", "Fine."),
        ("reworded", "verified", "verified", "Good."),
        ("new", None, "verified", "Fine."),
    ]


def test_findings_that_came_or_went_are_listed_once():
    kept, gone, new = [{"rule": "a.b", "severity": "low", "message": text} for text in ("Kept.", "Gone.", "New.")]
    diff = compare(stored(findings=[kept, gone]), stored(findings=[kept, new, new]), AT)
    assert (diff.new_findings, diff.gone_findings) == (("low a.b: New.",), ("low a.b: Gone.",))
