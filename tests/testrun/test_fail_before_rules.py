"""`tests:fail-before`, and what the recorder shows about the changed code that tests run."""

import pytest

from depone.core.recording import ChangedFunction, Footprint, Recording
from depone.core.runs import BY_STATUS
from depone.testrun.rules import fail_before, reach
from depone.testrun.rules.shared import SharedFile
from four_way import (
    CHECK,
    FACTORY,
    FILE,
    ID,
    KEY,
    SOURCE,
    TIMEOUT,
    changed,
    crossing,
    edited,
    failed,
    module,
    passed,
    raised,
    run,
    skipped,
    unloadable,
)

OTHER = passed("test_other")
PRICE = ChangedFunction(path="rates.py", name="price", line=1, lines=[2, 3, 4])
TAX = ChangedFunction(path="rates.py", name="tax", line=8, lines=[9])
COMMENT = SOURCE.model_copy(update={"same_program": True})
PINS = changed("requirements.txt", "yaml==5\n", "yaml==6\n")
PARTLY = "Only the test files that were edited, or are named after the change, ran on the old code."


def recording(*tests, lines=(2, 3, 4), **fields):
    """A record in which only these tests enter `price`."""
    footprints = [Footprint(tests=tests, functions=[PRICE.id], lines={"rates.py": lines})] if tests else []
    return Recording(**{"watched": ["rates.py"], "functions": [PRICE], "footprints": footprints, **fields})


def judge(*files, shared=(), **cells):
    suite = crossing(*files, **{"now": passed(), **cells})
    return fail_before.judge(FACTORY, suite.edits, [suite], shared)


def test_the_tests_that_fail_without_the_change_are_listed_by_how_they_fail():
    before = [failed("a", "."), failed("b", "."), raised(name="c", file="."), unloadable()]
    evidence = judge(SOURCE, now=[passed(), *(passed(name, ".") for name in "abc")], before=before)
    assert (evidence.state, evidence.required, evidence.limitations) == ("verified", True, ())
    assert evidence.reason == (
        "2 tests fail without the change on an assertion: a, b; 1 test fails without the change with an error: c; "
        f"1 test fails without the change only on an import or compile error, which is weaker evidence: {ID}."
    )


def test_an_exit_status_is_not_listed_as_a_test():
    file, name = BY_STATUS
    evidence = judge(SOURCE, now=passed(name, file), before=failed(name, file))
    assert evidence.reason == "The test command fails without the change."


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (edited("assert 1"), "The change touches no source code."),
        (COMMENT, "Only comments, layout"),
        (COMMENT.model_copy(update={"crosses_inside": True}), "Only the tests inside the source differ."),
    ],
)
def test_no_test_is_asked_for_if_nothing_that_runs_has_changed(file, reason):
    evidence = judge(file, before=passed())
    assert evidence.state == "not_applicable"
    assert evidence.reason.startswith(reason)


def test_a_test_that_fails_before_counts_even_if_the_program_seemed_the_same():
    assert judge(COMMENT, before=failed()).state == "verified"


@pytest.mark.parametrize(
    ("files", "cells", "reason"),
    [
        ([SOURCE], {"before": passed()}, "No test fails without the change, so"),
        ([SOURCE, PINS], {"before": passed()}, "No test fails without the change, so"),
        ([SOURCE], {"before": [passed(), failed("test_other")]}, "No test fails without the change and passes with it"),
        ([SOURCE], {"before": unloadable("tests/test_cart.py")}, "On the old code only an import or build fails"),
        ([SOURCE], {}, "The tests gave no result on the old code"),
        ([PINS], {"before": passed()}, "Only build files differ, and no test shows"),
        ([PINS, COMMENT], {"conditions": None}, "Only build files differ. Depone installs nothing"),
        (
            [SOURCE],
            {"before": failed(), "now": run(passed(), recording=recording())},
            f"The tests that fail without the change run none of the changed code: {ID}.",
        ),
    ],
)
def test_a_change_that_no_test_shows_asks_for_a_look_and_says_why(files, cells, reason):
    evidence = judge(*files, **cells)
    assert (evidence.state, evidence.required, evidence.limitations) == ("unverified", False, ())
    assert evidence.reason.startswith(reason)


def test_a_hollow_test_beside_a_real_one_is_only_noted():
    now = run(passed(), OTHER, recording=recording(OTHER.key))
    evidence = judge(SOURCE, now=now, before=[failed(), failed("test_other")])
    assert evidence.reason == f"1 test fails without the change on an assertion: {OTHER.id}."
    assert evidence.limitations == (f"These fail without the change too, but run none of its code: {ID}.",)


def test_what_did_not_run_on_the_old_code_is_noted():
    before = run(passed(), whole=False, problem=TIMEOUT)
    evidence = judge(SOURCE, before=before, shared=[SharedFile("One.", False), SharedFile("Two.", False)])
    assert evidence.reason.endswith("none shows that it works. One.")
    assert evidence.limitations == ("One.", "Two.", f"On the old code: {TIMEOUT.detail}", PARTLY)


@pytest.mark.parametrize(
    ("record", "files", "may_have_run"),
    [
        (None, [], True),
        (recording(unseen=["rates.py"]), [], True),
        (recording(KEY), [], True),
        (recording(OTHER.key), [], False),
        (recording((FILE, "")), [], True),
        (recording(("", "")), [], True),
        (recording(("tests/test_cart.py", "")), [], False),
        (recording(changed_on_load=["rates.py"]), [], True),
        (recording(), [changed("page.html", "a", "b")], True),
        (recording(), [changed("cart.py", "# a", "# b", same_program=True)], False),
        (recording(), [edited("assert 1")], False),
    ],
)
def test_a_test_is_hollow_only_where_the_record_shows_it(record, files, may_have_run):
    suite = crossing(SOURCE, *files, now=run(passed(), recording=record))
    assert reach.runs_changed_code(suite, passed()) is may_have_run


@pytest.mark.parametrize(
    ("head", "body", "reads_the_source"),
    [
        ("", CHECK, False),
        ("", "assert '4' in inspect.getsource(price)", True),
        ("", "assert '4' in open('rates.py').read()", True),
        ("", "assert '4' in Path(rates.__file__).read_text()", True),
        ("CODE = Path('rates.py')", "assert '4' in CODE.read_text()", True),
        ("CODE = Path('rates.py').read_text()", "assert '4' in CODE", True),
        ("", "assert '4' in open('prices.json').read()", False),
        ("", "assert main(['rates.py']) == 0", False),
    ],
)
def test_a_test_that_reads_the_source_as_text_counts_only_if_it_enters_it(head, body, reads_the_source):
    file = changed(FILE, None, module(body, head))
    on_import = crossing(SOURCE, file, now=run(passed(), recording=recording(("", ""))))
    assert reach.runs_changed_code(on_import, passed()) is not reads_the_source
    entering = crossing(SOURCE, file, now=run(passed(), recording=recording(KEY)))
    assert reach.runs_changed_code(entering, passed()) is True


def test_a_subtest_has_entered_what_its_function_has():
    subtest = passed("TestPrice/light", "shop")
    suite = crossing(now=run(subtest, recording=recording(("shop", "TestPrice"))))
    assert reach.functions_entered(suite, subtest) == {PRICE.id}
    assert reach.functions_entered(crossing(now=subtest), subtest) == set()


def recorded(record, *cases, **fields):
    return crossing(now=run(*cases or [passed()], recording=record, **fields))


def findings(*crossings):
    return [(one.rule, one.severity, one.path, one.line, one.message) for one in reach.findings(crossings)]


def test_functions_and_lines_that_no_test_ran_are_placed_at_the_first_of_them():
    duty = ChangedFunction(path="rates.py", name="duty", line=12)
    assert findings(recorded(recording(KEY, lines=[2], functions=[PRICE, TAX, duty]))) == [
        ("tests.function_not_run", "medium", "rates.py", 8, "No test enters tax, duty."),
        ("tests.lines_not_run", "info", "rates.py", 3, "No test reaches these changed lines: 3, 4."),
    ]


@pytest.mark.parametrize(
    "suites",
    [
        [recorded(recording(KEY))],
        [recorded(recording()), recorded(recording(KEY, lines=[2])), recorded(recording(KEY, lines=[3, 4]))],
        [recorded(recording(functions=[PRICE.model_copy(update={"needs_test": False})]))],
        [recorded(recording()), recorded(recording(unseen=["rates.py"]))],
        [recorded(recording(), passed(), failed("test_other"))],
        [recorded(recording(), skipped())],
        [recorded(recording(), problem=TIMEOUT)],
        [recorded(recording()), crossing(now=failed())],
        [crossing(now=passed())],
    ],
)
def test_no_function_is_called_untested_if_some_suite_ran_it_or_may_have(suites):
    assert findings(*suites) == []


def test_a_failing_suite_of_another_runner_does_not_excuse_an_untested_function():
    (finding,) = findings(recorded(recording()), crossing(now=failed(), runner="go"))
    assert finding[0] == "tests.function_not_run"
