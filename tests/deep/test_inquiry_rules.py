"""How relations, fuzz targets, comparisons and proofs are judged, and when a change is held to them."""

import pytest

from depone.core.change import ChangedFile
from depone.core.evidence import Subject, verdict_of
from depone.core.rule import EvidenceFactory, Judgement
from depone.deep.models import NOT_COMPARED, Counterexample, Inquiry
from depone.deep.rules import checklist, inquiries
from depone.policy.catalogue import Proof
from depone.policy.schema import Policy

FACTORY = EvidenceFactory(Subject(type="change", repo="shop", tree="a" * 40), "2026-01-01T00:00:00Z", None)
CODE = ChangedFile(path="a.py", status="modified", role="source")
DOCS = ChangedFile(path="a.md", status="modified", role="docs")
CATALOGUE = ChangedFile(path=".depone/verify.yml", status="modified", role="settings")
IN_FAVOUR = ["mathematicalCore", "stateMachine", "cryptographicPrimitive", "smallStableCore"]
AGAINST = ["environmentGlue", "noSpecification", "evolvingContract", "unboundedLoops"]


def inquiry(outcome, name="fee", **more):
    examples = (Counterexample(text="fee(1)", path="a.py", line=3),) if outcome == "refuted" else ()
    return Inquiry(name=name, outcome=outcome, detail="Details.", counterexamples=examples, **more)


def verdict(judged):
    return verdict_of(judged.evidence, judged.findings)


@pytest.mark.parametrize(
    ("outcomes", "state", "reason"),
    [
        (["stood", "proved"], "verified", "2 proofs: 1 stood, 1 proved."),
        (["proved", "not_applicable"], "verified", "2 proofs: 1 proved, 1 not applicable."),
        (["proved", "unknown"], "unverified", "2 proofs: 1 proved, 1 unknown."),
        (["unknown", "refuted", "refuted"], "failed", "3 proofs: 1 unknown, 2 refuted."),
        (["not_applicable"], "not_applicable", "1 proof: 1 not applicable."),
        ([], "not_applicable", "The change alters no existing function."),
    ],
)
def test_the_summary_is_as_bad_as_its_worst_inquiry(outcomes, state, reason):
    summary = inquiries.judge(FACTORY, "prove", [inquiry(outcome) for outcome in outcomes]).evidence[0]
    assert (summary.id, summary.state, summary.reason) == ("verify:prove", state, reason)


@pytest.mark.parametrize(
    ("instrument", "id", "rule"),
    [
        ("relations", "relation:fee", "relations.broken"),
        ("fuzz", "target:fee", "fuzz.crash"),
        ("behaviour", "function:fee", "behaviour.differs"),
        ("prove", "proof:fee", "proof.refuted"),
    ],
)
def test_a_counterexample_is_a_finding_of_its_instrument(instrument, id, rule):
    judged = inquiries.judge(FACTORY, instrument, [inquiry("refuted")])
    (found,) = judged.findings
    assert (judged.evidence[1].id, found.rule, found.severity) == (id, rule, "high")
    assert (found.message, found.path, found.line) == ("fee(1)", "a.py", 3)


def test_an_inquiry_keeps_its_counts_notes_and_remedy():
    asked = [inquiry("unknown", counts={"paths": 4}, notes=("Slow.",), remedy="Wait."), inquiry("not_applicable")]
    summary, first, second = inquiries.judge(FACTORY, "prove", asked).evidence
    assert (summary.counts, first.counts, second.counts) == ({"unknown": 1, "notApplicable": 1}, {"paths": 4}, None)
    assert (first.limitations, first.recommended_next_actions) == (("Slow.",), ("Wait.",))


@pytest.mark.parametrize(
    ("outcome", "expected"), [("proved", "ready"), ("unknown", "attention"), ("refuted", "blocked")]
)
def test_a_proof_that_started_by_itself_blocks_only_if_it_is_refuted(outcome, expected):
    judged = inquiries.of_unasked_proofs(FACTORY, [inquiry(outcome)])
    assert [item.id for item in judged.evidence] == ["proof:fee"]
    assert verdict(judged) == verdict_of(judged.evidence, ()) == expected
    assert inquiries.of_unasked_proofs(FACTORY, []) == Judgement()


@pytest.mark.parametrize(
    ("unknown", "ending", "adopt"),
    [(2, "2 of 4 functions settled: adopt.", 1), (3, "2 of 5 functions settled: reject.", 0), (0, "adopt.", 1)],
)
def test_the_pilot_adopts_the_comparison_if_it_settles_half_of_the_functions(unknown, ending, adopt):
    asked = [inquiry("refuted", counts={"paths": 7}), inquiry("stood", counts={"paths": 2, "timeouts": 1})]
    asked += [inquiry("unknown")] * unknown + [inquiry("unknown", NOT_COMPARED)]
    (item,) = inquiries.pilot(FACTORY, asked, seconds=8)
    assert item.reason.startswith("9 paths, 1 timeout, 7.5 findings per minute; ")
    assert item.reason.endswith(ending)
    assert item.counts == {"paths": 9, "timeouts": 1, "findings": 1, "adopt": adopt}
    assert (item.state, item.required) == ("not_applicable", False)


def test_the_pilot_gives_its_findings_by_the_minute():
    (item,) = inquiries.pilot(FACTORY, [inquiry("refuted")] * 3, seconds=120)
    assert "1.5 findings per minute" in item.reason


def test_there_is_no_pilot_if_no_function_was_tried():
    assert inquiries.pilot(FACTORY, [inquiry("unknown", NOT_COMPARED)], seconds=8) == []


def required(instrument, recorded=None, files=(CODE, DOCS), work_type="feature", floor=None):
    policy = Policy(schemaVersion=1, verify={"require": [instrument]}, deep={"minMutationScore": floor})
    return inquiries.required(FACTORY, files, {instrument: recorded} if recorded else {}, policy, work_type)


def run(state, completeness="complete", killed=0, survived=0):
    item = FACTORY.evidence("run", state, "As it was.", completeness=completeness)
    return item.model_copy(update={"counts": {"killed": killed, "survived": survived, "uncovered": 0}})


def test_a_required_run_that_is_missing_holds_up_all_but_a_change_to_the_docs():
    judged = required("fuzz")
    assert (verdict(judged), judged.evidence[0].id) == ("needs_evidence", "verify:fuzz")
    assert "`depone verify fuzz`" in judged.evidence[0].recommended_next_actions[0]
    assert verdict(required("fuzz", files=[DOCS])) == "ready"
    moved = ChangedFile(path="a.md", old_path="a.py", status="renamed", role="docs", old_role="source")
    assert verdict(required("fuzz", files=[moved])) == "needs_evidence"


@pytest.mark.parametrize(
    ("instrument", "state", "work_type", "expected"),
    [
        ("fuzz", "verified", "feature", "ready"),
        ("prove", "not_applicable", "feature", "ready"),
        ("fuzz", "failed", "feature", "blocked"),
        ("relations", "failed", "feature", "blocked"),
        ("behaviour", "failed", "refactor", "blocked"),
        ("behaviour", "failed", "feature", "attention"),
        ("behaviour", "failed", "security", "attention"),
        ("behaviour", "unverified", "feature", "needs_evidence"),
        ("behaviour", "verified", "feature", "ready"),
    ],
)
def test_a_required_run_decides_but_only_a_refactor_has_to_keep_behaviour(instrument, state, work_type, expected):
    judged = required(instrument, run(state), work_type=work_type)
    (item,) = judged.evidence
    assert verdict(judged) == expected
    assert ("Only a refactor" in item.reason) is (expected == "attention")
    assert bool(item.recommended_next_actions) is (expected != "ready")


@pytest.mark.parametrize(
    ("recorded", "floor", "expected"),
    [
        (run("pending", killed=3, survived=1), 75, "ready"),
        (run("pending", killed=3, survived=1), 76, "blocked"),
        (run("failed", killed=3, survived=1), 70, "ready"),
        (run("pending", survived=1), None, "ready"),
        (run("pending", survived=1), 1, "blocked"),
        (run("unverified", killed=3), 50, "needs_evidence"),
        (run("failed", "partial", killed=3), 50, "blocked"),
    ],
)
def test_a_whole_run_of_mutants_is_held_to_this_policys_floor_and_not_its_own(recorded, floor, expected):
    assert verdict(required("mutants", recorded, floor=floor)) == expected


def test_an_edit_of_the_catalogue_asks_for_a_look_only_if_the_policy_relies_on_it():
    (found,) = required("fuzz", run("verified"), [CODE, CATALOGUE]).findings
    assert (found.rule, found.severity, found.path) == ("verify.catalogue_changed", "medium", CATALOGUE.path)
    assert inquiries.required(FACTORY, [CATALOGUE], {}, Policy(schemaVersion=1), "feature") == Judgement()


def proof(risk=None, **answers):
    items = {item: {"holds": holds, "because": "It is so."} for item, holds in answers.items()}
    return Proof.model_validate({"id": "fee", "function": "a.py:fee", "risk": risk, "checklist": items})


@pytest.mark.parametrize(
    ("entry", "risks", "why"),
    [
        (proof("high"), [], None),
        (proof("low"), [None, "critical", "medium"], None),
        (proof("high"), ["low"], None),
        (proof("medium"), ["low"], "the risk is medium, and proofs begin at high"),
        (proof("high", **dict.fromkeys(IN_FAVOUR, True), **dict.fromkeys(AGAINST, False)), [], None),
        (proof("high", **dict.fromkeys(IN_FAVOUR[1:], False)), [], None),
        (proof("high", **dict.fromkeys(IN_FAVOUR, False)), [], "nothing in the checklist speaks for one"),
        *[(proof("high", stateMachine=True, **{item: True}), [], f"{item} holds") for item in AGAINST],
    ],
)
def test_only_a_low_risk_or_an_answer_of_the_checklist_excuses_a_proof(entry, risks, why):
    excuse = checklist.excuse(entry, risks)
    assert (excuse and (excuse.outcome, excuse.detail)) == (why and ("not_applicable", f"No proof applies: {why}."))


def test_a_proof_without_any_stated_risk_is_unknown():
    excuse = checklist.excuse(proof(environmentGlue=True), [None])
    assert (excuse.name, excuse.outcome, excuse.remedy[:11]) == ("fee", "unknown", "Give --risk")


def test_each_item_of_the_checklist_is_listed_with_its_reason():
    sentences = checklist.reasons(proof(mathematicalCore=True, stateMachine=False))
    assert sentences[:2] == ("mathematicalCore: yes. It is so.", "stateMachine: no. It is so.")
    assert list(sentences[2:]) == [f"{item}: not answered." for item in IN_FAVOUR[2:] + AGAINST]


@pytest.mark.parametrize(
    ("entries", "given", "of_task", "expected"),
    [
        (["low", None], "medium", None, True),
        (["low"], "medium", None, False),
        ([None], "medium", "low", False),
        ([None], "high", None, False),
        ([None], "critical", None, False),
        ([None], None, None, False),
    ],
)
def test_a_low_risk_that_only_the_command_line_states_is_noticed(entries, given, of_task, expected):
    assert checklist.rests_on_callers_word(map(proof, entries), given, of_task) is expected
