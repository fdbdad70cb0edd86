"""How a change is held to the specs and the oracles of its repository."""

import pytest

from depone.core.change import ChangedFile
from depone.core.evidence import Subject, verdict_of
from depone.core.rule import EvidenceFactory, Judgement
from depone.core.runs import Problem
from depone.policy.models import PolicyProblem
from depone.specs.models import Comparison, Concern, Consulted, Difference, Specs
from depone.specs.rules import judge, waiting
from depone.testrun.rules.idle_tests import NOT_RUN

FACTORY = EvidenceFactory(Subject(type="change", repo="shop", tree="a" * 40), "2026-01-01T00:00:00Z", None)
PROBLEM = PolicyProblem(path="specs/slug.md", line=4, message="risk: it is missing")
TESTS = "tests/specs/test_spec_slug.py"


def concern(*outcomes, id="slug", radius=("shop/text",), **more):
    by_criterion = {f"AC-{number}": outcome for number, outcome in enumerate(outcomes, 1)}
    return Concern(id=id, radius=radius, outcomes=by_criterion or None, **more)


def judged(*concerned, files=(), **more):
    return judge.judge(FACTORY, Specs(concerned=concerned, **more), files)


def verdict(judgement):
    return verdict_of(judgement.evidence, judgement.findings)


def places(judgement):
    return [(found.rule, found.severity, found.path) for found in judgement.findings]


def test_valid_specs_that_were_not_run_give_only_the_evidence_on_their_files():
    judgement = judged(concern())
    assert ([(item.id, item.state) for item in judgement.evidence], judgement.findings) == (
        [("spec:files", "verified")],
        [],
    )


@pytest.mark.parametrize(
    ("inherited", "severity", "state"), [((), "high", "failed"), ((PROBLEM,), "medium", "pending")]
)
def test_an_invalid_spec_blocks_unless_the_base_has_that_fault_too(inherited, severity, state):
    judgement = judged(problems=(PROBLEM,), inherited=inherited)
    assert (places(judgement), judgement.findings[0].line) == ([("spec.invalid", severity, "specs/slug.md")], 4)
    assert (judgement.evidence[0].state, judgement.evidence[0].reason) == (state, "risk: it is missing.")


def test_an_amended_criterion_asks_for_a_look():
    assert places(judged(amended={"specs/slug.md": "AC-1 is gone."})) == [("spec.amended", "medium", "specs/slug.md")]


@pytest.mark.parametrize(
    ("path", "old_path", "role", "is_outside"),
    [
        ("shop/text/slug.py", None, "source", False),
        ("shop/cart.py", None, "source", False),
        ("shop/texts.py", None, "source", True),
        ("Makefile", None, "build", True),
        ("shop/text/slug.py", "shop/slug.py", "source", True),
        ("tests/test_slug.py", None, "test", False),
        ("README.md", None, "docs", False),
    ],
)
def test_product_code_outside_every_blast_radius_asks_for_a_look(path, old_path, role, is_outside):
    files = [ChangedFile(path=path, old_path=old_path, status="renamed" if old_path else "modified", role=role)]
    judgement = judged(concern(), concern(id="cart", radius=("shop/cart.py",)), files=files)
    assert places(judgement) == ([("spec.outside_radius", "medium", path)] if is_outside else [])
    assert judged(files=files).findings == []


@pytest.mark.parametrize(
    ("outcomes", "expected", "reason"),
    [
        (["passed", "passed"], "ready", "Criteria passed: 3 of 3."),
        (["passed", "waiting"], "ready", "Waiting for the change that builds them: slug AC-2."),
        (["waiting", "failed_before"], "attention", "Not met, and not before either: slug AC-2."),
        (["failed_before", "not_seen"], "needs_evidence", "Not seen to pass: slug AC-2."),
        (["not_seen", "failed"], "blocked", "Not met: slug AC-2."),
    ],
)
def test_the_worst_outcome_of_any_criterion_decides(outcomes, expected, reason):
    judgement = judged(concern("passed", id="cart"), concern(*outcomes))
    assert (verdict(judgement), judgement.evidence[1].id, judgement.evidence[1].reason) == (
        expected,
        "spec:criteria",
        reason,
    )


def test_the_evidence_says_what_the_unmet_criteria_ask_and_what_kept_them_from_running():
    texts = {"AC-1": "It is lower.", "AC-2": "It has no space.", "AC-3": "It is short."}
    unmet = concern("passed", "not_seen", "waiting", "not_seen", texts=texts, trouble="pytest is missing.")
    item = judged(concern("passed", id="cart"), unmet).evidence[1]
    assert item.reason == "Not seen to pass: slug AC-2, slug AC-4. pytest is missing."
    assert item.limitations == ("AC-2: It has no space.", "AC-3: It is short.")


@pytest.mark.parametrize(
    ("outcomes", "is_waiting", "is_reminded"),
    [
        (["passed"], True, True),
        (["passed"], False, False),
        (["passed", "waiting"], True, False),
        (["failed"], True, False),
    ],
)
def test_a_spec_that_is_built_should_wait_no_longer(outcomes, is_waiting, is_reminded):
    expected = [("spec.still_waiting", "low", None)] if is_reminded else []
    assert places(judged(concern(*outcomes, waiting=is_waiting))) == expected


def differing(hard):
    difference = Difference(when="slug(t)", given={"t": "'A'"}, code="returns 'A'", reference="returns 'a'", hard=hard)
    return Comparison(inputs=9, difference=difference)


@pytest.mark.parametrize(
    ("fields", "expected", "rules", "words"),
    [
        ({}, "ready", [], "intact, and it was not run"),
        ({"comparison": Comparison(inputs=9)}, "ready", [], "No new difference on 9 generated inputs"),
        ({"comparison": Comparison(inputs=9), "outdated": True}, "ready", [], "No new difference"),
        ({"comparison": Comparison()}, "needs_evidence", [], "No input fits"),
        (
            {"comparison": Comparison(inputs=9, problem=Problem(kind="crash", detail="It died."))},
            "needs_evidence",
            [],
            "could not be consulted. It died.",
        ),
        ({"comparison": differing(hard=True)}, "blocked", ["oracle.hard_difference"], "slug(t) with t = 'A'"),
        ({"comparison": differing(hard=False)}, "attention", ["oracle.soft_difference"], "the code returns 'A'"),
        (
            {"comparison": differing(hard=True), "outdated": True},
            "attention",
            ["oracle.soft_difference"],
            "amended spec",
        ),
        ({"patched": ("a.frozen",)}, "blocked", ["oracle.patched"], "not what the oracle slug was frozen with"),
        (
            {"patched": ("a.frozen",), "comparison": differing(hard=False)},
            "blocked",
            ["oracle.patched", "oracle.soft_difference"],
            "frozen with",
        ),
    ],
)
def test_an_oracle_blocks_if_it_was_patched_or_the_code_differs_in_the_hard_zone(fields, expected, rules, words):
    judgement = judged(oracles=(Consulted(id="slug", path="shop/text.py", **fields),))
    item = judgement.evidence[-1]
    assert (verdict(judgement), [found.rule for found in judgement.findings]) == (expected, rules)
    assert (item.id, item.kind, words in item.reason) == ("oracle:slug", "oracle", True)


@pytest.mark.parametrize(
    ("id", "state", "newly_met", "expected"),
    [
        ("tests:fail-before", "unverified", ("AC-1",), "verified"),
        ("tests:fail-before", "unverified", (), "unverified"),
        ("tests:fail-before", "failed", ("AC-1",), "failed"),
        ("tests:fail-before", "pending", ("AC-1",), "pending"),
        ("tests:pass-after", "unverified", ("AC-1",), "unverified"),
        ("tests:changed-lines", "unverified", ("AC-1",), "unverified"),
    ],
)
def test_a_waiting_criterion_that_begins_to_pass_shows_that_the_change_works(id, state, newly_met, expected):
    specs = Specs(concerned=(concern("passed", waiting=True, newly_met=newly_met),))
    (item,) = waiting.corrected(FACTORY, Judgement([FACTORY.evidence(id, state, "As it was.")]), specs).evidence
    assert (item.id, item.state) == (id, expected)
    assert item.reason.endswith("pass with it: slug AC-1." if expected == "verified" else "As it was.")


@pytest.mark.parametrize(
    ("outcomes", "is_waiting", "is_excused"),
    [(["waiting"], True, True), (["waiting", "not_seen"], True, False), ([], True, False), (["passed"], False, False)],
)
def test_the_tests_of_a_waiting_spec_count_as_run_only_if_depone_saw_them_all(outcomes, is_waiting, is_excused):
    specs = Specs(concerned=(concern(*outcomes, waiting=is_waiting, tests={"AC-1": f"{TESTS}::test_ac_1"}),))
    others = [NOT_RUN.finding("Idle.", "tests/test_other.py"), judge.AMENDED.finding("Edited.", TESTS)]
    findings = [NOT_RUN.finding("Idle.", TESTS), *others]
    assert waiting.corrected(FACTORY, Judgement([], findings), specs).findings == (others if is_excused else findings)
