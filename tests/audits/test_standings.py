"""Where each alert stands, from the entries about it."""

from datetime import UTC, date, datetime

import pytest

from depone.audits.models.triage import Entry, Sighting
from depone.audits.rules import triage

TODAY = date(2026, 2, 10)
YESTERDAY = date(2026, 2, 9)
LATER = date(2026, 3, 1)


def sighting(fingerprint="f", **fields):
    usual = {"tool": "Scan", "rule": "eval", "severity": "low", "path": "a.py", "line": 1, "message": "Hi @all"}
    return Sighting(fingerprint=fingerprint, **usual | fields)


def seen(fingerprint="f", **fields):
    return {"event": "seen", "fingerprint": fingerprint, "alert": sighting(fingerprint, **fields)}


def decided(event, fingerprint="f", **fields):
    return {"event": event, "fingerprint": fingerprint, **fields}


def waived(expires, fingerprint="f", decision="ADR-7"):
    return decided("waived", fingerprint, decision=decision, expires=expires)


def standings(*events):
    """The events happen in the order given, and their lines are in the opposite order."""
    entries = [Entry(at=datetime(2026, 1, day, tzinfo=UTC), **event) for day, event in enumerate(events, 1)]
    return triage.standings(entries[::-1], TODAY)


@pytest.mark.parametrize(
    ("events", "status", "note", "expires"),
    [
        ([], "untriaged", None, None),
        ([decided("fixed", expires=LATER)], "fixed", None, None),
        ([decided("fixed"), seen()], "untriaged", "It was recorded as fixed, and has been seen since.", None),
        ([decided("false_positive", reason="A constant"), seen()], "false_positive", "A constant", None),
        ([decided("fixed"), decided("false_positive"), waived(TODAY)], "waived", None, TODAY),
        ([waived(YESTERDAY)], "untriaged", "Its waiver has expired.", YESTERDAY),
    ],
)
def test_the_latest_decision_stands_until_it_expires_or_is_disproved(events, status, note, expires):
    (alert,) = standings(seen(), *events)
    assert (alert.status, alert.note, alert.expires) == (status, note, expires)


@pytest.mark.parametrize("waiver", [waived(None), waived(LATER, decision=None)])
def test_a_waiver_without_a_decision_or_an_end_does_not_hold(waiver):
    assert [alert.status for alert in standings(seen(), waiver)] == ["untriaged"]


def test_an_alert_is_described_as_last_seen_and_a_decision_alone_describes_none():
    found = standings(seen(line=1), seen(line=2), seen(line=3), decided("fixed", "other"))
    assert [alert.line for alert in found] == [3]


def test_the_most_severe_come_first_and_then_they_go_by_place():
    events = [seen("1", path="b.py"), seen("2", line=2), seen("3"), seen("4", line=None), seen("5", path=None)]
    found = standings(*events, seen("6", path="z.py", severity="high"))
    assert [alert.fingerprint for alert in found] == list("654321")


def test_an_import_adds_what_is_new_or_was_thought_fixed_once_each():
    known = standings(seen("open"), seen("fixed"), decided("fixed", "fixed"))
    added = triage.new_sightings(known, [sighting(name) for name in ("open", "fixed", "new", "new")])
    assert [alert.fingerprint for alert in added] == ["fixed", "new"]


def test_the_figures_cover_all_alerts_and_not_only_those_shown():
    decisions = [decided("false_positive", "a"), waived(LATER, "b"), waived(TODAY, "c"), waived(YESTERDAY, "d")]
    found = standings(*(seen(name) for name in "abcde"), *decisions)
    report = triage.report(found, found[:1])
    assert report.counts == {"untriaged": 2, "fixed": 0, "waived": 2, "false_positive": 1}
    assert (report.false_positive_rate, report.waivers, report.expired_waivers) == (0.3333, 2, 1)
    assert (report.next_expiry, report.alerts) == (TODAY, (found[0],))


def test_there_is_no_false_positive_rate_before_any_decision():
    report = triage.report(standings(seen()), [])
    assert (report.false_positive_rate, report.next_expiry) == (None, None)


@pytest.mark.parametrize(
    ("path", "title", "quoted"),
    [
        ("a.py", "Triage eval in a.py", "    Scan eval\n    a.py\n    Hi @all"),
        (None, "Triage eval in the repository", "    Scan eval\n    Hi @all"),
    ],
)
def test_a_draft_quotes_the_scanner_and_stays_the_same_when_the_line_moves(path, title, quoted):
    draft, moved = (triage.draft(standings(seen(path=path, line=line))[0]) for line in (1, 2))
    assert (draft.title, draft.body.split("\n\n")[1], draft) == (title, quoted, moved)
    assert "`depone triage record f`" in draft.body
