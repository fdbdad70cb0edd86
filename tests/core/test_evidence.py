import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from depone.core.digest import content_digest
from depone.core.evidence import Evidence, Finding, Provenance, Subject, verdict_of


def item(**fields):
    usual = {"state": "verified", "source": "local_run", "provenance": Provenance(subject_sha="a"), "reason": ""}
    return Evidence(id="a:b", kind="a", subject=Subject(type="change", repo="r"), collected_at="", **usual | fields)


@pytest.mark.parametrize("fields", [{"source": "caller_assertion"}, {"provenance": Provenance(provider="me")}])
def test_verified_must_be_earned(fields):
    with pytest.raises(ValidationError):
        item(**fields)


def test_a_heuristic_cannot_block():
    with pytest.raises(ValidationError):
        Finding(rule="a.b", severity="high", confidence="high", origin="heuristic", message="", remedy="")


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({}, "ready"),
        ({"state": "not_applicable"}, "ready"),
        ({"state": "failed"}, "blocked"),
        ({"state": "pending"}, "needs_evidence"),
        ({"freshness": "stale"}, "needs_evidence"),
        ({"completeness": "partial"}, "needs_evidence"),
        ({"state": "unverified", "required": False}, "attention"),
    ],
)
def test_verdicts(fields, verdict):
    assert verdict_of([item(), item(**fields)], []) == verdict


@given(st.permutations([item(), item(state="failed"), item(state="pending"), item(freshness="stale")]))
def test_the_worst_wins_in_any_order(items):
    assert verdict_of(items, []) == "blocked"


def test_the_digest_ignores_times_and_key_order():
    assert content_digest({"a": [{"collectedAt": 1}], "b": 2}) == content_digest({"b": 2, "a": [{"collectedAt": 9}]})
    assert content_digest({"b": 2}) != content_digest({"b": 3})
