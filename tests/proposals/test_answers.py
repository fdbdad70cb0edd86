"""How a generator is asked, how its answer is read, and how the outcome is reported."""

import json

import pytest

from depone.core import limits
from depone.core.evidence import Subject
from depone.core.rule import EvidenceFactory
from depone.core.turn import Turn
from depone.deep.models import Proposal, Proposals
from depone.deep.rules import proposals
from depone.proposals.rules import briefs
from depone.proposals.rules.answers import Refused, entries_of, read_entry

FACTORY = EvidenceFactory(Subject(type="change", repo="shop", tree="a" * 40), "2026-01-01T00:00:00Z", None)
FINISHED = Turn(outcome="finished")


def test_the_prompt_shows_the_shape_of_an_entry_and_ends_in_one_line_of_json():
    subject = {"files": ["价格.py"], "note": "a\nb"}
    prompt = briefs.SEEDS.prompt(subject)
    assert briefs.SEEDS.shape in prompt
    assert "at most 100 entries to the file depone-proposals.json" in prompt
    assert prompt.splitlines()[-3:] == ["```json", '{"files": ["价格.py"], "note": "a\\nb"}', "```"]


@pytest.mark.parametrize("entries", [[], [1, {}], [{}] * 100], ids=len)
def test_a_list_of_up_to_a_hundred_entries_is_read_however_it_was_saved(entries):
    assert entries_of(FINISHED, [], json.dumps(entries).encode("utf-8-sig")) == entries


@pytest.mark.parametrize(
    ("turn", "strays", "answer", "said"),
    [
        (Turn(outcome="timed_out", detail="Too slow.", remedy="Wait."), [], b"[]", "Too slow. Wait."),
        (Turn(outcome="crashed", detail="It died."), [], b"[]", "It died."),
        (FINISHED, ["a.py"], b"[]", "may write only depone-proposals.json, and changed a.py"),
        (FINISHED, [], b"", "wrote no depone-proposals.json"),
        (FINISHED, [], b"[1,", "is not JSON"),
        (FINISHED, [], b"[NaN]", "is not JSON"),
        (FINISHED, [], b"{}", "does not hold a list"),
        (FINISHED, [], json.dumps([1] * 101).encode(), "has 101 entries, and the limit is 100"),
    ],
)
def test_a_whole_answer_is_refused_with_the_reason(turn, strays, answer, said):
    with pytest.raises(Refused, match=said):
        entries_of(turn, strays, answer)


CONTRACT = {"id": "a", "function": "a.py:f", "checklist": {}}


@pytest.mark.parametrize(
    ("model", "entry", "said"),
    [
        (briefs.Seed, ["a"], "not a JSON object"),
        (briefs.Seed, {"target": "a"}, "the entry: .*exactly one of `text` and `hex`"),
        (briefs.Seed, {"target": "a", "text": "", "hex": ""}, "exactly one of"),
        (briefs.Seed, {"target": "a", "hex": "0"}, r"malformed \(hex: "),
        (briefs.Seed, {"target": "a", "hex": "00" * (limits.FUZZ_INPUT_BYTES + 1)}, "may have 65,536 bytes"),
        (briefs.KillingTest, {"code": "pass"}, r"malformed \(path: Field required\)"),
        (briefs.NewTest, {"path": "test_a.py", "code": ""}, r"malformed \(code: "),
        (briefs.Contract, {**CONTRACT, "post": ["_", 1]}, r"malformed \(post.1: "),
    ],
)
def test_a_malformed_entry_is_refused_with_its_first_mistake(model, entry, said):
    with pytest.raises(Refused, match=said):
        read_entry(entry, model)


@pytest.mark.parametrize(
    ("fields", "data"),
    [
        ({"text": "é"}, b"\xc3\xa9"),
        ({"text": ""}, b""),
        ({"hex": "00fF"}, b"\x00\xff"),
        ({"hex": ""}, b""),
        ({"text": "a" * limits.FUZZ_INPUT_BYTES}, b"a" * limits.FUZZ_INPUT_BYTES),
    ],
    ids=len,
)
def test_a_seed_is_text_or_hex_and_its_authors_comments_are_ignored(fields, data):
    assert read_entry({"target": "a", "why": "It is good.", **fields}, briefs.Seed).data == data


def outcome(*admitted, generators=("one",), command=None):
    items = [Proposal(generator=1, number=n, admitted=is_in, reason="why") for n, is_in in enumerate(admitted, 1)]
    return Proposals(generators=generators, items=tuple(items), command=command)


def test_the_evidence_counts_the_proposals_and_gives_the_refused_ones_first():
    item = proposals.evidence(FACTORY, outcome(True, False, True, command="git apply p"), required=False)
    assert (item.id, item.state, item.required) == ("proposals", "verified", False)
    assert item.counts == {"proposed": 3, "admitted": 2, "refused": 1}
    assert item.reason == "3 proposed, 2 admitted, 1 refused."
    assert item.limitations == ("Entry 2 is refused: why.", "Entry 1 is admitted: why.", "Entry 3 is admitted: why.")
    assert "`git apply p`" in item.recommended_next_actions[0]


@pytest.mark.parametrize("admitted", [(), (False,)])
def test_proposals_of_which_none_was_admitted_are_no_evidence(admitted):
    item = proposals.evidence(FACTORY, outcome(*admitted), required=True)
    assert (item.state, item.required) == ("unverified", True)
    assert item.recommended_next_actions == ("No proposal was admitted. Read the reasons, and ask again.",)


def test_there_is_no_next_step_if_what_was_admitted_needs_no_patch():
    assert proposals.next_step(outcome(False, True)) == ""


def test_a_generator_is_named_if_there_are_several():
    refused = Proposal(generator=2, number=None, admitted=False, reason="it hung")
    said = proposals.sentences(Proposals(generators=("one", "two"), items=(refused,)))
    assert said == ["The whole answer of generator 2 is refused: it hung."]
