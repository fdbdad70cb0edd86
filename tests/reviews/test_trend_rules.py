"""What `depone report` makes of the ledger: the fate of blocked changes, and the counts."""

import pytest

from depone.core.evidence import Subject
from depone.reviews.rules.blocks import Blocks
from depone.reviews.rules.trends import Trends
from repository_models import AT, assessment, evidence, finding

WEEK = "2026-03-02"
LATER = "2026-03-09T00:00:00Z"
FAILS = evidence("tests:pass", "failed")
NOT_RUN = evidence("tests:pass", "unverified")
SILENCED = finding("high", path="tests/test_cart.py", line=4, tests=("test_total",))


def check(*parts, files=1, at=AT, risk="medium", **subject):
    """Return a result on the branch `basket`, as the ledger holds it."""
    place = {"ref": "basket", "tree": "one", "base_ref": "origin/main", "base_sha": "base"} | subject
    subject = Subject(type="change", repo="acme/shop", **place)
    result = assessment(*parts, subject=subject, changed_files=files, collected_at=at, risk=risk)
    return result.model_dump(mode="json")


def blocks_of(*results):
    blocks = Blocks()
    for result in results:
        blocks.add(result)
    return blocks


def listed(*results, merged=(), anonymous=False):
    return blocks_of(*results).listed(merged, anonymous)


@pytest.mark.parametrize(
    ("parts", "fields", "fate"),
    [
        ([], {}, "mended"),
        ([finding("low")], {}, "mended"),
        ([], {"base_sha": "rebased"}, "mended"),
        ([finding("medium", "tests.intended")], {}, "excused"),
        ([finding("low", message="It fails. Waived by W-1.")], {}, "excused"),
        ([], {"files": 0}, "taken_back"),
        ([], {"files": 0, "base_sha": "newer"}, "unknown"),
        ([NOT_RUN], {}, "still_blocked"),
        ([], {"ref": "other"}, "still_blocked"),
    ],
)
def test_a_later_check_says_what_became_of_a_blocked_change(parts, fields, fate):
    [change] = listed(check(FAILS), check(*parts, at=LATER, **fields))
    assert (change.name, change.blocked_on, change.fate) == ("basket", "2026-03-04", fate)
    assert change.decided_on == (None if fate == "still_blocked" else "2026-03-09")


def test_a_check_that_leaves_out_only_what_had_passed_sees_the_change_mended():
    assert (
        listed(check(evidence("commands:lint", "failed")), check(evidence("commands:lint"), NOT_RUN))[0].fate
        == "mended"
    )


@pytest.mark.parametrize("base_ref", ["main", "origin/main"])
@pytest.mark.parametrize(("base_sha", "fate"), [("base", "mended"), ("newer", "unknown")])
def test_work_on_the_base_branch_is_another_change_after_a_commit(base_ref, base_sha, fate):
    on_main = {"ref": "main", "base_ref": base_ref}
    assert listed(check(FAILS, **on_main), check(base_sha=base_sha, **on_main))[0].fate == fate


@pytest.mark.parametrize(
    ("later", "merged", "fate"),
    [
        ([], {"one"}, "merged_while_blocked"),
        ([check(files=0, base_sha="newer")], {"one"}, "merged_while_blocked"),
        ([check(FAILS, tree=None, sha="head")], {"head"}, "merged_while_blocked"),
        ([check(FAILS, tree="two")], {"one"}, "still_blocked"),
        ([check()], {"one"}, "mended"),
    ],
)
def test_a_change_was_merged_while_blocked_if_its_last_blocked_version_is_on_the_base(later, merged, fate):
    assert listed(check(FAILS), *later, merged=merged)[0].fate == fate


def test_a_change_counts_its_versions_and_is_a_new_one_once_it_was_mended():
    blocks = Blocks()
    results = [check(FAILS), check(FAILS), check(FAILS), check(FAILS, tree="two"), check(), check(FAILS)]
    assert [blocks.add(result) for result in results] == [False, True, True, True, False, False]
    assert [(change.versions, change.fate) for change in blocks.listed((), False)] == [
        (1, "still_blocked"),
        (2, "mended"),
    ]
    assert blocks.total == 2


def test_only_the_50_newest_changes_are_listed_and_all_are_counted():
    others = [check(FAILS, ref=f"branch-{number}") for number in range(49)]
    blocks = blocks_of(check(FAILS), check(), check(FAILS), *others, check())
    changes = blocks.listed((), False)
    assert (blocks.total, len(changes), changes[0].name) == (51, 50, "branch-48")
    assert (changes[-1].name, changes[-1].fate) == ("basket", "mended")


def test_the_base_branches_of_blocked_changes_are_named():
    blocks = blocks_of(check(FAILS), check(FAILS, ref="loose", base_ref=None), check(ref="fine", base_ref="dev"))
    assert blocks.base_refs() == {"origin/main"}


def test_the_reasons_are_what_blocked_at_first_and_at_last_and_may_be_anonymous():
    results = check(SILENCED, finding("medium", "tests.deleted")), check(evidence("commands:billing", "failed"))
    [named] = listed(*results)
    assert [(reason.rule, reason.place, reason.message) for reason in named.reasons] == [
        ("tests.silenced", "tests/test_cart.py:4", "tests.silenced is high."),
        ("commands:billing", "", "commands:billing is failed."),
    ]
    [anonymous] = listed(*results, anonymous=True)
    assert anonymous.name == "1"
    assert [(reason.rule, reason.title, reason.place, reason.message) for reason in anonymous.reasons] == [
        ("tests.silenced", named.reasons[0].title, "", ""),
        ("commands", "A check failed", "", ""),
    ]


def entry(kind, body, subject="one", at=AT):
    return kind, subject, at, body


def checked(*parts, kind="check", tree="one", at=AT, **fields):
    return entry(kind, check(*parts, tree=tree, at=at, **fields), tree, at)


def revised(verdict, seconds=2, profile="quick", **subject):
    body = {"verdict": verdict, "seconds": seconds, "profile": profile, "subject": subject or {"tree": "one"}}
    return entry("review", body, "basket")


def measure(key, entries, anonymous=False):
    trends = Trends(anonymous)
    for each in entries:
        trends.add(*each)
    return trends.measures()[key]


@pytest.mark.parametrize(
    ("entries", "rows"),
    [
        ([checked(), checked(tree="two", kind="pr")], {WEEK: {"ready": 2}}),
        ([checked(files=0), checked(kind="verify")], {}),
        ([checked(NOT_RUN), checked()], {WEEK: {"ready": 1}}),
        ([checked(), checked(at=LATER)], {"2026-03-09": {"ready": 1}}),
        ([checked(at="2026-03-08T23:59:59Z")], {WEEK: {"ready": 1}}),
        ([checked(FAILS), checked(FAILS, tree="two"), checked(tree="three")], {WEEK: {"blocked": 1, "ready": 1}}),
        ([checked(FAILS), checked(files=0), checked(FAILS)], {WEEK: {"blocked": 2}}),
    ],
)
def test_a_change_counts_as_blocked_once_and_another_tree_once_with_its_last_verdict(entries, rows):
    assert measure("verdicts", entries).rows == rows


def test_verdicts_are_also_counted_by_risk():
    entries = [checked(NOT_RUN, risk="low"), checked(risk="high"), checked(FAILS, tree="two", risk="high")]
    assert measure("verdictsByRisk", entries).rows == {"high": {"ready": 1, "blocked": 1}}


@pytest.mark.parametrize(
    ("entries", "counts"),
    [
        ([revised("ready"), revised("ready"), revised("ready", tree="two")], {"ready": 2}),
        ([revised("ready", sha="a"), revised("ready", sha="b")], {"ready": 2}),
        ([revised("needs_evidence"), revised("ready")], {"ready": 1}),
        ([revised("blocked"), revised("blocked", tree="two")], {"blocked": 1}),
        ([revised("blocked"), revised("ready"), revised("blocked")], {"blocked": 2, "ready": 1}),
        ([revised("blocked"), revised("ready", seconds=None), revised("blocked")], {"blocked": 2}),
    ],
)
def test_verdicts_by_profile_are_counted_in_the_same_way(entries, counts):
    assert measure("verdictsByProfile", entries).rows == {"quick": counts}


@pytest.mark.parametrize(
    ("entries", "tests"),
    [
        ([checked(SILENCED), checked(SILENCED, tree="two")], 1),
        ([checked(SILENCED), checked(SILENCED, base_sha="newer")], 2),
        ([checked(SILENCED, number=7), checked(SILENCED, number=7, base_sha="newer")], 1),
        ([checked(finding("low", "tests.deleted"), finding("high", "tests.weakened", tests=("a", "b")))], 2),
        ([checked(finding("high", "tests.failure_hidden", path="conftest.py"))], 1),
    ],
)
def test_a_silenced_test_counts_once_for_each_change(entries, tests):
    assert measure("silenced", entries).rows == {WEEK: {"tests": tests}}


def scored(kind, killed, survived):
    counts = {"killed": killed, "survived": survived, "uncovered": 0}
    others = evidence("tests:pass", counts={"passed": 3}), evidence("go:mutants")
    return checked(*others, evidence("tests:mutants", counts=counts), kind=kind)


def converged(share):
    return entry("skeletons", {"convergence": share})


@pytest.mark.parametrize(
    ("key", "entries", "rows", "samples"),
    [
        ("mutationScore", [scored("check", 0, 1), scored("verify", 2, 1), scored("check", 0, 0)], {WEEK: 33.3}, 2),
        ("convergence", [converged(0.5), converged(None), converged(1), converged(0)], {WEEK: 50}, 3),
        ("secondsToVerdict", [revised("ready", 1), revised("ready", 4), revised("ready", None)], {"quick": 2.5}, 2),
    ],
)
def test_scores_and_times_are_medians_of_what_was_measured(key, entries, rows, samples):
    result = measure(key, entries)
    assert result.rows == {label: {"median": median} for label, median in rows.items()}
    assert result.samples == samples


def test_a_grant_counts_once_however_many_entries_it_has():
    entries = [entry("grant", {"kind": "path"}, id) for id in ("a", "a", "b")]
    assert measure("breakGlass", entries).rows == {WEEK: {"path": 2}}


@pytest.mark.parametrize(("decisions", "enough"), [(19, False), (20, True)])
def test_a_trend_needs_20_samples(decisions, enough):
    result = measure("guard", [entry("guard", {"rule": "guard.scope", "outcome": "deny"})] * decisions)
    assert (result.rows, result.samples, result.enough) == ({"guard.scope": {"deny": decisions}}, decisions, enough)


@pytest.mark.parametrize(("anonymous", "label"), [(False, "mine"), (True, "1")])
def test_agents_and_pools_show_their_latest_entry(anonymous, label):
    entries = [entry("probe", {"statuses": {"a": status, "b": "PASS"}}, "mine") for status in ("FAIL", "PASS")]
    entries += [entry("quota", {"percentLeft": left}, "mine") for left in (80, 30)]
    agents = measure("agents", entries, anonymous)
    assert (agents.rows, agents.samples) == ({label: {"PASS": 2}}, 1)
    assert measure("quota", entries, anonymous).rows == {label: {"percent_left": 30}}


def test_alerts_are_counted_by_their_present_state():
    trends = Trends(anonymous=False)
    trends.add_current("alerts", ["open", "fixed", "open"])
    assert trends.measures()["stock"].rows == {"alerts": {"open": 2, "fixed": 1}}
