"""`tests:intended`: what the author's claims excuse, and how they are shown."""

import pytest

from depone.core.rule import Judgement
from depone.testrun.rules import claims
from depone.testrun.rules.claims import Claim, HiddenTest
from four_way import FACTORY, FILE, ID, KEY

IN_CART = ("tests/test_cart.py", "test_price")
EXCUSING = Claim("test_price", "the 2027 tariff", excuses=(KEY,))


def hidden(*keys, fixtures=()):
    return HiddenTest(keys, (), fixtures)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.py::test_a: why", [("a.py::test_a", "why")]),
        ("test_a[x:y]: why", [("test_a[x:y]", "why"), ("test_a[x", "y]: why")]),
        ("a:b：原因", [("a:b", "原因"), ("a", "b：原因")]),
        ("test_a: ", []),
        (" : why", []),
    ],
)
def test_a_colon_with_a_space_is_the_likeliest_end_of_the_name(text, expected):
    assert claims.readings(text) == expected


def test_a_claim_that_no_run_has_weighed_is_still_split():
    assert claims.unweighed("test_a: why: not") == Claim("test_a", "why: not")
    assert claims.unweighed("test_a") == Claim("test_a", "")


@pytest.mark.parametrize(
    ("text", "tests", "expected"),
    [
        ("test_price: why", [hidden(KEY), hidden((FILE, "test_other"))], Claim("test_price", "why", (KEY,))),
        ("test_cost: why", [hidden(KEY, (FILE, "test_cost"))], Claim("test_cost", "why", (KEY,))),
        (f"{FILE}: why", [hidden(KEY), hidden((FILE, "b"))], Claim(FILE, "why", (KEY, (FILE, "b")))),
        (
            "air: light: why",
            [hidden(("a.js", "air")), hidden(("a.js", "air: light"))],
            Claim("air: light", "why", (("a.js", "air: light"),)),
        ),
        (
            "./a.json: why",
            [hidden(KEY, fixtures=["a.json"]), hidden(IN_CART, fixtures=["a.json"])],
            Claim("./a.json", "why", (KEY, IN_CART)),
        ),
    ],
)
def test_a_claim_excuses_the_tests_that_it_names(text, tests, expected):
    assert claims.weigh(text, tests, allowed=True) == expected


@pytest.mark.parametrize(
    ("text", "allowed", "name", "objection"),
    [
        ("test_price", True, "test_price", "It gives no reason"),
        ("test_other: why: not", True, "test_other", "No hidden failure has that name"),
        ("test_price: why", True, "test_price", "The name fits tests in several files"),
        (f"{ID}: why", False, ID, "The policy sets tests.allowIntended to false"),
    ],
)
def test_a_claim_that_excuses_nothing_says_why(text, allowed, name, objection):
    claim = claims.weigh(text, [hidden(KEY), hidden(IN_CART)], allowed=allowed)
    assert (claim.test, claim.excuses) == (name, ())
    assert claim.objection.startswith(objection)


def test_claims_are_shown_as_the_authors_word():
    said = [EXCUSING, Claim("test_b", "", objection="It gives no reason.")]
    judgement = claims.judge(FACTORY, said, awaits_person=False, approver=None)
    messages = [
        'The author claims: "the 2027 tariff" (about test_price).',
        "The author claims that test_b was corrected on purpose. It gives no reason.",
    ]
    assert [finding.message for finding in judgement.findings] == messages
    (evidence,) = judgement.evidence
    assert (evidence.state, evidence.source, evidence.reason) == ("pending", "caller_assertion", " ".join(messages))
    assert claims.judge(FACTORY, [], awaits_person=True, approver=None) == Judgement()


@pytest.mark.parametrize(
    ("claim", "awaits_person", "approver", "is_required", "limitations"),
    [
        (EXCUSING, True, None, True, ("The profile of these paths asks a person to approve such a claim.",)),
        (EXCUSING, True, "Ada", False, ("Ada approved this tree at a terminal.",)),
        (EXCUSING, False, "Ada", False, ()),
        (Claim("test_b", "why"), True, None, False, ()),
    ],
)
def test_only_an_unapproved_claim_that_excuses_something_waits(
    claim, awaits_person, approver, is_required, limitations
):
    (evidence,) = claims.judge(FACTORY, [claim], awaits_person=awaits_person, approver=approver).evidence
    assert (evidence.required, evidence.limitations) == (is_required, limitations)


def test_a_reason_may_hold_colons():
    assert claims.weigh("test_price: see: the tariff", [hidden(KEY)], allowed=True).excuses == (KEY,)
