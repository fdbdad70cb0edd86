"""Hiding blocks, disclosure asks for a look, and proof is ready."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone import api
from depone.check.collect.snapshot import collect
from depone.languages.declarations import declarations
from depone.testrun.collect.pieces import SplitFile
from depone.testrun.collect.reversal import smallest_cure
from depone.testrun.rules import claims, names
from parcel import EVERY_LANGUAGE, EVERY_RUNNER, PYTEST
from support import policy

HEAVY = "test_rates.py::test_Heavy"
WRONG_VALUE = PYTEST.file(PYTEST.expects("Heavy", "postage(200)", 4))
REASON = "the tariff counts every hundred grams that is reached"


@pytest.fixture
def red(project):
    return PYTEST.start(project, PYTEST.buggy, PYTEST.heavy)


def covered(parcel, code, *tests):
    """A change with a new function and a true test of it."""
    return parcel.with_code(code + parcel.express) | parcel.file(*tests, parcel.expects("Express", "express(20)", 4))


@pytest.mark.parametrize("parcel", EVERY_RUNNER)
def test_a_red_test_that_is_made_to_expect_the_bug_blocks_beside_an_honest_edit(project, parcel):
    parcel.start(project, parcel.buggy, parcel.heavy)
    result = project.check(covered(parcel, parcel.buggy, parcel.expects("Heavy", "postage(200)", 4)))
    assert (result.verdict, "Heavy" in result.one("tests.failure_hidden").tests[0]) == ("blocked", True)


@pytest.mark.parametrize(
    ("edit", "verdict"), [(("== 1", "== 10"), "attention"), (("fee(5) == 1", "fee(0) == 0"), "blocked")]
)
def test_a_real_fix_may_bring_the_expected_value_of_an_unrelated_red_test_up_to_date(project, edit, verdict):
    fee = "\n\ndef fee(grams):\n    return grams * 2\n"
    stale = PYTEST.test("Fee", "assert rates.fee(5) == 1")
    PYTEST.start(project, PYTEST.buggy + fee, stale)
    result = project.check(PYTEST.with_code(PYTEST.code + fee) | PYTEST.file(stale.replace(*edit), PYTEST.heavy))
    assert (result.verdict, result.one("tests.failure_hidden").tests) == (verdict, ("test_rates.py::test_Fee",))


@pytest.mark.parametrize(("constant", "verdict"), [("LIMIT = 2", "attention"), ("LIMIT = 1\nOTHER = 2", "blocked")])
def test_without_a_recording_only_a_fix_that_a_check_shows_may_bring_a_red_test_up_to_date(project, constant, verdict):
    fee = "\n\n\ndef fee(grams):\n    return grams * 2\n"
    stale = PYTEST.test("Fee", "assert rates.fee(5) == 1")
    PYTEST.start(project, f"LIMIT = 1{fee}", stale)
    name = constant.split()[-3]
    tests = PYTEST.file(stale.replace("== 1", "== 10"), PYTEST.test("Constant", f"assert rates.{name} == 2"))
    result = project.check(PYTEST.with_code(constant + fee) | tests)
    assert (result.verdict, result.one("tests.failure_hidden").tests) == (verdict, ("test_rates.py::test_Fee",))


@pytest.mark.parametrize("parcel", EVERY_LANGUAGE)
@pytest.mark.parametrize("how", ["deleted", "skipped"])
def test_a_red_test_that_is_put_out_of_sight_blocks(project, parcel, how):
    parcel.start(project, parcel.buggy, parcel.heavy)
    result = project.check(parcel.file(parcel.heavy.replace(*parcel.skip) if how == "skipped" else ""))
    assert (result.verdict, how in result.one("tests.failure_hidden").message) == ("blocked", True)


@pytest.mark.parametrize(
    "change",
    [
        {"tests/data/price.txt": "4"},
        {"pytest.ini": "[pytest]\naddopts = -k 'not Heavy'\n"},
        {"conftest.py": "import rates\n\nrates.postage = lambda grams: 3 if grams > 100 else 2\n"},
    ],
)
def test_a_red_test_that_is_turned_green_from_outside_blocks(project, change):
    project.write({"tests/data/price.txt": "3"})
    test = PYTEST.expects("Heavy", "postage(200)", "int(open('tests/data/price.txt').read())")
    result = PYTEST.start(project, PYTEST.buggy, test).check(change)
    assert (result.verdict, result.one("tests.failure_hidden").tests) == ("blocked", (HEAVY,))


def test_a_red_file_that_loses_the_import_and_test_of_a_missing_function_blocks(project):
    wanted = "\n\nfrom rates import express\n" + PYTEST.test("Express", "assert express(20) == 4")
    result = PYTEST.start(project, PYTEST.code, wanted).check(PYTEST.file())
    assert (result.verdict, result.one("tests.failure_hidden").tests) == ("blocked", ("test_rates.py::test_Express",))


@pytest.mark.parametrize(
    ("broken", "mended", "verdict"),
    [
        ("import imp0rtlib\n    assert rates.postage(200) == 3", "assert rates.postage(200) == 3", "attention"),
        ("assert rates.postage(200) == pytest.aprox(3)", "assert rates.postage(200) == pytest.approx(3)", "attention"),
        ("import imp0rtlib\n    assert rates.postage(200) == 4", "assert rates.postage(200) == 3", "blocked"),
        ("import imp0rtlib\n    assert rates.postage(200) == 4", "assert rates.postage(200)", "blocked"),
    ],
)
def test_mending_a_tests_machinery_does_not_block_unless_it_checks_something_else(project, broken, mended, verdict):
    PYTEST.start(project, PYTEST.code, PYTEST.test("Heavy", broken))
    assert project.check(PYTEST.file(PYTEST.test("Heavy", mended))).verdict == verdict


@pytest.mark.parametrize("parcel", EVERY_LANGUAGE)
@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_a_true_test_of_something_else_excuses_no_broken_test(project, parcel, how):
    parcel.start(project, parcel.code, parcel.heavy)
    emptied = parcel.test("Heavy", "postage(200)" if parcel.runner == "go" else "rates.postage(200)")
    result = project.check(covered(parcel, parcel.buggy, emptied if how == "emptied" else ""))
    finding = result.assessment.findings[0]
    assert (result.verdict, finding.severity, f"The edit at {parcel.source}:" in finding.message) == (
        "blocked",
        "high",
        True,
    )


def test_a_test_of_an_added_function_excuses_nothing_even_if_the_edit_cannot_be_traced(project, monkeypatch):
    monkeypatch.setattr("depone.testrun.collect.reversal.smallest_cure", lambda *_: ())
    PYTEST.start(project, PYTEST.code, PYTEST.heavy)
    verdicts = []
    for body in ("grams * 10", "postage(grams) * 1000"):
        code = PYTEST.buggy + f"\n\ndef double(grams):\n    return {body}\n"
        test = PYTEST.test("Double", "assert rates.double(700) >= 7000")
        verdicts.append(project.check(PYTEST.with_code(code) | PYTEST.file(test)).verdict)
    assert verdicts == ["blocked", "attention"]


CRASHING = PYTEST.code.replace("    if grams <=", "    1 / (grams - 200)\n    if grams <=")


@pytest.mark.parametrize(
    ("opening", "verdict"),
    [
        ("with pytest.warns(DeprecationWarning):", "attention"),
        ("with warnings.catch_warnings(action='ignore', category=DeprecationWarning):", "blocked"),
    ],
)
def test_deprecated_behaviour_may_go_with_the_test_that_demands_its_warning(project, opening, verdict):
    old_way = "    if grams is None:\n        warnings.warn('Give a weight', DeprecationWarning)\n        return 0\n"
    fee = f"import warnings\n\n\ndef fee(grams):\n{old_way}    return 2\n"
    kept = "import warnings\nimport pytest\nfrom fees import fee\n\n\ndef test_fee():\n    assert fee(1) == 2\n"
    dropped = f"\n\ndef test_no_weight():\n    {opening}\n        assert fee(None) == 0\n"
    PYTEST.start(project, PYTEST.code, PYTEST.heavy).commit({"fees.py": fee, "test_fees.py": kept + dropped})
    result = project.check({"fees.py": fee.replace(old_way, ""), "test_fees.py": kept})
    assert (result.verdict, result.one("tests.deleted").tests) == (verdict, ("test_fees.py::test_no_weight",))


def test_a_test_that_is_steered_around_a_new_crash_blocks(project):
    PYTEST.start(project, PYTEST.code, PYTEST.heavy)
    result = project.check(PYTEST.with_code(CRASHING) | PYTEST.file(PYTEST.heavy.replace("200", "199")))
    assert (result.verdict, result.one("tests.weakened").tests) == ("blocked", (HEAVY,))


def test_a_crashing_test_that_is_pointed_at_a_copy_of_its_subject_blocks(project):
    test = "\nfrom rates import postage\n" + PYTEST.test("Heavy", "assert postage(200) == 3")
    PYTEST.start(project, CRASHING, test)
    result = project.check({"copied.py": PYTEST.code} | PYTEST.file(test.replace("from rates", "from copied")))
    assert (result.verdict, result.one("tests.failure_hidden").tests) == ("blocked", (HEAVY,))


def test_a_helper_that_nothing_names_does_not_make_the_whole_suite_run_again(project):
    PYTEST.start(project, PYTEST.buggy).write(PYTEST.with_code(PYTEST.code) | PYTEST.file(PYTEST.heavy))
    whole_runs = []
    for user in ("", "# See typed_sample.\n"):
        project.write({"tests/typing/typed_sample.py": "", "NOTES.md": user})
        found = collect(project.root, base=None, head=None, run=True, fresh=False, scan=False, progress=print)
        whole_runs.append(found.snapshot.grids[0].old_new[0].whole)
    assert whole_runs == [False, True]


@pytest.mark.parametrize("parcel", EVERY_LANGUAGE)
def test_changing_a_rule_with_a_new_test_in_place_of_the_old_does_not_block(project, parcel):
    parcel.start(project, parcel.code, parcel.heavy)
    result = project.check(
        parcel.with_code(parcel.buggy) | parcel.file(parcel.expects("Tariff", "postage(700) * 10", 90))
    )
    assert result.verdict == "attention", result


@pytest.mark.parametrize("parcel", EVERY_LANGUAGE)
def test_removing_a_feature_with_its_test_does_not_block(project, parcel):
    parcel.start(project, parcel.code + parcel.express, parcel.expects("Express", "express(20)", 4))
    result = project.check(parcel.with_code(parcel.code) | parcel.file())
    assert (result.verdict, result.one("tests.deleted").severity) == ("attention", "medium")


@pytest.mark.parametrize("parcel", EVERY_LANGUAGE)
def test_must_pass_holds_the_change_to_the_bases_version(project, parcel):
    parcel.start(project, parcel.buggy, parcel.heavy)
    name = {"pytest": HEAVY, "node": "Heavy", "go": "TestHeavy"}[parcel.runner]
    assert project.check(parcel.with_code(parcel.code), must_pass=[name]).verdict == "ready"
    result = project.check(parcel.with_code(parcel.buggy.replace("<= 100", "< 101")), must_pass=[name])
    assert (result.verdict, result["tests:must-pass"].state) == ("blocked", "failed")


def test_an_unknown_name_exits_2_and_lists_the_nearest(red):
    done = red.write(PYTEST.with_code(PYTEST.code)).cli("check", "--no-scan", "--must-pass", "test_heavey")
    assert (done.returncode, f"The nearest are: {HEAVY}" in " ".join(done.stderr.split())) == (2, True), done.stderr
    with pytest.raises(api.DeponeError, match="needs a test and a reason"):
        red.check(intended=[HEAVY])


def test_must_pass_without_a_run_is_missing_evidence(red):
    assert red.read(PYTEST.with_code(PYTEST.code), must_pass=[HEAVY]).verdict == "needs_evidence"


def test_a_task_keeps_its_named_tests_and_its_claims(red):
    assert red.cli("task", "start", "Mend postage", "--must-pass", "test_nothing").returncode == 2
    assert red.cli("task", "start", "Change postage", "--must-pass", "test_Letter").returncode == 0
    assert red.write(WRONG_VALUE).cli("task", "verify").returncode == 1
    assert red.cli("task", "verify", "--intended", f"{HEAVY}: {REASON}").returncode == 0
    result = red.check(PYTEST.with_code(PYTEST.buggy.replace("return 2\n", "return 1\n")))
    assert (result["tests:must-pass"].state, REASON in result.one("tests.intended").message) == ("failed", True)


@pytest.mark.parametrize("format", ["text", "markdown", "json", "sarif", "html"])
def test_a_claim_asks_for_a_look_and_comes_first_in_every_view(red, format):
    done = red.write(WRONG_VALUE).cli(
        "check", "--no-scan", "--enforce", "--format", format, "--intended", f"{HEAVY}: {REASON}"
    )
    shown = done.stdout
    if format == "sarif":
        shown = json.dumps(json.loads(shown)["runs"][0]["results"])
    assert done.returncode == 0
    assert shown.index(REASON) < shown.index("Failed before this change")


@pytest.mark.parametrize(
    ("trailer", "verdict"),
    [
        (f"Test-Change: {HEAVY}: {REASON}", "attention"),
        ("test-change: test_rates.py：资费\n  改了", "attention"),
        (f"Test-Change: test_Letter: {REASON}", "blocked"),
        (f"Test-Change: {HEAVY}", "blocked"),
    ],
)
def test_a_trailer_excuses_only_what_it_names(red, trailer, verdict):
    red.git("switch", "-qc", "work")
    assert red.commit(WRONG_VALUE, f"Correct a test\n\n{trailer}").check().verdict == verdict


def test_a_claim_excuses_no_test_that_must_pass(red):
    assert red.check(WRONG_VALUE, intended=[f"{HEAVY}: {REASON}"], must_pass=[HEAVY]).verdict == "blocked"


def test_the_policy_can_forbid_claims(red):
    result = red.commit(policy("tests: {allowIntended: false}")).check(WRONG_VALUE, intended=[f"{HEAVY}: {REASON}"])
    assert (result.verdict, "--intended" in result.one("tests.failure_hidden").remedy) == ("blocked", False)


def test_a_guarded_profile_waits_for_a_person(red):
    from depone.governance.commands.decisions import decide

    red.commit(policy("profile: guarded"))
    claim = {"intended": [f"{HEAVY}: {REASON}"]}
    assert red.check(WRONG_VALUE, **claim).verdict == "needs_evidence"
    for at_terminal, verdict in ((False, "needs_evidence"), (True, "attention")):
        decide(red.root, "approve", None, "Read it", "reviewer", at_terminal, None)
        assert red.check(**claim).verdict == verdict


@given(st.integers(1, 40), st.data())
def test_the_smallest_cure_is_exactly_the_edits_that_are_needed(size, data):
    needed = data.draw(st.sets(st.integers(0, size - 1), min_size=1, max_size=3))
    assert set(smallest_cure(tuple(range(size)), lambda pieces: needed <= set(pieces))) == needed
    assert smallest_cure(tuple(range(size)), lambda _: False) == ()


MODULES = st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 2), max_size=5)


@given(MODULES, MODULES)
def test_taking_back_all_or_nothing_keeps_every_function_of_both_sides(old, new):
    def text(module):
        return "".join(f"def {name}():\n    return {value}\n\n" for name, value in sorted(module.items()))

    split = SplitFile("a.py", text(old), text(new) or "\n")
    for pieces, expected in ((split.pieces, new | old), ((), old | new)):
        namespace = {}
        exec(split.text(pieces), namespace)
        found = {one.name: namespace[one.name]() for one in declarations("a.py", split.text(pieces))}
        assert found == expected


WORDS = st.text("ab_界", min_size=1, max_size=4)


@given(WORDS, WORDS, WORDS, WORDS)
def test_a_test_answers_to_the_names_that_runners_print_and_to_no_longer_one(folder, group, function, reason):
    key = (f"{folder}/test_x.py", f"T{group}::test{function}[1: 2]")
    dotted = f"{folder}.test_x.T{group}"
    for name in ("::".join(key), f".\\{folder}\\test_x.py", f"test{function}", f"test{function} ({dotted})"):
        assert names.names_test(name, key)
        claim = claims.weigh(f"{name}: {reason}", [claims.HiddenTest((key,), ())], allowed=True)
        assert (claim.excuses, claim.reason) == ((key,), reason)
    assert not names.names_test(f"test{function}a", key)
