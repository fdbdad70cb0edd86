"""How skeletons are read and compared: by their structure and values, and never by their spelling."""

import json

import pytest

from depone.fanout.models import Example
from depone.fanout.rules import agreement, skeletons
from depone.policy.spec import Spec
from depone.specs.rules.expressions import Invalid

SIGNATURE = "cut(text, width=10, end='', *, strict=False)"
NOT_PLAIN = "a signature is not Python, or an example is not a call with plain values"


def returns(call, value=1):
    return {"call": call, "returns": value}


def skeleton(*examples, signature=SIGNATURE, imported=(), **fields):
    written = {
        "route": "Slice",
        "signatures": [signature],
        "examples": examples or [returns("cut()")],
        "assumptions": [],
    }
    return skeletons.read(json.dumps(written | fields).encode(), imported)


def questions(*drafts):
    return list(agreement.questions(dict(enumerate(drafts, 1))))


@pytest.mark.parametrize(
    ("written", "standard"),
    [
        (' cut( "a",5 ) ', 'cut("a", 5)'),
        ("cut(width=5, text='a')", 'cut("a", 5)'),
        ("cut('a', 10, '')", 'cut("a")'),
        ("cut('a', width=10)", 'cut("a")'),
        ("cut('a', 10, '.')", 'cut("a", 10, ".")'),
        ("cut('a', 5, '')", 'cut("a", 5)'),
        ("cut('a', strict=True, end='.')", 'cut("a", end=".", strict=True)'),
        ("cut('a', 10, '', 4)", 'cut("a", 10, "", 4)'),
        ("cut([{'b': 1, 'a': 2}])", 'cut([{"a": 2, "b": 1}])'),
        ("cut('a', 10).split(sep='-')[0].size", 'cut("a").split(sep="-")[0].size'),
        ("cut()", "cut()"),
    ],
)
def test_one_input_has_one_spelling(written, standard):
    assert list(skeleton(returns(written)).examples) == [standard]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"returns": None}, "returns None"),
        ({"returns": {"b": [2.0], "a": 2.5}}, 'returns {"a": 2.5, "b": [2]}'),
        ({"returns": "2", "raises": None, "note": "mine"}, 'returns "2"'),
        ({"raises": "shop.errors.TooLong"}, "raises TooLong"),
    ],
)
def test_one_result_has_one_spelling(result, expected):
    assert skeleton({"call": "cut(1)", **result}).examples == {"cut(1)": expected}


def test_each_thing_that_is_said_of_an_object_is_an_example_of_its_own():
    read = skeleton(returns("cut(1)"), {"call": "cut(2) ", "has": {"size": 3, " parts()[1]": 4}}, returns("cut(1, 10)"))
    assert read.examples == {"cut(1)": "returns 1", "cut(2).size": "returns 3", "cut(2).parts()[1]": "returns 4"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"examples": [{"call": "cut(1)"}]}, "needs exactly one of returns and raises"),
        ({"examples": [returns("cut(1)") | {"raises": "ValueError"}]}, "needs exactly one of returns and raises"),
        ({"examples": [returns("cut(1)", 1), returns("cut(1, 10)", 2)]}, "it gives two results for cut(1)"),
        ({"examples": [returns("paste(1)")]}, "paste has no signature"),
        ({"imported": ["paste"]}, "is not one of the spec's imports"),
        ({"examples": [returns("cut(width)")]}, NOT_PLAIN),
        ({"examples": [returns("cut(**{})")]}, NOT_PLAIN),
        ({"examples": [returns("cut(1).__class__")]}, NOT_PLAIN),
        ({"examples": [returns("cut")]}, NOT_PLAIN),
        ({"examples": [returns("cut(1)", float("nan"))]}, NOT_PLAIN),
        ({"signature": "cut text"}, NOT_PLAIN),
        ({"signature": "cut(): pass\ndef paste()"}, NOT_PLAIN),
        ({"examples": [{"call": "cut(1)", "has": {}}]}, "examples.0.has: "),
        ({"examples": [{"returns": 1}]}, "examples.0.call: Field required"),
        ({"examples": [7]}, "examples.0: "),
        ({"examples": []}, "examples: "),
        ({"signatures": []}, "signatures: "),
        ({"route": ""}, "route: "),
    ],
)
def test_a_malformed_skeleton_is_refused_with_the_reason(fields, message):
    with pytest.raises(Invalid) as refusal:
        skeleton(**fields)
    assert message in str(refusal.value)


def test_a_file_that_is_not_json_is_named():
    with pytest.raises(Invalid, match=r"^skeleton\.json: Invalid JSON"):
        skeletons.read(b"I could not do it.", ())


def test_a_signature_may_be_written_as_a_definition():
    assert skeleton(signature=" def cut(text): ", imported=["cut"]).signatures["cut"].text == "cut(text)"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("cut(text: str) -> str", "cut(title: str, /) -> str"),
        ("cut(text: str) -> str", "cut(text)"),
        ("cut(text)", "cut(text, width=10, *, strict=False)"),
        ("cut(text: Any)", "cut(text: int)"),
        ("cut(text: Optional[Any])", "cut(text: int)"),
        ("cut(text: typing.Optional[List[int]])", "cut(text: 'None | list[int]')"),
        ("cut(text: Union[int, str])", "cut(text: str | int)"),
        ("cut(text: list[int | str])", "cut(text: list[str | int])"),
        ("cut() -> Dict[str, Optional['Cart']]", "cut() -> dict[str, Cart | None]"),
        ("cut(text: list[Any])", "cut(text: list)"),
        ("cut(text: Callable[[List[int]], str])", "cut(text: Callable[[list[int]], str])"),
        ("cut(text: Literal['a b'])", 'cut(text: Literal["a b"])'),
    ],
)
def test_signatures_that_fit_raise_no_question(one, other):
    assert questions(skeleton(signature=one), skeleton(signature=other)) == []
    assert questions(skeleton(signature=other), skeleton(signature=one)) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("cut(text: str)", "cut(text: bytes)"),
        ("cut(text: Optional[str])", "cut(text: str)"),
        ("cut() -> list[int]", "cut() -> list[str]"),
        ("cut() -> dict[str, int]", "cut() -> dict[int, str]"),
        ("cut() -> list[int] | None", "cut() -> list[int | None]"),
        ("cut(text, width=10)", "cut(text, width=20)"),
        ("cut(text, width=10)", "cut(text, width)"),
        ("cut(text)", "cut(text, width)"),
        ("cut(text)", "cut(text, *, strict)"),
        ("cut(*, strict=True)", "cut(*, strict=False)"),
    ],
)
def test_signatures_that_clash_raise_a_question(one, other):
    [question] = questions(skeleton(signature=one), skeleton(signature=other), skeleton(signature=one))
    assert (question.kind, question.about) == ("signature", "cut")
    assert [(answer.says, answer.by) for answer in question.answers] == [(one, (1, 3)), (other, (2,))]


DRAFTS = {
    1: skeleton(returns("cut(1)"), returns("cut(2)", 2), returns("cut(3)")),
    2: skeleton(returns("cut(1)", 1.0), {"call": "cut(2)", "raises": "ValueError"}),
}


def test_only_a_call_with_two_results_raises_a_question():
    [question] = agreement.questions(DRAFTS)
    assert (question.kind, question.question) == ("example", "What does cut(2) do?")
    assert [(answer.says, answer.by) for answer in question.answers] == [
        ("returns 2", (1,)),
        ("raises ValueError", (2,)),
    ]


def test_convergence_is_the_share_of_inputs_on_which_all_agree():
    shared, rest = agreement.examples(DRAFTS)
    assert shared == [Example(call="cut(1)", expected="returns 1", by=(1, 2))]
    assert [(example.call, example.by) for example in rest] == [("cut(2)", (1,)), ("cut(2)", (2,)), ("cut(3)", (1,))]
    assert agreement.convergence(shared, rest) == 0.3333


def test_a_single_skeleton_shares_nothing():
    shared, rest = agreement.examples({1: DRAFTS[1]})
    assert (shared, len(rest)) == ([], 3)


def test_the_same_assumption_or_route_counts_once():
    drafts = {
        1: skeleton(route="Slice\n it", assumptions=[{"text": "Text is\nASCII.", "paths": ["a.py"]}]),
        2: skeleton(
            route="Slice it", assumptions=[{"text": "text is ascii", "paths": ["b.py", "a.py"]}, "It is  short"]
        ),
        3: skeleton(route="Use textwrap"),
    }
    gaps = [(gap.text, gap.paths, gap.by) for gap in agreement.gaps(drafts)]
    assert gaps == [("Text is ASCII.", ("a.py", "b.py"), (1, 2)), ("It is short", (), (2,))]
    assert agreement.routes(drafts) == ("Slice it", "Use textwrap")


def test_proposed_criteria_take_free_ids_and_name_only_classes_that_the_spec_can():
    taken = [{"id": id, "command": "true"} for id in ("AC-2", "AC-5")]
    spec = Spec(id="cut", risk="low", blastRadius=["a.py"], imports={"TooLong": "shop:TooLong"}, criteria=taken)
    results = ['returns "a b"', "raises ValueError", "raises TooLong", "raises Unheard"]
    shared = [Example(call="cut(1)", expected=result, by=(1, 2)) for result in results]
    assert agreement.proposed_criteria(spec, shared) == (
        {"id": "AC-1", "when": "cut(1)", "then": 'result == "a b"'},
        {"id": "AC-3", "when": "cut(1)", "raises": "ValueError"},
        {"id": "AC-4", "when": "cut(1)", "raises": "TooLong"},
        {"id": "AC-6", "when": "cut(1)", "raises": "Exception"},
    )


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("raises shop.TooLong: see a.py", "raises TooLong", True),
        ("raises TooLong", "raises TooShort", False),
        ("returns {'a': 2.0}", 'returns {"a": 2}', True),
        ("returns 2", "returns '2'", False),
        ("returns <Cart 1>", "returns <Cart 1>", True),
        ("returns <Cart 1>", "returns <Cart 2>", False),
    ],
)
def test_results_are_compared_by_their_meaning(one, other, same):
    assert (skeletons.meaning(one) == skeletons.meaning(other)) is same
