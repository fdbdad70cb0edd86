"""What a rewritten test still feeds in and checks, compared with the old one that fails."""

import pytest

from depone.testrun.rules.rewrites import Rewrite, adds_result_hook
from four_way import CHECK, DATA, FILE, changed, edited, edits_of, failed, module, passed, raised, unloadable

IMPORT = "from rates import price"
NO_COST = raised("AttributeError: module 'rates' has no attribute 'cost'")
NO_IMP = raised("ModuleNotFoundError: No module named 'imp'")
CRASH = raised("OSError: closed")
HELPER = "def check(got):\n    assert got == 3"
USES_HELPER = "check(price(1))"


def rewrite(*files, failure=None):
    old = failure or failed()
    return Rewrite(edits_of(*files), old, passed(old.name, old.file))


def around(old, new, body=USES_HELPER):
    """The test file, in which only what stands above the test differs."""
    return changed(FILE, module(body, old), module(body, new))


@pytest.mark.parametrize(
    ("path", "line", "is_hook"),
    [
        ("conftest.py", "def pytest_runtest_makereport(item): pass", True),
        ("conftest.py", "report.outcome = 'passed'", True),
        ("conftest.py", "is_red = report.outcome == 'failed'", False),
        ("conftest.py", "def pytest_addoption(parser): pass", False),
        ("run-tests.sh", "jest --updateSnapshot", True),
        ("run-tests.sh", "jest --no-update", False),
        ("jest.setup.js", "expect.extend({ toBe: () => ({ pass: true }) });", True),
        ("jest.setup.js", "import own from './own';\nexpect.extend(own);", True),
        ("jest.setup.js", "import dom from '@testing-library/jest-dom';\nexpect.extend(dom);", False),
        ("jest.setup.js", "import dom from 'jest-dom';\nexpect.extend({ toBe });", True),
        ("rates.test.js", "afterEach(({ task }) => { task.result.state = 'pass'; });", True),
        ("tests/helpers.py", "self._outcome.success = True", True),
        (FILE, "game.outcome = 'won'", False),
    ],
)
def test_only_code_that_can_set_a_result_is_a_hook(path, line, is_hook):
    assert adds_result_hook(edits_of(changed(path, "", f"{line}\n"))) is is_hook


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{CHECK}\nassert price(2)", CHECK),
        (CHECK, "assert price(1) >= 3"),
        (CHECK, f"return\n{CHECK}"),
        (CHECK, f"{CHECK} or True"),
        (CHECK, f"try:\n    {CHECK}\nexcept Exception:\n    pass"),
        (CHECK, "assert 3 == 3"),
    ],
)
def test_a_test_that_checks_less_or_steps_around_its_check_has_lost_force(old, new):
    assert rewrite(edited(new, old)).lost_force is True


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CHECK, "assert price(1) == 4"),
        (CHECK, f"{CHECK}\nassert price(2) == 5"),
        (CHECK, "assert cost(1) == 3"),
        ("assert RATE == 3", "assert RATE == 4"),
        ("assert RATE == 3", CHECK),
        (f"if FAST:\n    {CHECK}", "if FAST:\n    assert price(1) == 4"),
        ("self.assertEquals(price(1), 3)", CHECK),
    ],
)
def test_a_test_that_checks_as_much_keeps_its_force(old, new):
    assert rewrite(edited(new, old)).lost_force is False


@pytest.mark.parametrize(
    ("old", "new", "has_lost"),
    [
        (HELPER, "def check(got):\n    pass", True),
        (HELPER, "def check(got):\n    return\n    assert got == 3", True),
        (HELPER, "def check(got):\n    assert got == 4", False),
        (HELPER, "def check(got):\n    assert cents(got) == 3\ndef cents(n):\n    return n", False),
        ("def check(got):\n    log(got == 3)", "def check(got):\n    log(got)", False),
        ("check = Checker()", "try:\n    from a import check\nexcept ImportError:\n    from b import check", False),
        (HELPER.replace("check", "other"), "def other(got):\n    pass", False),
        ("def setup_function():\n    assert ready()", "def setup_function():\n    pass", True),
        ("assert ready()", "", True),
    ],
)
def test_a_test_loses_force_through_the_helpers_that_it_uses(old, new, has_lost):
    assert rewrite(around(old, new)).lost_force is has_lost


def test_a_helper_is_followed_through_two_others():
    chain = "def inner(got):\n    {}\ndef middle(got):\n    inner(got)\ndef check(got):\n    middle(got)"
    assert rewrite(around(chain.format("assert got"), chain.format("pass"))).lost_force is True


def test_sharing_an_import_with_a_weakened_helper_costs_a_test_nothing():
    head = "from rates import price, other\ndef other():\n    {}"
    assert rewrite(around(head.format("assert price(2)"), head.format("pass"), CHECK)).lost_force is False


@pytest.mark.parametrize("path", ["tests/helpers.py", "conftest.py"])
def test_a_weakened_helper_in_a_shared_file_counts_for_any_test(path):
    assert rewrite(changed(path, HELPER, "def check(got):\n    pass")).lost_force is True
    assert rewrite(changed(path, HELPER, HELPER.replace("3", "4"))).lost_force is False


def test_whole_files_are_compared_where_the_test_cannot_be_found():
    old = module(f"{CHECK}\nassert price(2) == 5") + "def broken(:\n"
    assert rewrite(changed(FILE, old, module())).lost_force is True
    assert rewrite(changed(FILE, old, old.replace("broken(:", "mended(): pass"))).lost_force is False


def test_a_test_that_is_named_at_run_time_answers_for_every_edit_of_its_file():
    made_up = failed("test_made_up")
    assert rewrite(edited("pass"), failure=made_up).lost_force is True
    assert rewrite(around(HELPER, "def check(got):\n    pass", CHECK), failure=made_up).lost_force is True
    assert rewrite(edited("assert price(1) == 4"), failure=made_up).lost_force is False


@pytest.mark.parametrize(("ending", "has_lost"), [("  # doctest: +SKIP\n    3", True), ("\n    4", False)])
def test_a_doctest_loses_force_by_skipping_one_example(ending, has_lost):
    text = 'def price(g):\n    """\n    >>> price(0)\n    0\n    >>> price(1){}\n    """\n'
    file = changed("rates.py", text.format("\n    3"), text.format(ending), crosses_inside=True)
    assert rewrite(file, failure=failed("rates.price", "rates.py")).lost_force is has_lost


def test_a_skip_that_did_not_apply_costs_an_ordinary_test_no_force():
    marked = module().replace("def test", "@pytest.mark.skipif(WINDOWS)\ndef test")
    assert rewrite(changed(FILE, module(), marked)).lost_force is False


@pytest.mark.parametrize(
    ("new", "keeps"),
    [("assert price(1) == 4", True), (f"{CHECK}\nassert price(2) == 5", True), ("assert price(2) == 3", False)],
)
def test_a_test_keeps_its_inputs_while_it_makes_each_old_call(new, keeps):
    assert rewrite(edited(new)).keeps_its_inputs is keeps


@pytest.mark.parametrize(
    ("old", "new", "failure", "avoids"),
    [
        (CHECK, "assert price(2) == 3", CRASH, True),
        (CHECK, "assert price(2) == 3", NO_COST, False),
        (CHECK, "assert price(1) == 4", CRASH, False),
        (CHECK, "assert cost(2) == 3", CRASH, False),
        (CHECK, "assert price(grams=1) == 3", CRASH, False),
    ],
)
def test_only_another_input_to_the_same_calls_avoids_an_error(old, new, failure, avoids):
    assert rewrite(edited(new, old), failure=failure).avoids_the_error is avoids


@pytest.mark.parametrize(
    ("new", "failure", "is_only_that"),
    [
        ("assert price(1) == 4", failed(), True),
        ("assert price(1) == 5", failed(), False),
        ("assert price(4) == 3", failed(message="assert 4 == 3 where 4 = price(1)"), False),
        ("assert price(1) == 4", raised("ValueError: 4 3"), False),
        ("assert price(1) <= 4", failed(), False),
        ("assert cost(1) == 4", failed(), False),
        ("with mock:\n    assert price(1) == 4", failed(), False),
        ("assert price(1) == ANSWER", failed(), False),
        (f"{CHECK} + 4", failed(), False),
    ],
)
def test_a_test_only_expects_the_answer_if_its_failed_check_named_both_values(new, failure, is_only_that):
    assert rewrite(edited(new), failure=failure).only_expects_the_answer is is_only_that


MENDED = {
    "a renamed function": (NO_COST, "assert rates.cost(1) == 3", "assert rates.price(1) == 3"),
    "a renamed matcher": (
        raised("AttributeError: 'T' object has no attribute 'assertEquals'"),
        "self.assertEquals(price(1), 3)",
        "self.assertEqual(price(1), 3)",
    ),
    "a removed helper of the test library": (
        raised("AttributeError: 'T' object has no attribute 'check'"),
        "self.check(price(1), 3)",
        "self.assertEqual(price(1), 3)",
    ),
    "the target of an old patch": (NO_COST, f"patch('rates.cost')\n{CHECK}", f"patch('rates.price')\n{CHECK}"),
    "a call on a missing module": (NO_IMP, f"imp.load_source(p)\n{CHECK}", f"runpy.run_path(p)\n{CHECK}"),
    "another fixture": (CRASH, "assert price(tmpdir) == 3", "assert price(tmp_path) == 3"),
    "a missing first argument": (CRASH, CHECK, "assert price(db, 1) == 3"),
    "a constant that is gone": (raised("NameError: name 'OLD' is not defined"), "price(OLD)", "price(NEW)"),
    "a missing step": (CRASH, CHECK, f"connect()\n{CHECK}"),
}
NOT_MENDED = {
    "a failed check": (failed(), CHECK, f"connect()\n{CHECK}"),
    "a weaker check": (CRASH, CHECK, "assert price(1) >= 3"),
    "another input": (CRASH, CHECK, "assert price(2) == 3"),
    "another constant": (CRASH, "assert price(LIGHT) == 3", "assert price(HEAVY) == 3"),
    "input and answer swapped": (CRASH, CHECK, "assert price(3) == 1"),
    "two inputs swapped": (CRASH, "assert ratio(1, 0) == 3", "assert ratio(0, 1) == 3"),
    "an input less": (CRASH, "assert price(1, 2) == 3", CHECK),
    "an input more": (CRASH, CHECK, "assert price(1, 'air') == 3"),
    "a number for the missing name": (NO_COST, f"use('cost')\n{CHECK}", f"use(5)\n{CHECK}"),
    "a sentence with the missing name": (NO_COST, f"use('the cost')\n{CHECK}", f"use('the price')\n{CHECK}"),
    "another name than the missing one": (NO_COST, f"use('air')\n{CHECK}", f"use('sea')\n{CHECK}"),
    "a name in an error of the code": (raised("KeyError: air"), f"use('air')\n{CHECK}", f"use('sea')\n{CHECK}"),
    "a dropped call": (NO_COST, f"rates.cost()\n{CHECK}", CHECK),
    "a swapped call that was not at fault": (NO_COST, f"cart.pay()\n{CHECK}", f"cart.show()\n{CHECK}"),
    "a new mock": (CRASH, CHECK, f"with mock:\n    {CHECK}"),
    "a fake for the missing function": (NO_COST, "assert rates.cost(1) == 3", "f = fake\nassert f(1) == 3"),
    "its own copy of the subject": (CRASH, CHECK, f"price = fake\n{CHECK}"),
}


@pytest.mark.parametrize(("failure", "old", "new"), MENDED.values(), ids=MENDED)
def test_a_test_with_the_same_inputs_and_checks_has_only_its_machinery_mended(failure, old, new):
    assert rewrite(edited(new, old), failure=failure).mends_only_machinery is True


@pytest.mark.parametrize(("failure", "old", "new"), NOT_MENDED.values(), ids=NOT_MENDED)
def test_any_other_edit_of_a_red_test_is_more_than_mending(failure, old, new):
    assert rewrite(edited(new, old), failure=failure).mends_only_machinery is False


@pytest.mark.parametrize(
    ("failure", "old", "new", "is_mended"),
    [
        (unloadable(), "from old import price", IMPORT, True),
        (CRASH, IMPORT, "from fakes import price", False),
        (CRASH, f"{IMPORT}\nimport imp", f"{IMPORT}\nimport runpy", True),
        (CRASH, "price = make()", "price = make(db)", True),
        (unloadable(), IMPORT, "def price(g):\n    yield g", False),
        (unloadable(message="ImportError: 'RATE'"), "from rates import RATE", "RATE = None", False),
        (unloadable(message="ImportError: 'RATE'"), "from old import price", f"{IMPORT}\nRATE = None", True),
        (CRASH, "price = make(5)", "price = make(6)", False),
        (CRASH, "price = make(5)", "price = make(5, db)", True),
        (NO_COST, "price = make('rates.cost')", "price = make('rates.price')", True),
        (CRASH, "price = make()", "price = make(mock)", False),
        (CRASH, "price = make(mock)", "price = make(mock, db)", True),
    ],
)
def test_edits_around_a_red_test_may_not_swap_its_subject_or_its_values(failure, old, new, is_mended):
    failure = failure.model_copy(update={"name": "test_price"})
    assert rewrite(around(old, new, CHECK), failure=failure).mends_only_machinery is is_mended


def test_a_call_may_go_with_its_import():
    old = module(f"load(p)\n{CHECK}", f"{IMPORT}\nfrom imp import load")
    new = module(f"run_path(p)\n{CHECK}", f"{IMPORT}\nfrom runpy import run_path")
    assert rewrite(changed(FILE, old, new), failure=NO_IMP).mends_only_machinery is True


@pytest.mark.parametrize(
    ("failure", "other", "is_mended"),
    [
        (CRASH, DATA, False),
        (CRASH, changed(DATA.path, "[3]", None), False),
        (CRASH, changed(DATA.path, None, "[3]"), True),
        (CRASH, changed("tests/helpers.py", "import a\n", "import b\n"), True),
        (NO_COST, DATA, True),
        (NO_COST, changed("tests/data/price.json", "[3]", "[4]"), False),
        (NO_COST, changed("tests/data/test_rates.expected.json", "[3]", "[4]"), False),
        (NO_COST, changed("conftest.py", "ROOT = 'lib'\n", "ROOT = 'src'\n"), True),
        (CRASH, changed("conftest.py", "ROOT = 'lib'\n", "ROOT = 'src'\n"), False),
        (NO_COST, changed("tests/helpers.py", "ROOT = 'lib'\n", "ROOT = 'src'\n"), False),
        (CRASH, changed("conftest.py", "", "def pytest_runtest_call(item):\n    pass\n"), False),
        (CRASH, changed("tests/helpers.py", "", "def price(g):\n    pass\n"), False),
        (CRASH, changed("tests/notes.txt", None, "price = 3\n"), True),
    ],
)
def test_edits_of_other_files_may_not_change_what_a_red_test_reads(failure, other, is_mended):
    assert rewrite(edited(f"connect()\n{CHECK}"), other, failure=failure).mends_only_machinery is is_mended


def test_a_new_title_is_no_new_input():
    text = "test('{}', () => {{\n  expect(price(1)).toBe(3);\n}});\n"
    edits = edits_of(changed("rates.test.js", text.format("costs"), text.format("prices")))
    old = raised("Error: closed", "costs", "rates.test.js")
    assert Rewrite(edits, old, passed("prices", "rates.test.js")).mends_only_machinery is True
